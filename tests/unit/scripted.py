"""A scripted model under the real session rules. A token is a word, a mark or a control token."""

import asyncio
import itertools
import re

from tertulia.session.local import LocalEngine
from tertulia.session.model import LocalModel
from tertulia.session.protocol import EngineInfo
from tertulia.session.runtime import Outcome
from tertulia.session.template import ChatTemplate

CONTROLS = ("<|im_start|>", "<|im_end|>")
MARKER = "<__media__>"
TOKEN = re.compile(r"<\|\w+\|>|<__media__>| ?\w+|.", re.DOTALL)
ABILITIES = frozenset({"mode", "temperature", "top_k", "seed", "samplers"})


def chatml(variables):
    turns = [f"<|im_start|>{m['role']}\n{m['content']}<|im_end|>\n" for m in variables["messages"]]
    return "".join(turns) + "<|im_start|>assistant\n"


class ScriptedRuntime:
    """`replies` gives each run's text, or an exception to raise; or is a function of the prompt.

    A reply cut at `max_tokens` goes on in the next run, if that continues the same prompt.
    """

    def __init__(self, replies=None):
        self.replies = replies if callable(replies) else iter(replies or ())
        self.prompts, self.options, self.prefills = [], [], []
        self.hold_after = None
        """Tokens after which a run waits, until this is None again."""
        self._numbers = itertools.count(1)
        self._unfinished = None, []

    async def count(self, prompt):
        await asyncio.sleep(0)
        return len(TOKEN.findall(prompt.text))

    async def generate(self, prompt, options, on_text, on_reading):
        self.prompts.append(prompt.text)
        self.options.append(options)
        written, rest = self._unfinished
        self._unfinished = None, []
        continued = written and prompt.text.endswith(written)
        tokens = rest if continued else TOKEN.findall(self._next(prompt))
        limit = options["max_tokens"]
        for index, token in enumerate(tokens[:limit]):
            await asyncio.sleep(0)
            while index == self.hold_after:
                await asyncio.sleep(0.001)
            on_text(token)
        if len(tokens) > limit:
            self._unfinished = "".join(tokens[:limit]), tokens[limit:]
        return Outcome(min(limit, len(tokens)), cut=len(tokens) > limit)

    async def prefill(self, prompt, *, spare=False):
        await asyncio.sleep(0)
        self.prefills.append((prompt.text, spare))

    def _next(self, prompt):
        reply = self.replies(prompt.text) if callable(self.replies) else next(self.replies, None)
        if isinstance(reply, Exception):
            raise reply
        return f"Reply {next(self._numbers)}." if reply is None else reply


def scripted_engine(replies=None, *, window=4096, render=chatml, abilities=ABILITIES, **model):
    """An engine whose `.model.runtime` is a `ScriptedRuntime`."""
    template = ChatTemplate(render, CONTROLS, MARKER)
    info = EngineInfo("scripted", "Scripted", "cpu", 1, ("en", "de", "ja"), frozenset(abilities))
    return LocalEngine(
        LocalModel(ScriptedRuntime(replies), template, window, **model), lambda: info
    )
