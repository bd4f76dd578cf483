"""A loaded model as its sessions share it: runtime, template, schedule and token counts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tertulia.session.messages import Message, Messages
from tertulia.session.runtime import Prompt, Runtime
from tertulia.session.schedule import Schedule
from tertulia.session.template import ChatTemplate
from tertulia.session.window import Counted

_REMEMBERED_COUNTS = 512


@dataclass
class LocalModel:
    runtime: Runtime
    template: ChatTemplate
    window: int
    sampling: Mapping[str, Any] = field(default_factory=dict)
    rewinds: bool = True
    """Whether the cache can be cut at any token, which a hybrid model's cannot."""
    schedule: Schedule = field(default_factory=Schedule)
    _counts: dict[Prompt, int] = field(default_factory=dict)

    async def counted(self, messages: Messages) -> list[Counted]:
        return [Counted(message, await self.cost(message)) for message in messages]

    async def cost(self, message: Message) -> int:
        """The tokens that a message adds to a prompt, wherever it stands.

        Its text is counted between its neighbours, as tokens can reach across the joins.
        """
        frame = self.template.frames[message.role]
        text = frame.lead + self.template.content(message) + frame.trail
        paid_for = "" if message.role == "system" else frame.lead  # by the message before
        whole = await self._count(Prompt(text, tuple(message.media)))
        return whole - await self._count(Prompt(paid_for))

    async def _count(self, prompt: Prompt) -> int:
        count = self._counts.pop(prompt, None)
        if count is None:
            count = await self.runtime.count(prompt)
        self._counts[prompt] = count
        if len(self._counts) > _REMEMBERED_COUNTS:
            del self._counts[next(iter(self._counts))]
        return count
