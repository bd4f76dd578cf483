"""Turns a regular term into rules that leave one way to read each character.

This removes intersections, complements and assertions, which GBNF lacks, and ambiguity, which
makes llama.cpp's grammar sampler slow.
"""

from collections.abc import Callable, Iterator
from functools import cache

from tertulia.session.constraints import charsets, terms
from tertulia.session.constraints.charsets import EDGE, Ranges
from tertulia.session.constraints.terms import EMPTY, NOTHING, Term
from tertulia.session.errors import NotSupportedError

MAX_STATES = 12_000

HIGH: Ranges = ((0xD800, 0xDBFF),)
LOW: Ranges = ((0xDC00, 0xDFFF),)
ASTRAL: Ranges = ((0x10000, 0x10FFFF),)
SURROGATES = charsets.union(HIGH, LOW)

State = tuple[Term, int]
"""What is left to match, and a character that assertions cannot tell from the last one read."""
Table = dict[State, dict[State, Ranges]]


def _firsts(term: Term) -> set[Term]:
    """Every set of characters that the next character may be tested against."""
    found, seen, waiting = set(), set(), [term]
    while waiting:
        if (term := waiting.pop()) in seen:
            continue
        terms.spend(1)
        seen.add(term)
        if term.kind == "chars":
            found.add(term)
        elif term.kind == "pair" and _reads(term.parts[0]):
            waiting.append(term.parts[0])
        else:
            waiting += term.parts
    return found


def _reads(term: Term) -> bool:
    """True only if the term cannot match the empty text anywhere."""
    terms.spend(1)
    if term.kind in ("pair", "both"):
        return any(map(_reads, terms.steps(term) if term.kind == "pair" else term.parts))
    if term.kind in ("either", "rule") or (term.kind == "repeat" and term.least):
        return all(map(_reads, term.parts))
    return term.kind == "chars"


def explore(term: Term) -> Table:
    """Every state, the first one first, with the characters that lead on from it."""
    asserted = [each for each in terms.reachable(term) if each.kind in ("behind", "ahead")]
    behind = [each.ranges for each in asserted if each.kind == "behind"]
    alike: dict[tuple[bool, ...], int] = {}

    def stand_in(code: int) -> int:
        return alike.setdefault(tuple(charsets.has(ranges, code) for ranges in behind), code)

    @cache
    def groups(tested: frozenset[Term]) -> list[Ranges]:
        terms.spend(len(tested) * sum(len(each.ranges) for each in tested))
        return charsets.partition([each.ranges for each in tested])

    table: Table = {}
    waiting = [(term, stand_in(EDGE))]
    while waiting:
        if (state := waiting.pop()) in table:
            continue
        rest, before = state
        edges = table[state] = {}
        for group in groups(frozenset(_firsts(rest)).union(asserted)):
            code = group[0][0]
            if (following := terms.derive(rest, code, before, {})) is not NOTHING:
                target = (following, stand_in(code))
                edges[target] = charsets.union(edges[target], group) if target in edges else group
        if len(table) > MAX_STATES:
            raise NotSupportedError("constraints.too_complex")
        waiting += edges
    return table


def _astral(highs: Ranges, lows: Ranges) -> Iterator[tuple[int, int]]:
    for first, last in highs:
        for high in range(first, last + 1):
            base = 0x10000 + ((high - 0xD800) << 10) - 0xDC00
            yield from ((base + low, base + end) for low, end in lows)


def join_surrogates(table: Table) -> Table:
    """From a table that reads UTF-16 units, one that reads code points."""

    @cache
    def pairs(first: Ranges, second: Ranges) -> Ranges:
        return charsets.union(_astral(charsets.within(first, HIGH), charsets.within(second, LOW)))

    joined: Table = {}
    for state, edges in table.items():
        out = joined[state] = {to: charsets.without(by, ASTRAL) for to, by in edges.items()}
        for middle, first in edges.items():
            for target, second in table[middle].items():
                if both := pairs(first, second):
                    out[target] = charsets.union(out.get(target, ()), both)
    return joined


def writable(ranges: Ranges) -> Term:
    """llama.cpp can write neither NUL nor half of a surrogate pair."""
    return terms.chars(charsets.without(ranges, ((0, 0), *SURROGATES)))


def to_rules(table: Table, spell: Callable[[Ranges], Term] = writable) -> Term:
    """`spell` gives the way in which a character of a set is written."""
    spell = cache(spell)
    rules = {state: terms.rule() for state in table}
    for state, edges in table.items():
        ways = [terms.sequence(spell(ranges), rules[to]) for to, ranges in edges.items()]
        rules[state].parts = (terms.either(*ways, EMPTY if terms.may_end(*state) else NOTHING),)
    return next(iter(rules.values()))


def determinize(term: Term, spell: Callable[[Ranges], Term] = writable) -> Term:
    return to_rules(explore(term), spell)
