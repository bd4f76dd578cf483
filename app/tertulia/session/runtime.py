"""What a local session needs from the program that runs the weights."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from tertulia.session.messages import Media


@dataclass(frozen=True)
class Prompt:
    """Text exactly as the model reads it, with a marker standing for each of `media`."""

    text: str
    media: tuple[Media, ...] = ()

    def then(self, text: str) -> "Prompt":
        return Prompt(self.text + text, self.media)


@dataclass(frozen=True)
class Outcome:
    tokens: int
    cut: bool
    """The text ended at `max_tokens`, and not because the model was done."""


class Runtime(Protocol):
    """Only `count` may be called while another call is running."""

    async def count(self, prompt: Prompt) -> int:
        """The exact number of tokens."""

    async def generate(
        self,
        prompt: Prompt,
        options: Mapping[str, object],
        on_text: Callable[[str], object],
        on_reading: Callable[[int, int], object],
    ) -> Outcome:
        """Continue the prompt. `options` are llama.cpp's, under their own names."""

    async def prefill(self, prompt: Prompt, *, spare: bool = False) -> None:
        """Read a prompt into the cache. A `spare` one is kept beside those it resembles."""
