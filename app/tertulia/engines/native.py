"""The browser's own model, through `window.LanguageModel`.

A thin pass-through: what people test here is their browser's behaviour, not ours.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

from tertulia.browser import ffi
from tertulia.browser.ffi import Js, JsException, js
from tertulia.i18n import t
from tertulia.models.catalog import NATIVE, NATIVE_LANGUAGES
from tertulia.session import errors
from tertulia.session.messages import Media, Messages
from tertulia.session.options import Expected, Pattern, PromptOptions, SessionOptions
from tertulia.session.protocol import (
    NO_LISTENER,
    NO_OPTIONS,
    Ability,
    Availability,
    EngineInfo,
    Listener,
    Reply,
    ignore,
)
from tertulia.session.stopwatch import Stopwatch
from tertulia.signals import Signal

ECHO = "On-device model is not available in Chromium"
"""How replies begin in builds of Chromium that have the API and no model."""

_ERRORS = {kind.name: kind for kind in reversed(errors.SessionError.__subclasses__())}
_PLAIN = SessionOptions()


def api() -> Js | None:
    return ffi.present(getattr(js, "LanguageModel", None))


async def availability(options: SessionOptions = _PLAIN) -> Availability | Literal["absent"]:
    if (model := api()) is None:
        return "absent"
    with _translated():
        state: Availability = await model.availability(ffi.to_js(_core_options(options)))
    return state


class NativeEngine:
    def __init__(self, abilities: frozenset[Ability], *, allow_echo: bool) -> None:
        self.info = EngineInfo(NATIVE, t("engine.native"), "native", 0, NATIVE_LANGUAGES, abilities)
        self.echoed: Signal[[]] = Signal()
        self.allow_echo = allow_echo

    @classmethod
    async def detect(cls, *, allow_echo: bool = True) -> "NativeEngine":
        """An engine that knows which options act in this browser."""
        if (model := api()) is None:
            raise errors.NotSupportedError("engine.native_absent")
        abilities: set[Ability] = set()
        # Browsers accept options that they ignore; one that acts shows on the session.
        members: dict[str, Ability] = {
            "samplingMode": "mode",
            "temperature": "temperature",
            "topK": "top_k",
        }
        prototype = getattr(model, "prototype", model)
        abilities.update(kind for name, kind in members.items() if js.Reflect.has(prototype, name))
        if await availability(SessionOptions(inputs=(Expected("image"),))) == "available":
            abilities.add("image")
        return cls(frozenset(abilities), allow_echo=allow_echo)

    async def create(
        self, options: SessionOptions, monitor: Callable[[float], object] = ignore
    ) -> "NativeSession":
        """`monitor` hears the share of a download that is done."""
        given = _core_options(options)
        if options.initial:
            given["initialPrompts"] = _messages(options.initial)
        sampling = options.sampling
        if sampling.mode != "balanced" and "mode" in self.info.abilities:
            given["samplingMode"] = sampling.mode
        temperature, top_k = sampling.temperature, sampling.top_k
        if (temperature, top_k) != (None, None) and "temperature" in self.info.abilities:
            usual = await _settle(js.LanguageModel, "params")  # the API takes both or neither
            given["temperature"] = usual.defaultTemperature if temperature is None else temperature
            given["topK"] = top_k or usual.defaultTopK
        monitors: list[Js] = []

        def watch(target: Js) -> None:
            monitors.append(target)
            target.addEventListener("downloadprogress", on_progress)

        with (
            ffi.callback(lambda event: monitor(event.loaded)) as on_progress,
            ffi.callback(watch) as on_monitor,
        ):
            try:
                session = await _call(js.LanguageModel, "create", **given, monitor=on_monitor)
            finally:
                for target in monitors:
                    target.removeEventListener("downloadprogress", on_progress)
        return NativeSession(session, self)


class NativeSession:
    def __init__(self, session: Js, engine: NativeEngine) -> None:
        self.overflowed: Signal[[]] = Signal()
        self._session = session
        self._appending: set[asyncio.Future[Js]] = set()
        self._engine = engine
        # Chrome 138 to 147 had other names for the same things.
        self._renamed = hasattr(session, "contextUsage")
        self._overflow_event = "contextoverflow" if self._renamed else "quotaoverflow"
        self._on_overflow: Js | None = ffi.lasting(lambda _event: self.overflowed.emit())
        session.addEventListener(self._overflow_event, self._on_overflow)

    @property
    def context_usage(self) -> int:
        return int(self._session.contextUsage if self._renamed else self._session.inputUsage)

    @property
    def context_window(self) -> int:
        size = self._session.contextWindow if self._renamed else self._session.inputQuota
        return int(min(size, 2**31))  # the API allows Infinity

    async def prompt(
        self,
        messages: Messages,
        options: PromptOptions = NO_OPTIONS,
        listener: Listener = NO_LISTENER,
    ) -> Reply:
        stopwatch, chunks = Stopwatch(), list[str]()

        async def read(signal: Js) -> None:
            given = _input(messages), {**_prompt_options(options), "signal": signal}
            reader = (await _settle(self._live(), "promptStreaming", *given)).getReader()
            while not (step := await _settle(reader, "read")).done:
                if not chunks and step.value.startswith(ECHO):
                    self._engine.echoed.emit()
                    if not self._engine.allow_echo:
                        raise errors.NoModelError("engine.native_echo")
                stopwatch.tick()
                chunks.append(step.value)
                listener.text(step.value)

        await ffi.abortable(read)
        # The API counts no tokens of a reply; a chunk is the nearest thing that it shows.
        count = stopwatch.chunks
        return Reply(
            "".join(chunks), "", "stop", count, stopwatch.first_token, stopwatch.speed(count)
        )

    async def append(self, messages: Messages) -> None:
        """Chromium 156 crashes the tab if an append ends just after its abort or its session's end.

        So a cancelled append runs on, and `destroy` reaches the browser only after it.
        """
        work = asyncio.ensure_future(_settle(self._live(), "append", _input(messages)))
        self._appending.add(work)
        work.add_done_callback(self._appended)
        await asyncio.shield(work)
        self._live()

    async def measure(self, messages: Messages, options: PromptOptions = NO_OPTIONS) -> int:
        name = "measureContextUsage" if self._renamed else "measureInputUsage"
        return int(await _call(self._live(), name, _input(messages), **_prompt_options(options)))

    async def clone(self) -> "NativeSession":
        return NativeSession(await _call(self._live(), "clone"), self._engine)

    def anticipate(self, draft: str | None = "") -> None:
        """The API has no way to read ahead."""

    def destroy(self) -> None:
        if self._on_overflow is not None:
            self._session.removeEventListener(self._overflow_event, self._on_overflow)
            self._on_overflow.destroy()
            self._on_overflow = None
            if not self._appending:
                self._session.destroy()

    def _appended(self, work: asyncio.Future[Js]) -> None:
        self._appending.discard(work)
        if self._on_overflow is None and not self._appending:
            self._session.destroy()

    def _live(self) -> Js:
        if self._on_overflow is None:
            raise errors.InvalidStateError("session.destroyed")
        return self._session


async def _settle(target: Js, method: str, *given: object) -> Js:
    outcome = await (await ffi.load("settle")).settle(target, method, *map(ffi.to_js, given))
    if hasattr(outcome, "error"):
        raise _translate(outcome.error)
    return outcome.value


async def _call(target: Js, method: str, *given: object, **options: object) -> Js:
    def start(signal: Js) -> Awaitable[Js]:
        return _settle(target, method, *given, {**options, "signal": signal})

    return await ffi.abortable(start)


def _translate(error: Js) -> errors.SessionError:
    if error.name == errors.QuotaExceededError.name:
        return errors.QuotaExceededError(int(error.requested or 0), int(error.quota or 0))
    return _ERRORS.get(error.name, errors.SessionError)("engine.native_error", detail=error.message)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except JsException as error:
        raise _translate(error) from error


def _core_options(options: SessionOptions) -> dict[str, Any]:
    def expected(items: tuple[Expected, ...]) -> list[dict[str, object]]:
        return [{"type": item.type, "languages": list(item.languages)} for item in items]

    outputs = options.outputs or (Expected("text", ("en",)),)  # Chrome warns if none is named
    return {"expectedInputs": expected(options.inputs), "expectedOutputs": expected(outputs)}


def _prompt_options(options: PromptOptions) -> dict[str, object]:
    given: dict[str, object] = {}
    if isinstance(options.constraint, Pattern):
        with _translated():
            pattern = js.RegExp.new(options.constraint.source, options.constraint.flags)
        given["responseConstraint"] = pattern
    elif options.constraint is not None:
        given["responseConstraint"] = ffi.json_to_js(options.constraint)
    if options.omit_constraint_input:
        given["omitResponseConstraintInput"] = True
    return given


def _input(messages: Messages) -> object:
    match messages:
        case [only] if only.role == "user" and not only.media and not only.prefix:
            return only.text
    return _messages(messages)


def _messages(messages: Messages) -> list[dict[str, object]]:
    def part(value: str | Media) -> dict[str, object]:
        if isinstance(value, str):
            return {"type": "text", "value": value}
        return {"type": value.kind, "value": ffi.blob(value.data, value.mime)}

    return [
        {"role": m.role, "content": [*map(part, m.parts)] if m.media else m.text}
        | ({"prefix": True} if m.prefix else {})
        for m in messages
    ]
