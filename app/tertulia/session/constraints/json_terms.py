"""Turns a schema into a term for JSON texts that satisfy it.

The model writes one line, with properties in the schema's order. A prefix may be spaced freely.
A keyword that applies and cannot be enforced is refused by name.
"""

import json
from collections.abc import Iterable, Iterator
from functools import cache

from tertulia.session.constraints import automaton, charsets, formats, gbnf, numbers, regex, terms
from tertulia.session.constraints.cases import Case, Splitter
from tertulia.session.constraints.charsets import Ranges
from tertulia.session.constraints.schema import Schema
from tertulia.session.constraints.terms import EMPTY, NOTHING, Term, either, literal, sequence
from tertulia.session.constraints.validator import identity
from tertulia.session.errors import NotSupportedError
from tertulia.session.options import Pattern

MAX_UNIQUE = 10
"""`uniqueItems` takes a rule for each subset of the choices."""
_COUNTED_STATES = 6000

_REFUSED = {
    "": ("not", "if"),
    "object": ("patternProperties", "dependentRequired", "dependentSchemas"),
    "array": ("contains",),
}
_BLANKS = terms.repeat(terms.chars(charsets.of(" \t\n\r")))
_GAP = terms.loose(_BLANKS, EMPTY)
_SPACE = terms.loose(_BLANKS, terms.optional(literal(" ")))
_COMMA = sequence(_GAP, literal(","), _SPACE)
_COLON = sequence(_GAP, literal(":"), _SPACE)
_QUOTE = literal('"')
_ESCAPED = '"\\' + "".join(map(chr, range(0x20)))


def _spell(ranges: Ranges) -> Term:
    """How one of these characters is written inside a JSON string."""
    escapes = (json.dumps(char)[1:-1] for char in _ESCAPED if charsets.has(ranges, ord(char)))
    plain = automaton.writable(charsets.without(ranges, charsets.of(_ESCAPED)))
    escaped = either(
        *(literal(escape[1:]) for escape in escapes if len(escape) == 2 or not plain.ranges)
    )
    return either(plain, sequence(literal("\\"), escaped))


@cache
def _character() -> Term:
    unit = r"u(?:[0-9a-cefA-CEF][0-9a-fA-F]|[dD][0-7])[0-9a-fA-F]{2}"
    pair = r"u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    escape = regex.whole(Pattern(rf'["\\/bfnrt]|{unit}|{pair}', "u"))
    plain = automaton.writable(charsets.invert(charsets.of(_ESCAPED)))
    return either(plain, sequence(literal("\\"), escape))


def _constant(value: object) -> Term:
    text = json.dumps(value, ensure_ascii=False)
    return literal(text.encode(errors="backslashreplace").decode())


def _enclosed(brackets: str, inside: Term) -> Term:
    return sequence(literal(brackets[0]), _GAP, inside, _GAP, literal(brackets[1]))


def _refuse(keyword: str) -> NotSupportedError:
    return NotSupportedError("constraints.keyword", keyword=keyword)


