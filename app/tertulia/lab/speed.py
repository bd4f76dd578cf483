"""The speed test of one engine.

A warm-up comes first and is not counted. Each timed prompt runs in a new session and begins with a
random number, so that nothing of it is served from a cache. Tokens are the model's own.
"""

import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Literal, get_args

from tertulia.session.messages import assistant, user
from tertulia.session.options import PromptOptions, Sampling, SessionOptions
from tertulia.session.protocol import Engine, Reply

Measure = Literal["load", "first_token", "prefill", "decode"]
MEASURES: tuple[Measure, ...] = get_args(Measure)

_DECODE_TOKENS = 64
_STORY = "Write one long paragraph about a night train that crosses the mountains."
_PASSAGE = (
    "The market opens at six, when the fishers bring in their catch and the bakers set out the "
    "first loaves. By noon the square is full, and by three the stalls are folded away again. "
)
_PASSAGES = 6  # about 250 tokens
_QUESTION = "When does the market open? Answer in one word."


@dataclass(frozen=True)
class _Timed:
    reply: Reply
    read: int
    speed: float


async def measure(
    load: Callable[[], Awaitable[Engine]], report: Callable[[Measure, float], object]
) -> None:
    """Reports seconds to load and to the first token, and tokens a second for the others."""
    start = perf_counter()
    engine = await load()
    (await engine.create(SessionOptions())).destroy()  # a browser loads its model only now
    report("load", perf_counter() - start)
    await _ask(engine, "Say OK.", 1)
    story = await _ask(engine, _STORY, _DECODE_TOKENS)
    report("first_token", story.reply.first_token)
    report("decode", story.speed)
    long = await _ask(engine, _PASSAGE * _PASSAGES + _QUESTION, 1)
    report("prefill", long.read / long.reply.first_token if long.reply.first_token else 0.0)


async def _ask(engine: Engine, text: str, most: int) -> _Timed:
    messages = [user(f"{random.randrange(1000, 10000)}. {text}")]
    session = await engine.create(SessionOptions(sampling=Sampling("predictable")))
    try:
        read = await session.measure(messages)
        reply = await session.prompt(messages, PromptOptions(max_tokens=most))
        speed = reply.speed
        if engine.info.backend == "native" and reply.tokens > 1:
            # It streams chunks, which may hold several tokens each.
            whole, empty = [await session.measure([assistant(said)]) for said in (reply.text, "")]
            speed *= (whole - empty) / reply.tokens
        return _Timed(reply, read, speed)
    finally:
        session.destroy()
