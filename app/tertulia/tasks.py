"""Work that nobody awaits. It is kept from the garbage collector, and its failure is heard."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from tertulia.signals import Signal

T = TypeVar("T")

failed: Signal[[BaseException]] = Signal()
_running: set[asyncio.Task[Any]] = set()


def spawn(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    task = asyncio.ensure_future(work)
    _running.add(task)
    task.add_done_callback(_finished)
    return task


def ignore_failure(future: asyncio.Future[Any]) -> None:
    """For work whose result may never be asked for, which asyncio would report as lost."""
    future.add_done_callback(lambda done: done.cancelled() or done.exception())


def _finished(task: asyncio.Task[Any]) -> None:
    _running.discard(task)
    if not task.cancelled() and (error := task.exception()):
        failed.emit(error)
