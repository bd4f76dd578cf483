"""Compares the catalog, and the config file's models, with the hub. It downloads no model.

Each file must be listed with its pinned size and hash, and must be served as a browser needs it:
without a sign-in, as a range, and with CORS on every redirect.
"""

import json
import sys
from collections.abc import Iterator, Mapping
from email.message import Message
from typing import Any
from urllib.request import HTTPRedirectHandler, Request, build_opener

from tertulia.models import catalog, gguf
from tertulia.site import config

ORIGIN = "https://example.github.io"
TIMEOUT_SECONDS = 60


class _Redirects(HTTPRedirectHandler):
    def redirect_request(self, *args: Any, **kwargs: Any) -> Request | None:
        _require_cors(args[4])
        return super().redirect_request(*args, **kwargs)


def _require_cors(headers: Message) -> None:
    if headers["Access-Control-Allow-Origin"] not in ("*", ORIGIN):
        raise OSError("an answer lacks the CORS header")


def _get(url: str, limit: int | None = None, **headers: str) -> tuple[int, bytes]:
    request = Request(url, headers={"Origin": ORIGIN, **headers})
    with build_opener(_Redirects).open(request, timeout=TIMEOUT_SECONDS) as response:
        _require_cors(response.headers)
        return response.status, response.read(limit)


def faults(entry: Mapping[str, Any]) -> Iterator[str]:
    repo = entry["repo"]
    try:
        listing = json.loads(_get(catalog.listing_url(repo, entry["revision"]))[1])
        listed = catalog.listed_files(repo, listing)
        for pin in filter(None, (entry, entry.get("projector"))):
            name, file = pin["file"], listed.get(pin["file"])
            if file is None:
                yield f"{name} is not in {repo}"
            elif (file.bytes, file.sha256) != (pin["bytes"], pin["sha256"]):
                yield f"{name} has bytes = {file.bytes} and sha256 = {file.sha256}"
            elif _get(file.url, len(gguf.MAGIC), Range="bytes=0-") != (206, gguf.MAGIC):
                yield f"{name} is not served as a range of a GGUF file"
    except (OSError, ValueError) as error:
        yield str(error)


def main() -> int:
    failed = False
    for entry in catalog.entries(config.read(None, with_starter=True)):
        found = list(faults(entry))
        failed |= bool(found)
        print(f"{entry['id']}: {'; '.join(found) or 'ok'}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
