"""What the page says outside any view: a failure, a passing note, a line for screen readers."""

import asyncio
import inspect
from collections.abc import Callable

from tertulia.browser.dom import Event, el, fill, find, icon
from tertulia.errors import explain
from tertulia.i18n import t
from tertulia.ui import kit

Action = Callable[[], object]
"""May be async."""

_TOAST_SECONDS = 4
_UNDO_SECONDS = 12


class Notices:
    def __init__(self) -> None:
        self._alerts = find("#alerts")
        self._toasts = find("#toasts")
        self._announcer = find("#announcer")
        self._retry: Action | None = None
        self._undo: Action | None = None
        self._timer: asyncio.TimerHandle | None = None

    def alert(self, error: BaseException | str, retry: Action | None = None) -> None:
        """Show a failure until it is dismissed, retried or replaced."""
        self._retry = retry
        content = (
            icon("circle-alert"),
            el("p", error if isinstance(error, str) else explain(error)),
            retry and kit.button(t("shell.retry"), self._on_retry, kind="small"),
            kit.icon_button(t("shell.dismiss"), self._on_dismiss, "x"),
        )
        fill(self._alerts, el("div.alert", content, role="alert"))

    def clear_alert(self) -> None:
        self._retry = None
        fill(self._alerts)

    def toast(self, text: str, undo: Action | None = None) -> None:
        self._undo = undo
        action = undo and kit.button(t("shell.undo"), self._on_undo, kind="small")
        fill(self._toasts, el("div.toast", el("span", text), action))
        if self._timer:
            self._timer.cancel()
        seconds = _UNDO_SECONDS if undo else _TOAST_SECONDS
        self._timer = asyncio.get_event_loop().call_later(seconds, fill, self._toasts)

    def announce(self, text: str) -> None:
        fill(self._announcer, el("p", text))

    def _on_dismiss(self, _event: Event) -> None:
        self.clear_alert()

    async def _on_retry(self, _event: Event) -> None:
        retry = self._retry
        self.clear_alert()
        await _perform(retry)

    async def _on_undo(self, _event: Event) -> None:
        fill(self._toasts)
        await _perform(self._undo)


async def _perform(action: Action | None) -> None:
    if action and inspect.iscoroutine(result := action()):
        await result
