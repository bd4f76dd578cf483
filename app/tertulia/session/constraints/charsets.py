"""Sets of code points, as sorted ranges that neither touch nor overlap."""

import sys
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby, pairwise

Ranges = tuple[tuple[int, int], ...]

EDGE = -1
"""Stands for the character before a text's start and after its end."""
ALL: Ranges = ((0, sys.maxunicode),)
_LAST_CASED = 0x1E943


def union(*sets: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(span for ranges in sets for span in ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)


def of(characters: str) -> Ranges:
    return union((code, code) for code in map(ord, characters))


def invert(ranges: Ranges) -> Ranges:
    fenced = ((EDGE, EDGE), *ranges, (sys.maxunicode + 1, 0))
    return tuple((a + 1, b - 1) for (_, a), (b, _) in pairwise(fenced) if a + 1 < b)


def without(ranges: Ranges, other: Ranges) -> Ranges:
    return invert(union(invert(ranges), other))


def within(ranges: Ranges, other: Ranges) -> Ranges:
    return without(ranges, invert(other))


def has(ranges: Ranges, code: int) -> bool:
    index = bisect_right(ranges, (code, sys.maxunicode))
    return index > 0 and code <= ranges[index - 1][1]


def partition(sets: Sequence[Ranges]) -> list[Ranges]:
    """All code points, in the fewest groups that none of the sets cuts through."""
    cuts = {cut for ranges in (ALL, *sets) for low, high in ranges for cut in (low, high + 1)}
    groups: dict[tuple[bool, ...], list[tuple[int, int]]] = {}
    for low, end in pairwise(sorted(cuts - {EDGE})):
        groups.setdefault(tuple(has(ranges, low) for ranges in sets), []).append((low, end - 1))
    return [union(group) for group in groups.values()]


@cache
def _case_mates(unicode: bool) -> dict[int, list[int]]:
    """The characters that the `i` flag treats as one, by ECMAScript's Canonicalize."""
    groups: dict[str, set[int]] = {}
    for char in map(chr, range(_LAST_CASED + 1 if unicode else 0x10000)):
        key = char.casefold() if unicode else char.upper()
        if key == char:
            continue
        if len(key) == 1 and (unicode or char.isascii() or not key.isascii()):
            groups.setdefault(key, {ord(key)}).add(ord(char))
        elif unicode and len(lower := char.lower()) == 1:
            groups.setdefault(lower, {ord(lower)}).add(ord(char))
    return {code: sorted(group) for group in groups.values() for code in group}


@cache
def any_case(ranges: Ranges, unicode: bool) -> Ranges:
    mates = _case_mates(unicode)
    found = (mate for code, group in mates.items() if has(ranges, code) for mate in group)
    return union(ranges, ((code, code) for code in found))


@cache
def _categories() -> dict[str, list[tuple[int, int]]]:
    found: dict[str, list[tuple[int, int]]] = {}
    start = 0
    for name, run in groupby(map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))):
        end = start + len(list(run))
        found.setdefault(name, []).append((start, end - 1))
        start = end
    return found


def category(name: str) -> Ranges:
    """A general category by its short name, such as `L` or `Nd`. Empty if there is none."""
    return union(*(spans for code, spans in _categories().items() if name in (code, code[0])))
