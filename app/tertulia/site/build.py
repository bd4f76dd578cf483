"""Builds the static site.

Whatever our page loads lies in one folder named by a hash of its content, so two versions never
mix. What other pages link to keeps its address. Every address is relative, so any sub-path works.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from tertulia.site import SiteError, config, notices, packages, page, python
from tertulia.site.cache import digest
from tertulia.site.sources import PROJECT, ROOT, WEB, read_tree

PLACEHOLDER = "static/__hash__/"
WLLAMA = {
    "wllama/wllama.wasm": "@wllama/wllama/esm/wasm/wllama.wasm",
    "wllama/compat/wllama.js": "@wllama/wllama-compat/wasm/wllama.js",
    "wllama/compat/wllama.wasm": "@wllama/wllama-compat/wasm/wllama.wasm",
}


def build(out: Path, config_file: Path | None = None, with_starter: bool = True) -> None:
    """Write the site to `out`. An earlier build there is replaced, and other files are kept."""
    _check_target(out)
    settings = config.read(config_file, with_starter)
    modules = packages.node_modules()
    bundles, bundled = _bundle()
    assets = {
        **_within("assets/", bundles),
        **_under("python/", python.page_runtime()),
        **_under("icons/", read_tree(WEB / "icons")),
        **{name: (modules / source).read_bytes() for name, source in WLLAMA.items()},
    }
    folder = f"static/{digest([*assets, *assets.values()])}/"
    site: dict[str, Any] = {
        "assets": folder,
        "version": PROJECT["version"],
        "starter": None,
        "config": settings,
    }
    if with_starter:
        model, sha256 = packages.starter()
        size = model.stat().st_size
        site["starter"] = {"file": f"models/{model.name}", "bytes": size, "sha256": sha256}

    def placed(name: str, data: bytes) -> bytes:
        scripted = name.endswith(".js")
        return data.replace(PLACEHOLDER.encode(), folder.encode()) if scripted else data

    offline = {
        **_under(folder, assets),
        "manifest.webmanifest": page.manifest(site).encode(),
        "notices.html": notices.notices(bundled).encode(),
    }
    boot = bundles["boot.js"].decode()
    pyscript = read_tree(modules / "@pyscript/core/dist").items()
    files = {
        "site.json": json.dumps(site).encode(),
        **offline,
        **_within("root/", bundles),
        **_under("examples/", read_tree(ROOT / "examples")),
        **_under("pyodide/", python.stock_pyodide()),
        **{f"pyscript/{name}": data for name, data in pyscript if not name.endswith(".map")},
        python.WHEEL: python.library_wheel(),
        ".nojekyll": b"",
        "index.html": page.index(site, boot, list(offline)).encode(),
    }
    _clear(out)
    for name, data in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(placed(name, data))
    if with_starter:
        _link(model, out / site["starter"]["file"])


def _bundle() -> tuple[dict[str, bytes], list[str]]:
    """The bundler's output, and the paths of its inputs."""
    with tempfile.TemporaryDirectory() as scratch:
        job = {"web": WEB, "out": scratch, "assets": PLACEHOLDER}
        inputs = packages.run_node("bundle.mjs", job, "The scripts could not be bundled.")
        return read_tree(Path(scratch)), json.loads(inputs)


def _under(folder: str, files: dict[str, bytes]) -> dict[str, bytes]:
    return {folder + name: data for name, data in files.items()}


def _within(folder: str, files: dict[str, bytes]) -> dict[str, bytes]:
    return {name[len(folder) :]: data for name, data in files.items() if name.startswith(folder)}


def _check_target(out: Path) -> None:
    if out.is_file():
        raise SiteError(f"{out} is a file. Choose a folder with --out.")
    visible = [path for path in out.glob("*") if not path.name.startswith(".")]
    if visible and not _is_site(out):
        raise SiteError(f"{out} holds other files. Choose an empty or new folder with --out.")


def _is_site(folder: Path) -> bool:
    try:
        return {"assets", "starter"} <= set(json.loads((folder / "site.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return False


def _clear(out: Path) -> None:
    """Remove those parts of an earlier build whose names change between builds."""
    for folder in (*out.glob(f"static/{'[0-9a-f]' * 12}"), out / "pyodide", out / "pyscript"):
        shutil.rmtree(folder, ignore_errors=True)
    for file in (*out.glob("tertulia-*.whl"), out / "models" / packages.STARTER_FILE):
        file.unlink(missing_ok=True)


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    try:
        os.link(source, target)
    except OSError:  # another disk, or one without hard links
        shutil.copyfile(source, target)
