"""Matching what was typed against what was said, in any script.

A query is terms between spaces, and a term matches anywhere, since many scripts have no spaces.
Case, width, accents, Hebrew and Arabic vowel marks, and the choice of kana make no difference.
"""

import re
import unicodedata
from bisect import bisect_left
from dataclasses import dataclass

_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u0655\u00ad\ufe0f]")
_VARIANTS = re.compile("[\u30a1-\u30f6\u0131\u2019]")
_PLAIN = {chr(code): chr(code - 0x60) for code in range(0x30A1, 0x30F7)}  # katakana to hiragana
_PLAIN |= {"\u0131": "i", "\u2019": "'"}
_MOST_TERMS = 12
_BEFORE, _AFTER = 16, 80


@dataclass(frozen=True)
class Snippet:
    before: str
    match: str
    after: str


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return _VARIANTS.sub(lambda found: _PLAIN[found[0]], unicodedata.normalize("NFC", bare))


def terms_of(query: str) -> list[str]:
    return list(dict.fromkeys(fold(query).split()))[:_MOST_TERMS]


def snippet(text: str, term: str) -> Snippet | None:
    """The first match of a folded term with the words around it, as they were written."""
    at = fold(text).find(term)
    if at < 0:
        return None

    def reach(length: int) -> int:
        """The longest start of the text that folds to at most so many characters."""
        ends = range(len(text) + 1)
        return bisect_left(ends, length + 1, key=lambda end: len(fold(text[:end]))) - 1

    start = reach(at)
    end = max(reach(at + len(term)), start + 1)
    lead = "…" if start > _BEFORE else ""
    return Snippet(
        lead + text[max(0, start - _BEFORE) : start], text[start:end], text[end : end + _AFTER]
    )
