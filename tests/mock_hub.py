"""A stand-in for Hugging Face on loopback, which can be told to misbehave.

Like the hub it lists a repository, answers 401 for one it does not know, and redirects a file to
another origin, which serves ranges. `faults` are used up by the next requests for a file:

    404, 429, ...     answer with this status
    ("cut", n)        close the connection after n bytes of the body
    ("stall", n)      send n bytes, then nothing until `resume` is set
    ("body", bytes)   answer 200 with these bytes
    "flip"            change one byte
    "no-ranges"       send the whole file, whatever was asked for
    "no-cors"         leave out the CORS header
"""

import contextlib
import hashlib
import json
import re
import threading
from urllib.parse import unquote, urlsplit

from tertulia.models.catalog import HUB
from tertulia.site.serve import Handler, Server

COMMIT = "c0ffee" * 6 + "c0de"


class _Handler(Handler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.requests.append(path)
        if listing := re.fullmatch("/api/models/(.+)/revision/.+", path):
            found = hub.listing(listing[1])
            self._send(200 if found["siblings"] else 401, json.dumps(found).encode())
        elif place := re.fullmatch("/(.+)/resolve/[^/]+(/.+)", self.path):
            self._send(302, Location=f"http://localhost:{hub.server_port}/{place[1]}{place[2]}")
        elif path[1:] in hub.files:
            self._file(hub.files[path[1:]], hub.faults.pop(0) if hub.faults else None)
        else:
            self._send(404)

    def _file(self, data, fault):
        start = int(re.sub(r"\D", "", self.headers.get("Range", "0")))
        self.server.starts.append(start)
        headers = {"ETag": f'"{hashlib.sha256(data[-4096:]).hexdigest()}"'}
        match fault:
            case int(status):
                return self._send(status)
            case ("body", body):
                return self._send(200, body)
            case "no-ranges":
                return self._send(200, data, **headers)
            case "flip":
                data = data[:-1] + bytes([data[-1] ^ 1])
        if start >= len(data):
            return self._send(416)
        headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        self._send(206, memoryview(data)[start:], fault, **headers)

    def _send(self, status, body=b"", fault=None, **headers):
        self.send_response(status)
        if fault != "no-cors":
            self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("Access-Control-Expose-Headers", "ETag, Content-Range")
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        kind, count = fault if isinstance(fault, tuple) else (None, len(body))
        self.wfile.write(body[:count])
        if kind == "stall":
            self.server.resume.wait()
            self.wfile.write(body[count:])
        self.close_connection = kind == "cut"


class Hub(Server):
    def __init__(self):
        super().__init__({}, handler=_Handler)
        self.files = {}
        """Bytes by "owner/repo/path". Each is also at that path, as on a plain file server."""
        self.details = {"cardData": {"license": "apache-2.0", "language": ["en", "de"]}}
        self.faults = []
        self.requests = []
        self.starts = []
        """The first byte that each request for a file asked for."""
        self.resume = threading.Event()

    def listing(self, repo):
        siblings = [
            {
                "rfilename": path.removeprefix(f"{repo}/"),
                "lfs": {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()},
            }
            for path, data in self.files.items()
            if path.startswith(f"{repo}/")
        ]
        return {"sha": COMMIT, "siblings": siblings, **self.details}

    def offer(self, model_id, data, **fields):
        """Serve a model, and return the `[[model]]` table that pins it."""
        self.files[f"maker/{model_id}/model.gguf"] = data
        return {
            "id": model_id,
            "name": model_id.title(),
            "repo": f"maker/{model_id}",
            "revision": COMMIT,
            "file": "model.gguf",
            "bytes": len(data),
            "sha256": hashlib.sha256(data).hexdigest(),
            "licence": "MIT",
            **fields,
        }

    def stand_in(self, context):
        """Send a Playwright context's requests for the hub here."""

        def redirect(route):
            location = route.request.url.replace(HUB, self.origin)
            headers = {"Location": location, "Access-Control-Allow-Origin": "*"}
            route.fulfill(status=307, headers=headers)

        context.route(f"{HUB}/**", redirect)

    @contextlib.contextmanager
    def running(self):
        with super().running():
            try:
                yield self
            finally:
                self.resume.set()
