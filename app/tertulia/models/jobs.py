"""One download, shared by all in this tab who wait for it. It ends when the last of them leaves."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from tertulia.errors import Problem
from tertulia.signals import Signal

Progress = Callable[[int, int], object]
"""Is told the bytes done and the bytes in all."""


class DownloadCancelledError(Problem):
    """Someone else in this tab cancelled the download."""

    def __init__(self) -> None:
        super().__init__("models.cancelled")


class Job:
    def __init__(self, work: Callable[[Progress], Coroutine[Any, Any, None]]) -> None:
        self._progress: Signal[[int, int]] = Signal()
        self._waiting = 0
        self.task = asyncio.ensure_future(work(self._progress.emit))

    async def join(self, progress: Progress) -> None:
        self._waiting += 1
        self._progress.connect(progress)
        try:
            await asyncio.wait([self.task])
        finally:
            self._waiting -= 1
            self._progress.disconnect(progress)
            if not self._waiting:
                await self.cancel()
        if self.task.cancelled():
            raise DownloadCancelledError
        self.task.result()

    async def cancel(self) -> None:
        """Returns when the files are closed."""
        if not self.task.done():
            self.task.cancel()
            await asyncio.wait([self.task])
