"""Removes everything that this copy of the site has stored, and nothing of any other copy.

Offline, the saved files of the app itself stay: the page could not start again without them.
"""

import asyncio
from contextlib import suppress

from tertulia.browser import ffi
from tertulia.browser.ffi import Js, JsException, js
from tertulia.errors import Problem

_PATIENCE_SECONDS = 10


async def erase(scope: str) -> None:
    prefix = f"{scope}:"
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await _databases(prefix)  # first, as it makes other tabs let go of their files
            await _files(prefix)
            await _caches(prefix)
    except TimeoutError as error:
        raise Problem("store.erase_failed") from error
    finally:
        _keys(prefix)


async def _listed(holder: Js, *path: str) -> Js | None:
    """Call `holder.a.b()`. A kind of storage that is absent or blocked holds nothing."""
    with suppress(AttributeError, JsException):
        for name in path:
            holder = getattr(holder, name)
        return await holder()
    return None


async def _databases(prefix: str) -> None:
    for database in await _listed(js, "indexedDB", "databases") or ():
        if database.name.startswith(prefix):
            await (await ffi.load("database")).deleteDB(database.name)


async def _files(prefix: str) -> None:
    root = await _listed(js.navigator, "storage", "getDirectory")
    if root is None:
        return
    while names := [name async for name in root.keys() if name.startswith(prefix)]:  # noqa: SIM118
        try:
            await root.removeEntry(names[0], recursive=True)
        except JsException:
            await asyncio.sleep(0.2)  # a tab that is closing still has a file open


async def _caches(prefix: str) -> None:
    for name in await _listed(js, "caches", "keys") or ():
        if name.startswith(prefix) and js.navigator.onLine:
            await js.caches.delete(name)


def _keys(prefix: str) -> None:
    for area in ("localStorage", "sessionStorage"):
        with suppress(JsException):
            storage = getattr(js, area)
            for key in js.Object.keys(storage):
                if key.startswith(prefix):
                    storage.removeItem(key)
