"""One call from JavaScript: it settles once, and an abort settles it at once."""

import asyncio
from collections.abc import Awaitable, Callable

from tertulia import tasks
from tertulia.browser import ffi
from tertulia.browser.ffi import Js, JsException, js
from tertulia.errors import Problem, explain
from tertulia.session.errors import QuotaExceededError, SessionError


class ThrownError(Exception):
    """Carries any JavaScript value that is to be thrown, such as a signal's reason."""


def to_js_error(error: BaseException) -> Js:
    if isinstance(error, ThrownError):
        return error.args[0]
    if isinstance(error, JsException):
        return error
    other = "OperationError" if isinstance(error, Problem) else "UnknownError"
    name, message = error.name if isinstance(error, SessionError) else other, str(explain(error))
    if name in ("TypeError", "RangeError"):
        return getattr(js, name).new(message)
    if not isinstance(error, QuotaExceededError):
        return js.DOMException.new(message, name)
    sizes = ffi.to_js({"requested": error.requested, "quota": error.quota})
    if hasattr(js, name) and error.requested >= error.quota:  # its constructor insists on that
        return js.QuotaExceededError.new(message, sizes)
    return js.Object.assign(js.DOMException.new(message, name), sizes)


def check_signal(signal: Js | None) -> None:
    if signal is not None and signal.aborted:
        raise ThrownError(signal.reason)


class Call:
    def __init__(self, outlet: Js, signal: Js | None, work: Callable[[], Awaitable[Js]]) -> None:
        """`outlet` is the facade's promise or stream, with `resolve`, `reject` and `cancelled`."""
        self._outlet: Js | None = outlet
        self._signals = [each for each in (signal, outlet.cancelled) if each is not None]
        self._on_abort = ffi.lasting(lambda event: self.fail(ThrownError(event.target.reason)))
        for each in self._signals:
            each.addEventListener("abort", self._on_abort)
        self.task = tasks.spawn(self._run(work))
        self.task.add_done_callback(self._release)

    def fail(self, error: BaseException) -> None:
        outlet, self._outlet = self._outlet, None
        if outlet is not None:
            self.task.cancel()
            outlet.reject(to_js_error(error))

    async def _run(self, work: Callable[[], Awaitable[Js]]) -> None:
        try:
            result = await work()
        except Exception as error:
            self.fail(error)
        else:
            outlet, self._outlet = self._outlet, None
            if outlet is not None:
                outlet.resolve(result)

    def _release(self, _task: asyncio.Task[None]) -> None:
        for each in self._signals:
            each.removeEventListener("abort", self._on_abort)
        self._on_abort.destroy()
