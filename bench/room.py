"""The room on the starter: does the talk collapse, and how long is the wait for a turn?

Each round is one seed, heard from the page itself. The transcripts are left in `TRANSCRIPTS`.
"""

import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

from bench import room_naive
from bench.rows import OURS, Row, Target
from bench.stage import PAGES, Stage
from bench.tabs import Tertulia
from bench.talk_scores import score
from tertulia.room.pace import PACES

TRANSCRIPTS = Path(__file__).parents[1] / ".bench_cache" / "transcripts"
NAIVE = "naive"

_Lines = list[dict[str, Any]]
_NAIVE_TURNS, _PACED_TURNS, _HUMAN_EVERY = 10, 24, 20
_REMARKS = [
    "Has either of you been to Japan?",
    "I just adopted a puppy. What should I call him?",
    "Theo, what do you think of pineapple on pizza?",
    "I had a terrible day at work today.",
    "Mara, what should I cook tonight?",
    "My sister is getting married next month.",
    "Do you think it will snow this winter?",
    "Theo, tell me about your first voyage.",
    "I am learning to play the piano.",
    "What is your favorite smell, Mara?",
]
_LIMITS = {
    "repeated": ("repeated turns", "%", 1),
    "labels": ("turns with a speaker's label", "%", 0),
    "empty": ("empty turns", "%", 0),
    "cut_off": ("turns cut off", "%", 1),
    "opening": ("the commonest two-word opening", "% of turns", 10),
    "emoji_growth": ("emoji, last quarter less the first", "per turn", 0),
    "compressibility_change": ("compressibility, end against start", "% apart", 10),
}


def measure(stage: Stage) -> Iterator[Row]:
    scores = {
        key: Row(f"Room: {name}", unit, targets=[Target(None, limit)])
        for key, (name, unit, limit) in _LIMITS.items()
    }
    wait = Row("Room: mean wait for a turn, at the fastest pace", "s", targets=[Target(NAIVE, 10)])
    cycle = Row("Room: mean time from one turn to the next, at the fastest pace", "s")
    answer = Row("Room: mean wait for an answer to the visitor", "s")

    def record(contender: str, seed: int, lines: _Lines) -> None:
        _save(f"{contender}-{seed}", lines)
        for key, value in score(lines).items():
            scores[key].add(contender, value)
        pairs = [(a, b) for a, b in pairwise(lines) if not b.get("human")]
        wait.add(contender, fmean(b["began"] - a["ended"] for a, b in pairs))
        cycle.add(contender, fmean(b["began"] - a["began"] for a, b in pairs))
        if answers := [b["began"] - a["ended"] for a, b in pairs if a.get("human")]:
            answer.add(contender, fmean(answers))

    peer = stage.peer("a", room_naive.WINDOW)
    record(NAIVE, 1, room_naive.talk(peer, stage.size(_NAIVE_TURNS), 1))
    tab, turns = stage.tertulia(), stage.size(stage.turns)
    for seed in range(1, stage.rounds + 1):
        record(OURS, seed, _listen(tab, seed, "fastest", turns, min(_HUMAN_EVERY, turns // 2)))
    yield from (*scores.values(), wait, cycle, answer)

    # Two frames and a timer's slack lie between the end of a pause and the text on the page.
    late = Row("Room: longest wait past the pause, default pace", "s", targets=[Target(None, 0.2)])
    turns = stage.size(_PACED_TURNS)
    pairs = pairwise(_listen(tab, 0, "natural", turns, turns))
    late.add(
        OURS, max(b["began"] - a["ended"] - PACES["natural"].pause(a["text"]) for a, b in pairs)
    )
    tab.py("from tertulia import main; main.shell.go('playground')")
    yield late


def _listen(tab: Tertulia, seed: int, pace: str, turns: int, every: int) -> _Lines:
    code = """
        from tertulia import main
        main.shell.go("room")
        view = main.shell.view("room")
        view.rooms.new()
        view.rooms.current.update(pace=pace)
        view.moderator.writer.chance.seed(seed)
    """
    tab.py(code, seed=seed, pace=pace)
    tab.settle()
    tab.page.evaluate(f"() => {{ {(PAGES / 'room.js').read_text('utf-8')} }}")
    plan = {"turns": turns, "every": every, "remarks": _REMARKS}
    return list(tab.page.evaluate("plan => listen(plan)", plan))


def _save(name: str, lines: _Lines) -> None:
    TRANSCRIPTS.mkdir(parents=True, exist_ok=True)
    rows = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    (TRANSCRIPTS / f"{name.lower()}.jsonl").write_text(rows, "utf-8")
