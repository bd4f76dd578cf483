"""What the shelf needs of a browser: a folder of files, streams to fill them from, and locks.

Bulk bytes pass from a `Stream` to a `Sink` without entering Python.
"""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager as Held
from dataclasses import dataclass
from typing import Any, Protocol

from tertulia.signals import Signal

Blob = Any
"""The browser's handle on a file's bytes."""


class StoreFullError(Exception):
    """The browser refused a write for lack of room."""


@dataclass(frozen=True)
class Space:
    lasting: bool
    """False where storage is blocked, and files are held for this visit only."""
    protected: bool
    """Whether the browser has promised not to evict the files."""


class Stream(Protocol):
    """A body. Reading raises `ConnectionError` if it breaks off."""

    status: int
    headers: Mapping[str, str]
    """With lower-case names."""

    async def peek(self, count: int) -> bytes:
        """The next `count` bytes, or fewer at the end, which stay in the stream."""

    async def read(self) -> bytes:
        """The next piece, or nothing at the end."""


class Sink(Protocol):
    """A file that is open for appending."""

    size: int

    async def pour(self, stream: Stream) -> bool:
        """Append what arrives in the next moment, at least one piece. False at the end."""

    async def clear(self) -> None: ...

    async def sha256(self) -> str: ...


class Store(Protocol):
    changed_elsewhere: Signal[[]]

    def announce(self) -> None:
        """Make `changed_elsewhere` fire in the other tabs."""

    async def sizes(self) -> dict[str, int]:
        """Every file's size, by name."""

    async def blob(self, name: str) -> Blob: ...

    async def read_text(self, name: str) -> str:
        """Nothing, if there is no such file."""

    async def write_text(self, name: str, text: str) -> None: ...

    async def remove(self, name: str) -> None: ...

    async def space(self) -> Space: ...

    async def has_room(self, count: int) -> bool: ...

    def protect(self) -> None:
        """Ask the browser not to evict the files, without waiting for its answer."""

    def lock(self, name: str) -> Held[None]:
        """Held by one tab at a time."""

    def request(self, url: str, start: int | None = None) -> Held[Stream]:
        """GET, from byte `start` if given, following redirects. May raise `ConnectionError`."""

    def stream(self, blob: Blob) -> Held[Stream]: ...

    def sink(self, name: str) -> Held[Sink]: ...
