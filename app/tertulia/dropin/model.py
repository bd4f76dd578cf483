"""What `LanguageModel` and its sessions do. Where Chrome and the draft differ, Chrome is followed.

Each method takes the facade's outlet and JavaScript's arguments. What it raises is thrown at the
call, and what its `Call` raises comes later.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from tertulia.browser import ffi, site
from tertulia.browser.ffi import Js, js
from tertulia.dropin import idl, inputs
from tertulia.dropin.calls import Call, ThrownError, check_signal, to_js_error
from tertulia.errors import Problem
from tertulia.library.provider import provider
from tertulia.models.catalog import STARTER
from tertulia.session import checks
from tertulia.session.errors import InvalidInputError, InvalidStateError, NotAllowedError
from tertulia.session.messages import Message
from tertulia.session.options import PromptOptions, SessionOptions
from tertulia.session.protocol import Listener, Session, ignore

_POLICY = "language-model"


async def start(root: str, model_id: str | None, facade: Js, outlet: Js) -> None:
    """Gives `install` the function behind the static methods."""
    try:
        await site.configure(root)
        await provider().check(model_id or STARTER, SessionOptions())
    except Problem as error:
        outlet.reject(to_js_error(error))
    else:
        outlet.resolve(ffi.lasting(Factory(model_id or STARTER, facade).invoke))


def _permitted() -> bool:
    policy = getattr(js.document, "featurePolicy", None)
    return policy is None or _POLICY not in policy.features() or policy.allowsFeature(_POLICY)


def _has_had_gesture() -> bool:
    activation = getattr(js.navigator, "userActivation", None)
    return activation is None or bool(activation.hasBeenActive)


class _Callable:
    def invoke(self, name: str, outlet: Js, given: Js) -> None:
        try:
            getattr(self, name)(outlet, *given)
        except Exception as error:
            outlet.refuse(to_js_error(error))


class Factory(_Callable):
    def __init__(self, model_id: str, facade: Js) -> None:
        self._model_id = model_id
        self._facade = facade

    def availability(self, outlet: Js, given: Js = None, *_: Js) -> None:
        options = inputs.canonical(inputs.core_options(idl.Dictionary(given)))

        async def find() -> str:
            if not _permitted():
                return "unavailable"
            return await provider().availability(self._model_id, options)

        Call(outlet, None, find)

    def create(self, outlet: Js, given: Js = None, *_: Js) -> None:
        members = idl.Dictionary(given)
        asked = inputs.core_options(members)
        drafts = members.get("initialPrompts", idl.sequence(inputs.message)) or []
        watch, signal = members.get("monitor", idl.function), members.get("signal", idl.signal)
        options = inputs.canonical(asked)
        check_signal(signal)
        if not _permitted():
            raise NotAllowedError("library.policy")
        monitor = self._facade.monitor(watch)
        if hasattr(monitor, "thrown"):
            raise ThrownError(monitor.thrown)
        check_signal(signal)
        gesture = _has_had_gesture()

        def report(loaded: float) -> None:
            if not call.task.cancelling():
                monitor.report(loaded)

        async def create() -> Js:
            await provider().check(self._model_id, options)
            state = await provider().availability(self._model_id, options)
            if state == "downloadable" and not gesture:
                raise NotAllowedError("library.gesture")
            checks.check_initial(replace(options, initial=tuple(each.outline for each in drafts)))
            whole = replace(options, initial=tuple(await inputs.read(drafts, options)))
            session, _ = await provider().create(self._model_id, whole, report)
            session.anticipate()
            return Model(session, options, self._facade, fresh=not drafts).wrapped()

        call = Call(outlet, signal, create)


class Model(_Callable):
    def __init__(
        self, session: Session, options: SessionOptions, facade: Js, *, fresh: bool
    ) -> None:
        self._session = session
        self._options = options
        self._facade = facade
        self._fresh = fresh
        self._destroyed = False
        self._calls: set[Call] = set()
        self._queue = asyncio.Lock()  # a call whose picture is still being read keeps its place

    def wrapped(self) -> Js:
        return self._facade.session(ffi.lasting(self.invoke), ffi.lasting(self.attribute))

    def attribute(self, name: str) -> object:
        if name == "samplingMode":
            return self._options.sampling.mode
        return (
            self._session.context_usage if name == "contextUsage" else self._session.context_window
        )

    def prompt(self, outlet: Js, *given: Js) -> None:
        drafts, (omit, wanted, signal) = _input(given), _prompt_options(given)
        self._receive(signal, drafts)
        options = PromptOptions(inputs.constraint(wanted), omit)

        async def reply(messages: list[Message]) -> str:
            listener = Listener(text=getattr(outlet, "enqueue", ignore))
            return (await self._session.prompt(messages, options, listener)).text

        self._send(outlet, signal, drafts, reply)

    def append(self, outlet: Js, *given: Js) -> None:
        drafts, signal = _input(given), _options(given).get("signal", idl.signal)
        self._receive(signal, drafts)
        self._send(outlet, signal, drafts, self._session.append)

    def measure(self, outlet: Js, *given: Js) -> None:
        drafts, (omit, wanted, signal) = _input(given), _prompt_options(given)
        self._check_alive()
        check_signal(signal)
        options = PromptOptions(inputs.constraint(wanted), omit)
        checks.check_prefix([draft.outline for draft in drafts])
        messages = inputs.read(drafts, self._options)

        async def measure() -> int:
            return await self._session.measure(await messages, options)

        self._start(outlet, signal, measure)

    def clone(self, outlet: Js, given: Js = None, *_: Js) -> None:
        signal, fresh = idl.Dictionary(given).get("signal", idl.signal), self._fresh
        self._check_alive()
        check_signal(signal)

        async def clone() -> Js:
            async with self._queue:
                twin = await self._session.clone()
            return Model(twin, self._options, self._facade, fresh=fresh).wrapped()

        self._start(outlet, signal, clone)

    def destroy(self, _outlet: Js, *_: Js) -> None:
        self._destroyed = True
        for call in list(self._calls):
            call.fail(InvalidStateError("session.destroyed"))
        self._session.destroy()

    def _check_alive(self) -> None:
        if self._destroyed:
            raise InvalidStateError("session.destroyed")

    def _receive(self, signal: Js | None, drafts: list[inputs.Draft]) -> None:
        check_signal(signal)
        self._check_alive()
        checks.check_system([draft.outline for draft in drafts], first=self._fresh)
        self._fresh = False

    def _start(self, outlet: Js, signal: Js | None, work: Callable[[], Awaitable[Js]]) -> None:
        call = Call(outlet, signal, work)
        self._calls.add(call)
        call.task.add_done_callback(lambda _: self._calls.discard(call))

    def _send(
        self,
        outlet: Js,
        signal: Js | None,
        drafts: list[inputs.Draft],
        send: Callable[[list[Message]], Awaitable[Js]],
    ) -> None:
        try:
            checks.check_prefix([draft.outline for draft in drafts])
        except Problem as error:  # at once, but not thrown
            outlet.reject(to_js_error(error))
            return
        messages = inputs.read(drafts, self._options)

        def overflowed() -> None:
            outlet.fire("contextoverflow")

        async def work() -> Js:
            if messages.done():
                messages.result()  # a fault in the input does not wait for its turn
            async with self._queue:
                self._session.overflowed.connect(overflowed)
                try:
                    result = await send(await messages)
                finally:
                    self._session.overflowed.disconnect(overflowed)
            self._session.anticipate()
            return result

        self._start(outlet, signal, work)


def _input(given: tuple[Js, ...]) -> list[inputs.Draft]:
    if not given:
        raise InvalidInputError("library.required", name="input")
    return inputs.prompt(given[0])


def _options(given: tuple[Js, ...]) -> idl.Dictionary:
    return idl.Dictionary(given[1] if len(given) > 1 else None)


def _prompt_options(given: tuple[Js, ...]) -> tuple[bool, Js | None, Js | None]:
    members = _options(given)
    omit = bool(members.get("omitResponseConstraintInput", idl.boolean))
    wanted = members.get("responseConstraint", idl.any_object)
    return omit, wanted, members.get("signal", idl.signal)
