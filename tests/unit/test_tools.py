"""Tools and typed replies, over a scripted model."""

import asyncio
import json
from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from typing import Annotated, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scripted import scripted_engine
from tertulia.errors import Problem
from tertulia.session import shapes
from tertulia.session.builtin_tools import BUILT_IN, calculator, dice
from tertulia.session.errors import InvalidInputError, NotSupportedError, OperationError
from tertulia.session.messages import assistant, user
from tertulia.session.options import PromptOptions, SessionOptions
from tertulia.session.tools import Tool, prompt_with_tools, with_results

DONE = '{"tool": "none"}'


def call(name, **arguments):
    return json.dumps({"tool": name, "arguments": arguments})


def turn(replies, tools, **options):
    async def play():
        engine, calls = scripted_engine(replies), []
        session = await engine.create(SessionOptions())
        reply = await prompt_with_tools(
            session, [user("Ask")], tools, on_call=lambda *made: calls.append(made), **options
        )
        restored = await engine.create(SessionOptions())
        await restored.append([*with_results([user("Ask")], calls), assistant(reply.text)])
        assert restored.context_usage == session.context_usage
        return reply.text, calls, engine.model.runtime

    return asyncio.run(play())


def test_results_reach_the_reply_and_the_choosing_does_not():
    async def weekday(day: date) -> dict[str, int]:
        """Finds the day of the week."""
        return {"weekday": day.isoweekday()}

    replies = [
        call("calculator", expression="6*7"),
        call("weekday", day="2024-02-29"),
        DONE,
        "Done",
    ]
    text, calls, runtime = turn(replies, [BUILT_IN["calculator"], Tool.of(weekday)])
    assert text == "Done"
    assert [result for *_, result in calls] == ["42", '{"weekday": 4}']
    assert "Finds the day of the week." in runtime.prompts[0]
    assert "gave: 42" in runtime.prompts[-1]
    assert "you may call" not in runtime.prompts[-1]
    assert ["grammar" in options for options in runtime.options] == [True, True, True, False]


def test_calls_are_bounded_and_never_repeated():
    sums = [call("calculator", expression=f"{n}/0") for n in range(2)]
    text, calls, _ = turn([*sums, "Done"], [BUILT_IN["calculator"]], max_calls=2)
    assert (text, len(calls), calls[0][2]) == ("Done", 2, "The result is not defined.")
    text, calls, _ = turn([call("clock"), call("clock"), "Done"], [BUILT_IN["clock"]])
    assert (text, len(calls)) == ("Done", 1)


def test_arguments_that_break_the_schema_never_reach_the_tool():
    with pytest.raises(OperationError):
        turn([call("dice", count=10**9)], [BUILT_IN["dice"]])


def test_a_cancelled_turn_leaves_nothing():
    async def play():
        async def wait() -> str:
            task.cancel()
            await asyncio.sleep(10)

        session = await scripted_engine([call("wait")]).create(SessionOptions())
        task = asyncio.create_task(prompt_with_tools(session, [user("Ask")], [Tool.of(wait)]))
        await asyncio.wait([task])
        return task.cancelled(), session.context_usage

    assert asyncio.run(play()) == (True, 0)


def test_misuse_is_refused_before_any_tool_runs():
    with pytest.raises(NotSupportedError, match="“x”"):
        Tool.of(lambda x: x)
    with pytest.raises(InvalidInputError):
        turn([], [BUILT_IN["dice"]] * 2)
    with pytest.raises(NotSupportedError, match="#/type"):
        turn([], [BUILT_IN["dice"]], options=PromptOptions({"type": "soup"}))


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        ("-2^2 + 007", "3"),
        ("2^100", "1267650600228229401496703205376"),
        ("10.05 * 100", "1005"),
        ("sqrt(16) / 3", "1.3333333333333"),
        ("(1 + 1/1000)^1000", "2.7169239322356"),
    ],
)
def test_the_calculator(expression, result):
    assert calculator(expression) == result


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*"9(.)^*/-% e", "1e308", "sqrt(", "exit()", "9^9^9"]), max_size=12)
)
def test_the_calculator_gives_a_number_or_says_why_not(pieces):
    try:
        float(calculator("".join(pieces)))
    except Problem as problem:
        assert problem.key.startswith("tools.")


def test_dice_add_up():
    rolls, total = dice(3, 4).split(" = ")
    assert sum(map(int, rolls.split(" + "))) == int(total) <= 12


class Colour(Enum):
    RED = "red"


@dataclass
class Node:
    size: Annotated[float, "in metres", {"minimum": 0}]
    mark: Colour | Literal[3] | None
    at: tuple[int, date]
    children: list["Node"] = field(default_factory=list)


def test_a_dataclass_comes_back_as_an_instance():
    shape = shapes.of_type(Node)
    assert shape.schema["required"] == ["size", "mark", "at"]
    leaf = {"size": 1, "mark": 3, "at": [1, "2030-01-02"]}
    made = shape.read(json.dumps({**leaf, "mark": "red", "children": [leaf]}))
    at = (1, date(2030, 1, 2))
    assert made == Node(1.0, Colour.RED, at, [Node(1.0, 3, at)])
    with pytest.raises(OperationError, match="minimum"):
        shape.read(json.dumps({**leaf, "size": -1}))
    with pytest.raises(NotSupportedError, match="bytes"):
        shapes.of_type(list[bytes])
