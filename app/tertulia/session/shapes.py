"""Python types as JSON schemas, and JSON values back as those types.

`Annotated[T, "words"]` describes a value to the model, and `Annotated[T, {"maximum": 5}]` adds
schema keywords. A type with no JSON form is refused by name.
"""

import dataclasses
import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING
from datetime import date, datetime
from enum import Enum
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)
from uuid import UUID

from tertulia.session.constraints import violation
from tertulia.session.errors import NotSupportedError, OperationError

Json = dict[str, Any]
Load = Callable[[Any], Any]

_PLAIN: dict[object, tuple[Json, Load]] = {
    Any: ({}, lambda value: value),
    None: ({"type": "null"}, lambda _: None),
    NoneType: ({"type": "null"}, lambda _: None),
    bool: ({"type": "boolean"}, bool),
    int: ({"type": "integer"}, int),
    float: ({"type": "number"}, float),
    str: ({"type": "string"}, str),
    date: ({"type": "string", "format": "date"}, date.fromisoformat),
    datetime: ({"type": "string", "format": "date-time"}, datetime.fromisoformat),
    UUID: ({"type": "string", "format": "uuid"}, UUID),
}


@dataclasses.dataclass(frozen=True)
class Shape:
    schema: Json
    load: Load
    """Takes a parsed value that is valid against the schema."""

    def read(self, reply: str) -> Any:
        """A browser's own model may fail to keep to a constraint, so the reply is checked."""
        if fault := violation(self.schema, reply):
            raise OperationError("tools.bad_reply", fault=fault)
        return self.load(json.loads(reply))


def of_type(kind: object) -> Shape:
    reader = _Reader()
    return reader.finish(reader.shape(kind))


def of_parameters(function: Callable[..., object]) -> Shape:
    """An object that loads as the function's keyword arguments."""
    hints = get_type_hints(function, include_extras=True)
    fields = {}
    for name, parameter in inspect.signature(function).parameters.items():
        by_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if name not in hints or not by_name:
            raise NotSupportedError("tools.parameter", name=name, tool=function.__name__)
        fields[name] = (hints[name], parameter.default is parameter.empty)
    reader = _Reader()
    return reader.finish(reader.record(fields, dict))


def to_json(value: object) -> object:
    """For `json.dumps(default=...)`."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, date):
        return value.isoformat()
    return value.value if isinstance(value, Enum) else str(value)


class _Reader:
    def __init__(self) -> None:
        self._open: list[type] = []
        self._classes: dict[type, Shape] = {}
        self._recursive: dict[type, str] = {}

    def finish(self, shape: Shape) -> Shape:
        return Shape(self._whole(shape), shape.load)

    def _whole(self, shape: Shape) -> Json:
        named = {name: self._classes[kind].schema for kind, name in self._recursive.items()}
        return shape.schema | ({"$defs": named} if named else {})

    def shape(self, kind: Any) -> Shape:
        origin, arguments = get_origin(kind) or kind, get_args(kind)
        if origin is Annotated:
            inner = self.shape(arguments[0])
            schema = dict(inner.schema)
            for note in arguments[1:]:
                if isinstance(note, str | Mapping):
                    schema |= {"description": note} if isinstance(note, str) else note
            return Shape(schema, inner.load)
        if origin in _PLAIN:
            return Shape(*_PLAIN[origin])
        if origin is Literal:
            return Shape({"enum": list(arguments)}, lambda value: value)
        if origin in (Union, UnionType):
            return self._union([*map(self.shape, arguments)])
        if origin is tuple and arguments and ... not in arguments:
            return _row([*map(self.shape, arguments)])
        if origin in (list, Sequence, tuple, set, frozenset):
            item, make = self.shape((*arguments, Any)[0]), list if origin is Sequence else origin
            return Shape({"type": "array", "items": item.schema}, lambda v: make(map(item.load, v)))
        if origin in (dict, Mapping) and arguments[:1] in ((), (str,)):
            member = self.shape(arguments[1] if arguments else Any)
            return Shape(
                {"type": "object", "additionalProperties": member.schema},
                lambda value: {key: member.load(each) for key, each in value.items()},
            )
        if isinstance(kind, type) and issubclass(kind, Enum):
            return Shape({"enum": [member.value for member in kind]}, kind)
        if isinstance(kind, type) and (dataclasses.is_dataclass(kind) or is_typeddict(kind)):
            return self._class(kind)
        raise NotSupportedError("tools.type", type=getattr(kind, "__name__", repr(kind)))

    def record(self, fields: dict[str, tuple[object, bool]], make: Callable[..., object]) -> Shape:
        """Each field has a type, and whether it is required."""
        shapes = {name: self.shape(kind) for name, (kind, _) in fields.items()}
        schema = {
            "type": "object",
            "properties": {name: shape.schema for name, shape in shapes.items()},
            "required": [name for name, (_, required) in fields.items() if required],
            "additionalProperties": False,
        }
        return Shape(schema, lambda value: make(**{k: shapes[k].load(v) for k, v in value.items()}))

    def _class(self, kind: Any) -> Shape:
        if kind in self._open:
            name = self._recursive.setdefault(kind, f"{kind.__name__}{len(self._recursive)}")
            return Shape({"$ref": f"#/$defs/{name}"}, lambda v: self._classes[kind].load(v))
        self._open.append(kind)
        around = {each.__name__: each for each in self._open}
        if is_typeddict(kind):
            hints = get_type_hints(kind, localns=around)
            fields = {name: (hint, name in kind.__required_keys__) for name, hint in hints.items()}
        else:
            hints = get_type_hints(kind, localns=around, include_extras=True)
            fields = {
                each.name: (hints[each.name], each.default is each.default_factory is MISSING)
                for each in dataclasses.fields(kind)
                if each.init
            }
        self._classes[kind] = self.record(fields, kind)
        self._open.pop()
        return self._classes[kind]

    def _union(self, shapes: list[Shape]) -> Shape:
        def load(value: object) -> object:
            text = json.dumps(value)
            return next(s for s in shapes if not violation(self._whole(s), text)).load(value)

        return Shape({"anyOf": [shape.schema for shape in shapes]}, load)


def _row(shapes: list[Shape]) -> Shape:
    schema = {"type": "array", "prefixItems": [shape.schema for shape in shapes]}
    return Shape(
        schema | {"minItems": len(shapes), "maxItems": len(shapes)},
        lambda value: tuple(shape.load(item) for shape, item in zip(shapes, value, strict=True)),
    )
