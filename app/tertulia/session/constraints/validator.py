"""Checks a parsed JSON value against a schema. It knows more keywords than can be enforced."""

import operator
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from tertulia.session.constraints import formats, regex, terms
from tertulia.session.constraints.numbers import exact
from tertulia.session.constraints.schema import NEVER, Schema, is_number

_BOUNDS = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
}
_SIZES: dict[type, str] = {str: "Length", list: "Items", dict: "Properties"}
_NAMES = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}


class Fault(NamedTuple):
    path: str
    keyword: str


def types_of(value: Any) -> set[str]:
    if is_number(value):
        return {"number", "integer"} if value % 1 == 0 else {"number"}
    return {_NAMES.get(type(value), "number")}


def identity(value: Any) -> Hashable:
    """Equal for values that JSON calls equal: 1 is 1.0, but is not `true`."""
    if isinstance(value, dict):
        return frozenset((key, identity(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(identity, value))
    return (bool, value) if isinstance(value, bool) else value


def member_schemas(schema: Schema, key: str) -> list[Schema]:
    """What an object's schema demands of the value under this key."""
    keywords = schema.keywords
    patterns = keywords.get("patternProperties", {}).items()
    found = [each for source, each in patterns if terms.accepts(regex.anywhere(source), key)]
    if key in keywords.get("properties", ()):
        found.append(keywords["properties"][key])
    if not found and "additionalProperties" in keywords:
        found.append(keywords["additionalProperties"])
    return found


def item_schemas(schema: Schema, index: int) -> list[Schema]:
    if index < len(first := schema.keywords.get("prefixItems", ())):
        return [first[index]]
    return [schema.keywords["items"]] if "items" in schema.keywords else []


class Validator:
    """Remembers each verdict, so that shared and recursive schemas cost no more than once."""

    def __init__(self) -> None:
        self._verdicts: dict[tuple[Schema, int], tuple[object, Fault | None]] = {}
        self._enums: dict[Schema, set[Hashable]] = {}

    def fault(self, schema: Schema, value: Any) -> Fault | None:
        key = (schema, id(value))
        if key not in self._verdicts:
            self._verdicts[key] = (value, next(self._faults(schema, value), None))
        return self._verdicts[key][1]

    def allows(self, schema: Schema, value: Any) -> bool:
        return self.fault(schema, value) is None

    def _faults(self, schema: Schema, value: Any) -> Iterator[Fault]:
        for keyword, holds in self._checks(schema, value):
            if not holds:
                yield Fault("", keyword)
        for step, each, part in self._parts(schema, value):
            if each is NEVER and step:
                yield Fault(step, "additionalProperties" if isinstance(value, dict) else "items")
            if fault := self.fault(each, part):
                yield Fault(step + fault.path, fault.keyword)

    def _parts(self, schema: Schema, value: Any) -> Iterator[tuple[str, Schema, Any]]:
        keywords = schema.keywords
        yield from (("", each, value) for each in keywords.get("allOf", ()))
        if "if" in keywords:
            branch = "then" if self.allows(keywords["if"], value) else "else"
            if branch in keywords:
                yield "", keywords[branch], value
        if isinstance(value, list):
            for index, item in enumerate(value):
                yield from ((f"[{index}]", each, item) for each in item_schemas(schema, index))
        if isinstance(value, dict):
            for key, item in value.items():
                yield from ((f".{key}", each, item) for each in member_schemas(schema, key))
                if key in keywords.get("dependentSchemas", ()):
                    yield "", keywords["dependentSchemas"][key], value

    def _checks(self, schema: Schema, value: Any) -> Iterator[tuple[str, bool]]:
        size = _SIZES.get(type(value))
        for name, wanted in schema.keywords.items():
            if size and name in (f"min{size}", f"max{size}"):
                yield name, len(value) >= wanted if name[:3] == "min" else len(value) <= wanted
            elif name in _BOUNDS and "number" in types_of(value):
                yield name, _BOUNDS[name](value, wanted)
            elif name == "required" and isinstance(value, dict):
                yield from ((f"required: {key}", key in value) for key in wanted)
            else:
                yield name, self._holds(schema, name, value)

    def _holds(self, schema: Schema, name: str, value: Any) -> bool:
        wanted = schema.keywords[name]
        match name, value:
            case "type", _:
                return not types_of(value).isdisjoint(wanted)
            case "const", _:
                return identity(value) == identity(wanted)
            case "enum", _:
                if schema not in self._enums:
                    self._enums[schema] = set(map(identity, wanted))
                return identity(value) in self._enums[schema]
            case "anyOf", _:
                return any(self.allows(each, value) for each in wanted)
            case "oneOf", _:
                return sum(self.allows(each, value) for each in wanted) == 1
            case "not", _:
                return not self.allows(wanted, value)
            case "multipleOf", _ if is_number(value):
                return exact(value) % exact(wanted) == 0
            case "pattern", str():
                return terms.accepts(regex.anywhere(wanted), value)
            case "format", str():
                return terms.accepts(formats.term(wanted), value)
            case "uniqueItems", list() if wanted:
                return len(set(map(identity, value))) == len(value)
            case "contains", list():
                found = sum(self.allows(wanted, item) for item in value)
                least: int = schema.keywords.get("minContains", 1)
                return least <= found <= schema.keywords.get("maxContains", found)
            case "propertyNames", dict():
                return all(self.allows(wanted, key) for key in value)
            case "dependentRequired", dict():
                return all(other in value for key in value for other in wanted.get(key, ()))
        return True
