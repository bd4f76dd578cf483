"""Notices a line that would start a collapse. It needs nothing from the engine but the text."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Literal

from tertulia.i18n import LANGUAGES
from tertulia.room.casts import phrasebook
from tertulia.room.lines import Line
from tertulia.room.text import fold, sentences, weight, words

Fault = Literal["empty", "repeat", "opening", "assistant", "goodbye"]

LOOK_BACK = 30
"""How many lines a new one is compared with."""
_OPENING_REST = 14  # lines before the same two words may open one again
_SHINGLE = 9  # UTF-8 bytes: nine Latin letters, or three Japanese characters
_OVERLAP = 0.4
_SENTENCE_OVERLAP = 0.75
_SHORTEST = 8  # letters that the model itself must have written
_LONG_SENTENCE = 24


def fault(text: str, recent: Sequence[Line], opening: str = "") -> Fault | None:
    """What is wrong with a cleaned line that was begun for the model with `opening`."""
    if weight(text) - weight(opening) < _SHORTEST:
        return "empty"
    if _repeats(text, recent):
        return "repeat"
    if worn(text, recent):
        return "opening"
    if _phrases("assistant_talk").search(fold(text)):
        return "assistant"
    leaving = recent and recent[-1].kind == "human" and _is_goodbye(recent[-1].text)
    return "goodbye" if _is_goodbye(text) and not leaving else None


def worn(text: str, recent: Sequence[Line]) -> bool:
    """Whether a persona has lately begun with the same two words, or with this single one."""
    start = _first_words(text)
    spoken = [line for line in recent if line.kind == "persona"][-_OPENING_REST:]
    return any(_first_words(line.text)[: len(start)] == start for line in spoken)


@lru_cache(maxsize=4 * LOOK_BACK)
def shingles(text: str) -> frozenset[bytes]:
    """Every run of a few letters, ignoring case, spaces and punctuation."""
    data = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold())).encode()
    starts = range(max(1, len(data) - _SHINGLE + 1))
    return frozenset(data[start : start + _SHINGLE] for start in starts)


@lru_cache(maxsize=4 * LOOK_BACK)
def _first_words(text: str) -> list[str]:
    return words(text[:60])[:2]


def _repeats(text: str, recent: Sequence[Line]) -> bool:
    """Much of the line or one of its sentences was said before, or it goes round in itself."""
    own = shingles(text)
    if len(own) < (len("".join(filter(str.isalnum, text)).encode()) - _SHINGLE) * 0.75:
        return True
    parts = [shingles(part) for part in sentences(text) if weight(part) >= _LONG_SENTENCE]
    for line in recent[-LOOK_BACK:]:
        old = shingles(line.text)
        if line.kind != "topic" and (
            len(own & old) >= _OVERLAP * len(own)
            or any(len(part & old) >= _SENTENCE_OVERLAP * len(part) for part in parts)
        ):
            return True
    return False


def _is_goodbye(text: str) -> bool:
    return bool(_phrases("goodbyes").search(fold(text)))


@cache
def _phrases(kind: Literal["assistant_talk", "goodbyes"]) -> re.Pattern[str]:
    """Of every language, since a model may slip into another."""
    patterns = (fold(p) for language in LANGUAGES for p in getattr(phrasebook(language), kind))
    return re.compile(f"(?<![a-z])(?:{'|'.join(patterns)})(?![a-z])")
