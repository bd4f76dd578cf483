"""The grammar that every constraint becomes, and its derivatives.

A term stands for a set of texts. Its derivative by a character stands for what may follow that
character. Equal terms are one object, so they compare by identity. No rule may reach itself
before a character is read.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from math import inf
from typing import Literal
from weakref import WeakValueDictionary

from tertulia.session.constraints import charsets
from tertulia.session.constraints.charsets import EDGE, Ranges
from tertulia.session.errors import NotSupportedError

Kind = Literal[
    "chars", "pair", "either", "repeat", "rule", "loose", "both", "not", "behind", "ahead"
]
"""The last four cannot be written as GBNF: `automaton.determinize` removes them."""

_serials = count()
_made: "WeakValueDictionary[object, Term]" = WeakValueDictionary()
_allowance = inf


@contextmanager
def metered(steps: int) -> Iterator[None]:
    """Bounds the work in the block, by count and not by the clock, so all devices agree."""
    global _allowance
    _allowance = steps
    try:
        yield
    finally:
        _allowance = inf


def spend(steps: int) -> None:
    global _allowance
    _allowance -= steps
    if _allowance < 0:
        raise NotSupportedError("constraints.too_complex")


class Term:
    __slots__ = ("__weakref__", "cost", "kind", "least", "most", "parts", "ranges", "serial")

    def __init__(self, kind: Kind, parts: "tuple[Term, ...]" = ()) -> None:
        self.kind = kind
        self.parts = parts
        self.serial = next(_serials)
        self.ranges: Ranges = ()
        self.least = 0
        self.most: int | None = None
        self.cost: float | None = None
        """The length of its shortest text, once `gbnf.shortest` has worked it out."""


def _term(
    kind: Kind, *parts: Term, ranges: Ranges = (), least: int = 0, most: int | None = None
) -> Term:
    spend(4 + len(parts))
    key = (kind, ranges, least, most, *[part.serial for part in parts])
    if (term := _made.get(key)) is None:
        term = _made[key] = Term(kind, parts)
        term.ranges, term.least, term.most = ranges, least, most
    return term


NOTHING = _term("either")
EMPTY = _term("repeat", NOTHING, most=0)
ANY = _term("chars", ranges=charsets.ALL)
EVERYTHING = _term("repeat", ANY)


def chars(ranges: Ranges) -> Term:
    return _term("chars", ranges=ranges) if ranges else NOTHING


def literal(text: str) -> Term:
    return sequence(*(chars(((code, code),)) for code in map(ord, text)))


def steps(term: Term) -> Iterator[Term]:
    """The terms of a sequence, in order."""
    while term.kind == "pair":
        head, term = term.parts
        yield head
    yield term


def sequence(*terms: Term) -> Term:
    if NOTHING in terms:
        return NOTHING
    rest = EMPTY
    for term in reversed(terms):
        if rest is EMPTY:
            rest = term
        elif term is not EMPTY:
            for step in reversed(list(steps(term))):
                rest = _term("pair", step, rest)
    return rest


def _gather(kind: Kind, terms: Iterable[Term], neutral: Term, ruling: Term) -> Term:
    found = {part for term in terms for part in (term.parts if term.kind == kind else (term,))}
    spend(2 + len(found))
    found.discard(neutral)
    if ruling in found:
        return ruling
    if len(found) < 2:
        return found.pop() if found else neutral
    return _term(kind, *sorted(found, key=lambda term: term.serial))


def either(*terms: Term) -> Term:
    return _gather("either", terms, NOTHING, EVERYTHING)


def both(*terms: Term) -> Term:
    return _gather("both", terms, EVERYTHING, NOTHING)


def other_than(term: Term) -> Term:
    return {NOTHING: EVERYTHING, EVERYTHING: NOTHING}.get(term) or _term("not", term)


def repeat(term: Term, least: int = 0, most: int | None = None) -> Term:
    if most is not None and most < least:
        return NOTHING
    if most == 0 or term is EMPTY or (term is NOTHING and not least):
        return EMPTY
    if term is NOTHING or least == most == 1:
        return term
    return _term("repeat", term, least=least, most=most)


def optional(term: Term) -> Term:
    return repeat(term, 0, 1)


def rule() -> Term:
    """A term that may refer to itself. Set its `parts` to its one body."""
    return Term("rule", (NOTHING,))


def loose(read: Term, written: Term) -> Term:
    """Padding of which a prefix may hold more than the model may write. It can end anywhere."""
    return _term("loose", read, written)


def beside(side: Literal["behind", "ahead"], ranges: Ranges) -> Term:
    """Reads nothing, and holds where the character on that side, or `EDGE`, is in the set."""
    return _term(side, ranges=ranges)


def may_end(term: Term, before: int = EDGE, after: int = EDGE) -> bool:
    """Whether the term matches the empty text between these two characters."""
    spend(1)
    match term.kind:
        case "chars":
            return False
        case "pair":
            return all(may_end(step, before, after) for step in steps(term))
        case "either":
            return any(may_end(part, before, after) for part in term.parts)
        case "both":
            return all(may_end(part, before, after) for part in term.parts)
        case "repeat":
            return not term.least or may_end(term.parts[0], before, after)
        case "not":
            return not may_end(term.parts[0], before, after)
        case "behind" | "ahead":
            return charsets.has(term.ranges, before if term.kind == "behind" else after)
        case "rule" | "loose":
            return may_end(term.parts[0], before, after)


def derive(term: Term, code: int, before: int, known: dict[Term, Term]) -> Term:
    """What may follow `code`. `known` keeps the results for this one character."""
    if term.kind == "chars":
        return EMPTY if charsets.has(term.ranges, code) else NOTHING
    if term not in known:
        spend(2)
        known[term] = _derive(term, code, before, known)
    return known[term]


def _derive(term: Term, code: int, before: int, known: dict[Term, Term]) -> Term:
    if term.kind == "pair":
        ways = []
        while term.kind == "pair":
            head, term = term.parts
            ways.append(sequence(derive(head, code, before, known), term))
            if not may_end(head, before, code):
                return either(*ways)
        return either(*ways, derive(term, code, before, known))
    inner = [derive(part, code, before, known) for part in term.parts]
    match term.kind:
        case "repeat" if inner[0] is not NOTHING:
            body = term.parts[0]
            least = term.least - 1 if term.least and not may_end(body, before, code) else 0
            return sequence(inner[0], repeat(body, least, term.most and term.most - 1))
        case "either":
            return either(*inner)
        case "both":
            return both(*inner)
        case "not":
            return other_than(inner[0])
        case "rule":
            return inner[0]
        case "loose" if inner[0] is not NOTHING:
            return loose(inner[0], EMPTY)
    return NOTHING


def after(term: Term, text: str) -> Term:
    """What may follow the text."""
    before = EDGE
    for code in map(ord, text):
        if term in (NOTHING, EVERYTHING):
            break
        term, before = derive(term, code, before, {}), code
    return term


def accepts(term: Term, text: str) -> bool:
    return may_end(after(term, text), ord(text[-1]) if text else EDGE)


def reachable(term: Term) -> list[Term]:
    found, seen = [term], {term}
    for each in found:
        for part in each.parts:
            if part not in seen:
                seen.add(part)
                found.append(part)
    return found
