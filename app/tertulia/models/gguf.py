"""The header of a GGUF file, read from the start of a stream.

Nothing past the header is asked for, and every count in it is checked against the file's size
before it is believed. Of the vocabulary only the special tokens are decoded.
"""

import math
import struct
from array import array
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from tertulia.errors import Problem
from tertulia.i18n import size as format_size

MAGIC = b"GGUF"
MAX_FILE_BYTES = 2**31 - 1  # wllama addresses a file with 32-bit signed offsets
MAX_HEADER_BYTES = 128_000_000  # a vocabulary of 250,000 tokens takes about 15 MB
MAX_ENTRIES = 100_000  # of settings, tensors or layers

More = Callable[[], Awaitable[bytes]]
"""Gives the next piece of a file, and nothing at its end."""

_SCALARS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_STRING, _ARRAY = 8, 9
_UNKNOWN, _CONTROL, _USER_DEFINED = 2, 3, 4
_LENGTH = struct.Struct("<Q")
_RECURRENT_KEYS = ("ssm.conv_kernel", "shortconv.l_cache", "wkv.head_size")

# ggml's tensor types: the values in a block, and the bytes that a block takes.
BLOCKS = {
    0: (1, 4), 1: (1, 2), 2: (32, 18), 3: (32, 20), 6: (32, 22), 7: (32, 24), 8: (32, 34),
    10: (256, 84), 11: (256, 110), 12: (256, 144), 13: (256, 176), 14: (256, 210), 15: (256, 292),
    16: (256, 66), 17: (256, 74), 18: (256, 98), 19: (256, 50), 20: (32, 18), 21: (256, 110),
    22: (256, 82), 23: (256, 136), 24: (1, 1), 25: (1, 2), 26: (1, 4), 27: (1, 8), 28: (1, 8),
    29: (256, 56), 30: (1, 2), 34: (256, 54), 35: (256, 66), 39: (32, 17), 40: (64, 36),
    41: (128, 18),
}  # fmt: skip


class UnusableError(Problem):
    """What the person gave is no model to chat with, and trying again will not change that."""


@dataclass(frozen=True)
class Header:
    """What the engine needs to know of a model before it loads it."""

    architecture: str
    layers: int
    trained_context: int
    cache_values: int
    """K and V values that one token adds to the cache, over all attention layers."""
    head_size: int
    hybrid: bool
    """Whether some layers keep a running state, so the cache cannot be cut at any token."""
    chat_template: str
    bos: str
    eos: str
    control_tokens: tuple[str, ...]


@dataclass(frozen=True)
class Part:
    """One GGUF file: a whole model, one of the files of a split model, or a projector."""

    name: str
    settings: dict[str, Any]

    @property
    def is_projector(self) -> bool:
        return self.settings.get("general.architecture") == "clip"

    @property
    def split(self) -> tuple[int, int]:
        """Which file this is, from 0, and of how many."""
        number, count = self.settings.get("split.no", 0), self.settings.get("split.count", 1)
        return (number, count or 1) if type(number) is type(count) is int else (0, 1)

    def header(self) -> Header:
        """Only a model's first file has one."""
        template = self.settings.get("tokenizer.chat_template")
        if not isinstance(template, str) or not template.strip():
            raise UnusableError("models.no_template", file=self.name)
        try:
            return _header(self.settings, template)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise UnusableError("models.malformed", file=self.name) from error


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UnusableError("models.too_large", file=name, size=format_size(size))


async def read(name: str, size: int, more: More) -> Part:
    """Read the header of the file called `name`, which is `size` bytes long."""
    reader = _Reader(name, size, more)
    if size < len(MAGIC) or await reader.take(len(MAGIC)) != MAGIC:
        raise UnusableError("models.not_gguf", file=name)
    check_size(name, size)
    version, tensors, count = await reader.unpack("IQQ")
    if version not in (2, 3) or max(tensors, count) > MAX_ENTRIES:
        raise reader.malformed
    settings = {}
    for _ in range(count):
        key = await reader.string()
        settings[key] = await reader.value()
    data_bytes = max([await reader.tensor_end() for _ in range(tensors)], default=0)
    alignment = settings.get("general.alignment", 32)
    if type(alignment) is not int or alignment < 1:
        raise reader.malformed
    if data_bytes and reader.position + -reader.position % alignment + data_bytes > size:
        raise reader.cut_short
    return Part(name, settings)


