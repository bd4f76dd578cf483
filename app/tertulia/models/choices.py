"""Which models to put before a person who has none running, and which of them to preselect.

The list is short: the one they chose, those already on the device, the one recommended for it, and
the starter. A model that may have crashed the page is preselected only if there is no other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from tertulia.models.catalog import STARTER
from tertulia.models.device import Device, Fit, cache_bytes, fit, recommend, speaks, uses_gpu
from tertulia.models.shelf import Entry, Shelf


@dataclass(frozen=True)
class Choice:
    entry: Entry
    fit: Fit
    recommended: bool = False
    crashed: bool = False

    @property
    def id(self) -> str:
        return self.entry.model.id

    @property
    def is_risky(self) -> bool:
        """Whether to warn before it is downloaded or loaded."""
        return self.crashed or self.fit == "too_large"


async def rate(
    shelf: Shelf, device: Device, languages: Sequence[str], crashed: str
) -> list[Choice]:
    """Every model, with how it suits this device."""
    entries = await shelf.entries()
    best = recommend([entry.model for entry in entries], device, languages, shelf.default)

    def choice(entry: Entry) -> Choice:
        model, settings = entry.model, shelf.settings(entry.model.id)
        gpu = uses_gpu(device, settings.device)
        cache = cache_bytes(entry.header, settings.context, gpu=gpu) if entry.header else 0
        return Choice(entry, fit(model, device, cache), model is best, model.id == crashed)

    return [choice(entry) for entry in entries]


def shortlist(choices: Sequence[Choice], selected: str, languages: Sequence[str]) -> list[Choice]:
    """The first is the one to preselect."""

    def rank(choice: Choice) -> tuple[bool, ...]:
        return (
            choice.crashed,
            choice.id != selected,
            choice.is_risky,
            not speaks(choice.entry.model, languages),
            choice.entry.header is None,
            not choice.recommended,
        )

    listed = [c for c in choices if c.id in (selected, STARTER) or c.recommended or c.entry.header]
    return sorted(listed, key=rank)
