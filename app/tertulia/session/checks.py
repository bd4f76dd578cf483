"""The misuses that the Prompt API refuses, each with its error."""

from tertulia.session.errors import InvalidInputError, InvalidSyntaxError, NotSupportedError
from tertulia.session.messages import Messages
from tertulia.session.options import PromptOptions, SessionOptions
from tertulia.session.protocol import EngineInfo


def check_options(options: SessionOptions, engine: EngineInfo) -> None:
    for expected in options.inputs:
        if expected.type != "text" and expected.type not in engine.abilities:
            raise NotSupportedError("session.input_type", type=expected.type)
    for expected in options.outputs:
        if expected.type != "text":
            raise NotSupportedError("session.output_type", type=expected.type)
    for expected in (*options.inputs, *options.outputs):
        for tag in expected.languages:
            if engine.languages and tag.partition("-")[0].lower() not in engine.languages:
                raise NotSupportedError("session.language", language=tag)
    check_messages(options.initial, options, first=True)


def check_messages(messages: Messages, options: SessionOptions, *, first: bool) -> None:
    """`first` says that the session has had no message yet."""
    declared = {expected.type for expected in options.inputs}
    for index, message in enumerate(messages):
        if message.role == "system" and (index or not first):
            raise InvalidInputError("session.system_placement")
        if message.prefix and (message.role != "assistant" or index != len(messages) - 1):
            raise InvalidSyntaxError("session.prefix_placement")
        for media in message.media:
            if media.kind not in declared or message.role != "user":
                raise NotSupportedError("session.undeclared_input", type=media.kind)


def check_prompt_options(options: PromptOptions) -> None:
    if options.omit_constraint_input and options.constraint is None:
        raise InvalidInputError("session.nothing_to_omit")