class _Strings:
    """An array of strings, each decoded when it is asked for."""

    def __init__(self, data: bytearray, starts: "array[int]") -> None:
        self._data = data
        self._starts = starts

    def __getitem__(self, index: int) -> str:
        start, end = self._starts[index] + _LENGTH.size, self._starts[index + 1]
        return self._data[start:end].decode(errors="replace")


class _Reader:
    def __init__(self, name: str, size: int, more: More) -> None:
        self.position = 0
        self.cut_short = UnusableError("models.cut_short", file=name)
        self.malformed = UnusableError("models.malformed", file=name)
        self._size = size
        self._more = more
        self._data = bytearray()

    async def take(self, count: int) -> bytearray:
        start, self.position = self.position, self.position + count
        await self._reach(self.position)
        return self._data[start : self.position]

    async def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", await self.take(struct.calcsize(f"<{layout}")))

    async def string(self) -> str:
        (length,) = await self.unpack("Q")
        return (await self.take(length)).decode(errors="replace")

    async def value(self) -> Any:
        (kind,) = await self.unpack("I")
        if kind == _STRING:
            return await self.string()
        if kind != _ARRAY:
            return (await self.unpack(self._layout(kind)))[0]
        kind, count = await self.unpack("IQ")
        if kind == _STRING:
            return await self._strings(count)
        layout = self._layout(kind).replace("?", "B")
        return array(layout, await self.take(count * struct.calcsize(layout)))

    async def tensor_end(self) -> int:
        """Where the next tensor's data ends. One of a type not known here takes at least a byte."""
        await self.string()
        (rank,) = await self.unpack("I")
        if rank > 4:
            raise self.malformed
        *shape, kind, offset = await self.unpack(f"{rank}QIQ")
        if kind not in BLOCKS:
            return int(offset + 1)
        values, size = BLOCKS[kind]
        return int(offset + math.prod(shape) // values * size)

    def _layout(self, kind: int) -> str:
        if kind not in _SCALARS:
            raise self.malformed
        return _SCALARS[kind]

    async def _strings(self, count: int) -> _Strings:
        # The one hot loop: a vocabulary and its merges are hundreds of thousands of strings.
        data, position, length_at = self._data, self.position, _LENGTH.unpack_from
        await self._reach(position + count * 8)
        starts, last = array("I"), len(data) - 8
        for _ in range(count):
            if position > last:
                await self._reach(position + 8)
                last = len(data) - 8
            starts.append(position)
            position += 8 + length_at(data, position)[0]
        await self._reach(position)
        starts.append(position)
        self.position = position
        return _Strings(data, starts)

    async def _reach(self, end: int) -> None:
        if end > self._size:
            raise self.cut_short
        if end > MAX_HEADER_BYTES:
            raise self.malformed
        while len(self._data) < end:
            if not (piece := await self._more()):
                raise self.cut_short
            self._data += piece


def _header(settings: dict[str, Any], template: str) -> Header:
    architecture = settings["general.architecture"]
    prefix = architecture + "."
    own = {key.removeprefix(prefix): v for key, v in settings.items() if key.startswith(prefix)}
    layers = own["block_count"]
    if not 0 < layers <= MAX_ENTRIES:
        raise ValueError(layers)

    def per_layer(value: Any) -> list[int]:
        return list(value) if isinstance(value, array) else [int(value)] * layers

    heads = own.get("attention.head_count", 0)
    cached_heads = per_layer(own.get("attention.head_count_kv", heads))
    interval = own.get("full_attention_interval", 1)
    usual_size = own["embedding_length"] // max(*per_layer(heads), 1)
    key_size = int(own.get("attention.key_length", usual_size))
    value_size = int(own.get("attention.value_length", usual_size))
    tokens = settings["tokenizer.ggml.tokens"]

    def special(role: str) -> str:
        index = settings.get(f"tokenizer.ggml.{role}_token_id")
        return "" if index is None else str(tokens[index])

    return Header(
        architecture=architecture,
        layers=layers,
        trained_context=int(own["context_length"]),
        cache_values=sum(cached_heads[interval - 1 :: interval]) * (key_size + value_size),
        head_size=key_size,
        hybrid=any(key in own for key in _RECURRENT_KEYS),
        chat_template=template,
        bos=special("bos"),
        eos=special("eos"),
        control_tokens=tuple(
            tokens[index]
            for index, kind in enumerate(settings.get("tokenizer.ggml.token_type", ()))
            if _UNKNOWN <= kind <= _USER_DEFINED
            and tokens[index].strip()
            and (kind in (_UNKNOWN, _CONTROL) or tokens[index] in template)
        ),
    )
