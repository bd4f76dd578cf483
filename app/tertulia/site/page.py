"""index.html and the web app manifest, filled in for one build.

The page paints and explains a failure with no further request, so the boot script, its messages
and the icons are inline. The policy admits that one script by its hash.
"""

import base64
import functools
import hashlib
import html
import json
import operator
import re
import tomllib
from pathlib import Path
from typing import Any

from tertulia.site import SiteError, packages
from tertulia.site.sources import PACKAGE, PROJECT, ROOT, WEB

POLICY = {
    "default-src": "'none'",
    "script-src": "'self' 'wasm-unsafe-eval'",
    "worker-src": "'self' blob:",  # wllama makes its workers from text
    # A model comes from whichever address the person gives.
    "connect-src": "'self' blob: https: http://127.0.0.1:* http://localhost:*",
    "style-src": "'self'",
    "font-src": "'self'",
    "img-src": "'self' blob: data:",
    "manifest-src": "'self'",
    "base-uri": "'none'",
    "form-action": "'none'",
}


def index(site: dict[str, Any], boot: str, offline_files: list[str]) -> str:
    template = (ROOT / "index.html").read_text("utf-8")
    script_hash = base64.b64encode(hashlib.sha256(boot.encode()).digest()).decode()
    policy = POLICY | {"script-src": f"{POLICY['script-src']} 'sha256-{script_hash}'"}
    pyscript = (ROOT / "pyscript.toml").read_text("utf-8").replace("{{assets}}", site["assets"])
    values = {
        "assets": site["assets"],
        "title": html.escape(site["config"]["title"]),
        "policy": "; ".join(f"{name} {sources}" for name, sources in policy.items()),
        "pyscript": html.escape(json.dumps(tomllib.loads(pyscript))),
        "site": _inline_json(site),
        "boot-data": _inline_json({"messages": _messages(template), "files": offline_files}),
        "boot": boot,
    }
    template = template.replace("</body>", f"{_sprite()}\n</body>")
    return re.sub(r"\{\{([\w-]+)\}\}", lambda match: values[match[1]], template)


def manifest(site: dict[str, Any]) -> str:
    icons = [
        {"src": f"{site['assets']}icons/{name}", "sizes": sizes, "purpose": purpose}
        for name, sizes, purpose in (
            ("icon-192.png", "192x192", "any"),
            ("icon-512.png", "512x512", "any"),
            ("maskable-512.png", "512x512", "maskable"),
        )
    ]
    return json.dumps(
        {
            "name": site["config"]["title"],
            "description": PROJECT["description"],
            "start_url": "./",
            "scope": "./",
            "display": "standalone",
            "background_color": "#ffffff",
            "icons": icons,
        }
    )


def _inline_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _messages(template: str) -> dict[str, dict[str, str]]:
    """By language, the boot script's messages and those that the template names."""
    keys = set(re.findall(r'data-t[\w-]*="([^"]+)"', template))
    return {
        folder.name: {key: _message(folder, key) for key in sorted(keys)}
        | {f"boot.{key}": text for key, text in _catalog(folder, "boot").items()}
        for folder in sorted((PACKAGE / "locales").iterdir())
        if (folder / "boot.toml").exists()
    }


def _catalog(language: Path, area: str) -> dict[str, Any]:
    return tomllib.loads((language / f"{area}.toml").read_text("utf-8"))


def _message(language: Path, key: str) -> str:
    area, *path = key.split(".")
    try:
        return str(functools.reduce(operator.getitem, path, _catalog(language, area)))
    except (KeyError, FileNotFoundError):
        raise SiteError(f"index.html names {key}, which {language} lacks.") from None


def _sprite() -> str:
    symbols = []
    for name in sorted(set((WEB / "icons.txt").read_text("utf-8").split())):
        source = packages.node_modules() / "lucide-static" / "icons" / f"{name}.svg"
        if not source.exists():
            raise SiteError(f"icons.txt names {name}, and Lucide has no such icon.")
        shapes = "".join(re.findall(r"<(?!svg|!)[^<>]+/>", source.read_text("utf-8")))
        symbols.append(f'<symbol id="icon-{name}" viewBox="0 0 24 24">{shapes}</symbol>')
    return f'<svg display="none" aria-hidden="true">{"".join(symbols)}</svg>'
