"""Every crossing between Python and JavaScript: values, callbacks, modules and aborts."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import js
from pyodide.ffi import JsException, create_proxy, jsnull
from pyodide.ffi import to_js as _to_js

from tertulia import tasks
from tertulia.browser import site

__all__ = ["Js", "JsException", "js"]

Js = Any
"""A JavaScript value."""

_modules: dict[str, Js] = {}


def present(value: Js) -> Js | None:
    """Turn `null` into None, as `undefined` already is."""
    return None if value is jsnull else value


def to_js(value: object) -> Js:
    """Dicts become plain objects, lists arrays, bytes a `Uint8Array` and None `undefined`."""
    return _to_js(value, dict_converter=js.Object.fromEntries, create_pyproxies=False)


def json_to_js(value: object) -> Js:
    """As `to_js` for JSON data, where None must be `null`."""
    return js.JSON.parse(json.dumps(value))


def json_from_js(value: Js) -> Any:
    return json.loads(js.JSON.stringify(value))


def utf8(text: str) -> bytes:
    """Long text crosses far quicker as bytes. A lone surrogate becomes its JSON escape."""
    return text.encode(errors="backslashreplace")


def blob(data: str | bytes, mime: str) -> Js:
    return js.Blob.new(to_js([utf8(data) if isinstance(data, str) else data]), type=mime)


async def read(source: Js) -> bytes:
    """The bytes of a `Blob`, `File` or `Response`."""
    return bytes((await source.arrayBuffer()).to_bytes())


def lasting(function: Callable[..., object]) -> Js:
    """A callback that JavaScript may keep for the life of the page."""
    return create_proxy(function)


@contextmanager
def callback(function: Callable[..., object]) -> Iterator[Js]:
    """A callback that is freed at the end of the block."""
    proxy = create_proxy(function)
    try:
        yield proxy
    finally:
        proxy.destroy()


async def abortable(start: Callable[[Js], Awaitable[Js]]) -> Js:
    """Await `start(signal)`. Cancelling aborts the signal, then waits for the work to end."""
    controller = js.AbortController.new()
    work = asyncio.ensure_future(start(controller.signal))
    try:
        await asyncio.wait([work])
    except asyncio.CancelledError:
        controller.abort()
        tasks.ignore_failure(work)
        while not work.done():  # a second cancel must not free what the work still uses
            with suppress(asyncio.CancelledError):
                await asyncio.wait([work])
        raise
    return work.result()


async def load(name: str) -> Js:
    """The module built from `web/js/NAME.js`, fetched on first use."""
    if name not in _modules:
        url = f"{site.current().assets}js/{name}.js"
        try:
            from _tertulia import importModule
        except ImportError:  # not our interpreter: someone's own PyScript page
            from pyscript import js_import

            (_modules[name],) = await js_import(url)
        else:
            _modules[name] = await importModule(url)
    return _modules[name]
