"""The lab's three tabs. Leaving the lab stops a run, as the other views need the one engine."""

from typing import Protocol

from tertulia.browser import dom
from tertulia.browser.dom import Event, el, fill, update
from tertulia.browser.ffi import Js
from tertulia.i18n import t
from tertulia.ui.app import App
from tertulia.ui.lab.compare import CompareTab
from tertulia.ui.lab.report import ReportTab
from tertulia.ui.lab.runner import Runner
from tertulia.ui.lab.speed import SpeedTab

_STEPS = {"ArrowRight": 1, "ArrowLeft": -1}


class Tab(Protocol):
    root: Js

    def show(self) -> None: ...


class View:
    def __init__(self, app: App) -> None:
        self._runner = Runner()
        self._tabs: list[Tab] = [
            ReportTab(app),
            SpeedTab(app, self._runner),
            CompareTab(app, self._runner),
        ]
        self._chosen = 0
        labels = (t("lab.report_title"), t("lab.speed_title"), t("lab.compare_title"))
        self._buttons = [
            el("button", label, type="button", role="tab", id=f"lab-tab-{n}", data_key=n)
            for n, label in enumerate(labels)
        ]
        for button in self._buttons:
            update(button, aria_controls="lab-panel", on_click=self._on_click)
        self._panel = el("div", id="lab-panel", role="tabpanel")
        self.root = el(
            "section.page.lab",
            el("header", el("h1", t("shell.lab")), el("p.muted", t("lab.lead"))),
            el("div.tabs", self._buttons, role="tablist", on_keydown=self._on_key),
            self._panel,
        )

    def show(self) -> None:
        for n, button in enumerate(self._buttons):
            chosen = n == self._chosen
            update(button, aria_selected=str(chosen).lower(), tabindex=0 if chosen else -1)
        tab = self._tabs[self._chosen]
        fill(self._panel, tab.root)
        update(self._panel, aria_labelledby=self._buttons[self._chosen].id)
        dom.translate(tab.root)
        tab.show()

    def hide(self) -> None:
        self._runner.stop()

    def _on_click(self, event: Event) -> None:
        self._chosen = int(event.key)
        self.show()

    def _on_key(self, event: Event) -> None:
        if step := _STEPS.get(event.native.key):
            self._chosen = (self._chosen + step) % len(self._tabs)
            self.show()
            self._buttons[self._chosen].focus()
