"""The local session over a scripted model: awkward templates, and any order of calls."""

import asyncio
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scripted import chatml, scripted_engine
from tertulia.session.errors import InvalidInputError
from tertulia.session.messages import assistant, system, user
from tertulia.session.options import SAMPLING_MODES, Sampling, SessionOptions
from tertulia.session.sampling import sampler_options


def without_system(variables):
    if any(message["role"] == "system" for message in variables["messages"]):
        raise ValueError("System role not supported")
    return chatml(variables)


def drops_system(variables):
    return chatml({"messages": [m for m in variables["messages"] if m["role"] != "system"]})


def alternating(variables):
    roles = [m["role"] for m in variables["messages"] if m["role"] != "system"]
    if roles[0] != "user" or any(a == b for a, b in pairwise(roles)):
        raise ValueError("Roles must alternate")
    return chatml(variables)


def strict(variables):
    without_system(variables)
    return alternating(variables)


@pytest.mark.parametrize("render", [chatml, without_system, drops_system, alternating, strict])
@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.booleans(), st.lists(st.sampled_from([user, assistant]), max_size=5))
def test_any_template_gets_every_message_in_order(render, ruled, speakers):
    messages = [say(f"word{n}") for n, say in enumerate([system] * ruled + speakers)]

    async def play():
        engine = scripted_engine(render=render)
        await (await engine.create(SessionOptions())).prompt(messages)
        return engine.model.runtime.prompts[0]

    prompt = asyncio.run(play())
    places = [prompt.index(message.text) for message in messages]
    assert places == sorted(places)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["prompt", "append"]), st.integers(0, 30)), max_size=6))
def test_the_session_holds_the_calls_that_finished_in_their_order(calls):
    """Each call is cancelled after some turns of the event loop, unless it has ended by then."""

    async def cancel_later(task, turns):
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()

    async def play():
        engine = scripted_engine(lambda _: "Fine, thank you.")
        session = await engine.create(SessionOptions())
        tasks = [
            asyncio.create_task(getattr(session, method)([user(f"call{n}")]))
            for n, (method, _) in enumerate(calls)
        ]
        await asyncio.gather(*map(cancel_later, tasks, (turns for _, turns in calls)))
        await session.prompt([user("last")])
        return [n for n, task in enumerate(tasks) if not task.cancelled()], engine.model.runtime

    finished, runtime = asyncio.run(play())
    prompt = runtime.prompts[-1]
    held = sorted((prompt.index(f"call{n}"), n) for n in range(len(calls)) if f"call{n}" in prompt)
    assert [n for _, n in held] == finished
    assert prompt.count("Fine") == sum(calls[n][0] == "prompt" for n in finished)


def test_a_system_message_is_only_ever_first_and_is_never_dropped():
    async def play():
        engine = scripted_engine(window=60)
        session = await engine.create(SessionOptions())
        await session.append([system("Rule")])
        for _ in range(8):
            await session.prompt([user("Some more words")])
        with pytest.raises(InvalidInputError):
            await (await session.clone()).append([system("Another")])
        return engine.model.runtime.prompts[-1]

    prompt = asyncio.run(play())
    assert "Rule" in prompt
    assert "Reply 1." not in prompt


@pytest.mark.parametrize("advised", [{}, {"temperature": 0.1, "top_k": 50}])
def test_each_sampling_mode_is_warmer_than_the_one_before(advised):
    heats = [sampler_options(Sampling(mode), advised)["temperature"] for mode in SAMPLING_MODES]
    assert heats[0] == 0
    assert all(a < b for a, b in pairwise(heats))
