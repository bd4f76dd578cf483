"""llama.cpp's load settings for a model on a device. docs/performance.md has the measurements."""

import math
from dataclasses import dataclass
from typing import Any

from tertulia.models.device import CACHE_ROOM, Device
from tertulia.models.gguf import Header
from tertulia.preferences import Preferences

CONVERSATIONS = 7
"""Cache slots: six personas, and one history read ahead. One more slot only counts tokens."""

_TEMPLATE_MARGIN = 64  # tokens that a template adds before the first message
_Q8_BLOCK = 32
_GPU_BATCH = 512
_BYTES_FOR_EIGHT_TOKENS = 150_000_000  # of weights, for each thread
_CLEARLY_FASTER = 1.1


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


def tune(header: Header, size: int, context: int, threads: int, *, gpu: bool) -> Tuning:
    """`size` is that of the weights, in bytes."""
    window = min(context, header.trained_context - _TEMPLATE_MARGIN)
    pool = round(window * CACHE_ROOM) + _TEMPLATE_MARGIN
    if gpu:
        return Tuning(True, min(threads, 2), _GPU_BATCH, "f16", True, window, pool)
    # WASM has no half floats, so the default f16 cache is the slow one. f32 is about as fast as
    # q8_0 at four times the memory, and slower while other slots are full.
    quantised = header.head_size % _Q8_BLOCK == 0
    cache = "q8_0" if quantised else "f32"
    # Stop and Send are seen only between batches, so a batch is sized to take the same short time
    # with any model. Small ones read almost as fast.
    batch = 8 * min(8, max(1, threads * _BYTES_FOR_EIGHT_TOKENS // max(1, size)))
    return Tuning(False, threads, batch, cache, quantised, window, pool)


def thread_counts(device: Device) -> list[int]:
    """The counts worth trying, the likeliest first.

    Threads spin while they wait for the slowest, so one that loses its core stalls them all: some
    cores stay free. A browser does not tell which cores are small or are hyperthreads.
    """
    cores = device.cores
    if not device.isolated:
        return [1]
    if cores <= 2:
        return [cores]
    if device.mobile:
        counts = [min(4, max(2, cores // 2)), 2]
    elif cores < 6:
        counts = [cores - 1]
    else:
        counts = [min(12, cores * 3 // 4), min(16, cores // 2)]
    return list(dict.fromkeys(counts))


class ThreadSearch:
    """Each load of a model times one count that is still untried. After that, the best is used."""

    def __init__(self, device: Device, preferences: Preferences, model_id: str) -> None:
        self._counts = thread_counts(device)
        self._preferences = preferences
        self._key = f"thread-speeds:{model_id}"

    @property
    def untried(self) -> int | None:
        untried = [count for count in self._counts if count not in self._speeds]
        return untried[0] if untried and len(self._counts) > 1 else None

    @property
    def best(self) -> int:
        likeliest, speeds = self._counts[0], self._speeds
        speeds[likeliest] = speeds.get(likeliest, math.inf) * _CLEARLY_FASTER
        return max(speeds, key=speeds.__getitem__)

    def record(self, count: int, speed: float) -> None:
        speeds = self._speeds | {count: speed}
        self._preferences.set(self._key, {str(count): speeds[count] for count in speeds})

    @property
    def _speeds(self) -> dict[int, float]:
        stored = self._preferences.get(self._key)
        found = {n: stored.get(str(n)) for n in self._counts} if isinstance(stored, dict) else {}
        return {n: speed for n, speed in found.items() if isinstance(speed, int | float)}
