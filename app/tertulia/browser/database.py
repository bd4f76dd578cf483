"""Saved conversations in IndexedDB, with a channel that tells other tabs what was written.

The database is opened on first use, and again after the browser has closed it. Whatever goes wrong
becomes a `Problem` that says whether storage is full, blocked, or of a newer release.
"""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from tertulia.browser import ffi
from tertulia.browser.ffi import Js, JsException, js
from tertulia.chats.fields import Json
from tertulia.chats.storage import Change, Stored, encode
from tertulia.errors import Problem
from tertulia.signals import Signal

_PROBLEMS = {"QuotaExceededError": "store.full", "VersionError": "store.newer"}


class Database:
    def __init__(self, scope: str) -> None:
        self.changed: Signal[[list[str]]] = Signal()
        self.erased: Signal[[]] = Signal()
        """The database is being deleted, by this tab or another."""
        self._name = f"{scope}:conversations"
        self._connection: Js | None = None
        self._opening = asyncio.Lock()
        self._on_closed = ffi.lasting(self._closed)
        self._channel = js.BroadcastChannel.new(self._name)
        self._channel.onmessage = ffi.lasting(lambda e: self.changed.emit(json.loads(e.data)))

    async def heads(self, ids: Sequence[str] | None = None) -> list[Json]:
        heads: list[Json] = await self._call("heads", ids=ids)
        return heads

    async def read(self, ids: Sequence[str] | None, part: str | None = None) -> list[Stored]:
        return [Stored(**found) for found in await self._call("read", ids=ids, part=part)]

    async def write(self, changes: Sequence[Change]) -> bool:
        written: bool = await self._call("write", changes=[vars(change) for change in changes])
        if written:
            self._channel.postMessage(json.dumps([change.id for change in changes]))
        return written

    async def find(self, terms: Sequence[str]) -> list[dict[str, str]]:
        found: list[dict[str, str]] = await self._call("find", terms=terms)
        return found

    async def _call(self, operation: str, **request: object) -> Any:
        data = ffi.to_js(ffi.utf8(encode(request)))
        try:
            module = await ffi.load("database")
            async with self._opening:
                if self._connection is None:
                    self._connection = await module.open(self._name, self._on_closed)
            return json.loads((await module.run(operation, self._connection, data)).to_bytes())
        except JsException as error:
            if error.name not in _PROBLEMS:
                self._disconnect()
            raise Problem(_PROBLEMS.get(error.name, "store.blocked")) from error

    def _disconnect(self) -> None:
        """Safari can lose a connection without saying so, and only a new one works."""
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _closed(self, erased: bool) -> None:
        self._disconnect()
        if erased:
            self.erased.emit()
