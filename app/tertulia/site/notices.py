"""notices.html: the licence of everything in the site, read from what was really bundled."""

import html
import json
import re
from collections.abc import Iterable
from pathlib import Path

from tertulia.site import packages
from tertulia.site.sources import ROOT, WEB

COPIED = ("@pyscript/core", "@wllama/wllama", "@wllama/wllama-compat", "lucide-static", "pyodide")


def notices(bundled: Iterable[str]) -> str:
    """`bundled` holds the paths of the bundler's inputs."""
    modules = packages.node_modules()
    found = (re.search(r"node_modules/((?:.*node_modules/)?(?:@[^/]+/)?[^/]+)", p) for p in bundled)
    names = sorted({*COPIED, *(match[1] for match in found if match)})
    extras = sorted((modules / "@pyscript/core/src/3rd-party-licenses").iterdir())
    sections = [
        _section("Tertulia", "MIT", [ROOT / "LICENSE"]),
        *(_package(modules / name) for name in names),
        _section("Parts of PyScript's editor and terminal", "as below", extras),
    ]
    template = (WEB / "notices.html").read_text("utf-8")
    return template.replace("{{packages}}", "\n".join(sections))


def _package(folder: Path) -> str:
    about = json.loads((folder / "package.json").read_bytes())
    texts = [path for path in sorted(folder.iterdir()) if re.match("(?i)licen[cs]e", path.name)]
    return _section(f"{about['name']} {about['version']}", about.get("license", "as below"), texts)


def _section(title: str, licence: str, texts: list[Path]) -> str:
    body = "".join(f"<pre>{html.escape(path.read_text('utf-8'))}</pre>" for path in texts)
    heading = html.escape(f"{title} ({licence})")
    return f"<details><summary>{heading}</summary>{body}</details>" if body else f"<p>{heading}</p>"
