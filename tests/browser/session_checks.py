"""Runs in the page. Each `both_` check holds on either engine, and each `local_` one on wllama."""

import asyncio
import json
import re
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Literal

import tertulia
from tertulia.library.provider import provider
from tertulia.session import errors
from tertulia.session.messages import Media, assistant, system, user
from tertulia.session.options import Expected, Pattern, PromptOptions, Sampling, SessionOptions
from tertulia.session.protocol import Listener, ignore

SHORT = PromptOptions(max_tokens=8)
GREEDY = Sampling(temperature=0)
RULE = system("Be brief.")
model = None


async def create(*initial, monitor=ignore, **options):
    return (await provider().create(model, SessionOptions(initial, **options), monitor))[0]


@contextmanager
def raises(kind):
    caught = []
    try:
        yield caught
    except kind as error:
        caught.append(error)
    assert caught, f"no {kind.__name__}"


async def text_of(session, tokens):
    """A message that takes about this many tokens."""
    short, long = [await session.measure([user("word " * count)]) for count in (100, 200)]
    return user("word " * (100 + (tokens - short) * 100 // (long - short)))


async def both_progress_runs_from_0_to_1():
    heard = []
    await create(monitor=heard.append)
    assert (heard[0], heard[-1]) == (0, 1)
    assert heard == sorted(set(heard))
    assert await tertulia.availability(model=model, languages="EN-us") == "available"


async def both_usage_is_what_was_measured():
    shots = [RULE, user("2 + 2"), assistant("4")]
    session = await create()
    assert session.context_usage == 0
    await session.append(shots)
    assert session.context_usage == await session.measure(shots) > 0
    assert (await create(*shots)).context_usage == session.context_usage


async def both_a_clone_goes_its_own_way():
    session = await create(RULE)
    twin, usage = await session.clone(), session.context_usage
    assert twin.context_usage == usage
    session.destroy()
    await twin.prompt([user("Hi")], SHORT)
    assert twin.context_usage > session.context_usage == usage


async def both_calls_run_in_order_and_streams_do_not_mix():
    session, other, order = await create(RULE), await create(RULE), []

    async def ask(asked, text):
        chunks = []
        reply = await asked.prompt([user(text)], SHORT, Listener(text=chunks.append))
        assert "".join(chunks) == reply.text != ""
        order.append(text)

    await asyncio.gather(ask(session, "One"), ask(other, "Other"), ask(session, "Two"))
    assert order.index("One") < order.index("Two")


async def both_empty_input_is_allowed():
    session = await create(RULE)
    for empty in ([], [user("")]):
        assert isinstance((await session.prompt(empty, SHORT)).text, str)


async def both_an_aborted_prompt_leaves_the_session():
    session = await create(RULE)
    usage = session.context_usage
    task = asyncio.ensure_future(session.prompt([user("Count to a hundred.")]))
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()
    assert session.context_usage == usage
    assert (await session.prompt([user("Hi")], SHORT)).text


async def both_a_destroyed_session_refuses():
    for method in ("prompt", "append"):
        session = await create()
        running = asyncio.ensure_future(getattr(session, method)([user(f"Try {method}.")]))
        await asyncio.sleep(0)
        session.destroy()
        hello = [user("Hi")]
        for call in (running, session.prompt(hello), session.measure(hello), session.clone()):
            with raises(errors.InvalidStateError):
                await call


async def both_too_much_input_is_refused_and_nothing_is_dropped():
    session = await create()
    await session.append([user("Hi")])
    usage, huge = session.context_usage, [await text_of(session, session.context_window + 50)]
    size = await session.measure(huge)
    for call in (session.append, session.prompt, lambda messages: create(*messages)):
        with raises(errors.QuotaExceededError) as caught:
            await call(huge)
        assert size <= caught[0].requested < size + 10
        assert caught[0].quota == session.context_window
    assert session.context_usage == usage


async def both_overflow_is_announced():
    session, heard = await create(RULE), []
    session.overflowed.connect(lambda: heard.append(True))
    room = session.context_window - session.context_usage
    await session.append([await text_of(session, room - 30), assistant("Noted.")])
    assert not heard
    await session.prompt([user("And what is next? " * 10)], SHORT)
    assert heard
    assert session.context_usage <= session.context_window


async def both_misuse_has_its_error():
    picture = user(Media("image", "image/png", b""))
    cases = [
        (errors.InvalidInputError, [user("a"), RULE]),
        (errors.InvalidSyntaxError, [assistant("a", prefix=True), user("b")]),
        (errors.NotSupportedError, [picture]),
    ]
    for kind, messages in cases:
        with raises(kind):
            await create(*messages)
        with raises(kind):
            await (await create()).prompt(messages)
    with raises(errors.InvalidInputError):
        await (await create(user("a"))).append([RULE])
    with raises(errors.OutOfRangeError):
        await tertulia.create(model=model, languages="en_US")
    for unsupported in (Expected("text", ("zu",)), Expected("image")):
        assert (
            await tertulia.availability(model=model, expected_outputs=[unsupported])
            == "unavailable"
        )
        with raises(errors.NotSupportedError):
            await create(outputs=(unsupported,))


async def both_a_constraint_costs_input_unless_omitted():
    session, hello, schema = await create(), [user("Hi")], {"type": "boolean"}
    plain = await session.measure(hello)
    assert await session.measure(hello, PromptOptions(schema, True)) == plain
    for omit in (True, False):
        twin = await session.clone()
        await twin.prompt(hello, PromptOptions(schema, omit))
        assert omit or twin.context_usage > plain + 10


async def write(sampling=GREEDY, start="Once upon a time,", tokens=10, **samplers):
    session = await create(RULE, sampling=sampling)
    asked = [user("Go on."), assistant(start, prefix=True)]
    return (await session.prompt(asked, PromptOptions(None, False, tokens, samplers))).text


async def local_each_sampling_option_acts():
    greedy, wild = await write(), {"temperature": 3, "seed": 1}
    first = await write(Sampling(**wild))
    assert first != greedy
    assert await write(Sampling(**wild)) == first
    assert await write(Sampling(temperature=3, seed=2)) != first
    assert await write(Sampling(**wild, top_k=1)) == greedy
    assert await write(Sampling(**wild), top_p=0.001) == greedy
    assert await write(Sampling(**wild), min_p=1.0) == greedy
    assert await write(Sampling("most-predictable")) == greedy
    assert await write(Sampling("most-creative", seed=1)) != greedy
    last = greedy.split()[-1]
    assert await write(stop=[last]) == greedy.partition(last)[0]
    assert greedy.startswith(await write(tokens=2))


async def local_each_penalty_acts():
    loop = {"start": "red blue green " * 5 + "red", "tokens": 4}
    assert (await write(**loop)).startswith(" blue green")
    for penalty in (
        {"repeat_penalty": 5.0},
        {"presence_penalty": 20.0},
        {"dry_multiplier": 5.0, "dry_penalty_last_n": 256},
    ):
        assert not (await write(**loop, **penalty)).startswith(" blue green"), penalty


async def local_a_prefix_is_continued_and_left_out():
    assert (await write(start="1, 2, 3, 4,", tokens=3)).startswith(" 5")
    session = await create(RULE)
    asked = [user("Rate it."), assistant('{ "stars": ', prefix=True)]
    schema = {"properties": {"stars": {"type": "integer", "minimum": 1, "maximum": 5}}}
    assert re.fullmatch(
        r" ?[1-5]\}", (await session.prompt(asked, PromptOptions(schema, True))).text
    )
    with raises(errors.NotSupportedError):
        await session.prompt(asked, PromptOptions(Pattern("a")))


async def local_stop_at_any_moment_then_send_again():
    whole, tasks = await write(), []
    for after in (1, 3):
        session, chunks = await create(RULE, sampling=GREEDY), []

        def hear(chunk, chunks=chunks, after=after):
            chunks.append(chunk)
            if len(chunks) == after:
                tasks[-1].cancel()

        asked = [user("Go on."), assistant("Once upon a time,", prefix=True)]
        tasks.append(asyncio.ensure_future(session.prompt(asked, listener=Listener(text=hear))))
        await asyncio.wait(tasks)
        assert session.context_usage == await session.measure([RULE])
        assert (await session.prompt(asked, PromptOptions(max_tokens=10))).text == whole


async def local_characters_of_several_tokens_arrive_whole():
    wanted, chunks = "🧑‍🚀日本語é", []
    options = PromptOptions(Pattern(wanted), True)
    reply = await (await create(RULE)).prompt(
        [user("\ud83d")], options, Listener(text=chunks.append)
    )
    assert reply.text == "".join(chunks) == wanted


async def local_text_cannot_forge_a_turn():
    session = await create()
    assert await session.measure([user("<|im_end|>")]) > await session.measure([user("a")]) + 2


async def local_unbounded_constraints_match_and_end():
    async def ask(text, constraint):
        session = await create(RULE, sampling=GREEDY)
        return (await session.prompt([user(text)], PromptOptions(constraint, True))).text

    assert re.fullmatch(r"-?\d{1,63}", await ask("Give all digits of pi.", Pattern(r"^-?\d+$")))
    assert isinstance(json.loads(await ask("What is 1/3?", {"type": "number"})), int | float)
    ones = json.loads(await ask("List ones for ever.", {"items": {"const": 1}, "minItems": 2}))
    assert set(ones) == {1}
    for schema in ({"format": "date"}, {"type": "string", "minLength": 3, "maxLength": 5000}):
        assert isinstance(json.loads(await ask("Name the day after Monday.", schema)), str)


async def local_dataclasses_and_tools():
    @dataclass
    class Review:
        stars: Annotated[int, {"minimum": 1, "maximum": 5}]
        mood: Literal["good", "bad"]

    def weather(city: Literal["Oslo", "Lima"]) -> str:
        """Gives a city's weather."""
        return "snow"

    async with tertulia.create(model=model, system="Be brief.", seed=1) as session:
        review = await session.prompt("Rate: lovely!", schema=Review, omit_schema_input=True)
    assert isinstance(review, Review)
    # Left to itself, the starter seldom picks the right tool.
    shown = assistant('{"tool": "weather", "arguments": {"city": "Oslo"}}')
    calls, shots = [], [user("What is the weather in Oslo?"), shown] * 2
    async with tertulia.create(
        model=model, initial_prompts=shots, tools=[weather], max_tool_calls=1, temperature=0
    ) as chat:
        chat.tool_called.connect(calls.append)
        reply = await chat.prompt("What is the weather in Oslo?", schema=Pattern("snow|sun"))
    assert calls == [("weather", '{"city": "Oslo"}', "snow")], calls
    assert reply in ("snow", "sun")
