"""Runs one job of the lab at a time, and gives each tab its Run and Stop buttons."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from tertulia import tasks
from tertulia.browser.dom import Event, document, el, fill
from tertulia.i18n import t
from tertulia.signals import Signal
from tertulia.ui import kit

Job = Callable[[], Coroutine[Any, Any, None]]


class Runner:
    def __init__(self) -> None:
        self.changed: Signal[[]] = Signal()
        self._task: asyncio.Task[None] | None = None

    @property
    def running(self) -> bool:
        return self._task is not None and not self._task.done()

    def start(self, job: Job) -> None:
        if not self.running:
            self._task = tasks.spawn(job())
            self._task.add_done_callback(lambda _: self.changed.emit())
            self.changed.emit()

    def stop(self) -> None:
        if self._task:
            self._task.cancel()


class Controls:
    def __init__(self, runner: Runner, label: str, job: Job) -> None:
        self._runner = runner
        self._job = job
        self._run = kit.button(label, self._on_run, "play", "primary")
        self._stop = kit.button(t("shell.stop"), self._on_stop, "square", hidden=True)
        self._bar = el("progress", aria_label=t("lab.progress"), hidden=True)
        self._count = el("span.hint")
        self.root = el("div.row.run", self._run, self._stop, self._count, self._bar)
        runner.changed.connect(self._draw)

    def advance(self, done: int, total: int) -> None:
        self._bar.max, self._bar.value, self._bar.hidden = total, done, False
        fill(self._count, t("lab.done_of", done=done, total=total))

    def _draw(self) -> None:
        running = self._runner.running
        going, coming = (self._run, self._stop) if running else (self._stop, self._run)
        focused = document.activeElement == going
        going.hidden, coming.hidden, self._bar.hidden = True, False, True
        if focused:
            coming.focus()

    def _on_run(self, event: Event) -> None:
        if not event.repeated:
            self._runner.start(self._job)

    def _on_stop(self, event: Event) -> None:
        if not event.repeated:
            self._runner.stop()
