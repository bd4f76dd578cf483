"""Where this copy of Tertulia is served from, and what its build put there.

Our own page has the description inline. Any other page names a copy with `configure`.
"""

import json
from dataclasses import dataclass
from typing import Any

import js

from tertulia.errors import Problem


@dataclass(frozen=True)
class Site:
    root: str
    """The site's absolute URL, ending in a slash."""
    assets: str
    """The absolute URL of this version's files, ending in a slash."""
    version: str
    starter: dict[str, Any] | None
    """The starter model's `file` (relative to `root`), `bytes` and `sha256`, if it was built."""
    config: dict[str, Any]
    scope: str
    """Begins the name of all that this copy stores. No other copy's scope begins with it."""


_current: Site | None = None


def current() -> Site:
    global _current
    if _current is None:
        inline = js.document.getElementById("tertulia-site")
        if not inline:
            raise Problem("boot.not_configured")
        _current = _describe(js.URL.new(".", js.location.href), inline.textContent)
    return _current


async def configure(root_url: str) -> Site:
    """Use the copy at `root_url`, which may be relative to the page."""
    global _current
    root = js.URL.new(root_url.removesuffix("/") + "/", js.document.baseURI)
    fresh = js.JSON.parse('{"cache": "no-cache"}')  # a stale copy would name assets that are gone
    try:
        response = await js.fetch(f"{root.href}site.json", fresh)
        _current = _describe(root, await response.text())
    except Exception as error:  # no answer, or one that is no description
        raise Problem("boot.no_site", url=root.href) from error
    return _current


def _describe(root: Any, description: str) -> Site:
    site = json.loads(description)
    return Site(
        root=root.href,
        assets=root.href + site["assets"],
        version=site["version"],
        starter=site["starter"],
        config=site["config"],
        scope=f"tertulia[{js.encodeURIComponent(root.pathname)}]",  # as in app/web/boot/scope.js
    )
