"""What can be asked of a session, and of one prompt."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from tertulia.session.messages import Message

SamplingMode = Literal[
    "most-predictable",
    "predictable",
    "slightly-predictable",
    "balanced",
    "slightly-creative",
    "creative",
    "most-creative",
]
SAMPLING_MODES: tuple[SamplingMode, ...] = get_args(SamplingMode)


@dataclass(frozen=True)
class Sampling:
    """`None` leaves a value to the mode. An engine's `abilities` say which fields act."""

    mode: SamplingMode = "balanced"
    temperature: float | None = None
    top_k: int | None = None
    seed: int | None = None


@dataclass(frozen=True)
class Expected:
    type: Literal["text", "image", "audio"]
    languages: tuple[str, ...] = ()


@dataclass(frozen=True)
class SessionOptions:
    initial: tuple[Message, ...] = ()
    inputs: tuple[Expected, ...] = ()
    outputs: tuple[Expected, ...] = ()
    sampling: Sampling = Sampling()
    think: bool = False


@dataclass(frozen=True)
class Pattern:
    """A JavaScript regular expression."""

    source: str
    flags: str = ""


Constraint = Pattern | Mapping[str, Any]
"""A pattern or a JSON schema."""


@dataclass(frozen=True)
class PromptOptions:
    constraint: Constraint | None = None
    omit_constraint_input: bool = False
    # The rest is beyond the Prompt API, and acts only where an engine has the "samplers" ability.
    max_tokens: int | None = None
    samplers: Mapping[str, object] | None = None
    """llama.cpp's request options under their own names, such as `grammar` and `stop`."""