class _Builder:
    def __init__(self) -> None:
        self._splitter = Splitter()
        self._rules: dict[tuple[Schema, ...], Term] = {}
        self._waiting: list[tuple[Schema, ...]] = []
        self._strings: dict[tuple[Term, int, int | None], Term] = {}

    def build(self, schema: Schema) -> Term:
        root = self._value([schema])
        for schemas in self._waiting:
            ways = (way for case in self._splitter.cases(schemas) for way in self._ways(case))
            self._rules[schemas].parts = (either(*ways),)
        return sequence(_GAP, root, _GAP)

    def _value(self, schemas: Iterable[Schema]) -> Term:
        key = tuple(dict.fromkeys(each for each in schemas if each.keywords))
        if key not in self._rules:
            self._rules[key] = terms.rule()
            self._waiting.append(key)
        return self._rules[key]

    def _ways(self, case: Case) -> Iterator[Term]:
        if case.values is not None:
            yield from map(_constant, self._splitter.listed(case))
            return
        for kind in ("", *case.types):
            for keyword in _REFUSED.get(kind, ()):
                if any(case.all(keyword)):
                    raise _refuse(keyword)
        if not all(self._splitter.excludes(case, [rival]) for rival in case.rivals):
            raise NotSupportedError("constraints.one_of")
        if "object" in case.types:
            yield _enclosed("{}", self._members(case))
        if "array" in case.types:
            yield _enclosed("[]", self._items(case))
        if "string" in case.types:
            yield self._string(case)
        if case.types & {"number", "integer"}:
            steps = tuple(case.all("multipleOf"))
            yield numbers.between(*case.bounds, "number" not in case.types, steps)
        if "boolean" in case.types:
            yield either(literal("true"), literal("false"))
        if "null" in case.types:
            yield literal("null")

    def _string(self, case: Case, *demands: Term) -> Term:
        patterns = (
            *map(regex.anywhere, case.all("pattern")),
            *map(formats.term, case.all("format")),
        )
        key = (terms.both(*patterns, *demands), *case.span("Length"))
        if key not in self._strings:
            self._strings[key] = sequence(_QUOTE, self._characters(*key), _QUOTE)
        return self._strings[key]

    def _characters(self, wanted: Term, least: int, most: int | None) -> Term:
        if wanted is terms.EVERYTHING:
            return terms.repeat(_character(), least, most)
        table = automaton.explore(wanted)
        if least or most is not None:
            # Counting multiplies the states, so a generous limit is met by a stricter one.
            needed = max(least, min(gbnf.shortest(automaton.to_rules(table)), gbnf.MAX_LENGTH))
            most = most and min(most, int(needed) + _COUNTED_STATES // len(table))
            table = automaton.explore(terms.both(wanted, terms.repeat(terms.ANY, least, most)))
        return automaton.to_rules(table, _spell)

    def _items(self, case: Case) -> Term:
        least, most = case.span("Items")
        fixed = max(map(len, case.all("prefixItems")), default=0)
        if any(case.all("uniqueItems")) and (most is None or most > 1):
            if fixed:
                raise _refuse("uniqueItems")
            return self._unique_items(case.item(0), least, most)
        fixed = max(fixed, 1) if most is None else min(max(fixed, 1), most)
        more = sequence(_COMMA, self._value(case.item(fixed)))
        rest = terms.repeat(more, max(least - fixed, 0), most and most - fixed)
        for index in reversed(range(fixed)):
            rest = sequence(_COMMA if index else EMPTY, self._value(case.item(index)), rest)
            rest = rest if index < least else terms.optional(rest)
        return rest

    def _unique_items(self, schemas: list[Schema], least: int, most: int | None) -> Term:
        cases = self._splitter.cases(schemas)
        values = {identity(v): v for case in cases for v in self._splitter.listed(case)}
        if any(case.values is None for case in cases) or len(values) > MAX_UNIQUE:
            raise NotSupportedError("constraints.unique", limit=MAX_UNIQUE)
        choices = frozenset(map(_constant, values.values()))

        @cache
        def following(left: frozenset[Term]) -> Term:
            taken = len(choices) - len(left)
            ways = (sequence(each, following(left - {each})) for each in left if taken != most)
            more = sequence(_COMMA if taken else EMPTY, either(*ways))
            return either(more, EMPTY if taken >= least else NOTHING)

        return following(choices)

    def _free_member(self, case: Case) -> Term:
        if not case.has_free_keys:
            return NOTHING
        unlisted = terms.other_than(either(*map(literal, case.keys)))
        keys = []
        for names in self._splitter.cases(case.all("propertyNames")):
            if names.values is not None:
                listed = self._splitter.listed(names)
                keys += [_constant(k) for k in listed if isinstance(k, str) and k not in case.keys]
            elif names.rivals or any(map(names.all, _REFUSED[""])):
                raise _refuse("propertyNames")
            elif "string" in names.allowed_types:
                keys.append(self._string(names, unlisted))
        return sequence(either(*keys), _COLON, self._value(case.all("additionalProperties")))

    def _members(self, case: Case) -> Term:
        least, most = case.span("Properties")
        if least > max(len(case.required), 1):
            raise _refuse("minProperties")
        free = self._free_member(case)
        if most is not None and most < len(case.keys):
            raise _refuse("maxProperties")
        spare = None if most is None else most - len(case.keys)
        rest = terms.repeat(sequence(_COMMA, free), 0, spare)
        first = sequence(free, terms.repeat(sequence(_COMMA, free), 0, spare and spare - 1))
        starts = [NOTHING if least else EMPTY, NOTHING if spare == 0 else first]
        for key in reversed(case.keys):
            named = self._splitter.allows(case.all("propertyNames"), key)
            member = sequence(_constant(key), _COLON, self._value(case.member(key)))
            member = member if named else NOTHING
            if key in case.required:
                starts = [sequence(member, rest)]
                rest = sequence(_COMMA, member, rest)
            else:
                starts.append(sequence(member, rest))
                rest = sequence(terms.optional(sequence(_COMMA, member)), rest)
        return either(*starts)


def build(schema: Schema) -> Term:
    return _Builder().build(schema)
