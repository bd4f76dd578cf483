"""Which models a run uses. Nothing is downloaded before one dialog has named all of it."""

from tertulia import tasks
from tertulia.browser.device import probe
from tertulia.browser.dom import Event, el, fill
from tertulia.browser.ffi import Js
from tertulia.engines.native import NativeEngine
from tertulia.errors import Problem
from tertulia.i18n import size, t
from tertulia.models.catalog import NATIVE
from tertulia.models.choices import Choice, rate
from tertulia.session.protocol import Engine
from tertulia.ui import kit
from tertulia.ui.app import App, Declined
from tertulia.ui.models import facts


async def open_engine(app: App, model_id: str) -> Engine:
    """Whoever ticks the native model gets its real replies, an echo included."""
    engine = await app.host.open(model_id)
    if isinstance(engine, NativeEngine):
        engine.allow_echo = True
    return engine


class Chooser:
    def __init__(self, app: App) -> None:
        self._app = app
        self._ticked: dict[str, bool] = {}
        self._options = el("div.choices")
        self.root = el("fieldset", el("legend", t("lab.models")), self._options)

    def refresh(self) -> None:
        tasks.spawn(self._draw())

    async def agreed(self) -> dict[str, str]:
        """The ids and names of the ticked models, once any download has been agreed to."""
        self._app.clear_alert()
        rated = await rate(self._app.shelf, await probe(), (), self._app.host.crashed)
        chosen = [choice for choice in rated if self._ticked.get(choice.id)]
        names: dict[str, str] = {NATIVE: t("engine.native")} if self._ticked.get(NATIVE) else {}
        downloads = [_download(choice) for choice in chosen if choice.entry.header is None]
        if names and await self._app.host.check_native() in ("downloadable", "downloading"):
            downloads.insert(0, el("li", t("lab.native_download")))
        names |= {choice.id: choice.entry.model.name for choice in chosen}
        if not names:
            raise Problem("lab.no_models")
        buttons = [("yes", t("models.consent"), "primary"), ("", t("shell.cancel"), "")]
        body = (el("ul.downloads", downloads), el("p.hint", t("lab.download_note")))
        if downloads and not await kit.dialog(t("lab.download_title"), body, buttons=buttons):
            raise Declined
        return names

    async def _draw(self) -> None:
        host, entries = self._app.host, await self._app.shelf.entries()
        state = await host.check_native()
        usable = state not in ("absent", "unavailable")
        self._ticked[NATIVE] = usable and self._ticked.get(NATIVE, state == "available")
        options = [self._option(NATIVE, t("engine.native"), t(f"engine.state_{state}"), usable)]
        for entry in entries:
            model = entry.model
            if entry.header and model.id != host.crashed:
                self._ticked.setdefault(model.id, True)
            note = t("lab.stored") if entry.header else t("lab.to_download", size=size(model.bytes))
            options.append(self._option(model.id, model.name, note, usable=True))
        fill(self._options, options)

    def _option(self, model_id: str, name: str, note: str, usable: bool) -> Js:
        label = (el("span", name), " ", el("span.hint", note))
        ticked = self._ticked.get(model_id, False)
        option = kit.checkbox(label, self._on_tick, checked=ticked, value=model_id)
        option.firstElementChild.disabled = not usable
        return option

    def _on_tick(self, event: Event) -> None:
        self._ticked[event.target.value] = event.target.checked


def _download(choice: Choice) -> Js:
    model = choice.entry.model
    warning = choice.is_risky and facts.warning(facts.risk(choice))
    return el("li", el("strong", model.name), facts.summary(model), warning)
