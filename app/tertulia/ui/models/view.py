"""The view at `#models`: this device, the browser's own model, the catalog, and one's own."""

import asyncio

from tertulia import i18n, tasks
from tertulia.browser.device import probe
from tertulia.browser.dom import Child, el, fill, icon
from tertulia.browser.ffi import Js
from tertulia.i18n import size, t
from tertulia.models.catalog import NATIVE
from tertulia.models.choices import Choice, rate
from tertulia.models.device import Device
from tertulia.models.store import Space
from tertulia.ui.app import App
from tertulia.ui.models.actions import Actions
from tertulia.ui.models.card import ModelCard, NativeCard
from tertulia.ui.models.own import OwnForm


class View:
    def __init__(self, app: App) -> None:
        self._app = app
        self._actions = Actions(app)
        self._cards: dict[str, ModelCard] = {}
        self._host_state: object = None
        self._stale = False
        self._refreshing: asyncio.Task[None] | None = None
        self._native = NativeCard(self._actions, NATIVE, t("engine.native"))
        self._overview = el("div.halves")
        self._offered, self._own = el("div.models"), el("div.models")
        catalog_note = el("p.hint", t("models.catalog_note"))
        self.root: Js = el(
            "section.page",
            el("header.about", el("h1", t("shell.models")), el("p.muted", t("models.intro"))),
            self._overview,
            el("div.models", el("h2", t("models.in_browser")), self._native.root),
            el("div.models", el("h2", t("models.catalog")), catalog_note, self._offered),
            el("div.models", el("h2", t("models.own")), self._own, OwnForm(self._actions).root),
            id="models-view",
        )
        app.host.changed.connect(self._on_host)
        app.shelf.changed.connect(self._refresh)
        app.shelf.progressed.connect(self._on_progress)

    def show(self) -> None:
        self._native.draw()
        self._refresh()
        tasks.spawn(self._app.host.check_native())

    def hide(self) -> None:
        """Downloads go on."""

    def _on_host(self) -> None:
        host = self._app.host
        state = (host.selected, host.engine, host.native, host.crashed)
        if state != self._host_state:  # not just progress
            self._host_state = state
            self._refresh()

    def _on_progress(self, model_id: str, done: int, total: int) -> None:
        if self.root.isConnected and model_id in self._cards:
            self._cards[model_id].advance(done / total)

    def _refresh(self) -> None:
        self._stale = True
        if self.root.isConnected and (self._refreshing is None or self._refreshing.done()):
            self._refreshing = tasks.spawn(self._catch_up())

    async def _catch_up(self) -> None:
        shelf, device = self._app.shelf, await probe()
        while self._stale:
            self._stale = False
            choices = await rate(shelf, device, [i18n.language()], self._app.host.crashed)
            used = sum(choice.entry.stored for choice in choices)
            fill(self._overview, _device(device), _storage(await shelf.store.space(), used))
            self._draw(choices, device)

    def _draw(self, choices: list[Choice], device: Device) -> None:
        self._native.draw()
        for gone in self._cards.keys() - {choice.id for choice in choices}:
            self._cards.pop(gone).root.remove()
        for choice in choices:
            if choice.id not in self._cards:
                card = self._cards[choice.id] = ModelCard(self._actions, choice, device)
                (self._own if choice.entry.model.own else self._offered).append(card.root)
            self._cards[choice.id].draw(choice)


def _tile(symbol: str, headline: Child, note: Child) -> Js:
    return el("div.tile", icon(symbol), el("div", el("p", headline), el("p.hint", note)))


def _device(device: Device) -> Js:
    facts = [t("models.cores", count=device.cores)]
    if not device.isolated:
        facts.append(t("models.one_thread"))
    if device.memory_gb:
        facts.append(t("models.memory", size=f"{device.memory_gb:g} GB"))
    note = t(f"models.gpu_{device.gpu.replace('-', '_')}", name=device.gpu_name or "WebGPU")
    return _tile("cpu", el("span.facts", facts), note)


def _storage(space: Space, used: int) -> Js:
    headline = t("models.used", size=size(used)) if used else t("models.none_stored")
    if not space.lasting:
        return _tile("hard-drive", headline, t("models.for_this_visit"))
    note = t("models.protected" if space.protected else "models.may_be_evicted")
    return _tile("hard-drive", headline, note)
