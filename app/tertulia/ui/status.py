"""The status bar: what is running, or what could, and how far a long step has come."""

from tertulia import tasks
from tertulia.browser import frames
from tertulia.browser.dom import el, fill, find, update
from tertulia.browser.ffi import Js
from tertulia.errors import Problem
from tertulia.i18n import Label, t
from tertulia.models.catalog import NATIVE
from tertulia.progress import Progress
from tertulia.session.protocol import EngineInfo
from tertulia.ui.app import App


def backend(info: EngineInfo) -> Label:
    if info.backend == "cpu":
        return t("engine.on_cpu", count=info.threads)
    return t("engine.on_gpu") if info.backend == "gpu" else t("engine.on_native")


class ProgressLine:
    """A step's name, percent and time left, over a bar. Hidden while there is no step."""

    def __init__(self) -> None:
        self._what, self._left = el("span", id=f"progress-{id(self)}"), el("span.muted")
        self._bar = el("progress", max=1, aria_labelledby=self._what.id)
        self.root: Js = el("div.progress-line", self._what, self._left, self._bar, hidden=True)

    def draw(self, progress: Progress | None) -> None:
        self.root.hidden = progress is None
        if progress is None:
            return
        percent = int(progress.fraction * 100)
        fill(self._what, t(f"engine.{progress.phase}", name=progress.subject, percent=percent))
        self._bar.value = progress.fraction
        left = progress.seconds_left
        if left is None:
            fill(self._left)
        elif left < 90:
            fill(self._left, t("engine.seconds_left", count=max(1, round(left))))
        else:
            fill(self._left, t("engine.minutes_left", count=round(left / 60)))


class StatusBar:
    def __init__(self, app: App) -> None:
        self._app = app
        self._chip = find("#model-chip")
        self._name, self._detail = find("#model-name"), find("#model-detail")
        self._progress = ProgressLine()
        find("#status").append(self._progress.root)
        self._waiting: tuple[str, str, bool] = ("", "", False)
        """The selected model that is not loaded: its id, its name and whether it is stored."""
        app.host.changed.connect(self._on_change)
        app.shelf.changed.connect(self._look_up)
        self._on_change()

    def _on_change(self) -> None:
        if self._app.host.selected != self._waiting[0]:
            self._look_up()
        frames.request(self._draw)

    def _look_up(self) -> None:
        async def look_up(model_id: str) -> None:
            try:
                entry = await self._app.shelf.entry(model_id)
            except Problem:
                return
            if self._waiting[0] == model_id:
                self._waiting = (model_id, entry.model.name, entry.header is not None)
                frames.request(self._draw)

        selected = self._app.host.selected
        if selected != self._waiting[0]:
            self._waiting = (selected, selected, False)
        if selected not in ("", NATIVE):
            tasks.spawn(look_up(selected))

    def _draw(self) -> None:
        host = self._app.host
        info = host.engine.info if host.engine else None
        running = info is not None and host.selected in ("", info.id)
        name: str
        if info and running and info.backend != "native":
            name, detail = info.name, backend(info)
        elif host.selected not in ("", NATIVE):
            _, name, stored = self._waiting
            detail = t("engine.stored") if stored else t("engine.not_stored")
        else:
            wanted = host.selected == NATIVE or host.native == "available"
            name = t("engine.native") if wanted else t("engine.no_model")
            detail = t(f"engine.state_{host.native}")
        fill(self._name, name)
        fill(self._detail, detail)
        update(self._chip, data_running=running)
        self._progress.draw(host.progress)
