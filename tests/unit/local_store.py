"""The shelf's `Store` on CPython: files in a dict, and requests to the mock hub."""

import asyncio
import hashlib
import io
from collections import defaultdict
from contextlib import asynccontextmanager
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from tertulia.models.catalog import HUB
from tertulia.models.store import Space, StoreFullError
from tertulia.signals import Signal


class Remembered(dict):
    """Preferences."""

    def get(self, name, default=None):
        return super().get(name) or default

    set = dict.__setitem__


class Stream:
    def __init__(self, body, piece, status=200, headers=()):
        self.status, self.headers = status, {name.lower(): value for name, value in headers}
        self._body, self._piece, self._unread = body, piece, b""

    async def peek(self, count):
        while len(self._unread) < count and (piece := await self._next()):
            self._unread += piece
        return self._unread[:count]

    async def read(self):
        unread, self._unread = self._unread, b""
        return unread or await self._next()

    async def _next(self):
        try:
            return await asyncio.to_thread(self._body.read1, self._piece)
        except HTTPException as error:
            raise ConnectionError from error


class Sink:
    def __init__(self, store, name):
        self._store, self._name = store, name
        self.size = len(store.files.setdefault(name, b""))

    async def pour(self, stream):
        piece = await stream.read()
        if self._store.used + len(piece) > self._store.quota:
            raise StoreFullError
        self._store.files[self._name] += piece
        self.size += len(piece)
        return bool(piece)

    async def clear(self):
        self._store.files[self._name], self.size = b"", 0

    async def sha256(self):
        return hashlib.sha256(self._store.files[self._name]).hexdigest()


class LocalStore:
    def __init__(self, hub, piece=1 << 16):
        self.files, self.quota, self.piece = {}, float("inf"), piece
        self.changed_elsewhere = Signal()
        self.asked_for_protection = False
        self._origin, self._locks = hub.origin, defaultdict(asyncio.Lock)

    @property
    def used(self):
        return sum(map(len, self.files.values()))

    def announce(self):
        pass

    def protect(self):
        self.asked_for_protection = True

    def lock(self, name):
        return self._locks[name]

    async def sizes(self):
        return {name: len(data) for name, data in self.files.items()}

    async def blob(self, name):
        return self.files[name]

    async def read_text(self, name):
        return self.files.get(name, b"").decode()

    async def write_text(self, name, text):
        self.files[name] = text.encode()

    async def remove(self, name):
        self.files.pop(name, None)

    async def space(self):
        return Space(lasting=True, protected=False)

    async def has_room(self, count):
        return self.used + count <= self.quota

    @asynccontextmanager
    async def request(self, url, start=None):
        url = url.replace(HUB, self._origin)
        assert url.startswith(self._origin), url
        request = Request(url, headers={} if start is None else {"Range": f"bytes={start}-"})
        try:
            response = await asyncio.to_thread(urlopen, request)
        except HTTPError as error:
            response = error
        try:
            yield Stream(response, self.piece, response.status, response.headers.items())
        finally:
            asyncio.get_running_loop().run_in_executor(None, response.close)  # it may be stalled

    @asynccontextmanager
    async def stream(self, blob):
        yield Stream(io.BytesIO(blob), self.piece)

    @asynccontextmanager
    async def sink(self, name):
        yield Sink(self, name)
