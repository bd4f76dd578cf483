"""The library's entry points. Nothing is downloaded until `create` is awaited."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import pyodide_js

from tertulia.browser import site
from tertulia.browser.ffi import js
from tertulia.errors import Problem
from tertulia.library.provider import Provider, canonical_tags, provider
from tertulia.library.session import Input, Opening, Session, ToolLike, to_messages, to_tools
from tertulia.session.errors import InvalidInputError, OutOfRangeError
from tertulia.session.messages import Message
from tertulia.session.options import (
    SAMPLING_MODES,
    Expected,
    Sampling,
    SamplingMode,
    SessionOptions,
)
from tertulia.session.protocol import Availability, ignore
from tertulia.session.tools import MAX_CALLS

Languages = str | Iterable[str]


async def configure(site_url: str) -> None:
    """Take engine and models from this site, and not from the one that the wheel came from."""
    await site.configure(site_url)
    provider.cache_clear()


async def availability(
    *,
    model: str | None = None,
    languages: Languages = (),
    expected_inputs: Iterable[Expected] = (),
    expected_outputs: Iterable[Expected] = (),
) -> Availability:
    options = _expecting(languages, expected_inputs, expected_outputs)
    source = await _provider()
    return await source.availability(model or await source.best(options, probe=False), options)


def create(
    *,
    system: str = "",
    initial_prompts: Input = (),
    model: str | None = None,
    languages: Languages = (),
    expected_inputs: Iterable[Expected] = (),
    expected_outputs: Iterable[Expected] = (),
    sampling_mode: SamplingMode = "balanced",
    temperature: float | None = None,
    top_k: int | None = None,
    seed: int | None = None,
    think: bool = False,
    tools: Iterable[ToolLike] = (),
    max_tool_calls: int = MAX_CALLS,
    monitor: Callable[[float], object] = ignore,
) -> Opening:
    """A session on the best engine there is, or on `model`. Use `async with`, or await it."""

    async def open_session() -> Session:
        if sampling_mode not in SAMPLING_MODES:
            known = ", ".join(SAMPLING_MODES)
            raise InvalidInputError("library.choice", name="sampling_mode", known=known)
        for name, value, least in (("temperature", temperature, 0), ("top_k", top_k, 1)):
            if value is not None and not value >= least:
                raise OutOfRangeError("library.too_small", name=name, least=least)
        first = [Message("system", (system,))] if system else []
        options = replace(
            _expecting(languages, expected_inputs, expected_outputs),
            initial=(*first, *to_messages(initial_prompts)),
            sampling=Sampling(sampling_mode, temperature, top_k, seed),
            think=think,
        )
        usable, source = to_tools(tools), await _provider()
        model_id = model or await source.best(options, probe=True)
        return Session(*await source.create(model_id, options, monitor), usable, max_tool_calls)

    return Opening(open_session)


def _expecting(
    languages: Languages, inputs: Iterable[Expected], outputs: Iterable[Expected]
) -> SessionOptions:
    tags = (languages,) if isinstance(languages, str) else tuple(languages)
    text = [Expected("text", tags)] if tags else []

    def checked(each: Expected) -> Expected:
        if each.type not in ("text", "image", "audio"):
            raise InvalidInputError("library.choice", name="type", known="text, image, audio")
        return Expected(each.type, canonical_tags(each.languages))

    return SessionOptions(
        inputs=tuple(map(checked, [*text, *inputs])), outputs=tuple(map(checked, [*text, *outputs]))
    )


async def _provider() -> Provider:
    try:
        site.current()
    except Problem:
        if not (wheel := _wheel_url()):
            raise
        await site.configure(js.URL.new(".", js.URL.new(wheel, js.document.baseURI)).href)
    return provider()


def _wheel_url() -> str | None:
    """micropip notes where a wheel came from. On later visits PyScript replays a lock file."""
    for note in Path(__file__).parents[2].glob("tertulia-*.dist-info/PYODIDE_URL"):
        return note.read_text(encoding="utf-8")
    locked = getattr(pyodide_js.lockfile.packages, "tertulia", None)
    return str(locked.file_name) if locked else None
