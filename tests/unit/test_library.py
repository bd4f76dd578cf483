"""The library's session, over a scripted model."""

import asyncio
import re
from dataclasses import dataclass

import pytest

import tertulia
from scripted import scripted_engine
from tertulia import release
from tertulia.session.options import SessionOptions
from tertulia.session.runtime import Outcome
from tertulia.site import python


def run(play, replies=None, **model):
    async def main():
        engine = scripted_engine(replies, **model)
        async with tertulia.Session(await engine.create(SessionOptions()), engine.info) as session:
            return await play(session, engine.model.runtime)

    return asyncio.run(main())


def test_the_wheels_name_is_the_built_one():
    assert release.WHEEL == python.WHEEL


def test_a_stream_gives_the_pieces_and_then_the_error():
    async def play(session, _):
        assert [text async for text in session.stream("Hi")] == ["One", " two"]
        with pytest.raises(tertulia.QuotaExceededError):
            await anext(session.stream("word " * 5000))

    run(play, ["One two"])


@pytest.mark.parametrize("leave", ["break", "timeout"])
def test_leaving_a_stream_aborts_the_reply(leave):
    async def play(session, runtime):
        runtime.hold_after = 1
        try:
            async with asyncio.timeout(None) as limit:
                async for _ in session.stream("Hi"):
                    if leave == "break":
                        break
                    limit.reschedule(0)
        except TimeoutError:
            assert leave == "timeout"
        await session.append([])
        assert session.context_usage == 0
        runtime.hold_after = None
        return await session.prompt("Again")

    assert run(play, ["One two", "Three"]) == "Three"


def test_a_typed_reply_includes_its_prefix():
    @dataclass
    class Point:
        x: int

    async def play(session, _):
        return await session.prompt("Where?", schema=Point, prefix='{"x": ')

    assert run(play, ["3}"]) == Point(3)


def test_a_python_pattern_keeps_its_flags():
    async def play(session, runtime):
        await session.prompt("Well?", schema=re.compile("y", re.IGNORECASE))
        return runtime.options[0]["grammar"]

    assert "[Yy]" in run(play, ["Y"])


@pytest.mark.parametrize(
    "bad", [5, None, ["text"], {"role": "tool", "content": ""}, {"role": "user"}]
)
def test_what_is_no_message_is_a_type_error(bad):
    with pytest.raises(TypeError):
        run(lambda session, _: session.prompt(bad))


@pytest.mark.parametrize(
    ("schema", "endless"),
    [(tertulia.Pattern(r"\d+"), "1234567890"), ({"type": "string"}, "and so on ")],
)
def test_a_constrained_reply_that_runs_away_is_closed(schema, endless):
    opening = '"' * isinstance(schema, dict)

    async def generate(prompt, options, on_text, on_reading):
        closing = "{0,}" not in options["grammar"] and "[0-9]" not in options["grammar"]
        for char in opening if closing else (opening + endless * 1000)[: options["max_tokens"]]:
            await asyncio.sleep(0)
            on_text(char)
        return Outcome(len(opening) if closing else options["max_tokens"], cut=not closing)

    async def play(session, runtime):
        runtime.generate = generate
        return await session.prompt("Go", schema=schema), session.last_reply.finish

    text, finish = run(play)
    assert len(text) < (220 if opening else 50)
    assert text.endswith(opening)
    assert finish == "length"


def test_a_match_that_cannot_fit_is_refused():
    async def play(session, _):
        with pytest.raises(tertulia.QuotaExceededError):
            await session.prompt("Go", schema=tertulia.Pattern("(a ){90}"), omit_schema_input=True)
        return session.context_usage

    assert run(play, ["a " * 90], window=40) == 0
