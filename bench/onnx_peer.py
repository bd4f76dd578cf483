"""Sets up peer (d): Transformers.js, and the starter model as ONNX with 8-bit weights.

The export needs PyTorch, so it runs in an environment of its own, which is thrown away. Only the
result is cached.
"""

import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from tertulia.site import cache, starter

LIBRARY = "@huggingface/transformers@4.3.2"
EXPORTERS = [
    "onnx==1.24.0",
    "onnx-ir==1.2.0",
    "onnxruntime==1.32.0",
    "onnxruntime-genai==0.18.0",
    "torch==2.13.0",
    "transformers==5.27.1",
]
EXPORT = Path(__file__).with_name("onnx_export.py")
_INPUTS: list[str | bytes] = [LIBRARY, *EXPORTERS, starter.REVISION, EXPORT.read_bytes()]


def is_set_up() -> bool:
    return (cache.folder() / "onnx-peer" / cache.digest(_INPUTS)).exists()


def folder() -> Path:
    """Holds `library/` and `starter/`."""
    return cache.cached("onnx-peer", _INPUTS, "Setting up Transformers.js (several GB)", _make)


def _make(target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        npm = [shutil.which("npm") or "npm", "install", "--ignore-scripts", "--no-audit"]
        subprocess.run([*npm, "--prefix", scratch, LIBRARY], check=True)
        modules, library = Path(scratch, "node_modules"), target / "library"
        library.mkdir()
        shutil.copy(modules / "@huggingface/transformers/dist/transformers.min.js", library)
        for file in modules.glob("onnxruntime-web/dist/ort-wasm-simd-threaded*"):
            shutil.copy(file, library)

        venv.create(scratch, with_pip=True)
        python = str(Path(scratch, "Scripts" if sys.platform == "win32" else "bin", "python"))
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "--no-compile", *EXPORTERS], check=True
        )
        job = [starter.REPO, starter.REVISION, str(target / "starter")]
        subprocess.run([python, "-I", str(EXPORT), *job], check=True, cwd=scratch)
