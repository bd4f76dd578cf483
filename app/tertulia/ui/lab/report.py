"""The device report. It is taken anew each time it is shown."""

from tertulia import tasks
from tertulia.browser import transfer
from tertulia.browser.dom import Event, el, fill, icon
from tertulia.browser.ffi import Js
from tertulia.browser.survey import survey
from tertulia.i18n import t
from tertulia.lab import report
from tertulia.lab.report import Facts, Line
from tertulia.ui import kit
from tertulia.ui.app import App


class ReportTab:
    def __init__(self, app: App) -> None:
        self._app = app
        self._facts: Facts | None = None
        self._copy = kit.button(t("lab.copy"), self._on_copy, "copy", disabled=True)
        self._sections = el("div.stack", el("p.muted", t("lab.checking")))
        intro = el("div.row", el("p.grow.muted.intro", t("lab.report_lead")), self._copy)
        self.root = el("div.stack", intro, self._sections)

    def show(self) -> None:
        tasks.spawn(self._take())

    async def _take(self) -> None:
        space = await self._app.shelf.store.space()
        self._facts = await survey(space, echo=self._app.host.native == "echo")
        cards = (
            el("section.card", el("h2", title), el("dl.report", [_line(line) for line in lines]))
            for title, lines in report.judge(self._facts)
        )
        fill(self._sections, cards)
        self._copy.disabled = False

    async def _on_copy(self, _event: Event) -> None:
        assert self._facts
        await transfer.copy(report.markdown(report.judge(self._facts)))
        self._app.toast(t("lab.copied"))


def _line(line: Line) -> Js:
    return el(
        "div",
        el("dt", icon("circle-alert" if line.fix else "check"), el("span", line.name)),
        el("dd", line.value),
        line.fix and el("dd.hint", line.fix),
        data_failing=line.fix is not None,
    )
