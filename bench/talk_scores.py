"""Scores a transcript for collapse: `python -m bench.talk_scores TRANSCRIPT.jsonl`.

The visitor's lines are context, and are not scored. Gibberish scores well, so read it too.
"""

import json
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from tertulia.room.guard import shingles

_LOOK_BACK = 20
_SAMPLE = 3000  # bytes; compression ratios compare only at equal length
_EMOJI = re.compile("[\U0001f300-\U0001faff\u2600-\u27bf]")
_STOPS, _CLOSERS = tuple(".!?…。！？♪～~"), " \t\n\ufe0f\"'”’“»«)]*」』）"


def score(lines: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """Shares are in percent of the personas' turns."""
    places = [place for place, line in enumerate(lines) if not line.get("human")]
    texts: list[str] = [lines[place]["text"] for place in places]
    runs = [shingles(line["text"]) for line in lines]
    speakers = "|".join({re.escape(line["speaker"]) for line in lines})
    label = re.compile(rf"(?i)(^|[\n.!?。！？])[\s*]*({speakers})[\s*]*[:：]")
    openings = Counter(tuple(re.findall(r"[\w'’]+", text.casefold())[:2]) for text in texts)
    emoji, quarter = [len(_EMOJI.findall(text)) for text in texts], len(texts) // 4 or 1
    data = "\n".join(texts).encode()

    def is_repeat(place: int) -> bool:
        own, earlier = runs[place], runs[max(0, place - _LOOK_BACK) : place]
        return any(2 * len(own & other) >= len(own) for other in earlier)

    return {
        "repeated": _percent(map(is_repeat, places)),
        "labels": _percent(map(label.search, texts)),
        "empty": _percent(not text.strip() for text in texts),
        "cut_off": _percent(not _EMOJI.sub("", t).rstrip(_CLOSERS).endswith(_STOPS) for t in texts),
        "opening": 100 * max(openings.values()) / len(texts),
        "emoji_growth": fmean(emoji[-quarter:]) - fmean(emoji[:quarter]),
        "compressibility_change": 100 * abs(_ratio(data[-_SAMPLE:]) / _ratio(data[:_SAMPLE]) - 1),
    }


def _percent(findings: Iterable[object]) -> float:
    return 100 * fmean(map(bool, findings))


def _ratio(data: bytes) -> float:
    return len(data) / len(zlib.compress(data, 9))


if __name__ == "__main__":
    rows = Path(sys.argv[1]).read_text("utf-8").strip().split("\n")
    print(json.dumps(score([json.loads(row) for row in rows]), indent=2))
