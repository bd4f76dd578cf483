"""Serves a folder on loopback as GitHub Pages would.

So there are ranges, ETags, ten minutes of caching and open CORS, and no isolation headers: what
works here works there.
"""

import contextlib
import functools
import gzip
import io
import mimetypes
import os
import re
import threading
from collections.abc import Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote, urlsplit

# A fresh table, because the system's may be wrong: Windows often calls scripts text/plain.
TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".toml": "application/toml",
    ".wasm": "application/wasm",
    ".webmanifest": "application/manifest+json",
}
COMPRESSIBLE = re.compile("^text/|json|wasm|xml|toml")
PIECE = 1 << 20


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def do_GET(self) -> None:
        address = urlsplit(self.path).path
        path = self.server.locate(unquote(address))
        if path and path.is_dir() and not address.endswith("/"):
            self._answer(HTTPStatus.MOVED_PERMANENTLY, {"Location": f"{address}/"})
        elif path and (file := path / "index.html" if path.is_dir() else path).is_file():
            with file.open("rb") as body:
                self._send_file(file, body)
        else:
            self._answer(HTTPStatus.NOT_FOUND, {})

    do_HEAD = do_GET

    def _send_file(self, path: Path, body: BinaryIO) -> None:
        stat = os.fstat(body.fileno())
        size, tag = stat.st_size, f'"{stat.st_mtime_ns:x}-{stat.st_size:x}"'
        kind = TYPES.get(path.suffix, "application/octet-stream")
        headers = {
            "Content-Type": f"{kind}; charset=utf-8" if kind.startswith("text/") else kind,
            "Cache-Control": "max-age=600",
            "Accept-Ranges": "bytes",
            "ETag": tag,
        }
        wanted = re.fullmatch(r"bytes=(\d{1,18})-(\d{0,18})", self.headers.get("Range", ""))
        accepts_gzip = "gzip" in self.headers.get("Accept-Encoding", "")
        if self.headers.get("If-None-Match") == tag:
            self._answer(HTTPStatus.NOT_MODIFIED, headers)
        elif wanted and self.headers.get("If-Range", tag) == tag:
            first, last = int(wanted[1]), min(int(wanted[2] or size), size - 1)
            if first > last:
                status = HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
                return self._answer(status, {"Content-Range": f"bytes */{size}"})
            body.seek(first)
            headers["Content-Range"] = f"bytes {first}-{last}/{size}"
            self._answer(HTTPStatus.PARTIAL_CONTENT, headers, body, last - first + 1)
        elif self.server.compress and accepts_gzip and COMPRESSIBLE.search(kind):
            packed = _compressed(path, tag)
            headers |= {"Content-Encoding": "gzip", "Vary": "Accept-Encoding"}
            self._answer(HTTPStatus.OK, headers, io.BytesIO(packed), len(packed))
        else:
            self._answer(HTTPStatus.OK, headers, body, size)

    def _answer(
        self, status: int, headers: dict[str, str], body: BinaryIO | None = None, length: int = 0
    ) -> None:
        self.send_response(status)
        self.send_header("Access-Control-Allow-Origin", "*")
        if status != HTTPStatus.NOT_MODIFIED:
            self.send_header("Content-Length", str(length))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if body and self.command == "GET":
            for sent in range(0, length, PIECE):
                self.wfile.write(body.read(min(PIECE, length - sent)))

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # a browser may leave at any moment
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""


@functools.lru_cache(maxsize=256)
def _compressed(path: Path, _tag: str) -> bytes:
    return gzip.compress(path.read_bytes(), compresslevel=6)


class Server(ThreadingHTTPServer):
    """`sites` maps an address such as "/" or "/tertulia/" to the folder served there."""

    request_queue_size = 64
    allow_reuse_address = os.name != "nt"  # there it would let two servers share a port

    def __init__(
        self,
        sites: dict[str, Path],
        port: int = 0,
        compress: bool = False,
        handler: type[Handler] = Handler,
    ) -> None:
        super().__init__(("127.0.0.1", port), handler)
        self.sites, self.compress = sites, compress
        self.origin = f"http://127.0.0.1:{self.server_port}"

    def locate(self, address: str) -> Path | None:
        """The readable path for `address`, never outside a site's folder."""
        for prefix in sorted(self.sites, key=len, reverse=True):
            if f"{address}/".startswith(prefix) and "\0" not in address:
                root = self.sites[prefix].resolve()
                path = Path(os.path.normpath(root / address[len(prefix) :]))
                return path if path.is_relative_to(root) and os.access(path, os.R_OK) else None
        return None

    @contextlib.contextmanager
    def running(self) -> Iterator["Server"]:
        """Serve from another thread for the length of the block."""
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        with self:
            try:
                yield self
            finally:
                self.shutdown()
