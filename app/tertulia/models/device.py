"""What a device can run, what a model costs in memory, and which model to recommend.

Browsers say little about memory, and round what they say, so `fit` warns and never forbids.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from tertulia.models.catalog import STARTER, Model
from tertulia.models.gguf import Header
from tertulia.models.settings import Processor

Gpu = Literal["none", "software", "no-f16", "ready"]
Fit = Literal["good", "slow", "too_large"]

CACHE_ROOM = 1.5
"""The cache holds this many contexts, so that a shortened history can be read ahead of need."""

_FOR_CPU, _FOR_GPU, _JAPANESE_FOR_GPU = "lfm2.5-350m", "lfm2.5-1.2b", "lfm2.5-1.2b-jp"
_HEAP_BYTES = 2**32
_OVERHEAD_BYTES = 400e6  # Python, the engine and its working buffers
_QUICK_BYTES_PER_THREAD = 200e6  # a CPU reads every weight for every token


@dataclass(frozen=True)
class Device:
    cores: int
    memory_gb: float | None
    mobile: bool
    isolated: bool
    """Whether the page is cross-origin isolated, which threads need."""
    gpu: Gpu
    gpu_name: str = ""
    f16: bool = False


def cache_bytes(header: Header, context: int, *, gpu: bool) -> int:
    """The memory that a context takes: f16 on the GPU, q8_0 on the CPU."""
    return round(CACHE_ROOM * context * header.cache_values * (2 if gpu else 34 / 32))


def uses_gpu(device: Device, wish: Processor) -> bool:
    """Whether the GPU will be tried first."""
    return device.gpu in {"auto": ("ready",), "gpu": ("ready", "software"), "cpu": ()}[wish]


def memory_budget(device: Device) -> float:
    """The bytes that a tab may take before the system is likely to end it."""
    if device.mobile:
        return (device.memory_gb or 3) * 1e9 * 0.35
    return min((device.memory_gb or 8) * 1e9 * 0.5, _HEAP_BYTES)


def fit(model: Model, device: Device, cache: int = 0) -> Fit:
    """How the model will run, with `cache` bytes for its context if that is known."""
    if model.bytes + cache + _OVERHEAD_BYTES > memory_budget(device):
        return "too_large"
    threads = min(device.cores, 2 if device.mobile else 4) if device.isolated else 1
    quick = device.gpu == "ready" or model.bytes <= threads * _QUICK_BYTES_PER_THREAD
    return "good" if quick else "slow"


def speaks(model: Model, languages: Iterable[str]) -> bool:
    """Whether the model knows all these languages. One that names none gets the benefit."""
    return not model.languages or set(languages) <= set(model.languages)


def recommend(
    models: Sequence[Model], device: Device, languages: Sequence[str] = (), default: str = ""
) -> Model:
    """The site's `default` or the best model for this hardware, if memory and language allow."""
    wanted = [default]
    if device.gpu == "ready" and not device.mobile:
        wanted += [_JAPANESE_FOR_GPU, _FOR_GPU] if "ja" in languages else [_FOR_GPU]
    wanted += [_FOR_CPU, STARTER]
    return min(
        (model for model in models if model.id in wanted),
        key=lambda model: (
            fit(model, device) == "too_large",
            not speaks(model, languages),
            wanted.index(model.id),
        ),
    )
