"""A set-up: everything that shapes the replies, apart from the conversation itself."""

from collections.abc import Callable
from dataclasses import dataclass

from tertulia.session.messages import Message, assistant, system, user
from tertulia.session.options import Expected, PromptOptions, Sampling, SessionOptions
from tertulia.session.protocol import NO_LISTENER, EngineInfo, Listener, Reply, Session, ignore

EXAMPLE_CONSTRAINTS = {
    "contact": """{
  "type": "object",
  "properties": {
    "name": {"type": "string", "maxLength": 40},
    "city": {"type": "string", "maxLength": 40},
    "age": {"type": "integer", "minimum": 0, "maximum": 120}
  },
  "required": ["name", "city", "age"],
  "additionalProperties": false
}""",
    "sentiment": "/positive|negative|neutral/",
    "list": '{"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 5}',
    "date": r"/\d{4}-\d{2}-\d{2}/",
}


@dataclass(frozen=True)
class Setup:
    system: str = ""
    examples: tuple[tuple[str, str], ...] = ()
    """Few-shot pairs: what the user says, and the wanted reply."""
    sampling: Sampling = Sampling()  # noqa: RUF009
    constraint: str = ""
    """As typed: a JSON schema, or a regular expression between slashes."""
    prefix: str = ""
    tools: tuple[str, ...] = ()
    think: bool = False

    @property
    def initial(self) -> tuple[Message, ...]:
        """An empty system prompt sends no system message, and a half-written example nothing."""
        messages = [system(self.system)] if self.system.strip() else []
        for asked, answered in self.examples:
            if asked.strip() and answered.strip():
                messages += [user(asked), assistant(answered)]
        return tuple(messages)

    def session_options(self, engine: EngineInfo) -> SessionOptions:
        inputs = (Expected("image"),) if "image" in engine.abilities else ()
        return SessionOptions(self.initial, inputs, sampling=self.sampling, think=self.think)

    def prompt_options(self) -> PromptOptions:
        if not self.constraint.strip():
            return PromptOptions()
        from tertulia.session.constraints import parse

        return PromptOptions(parse(self.constraint))

    def check_constraint(self, *, enforced: bool) -> bool:
        """Whether there is one; raises a `Problem` that says what is wrong with it.

        `enforced` is for wllama. What the browser's own model takes is for it to say.
        """
        constraint = self.prompt_options().constraint
        if constraint is not None and enforced:
            from tertulia.session.constraints import compile_constraint

            compile_constraint(constraint).grammar(self.prefix)
        return constraint is not None

    async def ask(
        self,
        session: Session,
        message: Message,
        listener: Listener = NO_LISTENER,
        on_call: Callable[[str, str, str], object] = ignore,
    ) -> Reply:
        """Prompt with this set-up's constraint, prefix and tools."""
        request = [message, assistant(self.prefix, prefix=True)] if self.prefix else [message]
        options = self.prompt_options()
        if not self.tools:
            return await session.prompt(request, options, listener)
        from tertulia.session.builtin_tools import BUILT_IN
        from tertulia.session.tools import prompt_with_tools

        tools = [tool for name, tool in BUILT_IN.items() if name in self.tools]
        return await prompt_with_tools(session, request, tools, options, listener, on_call)
