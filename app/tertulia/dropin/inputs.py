"""The Prompt API's arguments, read from JavaScript.

Reading is in two steps, as in Blink. What Web IDL refuses is thrown at the call. What a part's
value holds is looked at afterwards, and a fault there rejects the promise or breaks the stream.
"""

import asyncio
import json
from dataclasses import dataclass, replace
from typing import Any, get_args

from tertulia import tasks
from tertulia.browser.ffi import Js, JsException, js
from tertulia.browser.images import encode_bitmap
from tertulia.dropin import idl
from tertulia.errors import Problem
from tertulia.library.provider import canonical_tags
from tertulia.session import checks
from tertulia.session.errors import InvalidInputError, InvalidSyntaxError, NotSupportedError
from tertulia.session.messages import Media, Message, Role
from tertulia.session.options import (
    SAMPLING_MODES,
    Constraint,
    Expected,
    Pattern,
    Sampling,
    SessionOptions,
)

_TOOL_ROLES = {"tool-call": "assistant", "tool-response": "user"}
_TYPE = idl.enum("type", ("text", "image", "audio", *_TOOL_ROLES))
_PICTURES = (
    *("Blob", "File", "ImageBitmap", "ImageData", "OffscreenCanvas", "VideoFrame"),
    *("HTMLCanvasElement", "HTMLImageElement", "HTMLVideoElement", "SVGImageElement"),
)


@dataclass(frozen=True)
class Part:
    type: Any
    value: Js


@dataclass(frozen=True)
class Draft:
    """A message whose media have not been read yet."""

    role: Role
    parts: list[Part]
    prefix: bool = False

    @property
    def outline(self) -> Message:
        """Enough of the message to check its place in a session."""
        media = (part.type for part in self.parts if part.type in ("image", "audio"))
        return Message(self.role, tuple(Media(kind, "", b"") for kind in media), self.prefix)


def _is_bytes(value: Js) -> bool:
    return idl.brand(value) == "ArrayBuffer" or bool(js.ArrayBuffer.isView(value))


def _value(value: Js) -> Js:
    media = idl.brand(value) in (*_PICTURES, "AudioBuffer") or _is_bytes(value)
    return value if media else idl.string(value)


def _part(value: Js) -> Part:
    members = idl.Dictionary(value)
    return Part(members.require("type", _TYPE), members.require("value", _value))


def _content(value: Js) -> list[Part]:
    return (
        idl.sequence(_part)(value) if idl.is_iterable(value) else [Part("text", idl.string(value))]
    )


def message(value: Js) -> Draft:
    members = idl.Dictionary(value)
    parts, prefix = members.require("content", _content), members.get("prefix", idl.boolean)
    return Draft(members.require("role", idl.enum("role", get_args(Role))), parts, bool(prefix))


def prompt(value: Js) -> list[Draft]:
    return (
        idl.sequence(message)(value) if idl.is_iterable(value) else [Draft("user", _content(value))]
    )


def _expected(value: Js) -> Expected:
    members = idl.Dictionary(value)
    languages = members.get("languages", idl.sequence(idl.string)) or ()
    kind: Any = members.require("type", _TYPE)
    return Expected(kind, tuple(languages))


def core_options(members: idl.Dictionary) -> SessionOptions:
    inputs = members.get("expectedInputs", idl.sequence(_expected)) or ()
    outputs = members.get("expectedOutputs", idl.sequence(_expected)) or ()
    mode = members.get("samplingMode", idl.enum("samplingMode", SAMPLING_MODES)) or "balanced"
    return SessionOptions((), tuple(inputs), tuple(outputs), Sampling(mode))


def canonical(options: SessionOptions) -> SessionOptions:
    inputs, outputs = (
        tuple(replace(each, languages=canonical_tags(each.languages)) for each in expected)
        for expected in (options.inputs, options.outputs)
    )
    return replace(options, inputs=inputs, outputs=outputs)


def constraint(value: Js | None) -> Constraint | None:
    if value is None:
        return None
    if isinstance(js.Reflect.get(value, "source"), str) and js.Reflect.has(value, js.Symbol.match):
        return Pattern(value.source, value.flags)
    try:
        schema = json.loads(js.JSON.stringify(value) or "null")
    except (JsException, RecursionError):
        schema = None
    if not isinstance(schema, dict):
        raise NotSupportedError("constraints.not_data")
    return schema


def read(drafts: list[Draft], options: SessionOptions) -> "asyncio.Future[list[Message]]":
    """Pictures are taken now, as the page may draw on its canvas again right after the call."""
    try:
        checks.check_messages([draft.outline for draft in drafts], options)
        for draft in drafts:
            for part in draft.parts:
                _check(part, draft.role)
    except Problem as error:
        refused: asyncio.Future[list[Message]] = asyncio.Future()
        refused.set_exception(error)
        return _heard(refused)
    taken = [[_take(part) for part in draft.parts] for draft in drafts]

    async def finish() -> list[Message]:
        pictures = [each for parts in taken for each in parts if not isinstance(each, str)]
        if pictures:
            await asyncio.gather(*pictures)
        return [
            Message(d.role, tuple(p if isinstance(p, str) else p.result() for p in parts), d.prefix)
            for d, parts in zip(drafts, taken, strict=True)
        ]

    return _heard(asyncio.ensure_future(finish()))


def _heard(future: asyncio.Future[list[Message]]) -> asyncio.Future[list[Message]]:
    """An aborted call never awaits its input, and asyncio would report the fault as lost."""
    tasks.ignore_failure(future)
    return future


def _check(part: Part, role: Role) -> None:
    if _TOOL_ROLES.get(part.type, role) != role:
        raise InvalidInputError("library.choice", name="role", known=_TOOL_ROLES[part.type])
    if part.type not in ("text", "image"):
        raise NotSupportedError("session.input_type", type=part.type)
    if (
        isinstance(part.value, str) != (part.type == "text")
        or idl.brand(part.value) == "AudioBuffer"
    ):
        raise InvalidSyntaxError("library.part_value", type=part.type)


def _take(part: Part) -> "str | asyncio.Future[Media]":
    source = part.value
    if isinstance(source, str):
        return source
    if _is_bytes(source):
        source = js.Blob.new(js.Array.of(source))
    loading = idl.brand(source) == "HTMLImageElement" and not source.complete
    bitmap: Js = None if loading else js.createImageBitmap(source)

    async def encode() -> Media:
        if loading:
            await source.decode()
        return await encode_bitmap(await (js.createImageBitmap(source) if loading else bitmap))

    return asyncio.ensure_future(encode())
