"""Holds the one engine that is loaded, and knows which one the person wants.

Nothing is downloaded or run until `open` is called. Opening a model frees the one before it.
"""

import asyncio
from typing import TYPE_CHECKING, Literal

from tertulia.browser.device import probe
from tertulia.engines import native
from tertulia.engines.native import NativeEngine
from tertulia.models.catalog import NATIVE
from tertulia.models.settings import ModelSettings
from tertulia.models.shelf import Shelf
from tertulia.preferences import Preferences
from tertulia.progress import Phase, Progress
from tertulia.session.errors import NotSupportedError, SessionError
from tertulia.session.options import SessionOptions
from tertulia.session.protocol import LOCAL_ABILITIES, Ability, Availability, Engine
from tertulia.signals import Signal

if TYPE_CHECKING:
    from tertulia.engines.wllama import WllamaRuntime

NativeState = Availability | Literal["checking", "absent", "echo"]


class Host:
    def __init__(self, shelf: Shelf, preferences: Preferences, selected: str = "") -> None:
        self.changed: Signal[[]] = Signal()
        self.engine: Engine | None = None
        self.progress: Progress | None = None
        self.native: NativeState = "checking"
        self.selected: str = selected or preferences.get("model", "")
        """A model's id, or "" to take the native engine if it is ready."""
        self._found_loading: str = preferences.get("loading", "")
        self._shelf = shelf
        self._preferences = preferences
        self._opening = asyncio.Lock()
        self._cores = 1
        self._runtime: WllamaRuntime | None = None
        self._settings: ModelSettings | None = None

    @property
    def crashed(self) -> str:
        """The model that was loading when the page last died, which may be what killed it.

        If it was another tab that was loading, the mark goes when that tab is done.
        """
        return self._found_loading if self._preferences.get("loading") else ""

    def select(self, model_id: str) -> None:
        """Choose the model for the next use, and for later visits."""
        self.selected = model_id
        self._preferences.set("model", model_id or None)
        self.changed.emit()

    async def check_native(self) -> NativeState:
        """An echo looks available, and gives itself away only with its first reply."""
        if self.native != "echo":
            try:
                self.native = await native.availability()
            except SessionError:
                self.native = "unavailable"
            self.changed.emit()
        return self.native

    async def ready(self) -> str | None:
        """The id of the wanted model, if it can be opened without asking anything."""
        if self.selected == NATIVE or not self.selected:
            state = await self.check_native()
            usable = state == "available" or (state == "echo" and self.selected == NATIVE)
            return NATIVE if usable else None
        loaded = self.engine and self.engine.info.id == self.selected
        if loaded or (self.selected != self.crashed and await self._shelf.has(self.selected)):
            return self.selected
        return None

    @property
    def loaded(self) -> Engine | None:
        """The wanted engine, if it is in memory."""
        engine = self.engine
        return engine if engine and self._holds(self.selected or NATIVE) else None

    @property
    def takes_every_core(self) -> bool:
        """Whether all that the page does is taken from the model's own time."""
        info = self.engine.info if self.engine else None
        return info is not None and info.backend == "cpu" and info.threads >= self._cores

    async def abilities(self) -> frozenset[Ability]:
        """What the wanted model can do, as far as that is known without loading it."""
        if engine := self.loaded:
            return engine.info.abilities
        if self.selected == NATIVE or await self.ready() == NATIVE:
            return (await NativeEngine.detect()).info.abilities if native.api() else frozenset()
        found = [model for model in await self._shelf.models() if model.id == self.selected]
        extras: dict[Ability, bool] = {
            "image": any(model.sees for model in found),
            "think": any(model.thinks for model in found),
        }
        return LOCAL_ABILITIES | {ability for ability, has in extras.items() if has}

    async def open(self, model_id: str) -> Engine:
        """The engine for a model, downloaded and loaded if need be."""
        async with self._opening:
            if self.engine is None or not self._holds(model_id):
                try:
                    self.engine = await (
                        self._open_native() if model_id == NATIVE else self._open_local(model_id)
                    )
                finally:
                    self._report(None)
            if isinstance(self.engine, NativeEngine):
                self.engine.allow_echo = bool(self.selected)
            return self.engine

    def unload(self) -> None:
        if self._runtime:
            self._runtime.close()
        self.engine = self._runtime = self._settings = None
        self.changed.emit()

    def leave(self) -> None:
        """The page is closing in good order, so a load that it cuts short is no crash."""
        if self.progress and self.progress.phase == "loading":
            self._preferences.set("loading", None)

    def _holds(self, model_id: str) -> bool:
        same = self.engine is not None and self.engine.info.id == model_id
        return same and (model_id == NATIVE or self._settings == self._shelf.settings(model_id))

    async def _open_native(self) -> Engine:
        state = await self.check_native()
        if state in ("absent", "unavailable"):
            raise NotSupportedError(f"engine.native_{state}")
        if state in ("downloadable", "downloading"):
            engine = await NativeEngine.detect()
            self._report("downloading", engine.info.name)
            session = await engine.create(
                SessionOptions(), lambda done: self._report("downloading", engine.info.name, done)
            )
            session.destroy()
            await self.check_native()
        engine = await NativeEngine.detect()
        engine.echoed.connect(self._on_echo)
        self.unload()
        return engine

    async def _open_local(self, model_id: str) -> Engine:
        from tertulia.engines.loading import Loader

        name = (await self._shelf.get(model_id)).name

        def on_load(fraction: float | None) -> None:
            self._found_loading = ""
            self._preferences.set("loading", None if fraction is None else model_id)
            self._report(None if fraction is None else "loading", name, fraction or 0.0)

        await self._shelf.fetch(
            model_id, lambda done, total: self._report("downloading", name, done / total)
        )
        weights = await self._shelf.open(model_id)
        self.unload()
        settings = self._shelf.settings(model_id)
        device = await probe()
        self._cores = device.cores
        loader = Loader(weights, settings, device, self._preferences, on_load)
        engine, self._runtime = await loader.load()
        self._settings = settings
        return engine

    def _on_echo(self) -> None:
        self.native = "echo"
        self.changed.emit()

    def _report(self, phase: Phase | None, subject: str = "", fraction: float = 0.0) -> None:
        if phase is None:
            self.progress = None
        else:
            if self.progress is None or self.progress.phase != phase:
                self.progress = Progress(phase, subject)
            self.progress.advance(fraction)
        self.changed.emit()
