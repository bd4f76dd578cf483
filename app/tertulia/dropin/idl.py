"""JavaScript values to Python ones, as Web IDL converts them.

A dictionary's members are read once each, in the order of their names.
"""

from collections.abc import Callable, Collection
from typing import TypeVar

from tertulia.browser import ffi
from tertulia.browser.ffi import Js, js
from tertulia.session.errors import InvalidInputError

T = TypeVar("T")
Name = TypeVar("Name", bound=str)


def _type_of(value: Js) -> str:
    return str(getattr(value, "typeof", "")) if ffi.present(value) is not None else ""


def is_object(value: Js) -> bool:
    return _type_of(value) in ("object", "function")


def brand(value: Js) -> str:
    """The name of a platform object's interface, whichever frame made it."""
    tag = js.Reflect.get(value, js.Symbol.toStringTag) if is_object(value) else None
    return tag if isinstance(tag, str) else ""


def string(value: Js) -> str:
    if _type_of(value) == "symbol":
        raise InvalidInputError("library.not_a", expected="DOMString")
    return value if isinstance(value, str) else str(js.String(value))


def boolean(value: Js) -> bool:
    return bool(js.Boolean(value))


def enum(name: str, names: Collection[Name]) -> Callable[[Js], Name]:
    def convert(value: Js) -> Name:
        text = string(value)
        for known in names:
            if known == text:
                return known
        raise InvalidInputError("library.choice", name=name, known=", ".join(names))

    return convert


def _demand(value: Js, holds: bool, expected: str) -> Js:
    if not holds:
        raise InvalidInputError("library.not_a", expected=expected)
    return value


def any_object(value: Js) -> Js:
    return _demand(value, is_object(value), "object")


def function(value: Js) -> Js:
    return _demand(value, _type_of(value) == "function", "function")


def signal(value: Js) -> Js:
    return _demand(value, brand(value) == "AbortSignal", "AbortSignal")


def is_iterable(value: Js) -> bool:
    return is_object(value) and ffi.present(js.Reflect.get(value, js.Symbol.iterator)) is not None


def sequence(convert: Callable[[Js], T]) -> Callable[[Js], list[T]]:
    def convert_all(value: Js) -> list[T]:
        items = js.Array.from_(_demand(value, is_iterable(value), "sequence"))
        return [convert(item) for item in items]

    return convert_all


class Dictionary:
    def __init__(self, value: Js) -> None:
        absent = ffi.present(value) is None
        self._object = None if absent else _demand(value, is_object(value), "object")

    def get(self, name: str, convert: Callable[[Js], T]) -> T | None:
        value = None if self._object is None else js.Reflect.get(self._object, name)
        return None if value is None else convert(value)

    def require(self, name: str, convert: Callable[[Js], T]) -> T:
        if (value := self.get(name, convert)) is None:
            raise InvalidInputError("library.required", name=name)
        return value
