"""The one `Session` that everything talks to, and the `Engine` that makes one.

Calls on a session run in the order in which they were started. Cancelling a call's task aborts
it: the prompt and its partial reply leave the session, which stays usable.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from tertulia.session.messages import Messages
from tertulia.session.options import PromptOptions, SessionOptions
from tertulia.signals import Signal

Availability = Literal["unavailable", "downloadable", "downloading", "available"]
Ability = Literal["mode", "temperature", "top_k", "seed", "samplers", "think", "image", "audio"]
LOCAL_ABILITIES: frozenset[Ability] = frozenset(
    {"mode", "temperature", "top_k", "seed", "samplers"}
)
"""What every model can do on wllama."""
Finish = Literal["stop", "length", "window"]
"""Why a reply ended: the model was done, `max_tokens` was reached, or the window was full."""


def ignore(*_: object) -> None:
    """A listener that does nothing."""


@dataclass(frozen=True)
class Listener:
    """Hears a reply as it is made."""

    text: Callable[[str], object] = ignore
    thought: Callable[[str], object] = ignore
    reading: Callable[[int, int], object] = ignore
    """Tokens read and tokens to read, while a long prompt is being read."""


@dataclass(frozen=True)
class Reply:
    text: str
    """Without the assistant prefix, if there was one, and without reasoning."""
    thought: str = ""
    finish: Finish = "stop"
    tokens: int = 0
    """How many tokens were written."""
    first_token: float = 0.0
    """Seconds from the call to the first token."""
    speed: float = 0.0
    """Tokens a second after the first; 0 if there was only one."""


NO_OPTIONS = PromptOptions()
NO_LISTENER = Listener()


class Session(Protocol):
    overflowed: Signal[[]]
    """Fires when the oldest turns have been dropped to make room."""

    @property
    def context_usage(self) -> int: ...

    @property
    def context_window(self) -> int: ...

    async def prompt(
        self,
        messages: Messages,
        options: PromptOptions = NO_OPTIONS,
        listener: Listener = NO_LISTENER,
    ) -> Reply: ...

    async def append(self, messages: Messages) -> None: ...

    async def measure(self, messages: Messages, options: PromptOptions = NO_OPTIONS) -> int: ...

    async def clone(self) -> "Session": ...

    def anticipate(self, draft: str | None = "") -> None:
        """Say that the next prompt will likely begin with this user text.

        The engine may read the history and the draft in idle time. No result changes. None
        withdraws the hint, and stops that work.
        """

    def destroy(self) -> None: ...


@dataclass(frozen=True)
class EngineInfo:
    """What is really running."""

    id: str
    name: str
    backend: Literal["native", "gpu", "cpu"]
    threads: int = 0
    languages: tuple[str, ...] = ()
    """Empty if they are not known."""
    abilities: frozenset[Ability] = frozenset()


class Engine(Protocol):
    """A model that is ready to answer."""

    @property
    def info(self) -> EngineInfo: ...

    async def create(self, options: SessionOptions) -> Session: ...
