"""The Prompt API's session over a local model.

The history lives here, and each prompt is rendered from it whole. The runtime reuses only a true
prefix of what it has read, so a reply never depends on what was read ahead or was there before.
"""

import asyncio
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from tertulia.session import checks
from tertulia.session.errors import InvalidStateError, NotSupportedError, QuotaExceededError
from tertulia.session.messages import Message, Messages, assistant, user, with_note
from tertulia.session.model import LocalModel
from tertulia.session.options import PromptOptions, SessionOptions
from tertulia.session.protocol import NO_LISTENER, NO_OPTIONS, EngineInfo, Listener, Reply
from tertulia.session.readahead import read_ahead, reply_reserve
from tertulia.session.sampling import sampler_options
from tertulia.session.window import Window, total
from tertulia.session.writer import Writer
from tertulia.signals import Signal

if TYPE_CHECKING:
    from tertulia.session.constraints import Compiled

T = TypeVar("T")


class LocalEngine:
    def __init__(self, model: LocalModel, describe: Callable[[], EngineInfo]) -> None:
        self.model = model
        self._describe = describe

    @property
    def info(self) -> EngineInfo:
        return self._describe()

    async def create(self, options: SessionOptions) -> "LocalSession":
        checks.check_support(options, self.info.abilities, self.info.languages)
        checks.check_initial(options)
        window = Window(self.model.window, await self.model.counted(options.initial))
        return LocalSession(self.model, options, window, fresh=not options.initial)


class LocalSession:
    def __init__(
        self, model: LocalModel, options: SessionOptions, window: Window, *, fresh: bool
    ) -> None:
        self.overflowed: Signal[[]] = Signal()
        self._model = model
        self._options = options
        self._window = window
        self._fresh = fresh
        self._queue = asyncio.Lock()
        self._calls: set[asyncio.Task[Any]] = set()
        self._destroyed = False

    @property
    def context_usage(self) -> int:
        return min(self._window.usage, self._window.size)

    @property
    def context_window(self) -> int:
        return self._window.size

    async def prompt(
        self,
        messages: Messages,
        options: PromptOptions = NO_OPTIONS,
        listener: Listener = NO_LISTENER,
    ) -> Reply:
        self._receive(messages)
        checks.check_prompt_options(options)
        messages, constraint = _constrained(messages, options)
        prefix = messages[-1].text if messages and messages[-1].prefix else ""
        asked = [message for message in messages if not message.prefix] or [user("")]
        writer = Writer(self._model, listener, prefix, constraint)

        async def reply() -> Reply:
            self.anticipate(None)
            async with self._model.schedule.turn():
                return await self._reply(asked, prefix, options, writer)

        return await self._call(reply)

    async def append(self, messages: Messages) -> None:
        self._receive(messages)

        async def append() -> None:
            counted = await self._model.counted(messages)
            self._admit(total(counted))
            self._window.add(counted)

        await self._call(append)

    async def measure(self, messages: Messages, options: PromptOptions = NO_OPTIONS) -> int:
        async def measure() -> int:
            checks.check_messages(messages, self._options)
            return total(await self._model.counted(_constrained(messages, options)[0]))

        return await self._call(measure, queued=False)

    async def clone(self) -> "LocalSession":
        fresh = self._fresh

        async def clone() -> LocalSession:
            return LocalSession(self._model, self._options, self._window.copy(), fresh=fresh)

        return await self._call(clone)

    def anticipate(self, draft: str | None = "") -> None:
        if draft is None or self._destroyed:
            self._model.schedule.when_idle(self, None)
        else:
            model, think = self._model, self._options.think
            model.schedule.when_idle(self, lambda: read_ahead(model, self._window, draft, think))

    def destroy(self) -> None:
        self._destroyed = True
        self.anticipate(None)
        for call in self._calls:
            call.cancel()

    async def _call(self, work: Callable[[], Coroutine[Any, Any, T]], *, queued: bool = True) -> T:
        """Run in the caller's task, which `destroy` cancels to end the call."""
        task = asyncio.current_task()
        assert task is not None
        self._check_alive()
        self._calls.add(task)
        try:
            if not queued:
                return await work()
            async with self._queue:
                return await work()
        except asyncio.CancelledError:
            if self._destroyed and not task.uncancel():
                raise InvalidStateError("session.destroyed") from None
            raise
        finally:
            self._calls.discard(task)

    async def _reply(
        self, asked: list[Message], prefix: str, options: PromptOptions, writer: Writer
    ) -> Reply:
        model, window = self._model, self._window
        counted = await model.counted(asked)
        need = total(counted) + await model.cost(assistant(prefix))
        self._admit(need, spare=reply_reserve(window))

        def room(tokens: int) -> int:
            self._make_room(need + tokens)
            return window.size - window.usage - need

        reply = await writer.write(
            lambda: model.template.prompt([*window.messages(), *asked], think=self._options.think),
            sampler_options(self._options.sampling, model.sampling) | dict(options.samplers or {}),
            room=room,
            most=window.capacity - need,
            max_tokens=options.max_tokens,
        )
        if reply.finish == "window" and (missing := writer.missing()):
            raise QuotaExceededError(need + reply.tokens + missing, window.size)
        counted += await model.counted([assistant(prefix + reply.text)])
        self._make_room(total(counted))
        self._window.add(counted)
        return reply

    def _check_alive(self) -> None:
        if self._destroyed:
            raise InvalidStateError("session.destroyed")

    def _receive(self, messages: Messages) -> None:
        """Misuse is refused at the call, without waiting for the queue."""
        self._check_alive()
        checks.check_system(messages, first=self._fresh)
        self._fresh = False
        checks.check_messages(messages, self._options)

    def _admit(self, need: int, spare: int = 0) -> None:
        if need > self._window.capacity:
            raise QuotaExceededError(need, self._window.size)
        self._make_room(need + spare)

    def _make_room(self, need: int) -> None:
        if self._window.make_room(need):
            self.overflowed.emit()


def _constrained(
    messages: Messages, options: PromptOptions
) -> tuple[list[Message], "Compiled | None"]:
    """The messages with the constraint's instruction in them, and the constraint compiled."""
    if options.constraint is None:
        return list(messages), None
    from tertulia.session.constraints import compile_constraint

    constraint = compile_constraint(options.constraint)
    if messages and messages[-1].prefix and constraint.missing(messages[-1].text) is None:
        raise NotSupportedError("constraints.prefix")
    if options.omit_constraint_input:
        return list(messages), constraint
    return with_note(messages, constraint.instruction), constraint
