"""Sessions by a model's id, for pages other than our own.

Asking what is available downloads nothing and runs nothing. One local model is loaded at a time.
"""

import asyncio
import math
from collections.abc import Callable, Iterable
from functools import cache
from time import perf_counter

from tertulia.browser import site
from tertulia.browser.ffi import JsException, js
from tertulia.browser.storage import LocalPreferences
from tertulia.browser.weights import create_shelf
from tertulia.engines import native
from tertulia.engines.host import Host
from tertulia.engines.native import NativeEngine
from tertulia.models.catalog import NATIVE, STARTER
from tertulia.session import checks
from tertulia.session.errors import NoModelError, NotSupportedError, OutOfRangeError
from tertulia.session.messages import user
from tertulia.session.options import SessionOptions
from tertulia.session.protocol import Availability, EngineInfo, Listener, Session

_STEPS = 0x10000
_PAUSE = 0.05


def canonical_tags(tags: Iterable[str]) -> tuple[str, ...]:
    def canonical(tag: str) -> str:
        try:
            return str(js.Intl.getCanonicalLocales(tag)[0])
        except JsException:
            raise OutOfRangeError("library.language_tag", tag=tag) from None

    return tuple(map(canonical, tags))


class _Download:
    """Progress as the Prompt API reports it: from 0 to 1, rising strictly, and not too often."""

    def __init__(self, monitor: Callable[[float], object]) -> None:
        self._monitor = monitor
        self._told, self._when = -1.0, 0.0

    def advance(self, fraction: float) -> None:
        if self._told < 0:
            self._tell(0.0)
        elif perf_counter() - self._when >= _PAUSE:
            self._tell(min(math.floor(fraction * _STEPS), _STEPS - 1) / _STEPS)

    async def finish(self) -> None:
        """Whoever hears a step may still abort before the next."""
        for fraction in (0.0, 1.0):
            self._tell(fraction)
            await asyncio.sleep(0)

    def _tell(self, fraction: float) -> None:
        if fraction > self._told:
            self._told, self._when = fraction, perf_counter()
            self._monitor(fraction)


class Provider:
    def __init__(self) -> None:
        preferences = LocalPreferences(site.current().scope)
        self._shelf = create_shelf(preferences)
        self._host = Host(self._shelf, preferences)
        self._echoes: bool | None = None

    async def best(self, options: SessionOptions, *, probe: bool) -> str:
        """The browser's own model if it is ready; otherwise the site's default, or the starter.

        Only a reply tells an echo from a model, and `probe` allows asking for one.
        """
        if await native.availability(options) == "available":
            if probe and self._echoes is None:
                self._echoes = await _only_echoes()
            if not self._echoes:
                return NATIVE
        return STARTER if self._shelf.default in ("", NATIVE) else self._shelf.default

    async def availability(self, model_id: str, options: SessionOptions) -> Availability:
        if model_id == NATIVE:
            state = await native.availability(options)
            return "unavailable" if state == "absent" else state
        try:
            await self.check(model_id, options)
        except NotSupportedError:
            return "unavailable"
        if self._shelf.is_fetching(model_id):
            return "downloading"
        return "available" if await self._shelf.has(model_id) else "downloadable"

    async def check(self, model_id: str, options: SessionOptions) -> None:
        """Refuse what a local model cannot do, before any of it is downloaded."""
        model = await self._shelf.get(model_id)
        checks.check_support(options, ["image"] if model.sees else [], model.languages)

    async def create(
        self, model_id: str, options: SessionOptions, monitor: Callable[[float], object]
    ) -> tuple[Session, EngineInfo]:
        download = _Download(monitor)
        session: Session
        if model_id == NATIVE:
            built_in = await NativeEngine.detect()
            session, info = await built_in.create(options, download.advance), built_in.info
        else:
            checks.check_initial(options)
            await self.check(model_id, options)
            if not await self._shelf.has(model_id):
                download.advance(0)
                await self._shelf.fetch(model_id, lambda done, size: download.advance(done / size))
            engine = await self._host.open(model_id)
            session, info = await engine.create(options), engine.info
        try:
            await download.finish()
        except BaseException:
            session.destroy()
            raise
        return session, info


async def _only_echoes() -> bool:
    engine = await NativeEngine.detect(allow_echo=False)
    session = await engine.create(SessionOptions())
    reply: asyncio.Task[object] = asyncio.ensure_future(
        session.prompt([user("Hi")], listener=Listener(text=lambda _: reply.cancel()))
    )
    try:
        await asyncio.wait([reply])
    finally:
        session.destroy()
    return not reply.cancelled() and isinstance(reply.exception(), NoModelError)


@cache
def provider() -> Provider:
    return Provider()
