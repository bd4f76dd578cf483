"""The text chunks of a PNG file, wherever they lie and however they are packed."""

import struct
import zlib
from collections.abc import Iterator

SIGNATURE = b"\x89PNG\r\n\x1a\n"


def find_text(png: bytes, keyword: bytes, limit: int) -> bytes | None:
    """The first text under a keyword, in any letter case. Raises ValueError if it is damaged."""
    for kind, body in _chunks(png):
        if kind not in (b"tEXt", b"zTXt", b"iTXt"):
            continue
        name, _, text = body.partition(b"\0")
        if name.lower() != keyword:
            continue
        if kind == b"zTXt":
            return _inflate(text[1:], limit)
        if kind == b"iTXt":
            _language, _translated, content = text[2:].split(b"\0", 2)
            return _inflate(content, limit) if text[0] else content
        return text
    return None


def with_text(png: bytes, keyword: bytes, text: bytes) -> bytes:
    """A copy with one more text chunk, before the end."""
    chunk = b"tEXt" + keyword + b"\0" + text
    end = png.rindex(b"IEND") - 4
    packed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return png[:end] + packed + png[end:]


def _chunks(png: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = len(SIGNATURE)
    while start + 8 <= len(png):
        length, kind = struct.unpack_from(">I4s", png, start)
        yield kind, png[start + 8 : start + 8 + length]
        start += length + 12


def _inflate(packed: bytes, limit: int) -> bytes:
    """Cut off at the limit, so that a small file cannot fill the memory."""
    try:
        return zlib.decompressobj().decompress(packed, limit)
    except zlib.error as error:
        raise ValueError from error
