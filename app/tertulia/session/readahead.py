"""Reading in idle time what the next prompt will need, most urgent first.

1. The history and the draft's finished words, which later typing only extends. Text without
   spaces is read as it comes, if the model can take a token back.
2. If the draft looks complete, the whole prompt, so that Send has nothing left to read. Not on a
   hybrid model: it could not take the ending back if the draft grew.
3. In a nearly full window, the history as it will be after the coming overflow. Send would
   have to wait for this read's batch and gain nothing, so with a draft it waits for a lull.
"""

import asyncio
import re

from tertulia.session.messages import assistant, user
from tertulia.session.model import LocalModel
from tertulia.session.window import Window

PAUSE = 0.35
"""Seconds without typing after which a draft counts as complete."""
LULL = 2.0
"""Seconds without typing after which Send is no longer expected at any moment."""

_SENTENCE_END = tuple(".?!。？！")
_SETTLED = re.compile(r"(?s).*(?:\S(?=\s)|[、。！？](?=.))")  # up to a sure boundary of tokens
_LIKELY = re.compile(r"(?s).*(?:\S(?=\s)|[\u2e80-\U0010ffff])")  # or to the last CJK character


def reply_reserve(window: Window) -> int:
    """Room kept for a reply, so that an overflow seldom falls in the middle of one."""
    return window.size // 16


async def read_ahead(model: LocalModel, window: Window, draft: str, think: bool) -> None:
    template, runtime = model.template, model.runtime
    draft = draft.strip()
    need = await model.cost(user(draft)) + await model.cost(assistant(""))
    if need > window.capacity:
        return
    cut = window.cut_for(need + reply_reserve(window))
    history = window.messages(cut)
    boundary = _LIKELY if model.rewinds else _SETTLED
    settled = match[0] if (match := boundary.match(draft)) else ""
    await runtime.prefill(template.unfinished(history, settled, think=think), spare=cut > 0)
    if draft and model.rewinds:
        if not draft.endswith(_SENTENCE_END):
            await asyncio.sleep(PAUSE)
        await runtime.prefill(template.prompt([*history, user(draft)], think=think))
    if not cut and (coming := window.next_cut()):
        if draft:
            await asyncio.sleep(LULL)
        shortened = template.unfinished(window.messages(coming), "", think=think)
        await runtime.prefill(shortened, spare=True)
