"""What has been said. Lines are only ever appended, and old ones are kept compressed."""

import json
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, field
from typing import Literal

Kind = Literal["persona", "human", "topic"]

_PAGE = 200


@dataclass(frozen=True)
class Line:
    """Something said, or the notice of a new topic, which has no speaker."""

    kind: Kind
    speaker: str
    text: str
    persona: str = ""
    """The id of the persona who said it."""
    created: float = field(default_factory=time.time)


class Lines:
    def __init__(self, lines: Iterable[Line] = ()) -> None:
        self.scene = 0
        """The index of the first line after the latest topic."""
        self._pages: list[bytes] = []
        self._tail: list[Line] = []
        self._opened: tuple[int, list[Line]] = (-1, [])
        for line in lines:
            self.append(line)

    def __len__(self) -> int:
        return len(self._pages) * _PAGE + len(self._tail)

    def __getitem__(self, index: int) -> Line:
        number, place = divmod(range(len(self))[index], _PAGE)
        if number >= len(self._pages):
            return self._tail[(number - len(self._pages)) * _PAGE + place]
        if self._opened[0] != number:
            rows = json.loads(zlib.decompress(self._pages[number]))
            self._opened = number, [Line(*row) for row in rows]
        return self._opened[1][place]

    def __iter__(self) -> Iterator[Line]:
        return (self[index] for index in range(len(self)))

    def last(self, count: int) -> list[Line]:
        """The newest lines: at most a page of them."""
        return self._tail[-count:]

    def append(self, line: Line) -> None:
        self._tail.append(line)
        if line.kind == "topic":
            self.scene = len(self)
        if len(self._tail) == 2 * _PAGE:
            rows = [astuple(old) for old in self._tail[:_PAGE]]
            self._pages.append(zlib.compress(json.dumps(rows).encode()))
            del self._tail[:_PAGE]
