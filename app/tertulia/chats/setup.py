"""A set-up: everything that shapes the replies, apart from the conversation itself."""

from dataclasses import dataclass

from tertulia.session.messages import Message, assistant, system, user
from tertulia.session.options import Expected, PromptOptions, Sampling, SessionOptions
from tertulia.session.protocol import EngineInfo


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

    def request(self, message: Message) -> list[Message]:
        return [message, assistant(self.prefix, prefix=True)] if self.prefix else [message]
