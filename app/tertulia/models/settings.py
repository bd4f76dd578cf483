"""What a person may set for each model. Stored values that make no sense give the defaults."""

from dataclasses import asdict, dataclass
from typing import Literal, get_args

from tertulia.preferences import Preferences

Processor = Literal["auto", "gpu", "cpu"]

VERSION = 1
_CONTEXTS = (512, 1024, 2048, 4096, 8192, 16384, 32768)
DEFAULT_CONTEXT, MOBILE_CONTEXT = 4096, 2048


@dataclass(frozen=True)
class ModelSettings:
    context: int
    device: Processor = "auto"


def contexts(trained: int, chosen: int) -> list[int]:
    """The sizes to offer for a model that was trained on `trained` tokens."""
    return sorted({chosen, *(min(size, trained or size) for size in _CONTEXTS)})


def load(preferences: Preferences, model_id: str, default_context: int) -> ModelSettings:
    stored = preferences.get(f"model:{model_id}")
    stored = stored if isinstance(stored, dict) else {}
    context, device = stored.get("context"), stored.get("device", "auto")
    return ModelSettings(
        context if type(context) is int and context > 0 else default_context,
        device if device in get_args(Processor) else "auto",
    )


def save(preferences: Preferences, model_id: str, settings: ModelSettings | None) -> None:
    preferences.set(f"model:{model_id}", settings and {"version": VERSION, **asdict(settings)})
