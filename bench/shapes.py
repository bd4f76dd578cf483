"""Models with random weights, which are as slow as real ones of their shape. Each is made once."""

import hashlib
from pathlib import Path

from tests import ggufs
from tests.ggufs import Shape

from tertulia.site.cache import cached

_LFM2_LAYERS = tuple(8 if layer in (2, 5, 8, 10, 12, 14) else 0 for layer in range(16))
SHAPES = {
    "hybrid-60m": Shape("lfm2", _LFM2_LAYERS, 8, 64, 512, 1536, 8192, 32768),
    "hybrid-350m": Shape("lfm2", _LFM2_LAYERS, 16, 64, 1024, 4608, 65536, 32768),
    "qwen3-0.6b": Shape("qwen3", (8,) * 28, 16, 128, 1024, 3072, 151936, 32768),
    "ten-starters": Shape("llama", (1,) * 28, 16, 128, 2048, 6144, 4096, 4096),
    "tiny": ggufs.TINY_HYBRID,
}


def cached_model(name: str) -> Path:
    """The file. Its SHA-256 lies beside it."""

    def make(folder: Path) -> None:
        (path,) = ggufs.model(folder / f"{name}.gguf", SHAPES[name], endless=True)
        with path.open("rb") as file:
            path.with_suffix(".sha256").write_text(hashlib.file_digest(file, "sha256").hexdigest())

    inputs = [name, repr(SHAPES[name])]
    return cached("bench-model", inputs, f"Making the model {name}", make) / f"{name}.gguf"
