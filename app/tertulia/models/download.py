"""The rules of fetching one file.

What has arrived is kept, and the next try asks only for the rest. Kept bytes are given up only for
a body that begins like a model, or when the whole turns out wrong. A broken connection is taken up
again for as long as each try gets further than the last. Every failure is a `DownloadError`.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar
from urllib.parse import urlsplit

from tertulia.errors import Problem
from tertulia.models.catalog import File
from tertulia.models.gguf import MAGIC
from tertulia.models.store import Sink, Store, Stream

T = TypeVar("T")

STALL_SECONDS = 20.0

_REFUSALS = {
    401: "models.refused",
    403: "models.refused",
    404: "models.not_found",
    410: "models.not_found",
    429: "models.rate_limited",
}


class DownloadError(Problem):
    """The fault lies with a server or the way to it, so a model from elsewhere may still come."""

    def __init__(self, key: str, url: str, **fields: object) -> None:
        super().__init__(key, host=urlsplit(url).netloc, **fields)


class _BrokenOffError(DownloadError):
    def __init__(self, url: str) -> None:
        super().__init__("models.broken_off", url)


async def patiently(url: str, step: Awaitable[T]) -> T:
    """Await one step of reading from `url`."""
    try:
        async with asyncio.timeout(STALL_SECONDS):
            return await step
    except TimeoutError as error:
        raise DownloadError("models.stalled", url) from error
    except ConnectionError as error:
        raise _BrokenOffError(url) from error


@asynccontextmanager
async def answer(store: Store, url: str, start: int | None = None) -> AsyncIterator[Stream]:
    """The server's answer, unless it is a refusal. A file is always asked for as a range, even
    from 0, as browsers then forbid compression and so sizes can be believed."""
    async with AsyncExitStack() as stack:
        try:
            stream = await patiently(url, stack.enter_async_context(store.request(url, start)))
        except _BrokenOffError as error:
            raise DownloadError("models.unreachable", url) from error
        if stream.status not in (200, 206) and not (start and stream.status == 416):
            key = _REFUSALS.get(stream.status, "models.server_error")
            raise DownloadError(key, url, status=stream.status)
        yield stream


def validator(stream: Stream) -> str:
    return stream.headers.get("etag") or stream.headers.get("last-modified", "")


async def download(store: Store, file: File, name: str, progress: Callable[[int], None]) -> None:
    """Make the stored file `name` whole and right."""
    async with store.sink(name) as sink:
        resumed = sink.size > 0
        while True:
            await _complete(store, file, sink, progress)
            if sink.size == file.bytes and file.sha256 in ("", await sink.sha256()):
                return
            await sink.clear()
            if not resumed:
                raise DownloadError("models.damaged", file.url)
            resumed = False  # the fault may lie in what an earlier visit left


async def _complete(store: Store, file: File, sink: Sink, progress: Callable[[int], None]) -> None:
    """Fetch until the file has its size, or the server shows that it never will."""
    while sink.size < file.bytes:
        before = sink.size
        start = before if file.sha256 or file.validator else 0
        try:
            async with answer(store, file.url, start) as stream:
                if not await _line_up(file, stream, sink, start):
                    return
                while sink.size <= file.bytes and await patiently(file.url, sink.pour(stream)):
                    progress(min(sink.size, file.bytes))
        except _BrokenOffError:
            pass
        if sink.size <= before:
            raise _BrokenOffError(file.url)


async def _line_up(file: File, stream: Stream, sink: Sink, start: int) -> bool:
    """Prepare the sink for this body. False if the body cannot continue what is there."""
    if stream.status == 416:
        return False
    if stream.status == 206:
        stated = re.match(r"bytes (\d+)-", stream.headers.get("content-range", ""))
        if stated and int(stated[1]) != start:  # other origins may hide the header
            return False
    from_the_top = stream.status == 200 or start == 0
    if from_the_top and await patiently(file.url, stream.peek(len(MAGIC))) != MAGIC:
        raise DownloadError("models.not_a_model", file.url)
    if not file.sha256 and validator(stream) != file.validator:
        raise DownloadError("models.replaced", file.url)
    if from_the_top:
        await sink.clear()
    return True
