"""What the site takes from elsewhere, each pinned and fetched once by its registry's own client.

Run as a module, this prints the folder of the npm packages.
"""

import functools
import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from tertulia.site import SiteError
from tertulia.site.cache import cached
from tertulia.site.sources import HERE, ROOT

NODE_MAJOR = 20
MICROPIP = "micropip==0.11.1"
MICROPIP_SHA256 = "768de165adb8e66906039d8fec4127a57f522dfdf8e6fbff877a4616941ecfd3"
STARTER_FILE = "smollm2-135m-instruct-q8_0.gguf"
OFFLINE = "The first build needs the network; check the connection and try again."


def _run(command: list[str], failure: str, cwd: Path | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise SiteError(f"{done.stderr.strip()[-2000:]}\n\n{failure}".strip())
    return done.stdout


@functools.cache
def _node_tool(name: str) -> str:
    advice = f"Tertulia needs Node.js {NODE_MAJOR} or later, with npm: https://nodejs.org/."
    node, tool = shutil.which("node"), shutil.which(name)
    if not node or not tool:
        raise SiteError(f"{name} was not found. {advice}")
    version = _run([node, "--version"], advice).strip()
    if int(version.lstrip("v").split(".")[0]) < NODE_MAJOR:
        raise SiteError(f"Node.js is at {version}. {advice}")
    return tool


def run_node(script: str, job: dict[str, Any], failure: str) -> str:
    """Run one of this folder's scripts. It gets `job`, with the npm packages' folder, as JSON."""
    argument = json.dumps({"modules": node_modules(), **job}, default=str)
    return _run([_node_tool("node"), str(HERE / script), argument], failure)


def node_modules() -> Path:
    manifests = {name: (ROOT / name).read_bytes() for name in ("package.json", "package-lock.json")}

    def install(target: Path) -> None:
        for name, data in manifests.items():
            (target / name).write_bytes(data)
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        options += ["--fetch-retry-mintimeout=200", "--fetch-retry-maxtimeout=1000"]
        failure = f"The npm packages could not be fetched. {OFFLINE}"
        _run([_node_tool("npm"), "ci", *options], failure, cwd=target)

    step = "Fetching PyScript, Pyodide and wllama"
    return cached("npm", manifests.values(), step, install) / "node_modules"


def micropip() -> Path:
    def download(target: Path) -> None:
        pins = target / "pins.txt"
        pins.write_text(f"{MICROPIP} --hash=sha256:{MICROPIP_SHA256}")
        options = ["--no-deps", "--only-binary=:all:", "--python-version=3.14", "--retries=2"]
        command = [sys.executable, "-m", "pip", "download", *options, "-r", pins.name]
        _run(command, f"micropip could not be fetched. {OFFLINE}", cwd=target)

    return next(cached("micropip", [MICROPIP_SHA256], "Fetching micropip", download).glob("*.whl"))


def starter() -> tuple[Path, str]:
    """The starter model's file and its SHA-256."""

    def convert(target: Path) -> None:
        from tertulia.site import starter  # numpy and the hub's client are slow to import

        starter.convert(target / STARTER_FILE)
        with (target / STARTER_FILE).open("rb") as file:
            (target / "sha256").write_text(hashlib.file_digest(file, "sha256").hexdigest())

    step = "Fetching and converting the starter model (270 MB)"
    entry = cached("starter", [(HERE / "starter.py").read_bytes()], step, convert)
    return entry / STARTER_FILE, (entry / "sha256").read_text()


if __name__ == "__main__":
    try:
        print(node_modules())
    except SiteError as error:
        sys.exit(str(error))
