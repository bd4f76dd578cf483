"""The shelf's `Store`: calls to the worker in `web/js/weights.js`, which starts on first use.

Whatever the worker holds for us (a body, an open file, a lock) has a number, and is given back at
the end of its block, however the block ends.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager as Held
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from tertulia.browser import ffi, site
from tertulia.browser.device import is_mobile
from tertulia.browser.ffi import Js, JsException, js
from tertulia.errors import Problem
from tertulia.models import catalog
from tertulia.models.shelf import Shelf
from tertulia.models.store import Blob, Sink, Space, StoreFullError, Stream
from tertulia.preferences import Preferences
from tertulia.signals import Signal


def create_shelf(preferences: Preferences) -> Shelf:
    here = site.current()
    return Shelf(
        WorkerStore(f"{here.assets}js/weights.js", f"{here.scope}:models"),
        catalog.offered(here.root, here.starter, here.config),
        preferences,
        mobile=is_mobile(),
        default=here.config.get("default_model", ""),
    )


def _own_origin(script: str) -> str:
    """A worker must start from the page's origin, and a library user's page may have another."""
    if script.startswith(f"{js.location.origin}/"):
        return script
    return str(js.URL.createObjectURL(ffi.blob(f'import "{script}";', "text/javascript")))


class _Worker:
    def __init__(self, script: str, name: str) -> None:
        self._script = script
        self._name = name
        self._worker: Js = None
        self._numbers = count()
        self._calls: dict[int, asyncio.Future[Js]] = {}

    async def call(self, method: str, *args: object) -> Js:
        if self._worker is None:
            self._worker = js.Worker.new(_own_origin(self._script), type="module", name=self._name)
            self._worker.onmessage = ffi.lasting(self._answered)
            self._worker.onerror = ffi.lasting(self._failed)
        number = next(self._numbers)
        self._calls[number] = asyncio.get_event_loop().create_future()
        self._worker.postMessage(ffi.to_js([number, method, *args]))
        try:
            return await self._calls[number]
        finally:
            del self._calls[number]

    @asynccontextmanager
    async def hold(self, method: str, *args: object) -> AsyncIterator[tuple[int, Js]]:
        handle = next(self._numbers)
        try:
            yield handle, await self.call(method, handle, *args)
        finally:
            await self.call("release", handle)

    def _answered(self, event: Js) -> None:
        answer = event.data
        call = self._calls.get(answer.number)
        if call is None or call.done():
            return
        match getattr(answer, "error", None):
            case None:
                call.set_result(answer.result)
            case "NetworkError":
                call.set_exception(ConnectionError(answer.message))
            case "QuotaExceededError":
                call.set_exception(StoreFullError(answer.message))
            case _:
                call.set_exception(Problem("models.storage_failed", detail=answer.message))

    def _failed(self, _event: Js) -> None:
        self._worker.terminate()
        self._worker = None
        for call in self._calls.values():
            if not call.done():
                call.set_exception(Problem("models.worker_failed"))


@dataclass
class _Stream:
    worker: _Worker
    handle: int
    status: int
    headers: Mapping[str, str]

    async def peek(self, count: int) -> bytes:
        return bytes((await self.worker.call("peek", self.handle, count)).to_bytes())

    async def read(self) -> bytes:
        return bytes((await self.worker.call("read", self.handle)).to_bytes())


@dataclass
class _Sink:
    worker: _Worker
    handle: int
    size: int

    async def pour(self, stream: Stream) -> bool:
        assert isinstance(stream, _Stream)
        poured = int(await self.worker.call("pour", stream.handle, self.handle))
        self.size += poured
        return poured > 0

    async def clear(self) -> None:
        await self.worker.call("clear", self.handle)
        self.size = 0

    async def sha256(self) -> str:
        return str(await self.worker.call("sha256", self.handle))


class WorkerStore:
    def __init__(self, script: str, name: str) -> None:
        """`name` is that of the folder, of the channel between tabs, and the prefix of locks."""
        self.changed_elsewhere: Signal[[]] = Signal()
        self._worker = _Worker(script, name)
        self._channel = js.BroadcastChannel.new(name)
        self._channel.onmessage = ffi.lasting(lambda _: self.changed_elsewhere.emit())

    def announce(self) -> None:
        self._channel.postMessage("changed")

    async def sizes(self) -> dict[str, int]:
        return dict(ffi.json_from_js(await self._worker.call("sizes")))

    async def blob(self, name: str) -> Blob:
        return await self._worker.call("blob", name)

    async def read_text(self, name: str) -> str:
        return str(await self._worker.call("readText", name))

    async def write_text(self, name: str, text: str) -> None:
        await self._worker.call("writeText", name, text)

    async def remove(self, name: str) -> None:
        await self._worker.call("remove", name)

    async def space(self) -> Space:
        lasting = bool(await self._worker.call("lasting"))
        return Space(lasting, lasting and await js.navigator.storage.persisted())

    async def has_room(self, count: int) -> bool:
        """Chromium's estimate is made up, to hide private windows, so the room is also tried."""
        if not await self._worker.call("lasting"):
            return True
        estimate = await js.navigator.storage.estimate()
        if count > estimate.quota - estimate.usage:
            return False
        try:
            await self._worker.call("tryRoom", count)
        except StoreFullError:
            return False
        return True

    def protect(self) -> None:
        with suppress(AttributeError, JsException):
            js.navigator.storage.persist().catch(lambda _: False)

    @asynccontextmanager
    async def lock(self, name: str) -> AsyncIterator[None]:
        async with self._worker.hold("lock", name):
            yield

    def request(self, url: str, start: int | None = None) -> Held[Stream]:
        return self._open("request", url, {} if start is None else {"Range": f"bytes={start}-"})

    def stream(self, blob: Blob) -> Held[Stream]:
        return self._open("stream", blob)

    @asynccontextmanager
    async def sink(self, name: str) -> AsyncIterator[Sink]:
        async with self._worker.hold("sink", name) as (handle, size):
            yield _Sink(self._worker, handle, int(size))

    @asynccontextmanager
    async def _open(self, method: str, *args: Any) -> AsyncIterator[Stream]:
        async with self._worker.hold(method, *args) as (handle, head):
            yield _Stream(self._worker, handle, **ffi.json_from_js(head))
