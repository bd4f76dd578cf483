"""Strict reading of JSON that comes from a file, a link or storage.

A value of the wrong type is refused with its path, such as `items[3].text`, and is never
converted. A field that is absent or null takes its default; one without a default is required.
"""

import json
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from tertulia.errors import Problem

Json = dict[str, Any]
T = TypeVar("T")
Choice = TypeVar("Choice", bound=str)

_NUMBERS, _LARGEST = (int, float), sys.float_info.max


def parse_json(data: str | bytes) -> Any:
    with json_errors():
        return json.loads(data)


@contextmanager
def json_errors() -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise Problem("store.not_json", line=error.lineno, column=error.colno) from error
    except UnicodeDecodeError as error:
        raise Problem("store.not_utf8") from error
    except (RecursionError, ValueError) as error:
        raise Problem("store.too_deep") from error


class Fields:
    """A JSON object, and where it lies in its document."""

    def __init__(self, data: object, path: str = "") -> None:
        if not isinstance(data, dict):
            raise Problem("store.want_object", path=path or "JSON")
        self.data: Json = data
        self.path = path

    def has(self, name: str) -> bool:
        return self.data.get(name) is not None

    def where(self, name: str) -> str:
        return f"{self.path}.{name}" if self.path else name

    def text(self, name: str, default: str | None = None) -> str:
        value = self.data.get(name, default)
        return value if isinstance(value, str) else self._absent(name, default, "store.want_text")

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.data.get(name, default)
        return value if isinstance(value, bool) else self._absent(name, default, "store.want_flag")

    def number(self, name: str, default: float | None = None) -> float:
        value: Any = self.data.get(name, default)
        if type(value) in _NUMBERS and -_LARGEST <= value <= _LARGEST:
            return float(value)
        return self._absent(name, default, "store.want_number")

    def integer(self, name: str, default: int | None = None) -> int:
        value = self.data.get(name, default)
        return value if type(value) is int else self._absent(name, default, "store.want_integer")

    def choice(self, name: str, among: Collection[Choice], default: Choice | None = None) -> Choice:
        value = self.text(name, default)
        for option in among:
            if option == value:
                return option
        raise Problem(
            "store.want_choice", path=self.where(name), value=value[:40], among=", ".join(among)
        )

    def child(self, name: str) -> "Fields":
        return Fields(self.data[name] if self.has(name) else {}, self.where(name))

    def children(self, name: str) -> list["Fields"]:
        if not self.has(name):
            return []
        path = self.where(name)
        return [Fields(value, f"{path}[{n}]") for n, value in enumerate(self._list(name))]

    def texts(self, name: str) -> tuple[str, ...]:
        values = self._list(name)
        for n, value in enumerate(values):
            if not isinstance(value, str):
                raise Problem("store.want_text", path=f"{self.where(name)}[{n}]")
        return tuple(values)

    def _list(self, name: str) -> list[Any]:
        value = self.data.get(name)
        return value if isinstance(value, list) else self._absent(name, [], "store.want_list")

    def _absent(self, name: str, default: T | None, complaint: str) -> T:
        if self.has(name):
            raise Problem(complaint, path=self.where(name))
        if default is None:
            raise Problem("store.missing", path=self.where(name))
        return default
