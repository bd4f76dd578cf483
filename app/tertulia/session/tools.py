"""Typed Python functions that a model may call, on any engine.

Constrained output carries the calls. They are chosen on a clone of the session, which is then
thrown away; the session itself gets one ordinary prompt that holds their results. So an abort
leaves nothing behind, and `with_results` can rebuild a saved turn exactly.
"""

import inspect
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tertulia.errors import Problem
from tertulia.session import shapes
from tertulia.session.errors import InvalidInputError
from tertulia.session.messages import Call, Message, Messages, user, with_note
from tertulia.session.options import PromptOptions
from tertulia.session.protocol import NO_LISTENER, NO_OPTIONS, Listener, Reply, Session, ignore

MAX_CALLS = 4
_NO_TOOL = "none"
_FINISH = f'{{"tool": "{_NO_TOOL}"}}'


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: shapes.Shape
    function: Callable[..., object]

    @classmethod
    def of(cls, function: Callable[..., object]) -> "Tool":
        """The model is told the function's name, its docstring and its parameters' types."""
        description = " ".join((inspect.getdoc(function) or "").split())
        return cls(function.__name__, description, shapes.of_parameters(function), function)

    async def call(self, arguments: dict[str, Any]) -> str:
        """An error that blames the arguments is the model's to read. Any other is raised."""
        try:
            result = self.function(**self.parameters.load(arguments))
            if inspect.isawaitable(result):
                result = await result
        except (ValueError, ArithmeticError) as error:
            return str(error.label) if isinstance(error, Problem) else f"Error: {error}"
        return result if isinstance(result, str) else _dump(result)


def with_results(messages: Messages, calls: Iterable[Call]) -> list[Message]:
    """The messages that a turn with these calls sends to the session."""
    lines = [f"{name} {arguments} gave: {result}" for name, arguments, result in calls]
    if not lines:
        return list(messages)
    return with_note(messages, "\n".join(["Use these tool results in your answer.", *lines]))


async def prompt_with_tools(
    session: Session,
    messages: Messages,
    tools: Sequence[Tool],
    options: PromptOptions = NO_OPTIONS,
    listener: Listener = NO_LISTENER,
    on_call: Callable[[str, str, str], object] = ignore,
    max_calls: int = MAX_CALLS,
) -> Reply:
    """The options and a prefix apply to the reply, and not to the calls before it."""
    named = {tool.name: tool for tool in tools}
    if len(named) < len(tools) or _NO_TOOL in named:
        raise InvalidInputError("tools.names", reserved=_NO_TOOL)
    calls: list[Call] = []
    if tools and max_calls > 0:
        await session.measure(messages, options)  # a misuse is refused before any tool has run
        choice = shapes.Shape(_choices(tools), dict)
        choosing = PromptOptions(choice.schema, omit_constraint_input=True)
        asked = with_note([each for each in messages if not each.prefix], _offer(tools))
        scratch = await session.clone()
        try:
            while len(calls) < max_calls:
                reply = await scratch.prompt(asked, choosing, Listener(reading=listener.reading))
                chosen = choice.read(reply.text)
                name, arguments = chosen["tool"], _dump(chosen.get("arguments"))
                if name == _NO_TOOL or any(call[:2] == (name, arguments) for call in calls):
                    break
                await session.measure([])  # no tool runs for a session that has been destroyed
                calls.append(Call(name, arguments, await named[name].call(chosen["arguments"])))
                on_call(*calls[-1])
                asked = [user(f"Result: {calls[-1].result}\nIf that is enough, reply {_FINISH}.")]
        finally:
            scratch.destroy()
    return await session.prompt(with_results(messages, calls), options, listener)


def _dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=shapes.to_json)


def _offer(tools: Sequence[Tool]) -> str:
    lines = ["Before you answer, you may call these tools:"]
    for tool in tools:
        arguments = _dump(tool.parameters.schema["properties"])
        lines.append(f"- {tool.name}: {tool.description} Arguments: {arguments}")
    lines.append(f'Reply {{"tool": NAME, "arguments": {{...}}}}, or {_FINISH} if none is needed.')
    return "\n".join(lines)


def _choices(tools: Sequence[Tool]) -> shapes.Json:
    def choice(name: str, **more: shapes.Json) -> shapes.Json:
        properties = {"tool": {"const": name}, **more}
        closed = {"required": list(properties), "additionalProperties": False}
        return {"type": "object", "properties": properties, **closed}

    choices = [choice(_NO_TOOL)]
    shared: shapes.Json = {}
    for tool in tools:
        arguments = dict(tool.parameters.schema)
        shared |= arguments.pop("$defs", {})
        choices.append(choice(tool.name, arguments=arguments))
    return {"anyOf": choices} | ({"$defs": shared} if shared else {})
