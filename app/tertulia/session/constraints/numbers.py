"""The JSON numbers within a range, as a term.

Numbers are written in plain decimals with a bounded count of digits, so each one ends. A bound
holds for the decimal that is written and for the double that a parser makes of it.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from tertulia.session.constraints import automaton, terms
from tertulia.session.constraints.terms import EMPTY, EVERYTHING, NOTHING, Term
from tertulia.session.errors import NotSupportedError

WHOLE_DIGITS = 15
PLACES = 10
MAX_DIVISOR = 100
"""For a `multipleOf` without its trailing zeros. It takes a rule for each remainder and digit."""

_POINT = terms.literal(".")


def exact(number: float) -> Fraction:
    """The value as its author wrote it: 0.1 is one tenth."""
    return Fraction(repr(number)) if abs(number) < 2**53 else Fraction(number)


def _digits(low: int = 0, high: int = 9) -> Term:
    return terms.chars(((48 + low, 48 + high),) if low <= high else ())


def _below(bound: int, places: int) -> Term:
    """Among well-formed unsigned numbers, those under `bound / 10**places`."""
    whole, part = divmod(bound, 10**places)
    fraction = terms.optional(terms.sequence(_POINT, EVERYTHING))
    less = NOTHING
    for digit in reversed(f"{part:0{places}}".rstrip("0")):
        smaller = terms.sequence(_digits(0, int(digit) - 1), EVERYTHING)
        less = terms.either(EMPTY, smaller, terms.sequence(terms.literal(digit), less))
    less = terms.optional(terms.sequence(_POINT, less)) if part else NOTHING
    for left, digit in enumerate(reversed(str(whole))):
        rest = terms.sequence(terms.repeat(_digits(), left, left), fraction)
        smaller = terms.sequence(_digits(0, int(digit) - 1), rest)
        less = terms.either(smaller, terms.sequence(terms.literal(digit), less))
    shorter = terms.repeat(_digits(), 1, len(str(whole)) - 1)
    return terms.either(less, terms.sequence(shorter, fraction))


def _significant(divisor: int) -> int:
    return int(str(divisor).rstrip("0"))


def _multiples(of: int) -> Term:
    divisor = _significant(of)
    remainders = [terms.rule() for _ in range(divisor)]
    for value, state in enumerate(remainders):
        ways = (
            terms.sequence(_digits(digit, digit), remainders[(value * 10 + digit) % divisor])
            for digit in range(10)
        )
        state.parts = (terms.either(*ways, NOTHING if value else EMPTY),)
    zeros = terms.literal(str(of // divisor)[1:])
    return terms.either(_digits(0, 0), terms.sequence(remainders[0], zeros))


def _unsigned(low: int, high: int | None, places: int, divisor: int) -> Term:
    """The bounds are inclusive, and count in units of the last place."""
    if high is not None and high < low:
        return NOTHING
    width = max(WHOLE_DIGITS, len(str(low // 10**places)) + 1)
    whole = terms.sequence(_digits(1), terms.repeat(_digits(), 0, width - 1))
    fraction = terms.optional(terms.sequence(_POINT, terms.repeat(_digits(), 1, places)))
    demands = [terms.sequence(terms.either(_digits(0, 0), whole), fraction)]
    if low:
        demands.append(terms.other_than(_below(low, places)))
    if high is not None and high < 10 ** (width + places):
        demands.append(_below(high + 1, places))
    if divisor > 1:
        demands.append(_multiples(divisor))
    return terms.both(*demands)


def _grid(steps: Sequence[float], integer: bool, room: Fraction) -> tuple[int, int]:
    """The decimal places to write, and a whole number that must divide the value."""
    places, divisor = 0 if integer else PLACES, 1
    while not integer and 0 < room < Fraction(1000, 10**places):
        places += 1
    for step in map(exact, steps):
        tens = len(str(step.denominator)) - 1
        if step == Fraction(1, 10**tens):
            places = min(places, tens)
        elif integer or step.denominator == 1:
            places, divisor = 0, math.lcm(divisor, step.numerator)
        else:
            divisor = MAX_DIVISOR + 1
        if _significant(divisor) > MAX_DIVISOR:
            raise NotSupportedError("constraints.keyword", keyword=f"multipleOf: {float(step):g}")
    return places, divisor


@lru_cache(maxsize=256)
def between(low: float | None, high: float | None, integer: bool, steps: tuple[float, ...]) -> Term:
    """The bounds are inclusive. Each of `steps` is a `multipleOf`."""
    room = Fraction(1) if low is None or high is None else exact(high) - exact(low)
    places, divisor = _grid(steps, integer, room or abs(exact(low or 0)) % 1 / 10**17)
    least = None if low is None else math.ceil(exact(low) * 10**places)
    most = None if high is None else math.floor(exact(high) * 10**places)
    positive = _unsigned(max(least or 0, 0), most, places, divisor)
    negative = _unsigned(max(-(most or 0), 1), None if least is None else -least, places, divisor)
    return automaton.determinize(
        terms.either(positive, terms.sequence(terms.literal("-"), negative))
    )
