"""A session as the library's users see it. It adds Python's manners, and no rule of its own.

Cancelling a task aborts its call, and so does leaving an `async for` early.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Generator, Iterable, Mapping
from typing import Any, Self, get_args

from tertulia.session import protocol, shapes
from tertulia.session.errors import InvalidInputError, NotSupportedError
from tertulia.session.messages import Call, Media, Message, Role, assistant, user
from tertulia.session.options import Pattern, PromptOptions
from tertulia.session.protocol import NO_LISTENER, EngineInfo, Listener, Reply
from tertulia.session.tools import MAX_CALLS, Tool, prompt_with_tools
from tertulia.signals import Signal

Input = str | Message | Iterable[Message | Mapping[str, Any]]
ToolLike = Tool | Callable[..., object]

_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s"}


def to_messages(given: Input) -> list[Message]:
    if isinstance(given, str):
        return [user(given)]
    if isinstance(given, Message | Mapping) or not isinstance(given, Iterable):
        return [_to_message(given)]
    return [_to_message(each) for each in given]


def _to_message(given: object) -> Message:
    if isinstance(given, Mapping):
        content = given.get("content")
        parts = tuple(content) if isinstance(content, list | tuple) else (content,)
        given = Message(given.get("role", ""), parts, bool(given.get("prefix")))
    if not isinstance(given, Message) or not all(isinstance(p, str | Media) for p in given.parts):
        raise InvalidInputError("library.message")
    if given.role not in get_args(Role):
        raise InvalidInputError("library.choice", name="role", known=", ".join(get_args(Role)))
    return given


def to_tools(given: Iterable[ToolLike]) -> list[Tool]:
    return [each if isinstance(each, Tool) else Tool.of(each) for each in given]


def _to_pattern(given: re.Pattern[str]) -> Pattern:
    """The source is read as JavaScript reads it."""
    if given.flags & re.VERBOSE:
        raise NotSupportedError("constraints.flag", flag="re.VERBOSE")
    return Pattern(given.pattern, "".join(v for k, v in _FLAGS.items() if given.flags & k) + "u")


class _Request:
    def __init__(self, given: Input, schema: object, prefix: str, omit_schema_input: bool) -> None:
        self.messages = to_messages(given) + ([assistant(prefix, prefix=True)] if prefix else [])
        self._shape = None
        if isinstance(schema, re.Pattern):
            schema = _to_pattern(schema)
        if not (schema is None or isinstance(schema, Pattern | Mapping)):
            self._shape = shapes.of_type(schema)
            schema = self._shape.schema
        self.options = PromptOptions(schema, omit_schema_input)

    def result(self, reply: Reply) -> Any:
        if self._shape is None:
            return reply.text
        begun = "".join(message.text for message in self.messages if message.prefix)
        return self._shape.read(begun + reply.text)


class Stream:
    """The new text of a reply, piece by piece. The reply is aborted when nobody holds this."""

    def __init__(self, start: Callable[[Listener], Awaitable[object]]) -> None:
        pieces = self._pieces = asyncio.Queue[str | None]()
        self._task = asyncio.ensure_future(start(Listener(text=pieces.put_nowait)))
        self._task.add_done_callback(lambda _: pieces.put_nowait(None))

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> str:
        try:
            piece = await self._pieces.get()
        except asyncio.CancelledError:
            self._task.cancel()
            raise
        if piece is not None:
            return piece
        self._pieces.put_nowait(None)
        if not self._task.cancelled():
            self._task.result()
        raise StopAsyncIteration

    async def aclose(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    def __del__(self) -> None:
        self._task.cancel()


class Session:
    def __init__(
        self,
        inner: protocol.Session,
        engine: EngineInfo,
        tools: Iterable[Tool] = (),
        max_tool_calls: int = MAX_CALLS,
    ) -> None:
        self.engine = engine
        self.overflowed = inner.overflowed
        self.tool_called: Signal[[Call]] = Signal()
        self.last_reply: Reply | None = None
        """How the latest reply ended, how fast it came, and the model's reasoning."""
        self._inner = inner
        self._tools = list(tools)
        self._max_tool_calls = max_tool_calls
        self._turn = asyncio.Lock()  # a turn with tools is several calls, which none may overtake

    @property
    def context_usage(self) -> int:
        return self._inner.context_usage

    @property
    def context_window(self) -> int:
        return self._inner.context_window

    async def prompt(
        self,
        message: Input,
        *,
        schema: object = None,
        prefix: str = "",
        omit_schema_input: bool = False,
    ) -> Any:
        """The reply's text; or, where `schema` is a type such as a dataclass, an instance of it."""
        request = _Request(message, schema, prefix, omit_schema_input)
        return request.result(await self._reply(request, NO_LISTENER))

    def stream(
        self,
        message: Input,
        *,
        schema: object = None,
        prefix: str = "",
        omit_schema_input: bool = False,
    ) -> Stream:
        request = _Request(message, schema, prefix, omit_schema_input)
        return Stream(lambda listener: self._reply(request, listener))

    async def append(self, message: Input) -> None:
        async with self._turn:
            await self._inner.append(to_messages(message))
        self._inner.anticipate()

    async def measure_context_usage(
        self, message: Input, *, schema: object = None, omit_schema_input: bool = False
    ) -> int:
        request = _Request(message, schema, "", omit_schema_input)
        return await self._inner.measure(request.messages, request.options)

    async def clone(self) -> "Session":
        async with self._turn:
            twin = await self._inner.clone()
        return Session(twin, self.engine, self._tools, self._max_tool_calls)

    def anticipate(self, draft: str = "") -> None:
        """Let the model read the history, and what a person is typing, ahead of the prompt."""
        self._inner.anticipate(draft)

    def destroy(self) -> None:
        self._inner.destroy()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.destroy()

    async def _reply(self, request: _Request, listener: Listener) -> Reply:
        async with self._turn:
            self.last_reply = await prompt_with_tools(
                self._inner,
                request.messages,
                self._tools,
                request.options,
                listener,
                lambda *call: self.tool_called.emit(Call(*call)),
                self._max_tool_calls,
            )
        self._inner.anticipate()
        return self.last_reply


class Opening:
    """A session to come: await it, or enter it with `async with`."""

    def __init__(self, open_session: Callable[[], Awaitable[Session]]) -> None:
        self._open = open_session

    def __await__(self) -> Generator[Any, None, Session]:
        return self._open().__await__()

    async def __aenter__(self) -> Session:
        self._session = await self._open()
        return self._session

    async def __aexit__(self, *_: object) -> None:
        self._session.destroy()
