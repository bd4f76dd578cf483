"""Reads a JSON schema (drafts 4 to 2020-12) into one checked form.

Older spellings become today's, and each `$ref` becomes a member of `allOf`. Keywords that JSON
Schema does not define are notes, as its specification says.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from tertulia.session.errors import NotSupportedError

MAX_DEPTH = 64
TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")

_ONE = (
    *("items", "contains", "additionalProperties", "propertyNames"),
    *("not", "if", "then", "else"),
)
_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_MAPS = ("properties", "patternProperties", "dependentSchemas")
_UNREAD = ("unevaluatedProperties", "unevaluatedItems", "$dynamicRef", "$recursiveRef")


def is_number(value: object) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _is_count(value: Any) -> bool:
    return is_number(value) and value >= 0 and value % 1 == 0


def _is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


_COUNTS = [
    end + what for end in ("min", "max") for what in ("Length", "Items", "Properties", "Contains")
]
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_VALUES: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(_COUNTS, _is_count),
    **dict.fromkeys(_BOUNDS, lambda value: is_number(value) and abs(value) < 2**1024 - 2**970),
    **dict.fromkeys(("pattern", "format"), lambda value: isinstance(value, str)),
    "type": lambda value: _is_names(value) and bool(value) and set(value) <= set(TYPES),
    "enum": lambda value: isinstance(value, list),
    "const": lambda _: True,
    "multipleOf": lambda value: is_number(value) and value > 0,
    "uniqueItems": lambda value: isinstance(value, bool),
    "required": _is_names,
    "dependentRequired": lambda v: isinstance(v, dict) and all(map(_is_names, v.values())),
}


@dataclass(eq=False)
class Schema:
    """Only keywords that demand something. Those that hold schemas hold `Schema`s."""

    keywords: dict[str, Any] = field(default_factory=dict)

    def alongside(self) -> Iterator["Schema"]:
        """The schemas that apply to the very same value."""
        for name in ("allOf", "anyOf", "oneOf"):
            yield from self.keywords.get(name, ())
        yield from (self.keywords[k] for k in ("not", "if", "then", "else") if k in self.keywords)
        yield from self.keywords.get("dependentSchemas", {}).values()


ANYTHING = Schema()
NEVER = Schema({"enum": []})


def has_keyword(source: dict[str, Any]) -> bool:
    known = (*_ONE, *_LISTS, *_MAPS, *_UNREAD, *_VALUES, "$ref")
    return any(name in known for name in _modernised(source))


def _modernised(source: dict[str, Any]) -> dict[str, Any]:
    found = dict(source)
    if isinstance(found.get("type"), str):
        found["type"] = [found["type"]]
    if isinstance(found.get("items"), list):
        found["prefixItems"], found["items"] = found["items"], found.get("additionalItems", True)
    for bound, strict in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(found.get(strict), bool) and found.pop(strict) and bound in found:
            found[strict] = found.pop(bound)
    if isinstance(old := found.get("dependencies"), dict):
        found["dependentRequired"] = {k: v for k, v in old.items() if isinstance(v, list)}
        found["dependentSchemas"] = {k: v for k, v in old.items() if not isinstance(v, list)}
    return found


class _Reader:
    def __init__(self, root: object) -> None:
        self._root = root
        self._read: dict[int, Schema] = {}
        self._waiting: list[tuple[Schema, dict[str, Any], str]] = []

    def read(self) -> Schema:
        root = self._schema(self._root, "#")
        for schema, source, path in self._waiting:
            self._fill(schema.keywords, source, path)
        depths: dict[Schema, int] = {}
        for schema in self._read.values():
            _depth(schema, depths, ())
        return root

    def _schema(self, source: object, path: str) -> Schema:
        if isinstance(source, bool):
            return ANYTHING if source else NEVER
        if not isinstance(source, dict):
            raise NotSupportedError("constraints.bad_value", path=path)
        if id(source) not in self._read:
            self._read[id(source)] = Schema()
            self._waiting.append((self._read[id(source)], source, path))
        return self._read[id(source)]

    def _fill(self, keywords: dict[str, Any], source: dict[str, Any], path: str) -> None:
        for name, value in _modernised(source).items():
            here = f"{path}/{name}"
            if name in _UNREAD or (name == "$id" and path != "#" and "$ref" in repr(source)):
                raise NotSupportedError("constraints.keyword", keyword=name)
            if name in _ONE:
                keywords[name] = self._schema(value, here)
            elif name in _LISTS and isinstance(value, list) and (value or name == "prefixItems"):
                keywords[name] = [self._schema(v, f"{here}/{i}") for i, v in enumerate(value)]
            elif name in _MAPS and isinstance(value, dict):
                keywords[name] = {k: self._schema(v, f"{here}/{k}") for k, v in value.items()}
            elif name in _VALUES and _VALUES[name](value):
                keywords[name] = int(value) if name in _COUNTS else value
            elif name == "type":
                raise NotSupportedError("constraints.bad_type", path=here, known=", ".join(TYPES))
            elif name in _VALUES or name in _LISTS or name in _MAPS:
                raise NotSupportedError("constraints.bad_value", path=here)
        if "$ref" in source:
            keywords.setdefault("allOf", []).insert(0, self._follow(source["$ref"]))

    def _follow(self, reference: object) -> Schema:
        missing = NotSupportedError("constraints.reference", reference=str(reference))
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            raise missing
        target: Any = self._root
        for step in unquote(reference).split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            try:
                target = target[int(key) if isinstance(target, list) else key]
            except (LookupError, TypeError, ValueError):
                raise missing from None
        return self._schema(target, reference)


def _depth(schema: Schema, depths: dict[Schema, int], trail: tuple[Schema, ...]) -> int:
    """A schema may contain itself only inside an object or array, or checking would never end."""
    if schema in trail:
        raise NotSupportedError("constraints.circular")
    if schema not in depths and len(trail) <= MAX_DEPTH:
        inner = (_depth(each, depths, (*trail, schema)) for each in schema.alongside())
        depths[schema] = 1 + max(inner, default=0)
    if depths.get(schema, math.inf) > MAX_DEPTH:
        raise NotSupportedError("constraints.too_deep", limit=MAX_DEPTH)
    return depths[schema]


def check_nesting(value: object) -> None:
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH + 1):
        holders = (each for each in level if isinstance(each, dict | list))
        inner = (each.values() if isinstance(each, dict) else each for each in holders)
        if not (level := [item for items in inner for item in items]):
            return
    raise NotSupportedError("constraints.too_deep", limit=MAX_DEPTH)


def read(source: object) -> Schema:
    """`source` is parsed JSON."""
    check_nesting(source)
    return _Reader(source).read()
