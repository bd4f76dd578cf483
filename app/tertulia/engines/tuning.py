"""llama.cpp's load settings for a model on a device. docs/performance.md has the measurements."""

from dataclasses import dataclass
from typing import Any

from tertulia.models.device import Device
from tertulia.models.gguf import Header

CONVERSATIONS = 7
"""Cache slots: six personas, and one history read ahead. One more slot only counts tokens."""

_TEMPLATE_MARGIN = 64  # tokens that a template adds before the first message
_Q8_BLOCK = 32


@dataclass(frozen=True)
class Tuning:
    gpu: bool
    threads: int
    batch: int
    cache: str
    flash_attention: bool
    window: int
    pool: int
    """Tokens of cache: a full window, and the half that is read ahead of an overflow."""

    def load_options(self) -> dict[str, Any]:
        return {
            "n_gpu_layers": 999 if self.gpu else 0,
            "n_threads": self.threads,
            "n_batch": self.batch,
            "n_ubatch": self.batch,
            "cache_type_k": self.cache,
            "cache_type_v": self.cache,
            "flash_attn": self.flash_attention,
            "n_ctx": self.pool,
            "n_parallel": CONVERSATIONS + 1,
            "kv_unified": True,
            "cache_idle_slots": False,  # it would copy them into the heap, without bound
        }


def tune(device: Device, header: Header, context: int, *, gpu: bool) -> Tuning:
    window = min(context, header.trained_context - _TEMPLATE_MARGIN)
    pool = window * 3 // 2 + _TEMPLATE_MARGIN
    threads = _threads(device)
    if gpu:
        return Tuning(True, min(threads, 2), 512, "f16", True, window, pool)
    # WASM has no half floats, so the default f16 cache is the slow one. A stop is seen only
    # between batches, and small ones read no slower on a CPU.
    quantised = header.head_size % _Q8_BLOCK == 0
    cache = "q8_0" if quantised else "f32"
    return Tuning(False, threads, max(16, 8 * threads), cache, quantised, window, pool)


def _threads(device: Device) -> int:
    """Every step waits for its slowest thread, so small cores and hyperthreads are left out."""
    if not device.isolated:
        return 1
    if device.mobile:
        return max(1, min(4, device.cores // 2))
    return device.cores if device.cores <= 4 else min(8, max(4, device.cores // 2))
