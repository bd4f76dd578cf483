"""Runs in the page. Puts a copy of Chromium's echo model under the real local session.

As there, a token is a character, and a reply ends with the input.
"""

import asyncio

from tertulia.library.provider import provider
from tertulia.session import checks, local
from tertulia.session.model import LocalModel
from tertulia.session.protocol import EngineInfo
from tertulia.session.runtime import Outcome
from tertulia.session.template import ChatTemplate

MARKER = "<image>"
INFO = EngineInfo("starter", "Echo", "cpu", 1, ("en",), frozenset({"image"}))


class Echo:
    chunks = ()
    media = ()

    async def count(self, prompt):
        return len(prompt.text)

    async def generate(self, prompt, options, on_text, on_reading):
        self.media = prompt.media
        for chunk in self.chunks:
            await asyncio.sleep(0.005)
            on_text(chunk)
        return Outcome(len("".join(self.chunks)), cut=False)

    async def prefill(self, prompt, *, spare=False):
        pass


echo = Echo()
template = ChatTemplate(lambda given: "".join(m["content"] for m in given["messages"]), (), MARKER)
engine = local.LocalEngine(LocalModel(echo, template, 1000), lambda: INFO)
reply = local.LocalSession._reply
stored = False


async def echoing(session, asked, prefix, *rest):
    heard = "".join(map(template.content, asked)) + prefix
    echo.chunks = ("Echo: ", heard)
    return await reply(session, asked, prefix, *rest)


async def has(_model_id):
    return stored


async def fetch(_model_id, progress):
    global stored
    stored = True


async def check(_model_id, options):
    checks.check_support(options, INFO.abilities, INFO.languages)


async def open_engine(_model_id):
    return engine


local.LocalSession._reply = echoing
source = provider()
source._shelf.has, source._shelf.fetch = has, fetch
source.check, source._host.open = check, open_engine
