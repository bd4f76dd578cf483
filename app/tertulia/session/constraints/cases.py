"""Splits schemas into cases: ways to satisfy them that have no choice left in them.

A case says what the model will write, which may be less than the schemas allow. Where no type is
named it writes the type that the keywords speak of, and in an object only the listed properties.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tertulia.session.constraints import terms, validator
from tertulia.session.constraints.schema import NEVER, TYPES, Schema

_HINTS = {
    "object": ("properties", "required", "additionalProperties", "propertyNames"),
    "array": ("items", "prefixItems", "minItems", "maxItems"),
    "string": ("pattern", "format", "minLength", "maxLength"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}

Choice = tuple[str, list[Schema]]


@dataclass(frozen=True)
class Case:
    schemas: tuple[Schema, ...] = ()
    """All of these hold."""
    rivals: tuple[Schema, ...] = ()
    """None of these may hold: they are the other members of a `oneOf`."""

    def all(self, keyword: str) -> list[Any]:
        return [each.keywords[keyword] for each in self.schemas if keyword in each.keywords]

    def span(self, what: str) -> tuple[int, int | None]:
        return max(self.all(f"min{what}"), default=0), min(self.all(f"max{what}"), default=None)

    @cached_property
    def settled(self) -> list[Schema]:
        """The schemas without their choices, which splitting has already made."""
        made = ("allOf", "anyOf", "oneOf")
        kept = ({k: v for k, v in each.keywords.items() if k not in made} for each in self.schemas)
        return [Schema(keywords) for keywords in kept]

    @cached_property
    def allowed_types(self) -> set[str]:
        named = ({*names, "integer"} if "number" in names else names for names in self.all("type"))
        return set(TYPES).intersection(*named)

    @cached_property
    def types(self) -> set[str]:
        hinted = {name for name, hints in _HINTS.items() if any(map(self.all, hints))}
        return hinted if hinted and not self.all("type") else self.allowed_types

    @cached_property
    def values(self) -> list[Any] | None:
        """The candidates, if they are listed."""
        return min(
            [*([value] for value in self.all("const")), *self.all("enum")], key=len, default=None
        )

    @cached_property
    def required(self) -> dict[str, None]:
        return dict.fromkeys(key for keys in self.all("required") for key in keys)

    @cached_property
    def keys(self) -> dict[str, None]:
        return dict.fromkeys(key for keys in self.all("properties") for key in keys) | self.required

    @property
    def has_free_keys(self) -> bool:
        others = self.all("additionalProperties")
        return NEVER not in others and (not self.keys or any(each.keywords for each in others))

    def member(self, key: str) -> list[Schema]:
        return [found for each in self.schemas for found in validator.member_schemas(each, key)]

    def item(self, index: int) -> list[Schema]:
        return [found for each in self.schemas for found in validator.item_schemas(each, index)]

    @cached_property
    def bounds(self) -> tuple[float | None, float | None]:
        """Inclusive: an exclusive bound becomes the next double inside it."""
        lows = [_beyond(bound, 1) for bound in self.all("exclusiveMinimum")]
        highs = [_beyond(bound, -1) for bound in self.all("exclusiveMaximum")]
        low = max([*lows, *self.all("minimum")], default=None)
        return low, min([*highs, *self.all("maximum")], default=None)


def _beyond(bound: float, sign: int) -> float:
    if bound == 0:
        return sign * 1e-300
    beyond = math.nextafter(bound, sign * math.inf)
    return beyond if math.isfinite(beyond) else int(bound) + sign


class Splitter:
    def __init__(self) -> None:
        self._validator = validator.Validator()
        self._split: dict[tuple[Schema, ...], list[Case]] = {}

    def cases(self, schemas: Iterable[Schema]) -> list[Case]:
        if (key := tuple(schemas)) not in self._split:
            self._split[key] = list(self._cases(key))
        return self._split[key]

    def _cases(self, schemas: tuple[Schema, ...]) -> Iterator[Case]:
        waiting: list[tuple[Case, list[Schema], list[Choice]]] = [(Case(), list(schemas), [])]
        for case, added, choices in waiting:
            terms.spend(20 + len(case.schemas) + len(case.rivals) + len(choices))
            held = dict.fromkeys(case.schemas)
            for each in added:
                if each not in held:
                    held[each] = None
                    added += each.keywords.get("allOf", ())
                    choices += [(k, v) for k, v in each.keywords.items() if k in ("anyOf", "oneOf")]
            if not choices:
                yield Case(tuple(held), case.rivals)
                continue
            (keyword, members), *rest = choices
            terms.spend(len(members) * (len(held) + len(members) * (keyword == "oneOf") // 10))
            for index, member in enumerate(members):
                rivals = members[:index] + members[index + 1 :] if keyword == "oneOf" else []
                waiting.append((Case(tuple(held), (*case.rivals, *rivals)), [member], list(rest)))

    def allows(self, schemas: Iterable[Schema], value: object) -> bool:
        return all(self._validator.allows(each, value) for each in schemas)

    def listed(self, case: Case) -> list[Any]:
        """Those of the candidates that keep every keyword."""
        return [value for value in case.values or () if self.allows(case.schemas, value)]

    def excludes(self, case: Case, rival: list[Schema], depth: int = 4) -> bool:
        """True only if nothing that is written for the case can satisfy the rival."""
        terms.spend(20 + len(case.values or ()))
        if case.values is not None:
            return not any(self.allows(rival, value) for value in self.listed(case))
        return all(
            self._apart(case, other, kind, depth)
            for other in self.cases(rival)
            for kind in case.types
        )

    def _apart(self, case: Case, other: Case, kind: str, depth: int) -> bool:
        if other.values is not None:
            return not any(self.allows(case.settled, value) for value in self.listed(other))
        if kind in ("number", "integer"):
            return "integer" not in other.allowed_types or _gap(case.bounds, other.bounds)
        if kind not in other.allowed_types:
            return True
        if kind in ("string", "array"):
            what = "Length" if kind == "string" else "Items"
            return _gap(case.span(what), other.span(what))
        if kind != "object" or not depth:
            return False
        if not case.has_free_keys and other.required.keys() - case.keys.keys():
            return True
        return any(
            all(
                self.excludes(each, other.member(key), depth - 1)
                for each in self.cases(case.member(key))
            )
            for key in case.required
        )


def _gap(*spans: tuple[float | None, float | None]) -> bool:
    lows, highs = ([end for end in ends if end is not None] for ends in zip(*spans, strict=True))
    return bool(lows and highs) and max(lows) > min(highs)
