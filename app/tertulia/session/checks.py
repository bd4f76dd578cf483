"""The misuses that the Prompt API refuses, each with its error."""

from collections.abc import Collection

from tertulia.session.errors import InvalidInputError, InvalidSyntaxError, NotSupportedError
from tertulia.session.messages import Messages
from tertulia.session.options import PromptOptions, SessionOptions


def check_support(
    options: SessionOptions, abilities: Collection[str], languages: Collection[str]
) -> None:
    """A model whose languages are not known is taken to speak any."""
    for expected in options.inputs:
        if expected.type != "text" and expected.type not in abilities:
            raise NotSupportedError("session.input_type", type=expected.type)
    for expected in options.outputs:
        if expected.type != "text":
            raise NotSupportedError("session.output_type", type=expected.type)
    for expected in (*options.inputs, *options.outputs):
        for tag in expected.languages:
            if languages and tag.partition("-")[0].lower() not in languages:
                raise NotSupportedError("session.language", language=tag)


def check_initial(options: SessionOptions) -> None:
    for index, message in enumerate(options.initial):
        check_system([message], first=index == 0)
        if message.prefix:
            raise InvalidSyntaxError("session.initial_prefix")
    check_messages(options.initial, options)


def check_system(messages: Messages, *, first: bool) -> None:
    """`first` says that the session has been given no input yet, not even one that it refused."""
    if any(message.role == "system" for message in messages[first:]):
        raise InvalidInputError("session.system_placement")


def check_prefix(messages: Messages) -> None:
    for index, message in enumerate(messages):
        if message.prefix and (message.role != "assistant" or index != len(messages) - 1):
            raise InvalidSyntaxError("session.prefix_placement")


def check_messages(messages: Messages, options: SessionOptions) -> None:
    check_prefix(messages)
    declared = {expected.type for expected in options.inputs}
    for message in messages:
        for media in message.media:
            if media.kind not in declared or message.role == "assistant":
                raise NotSupportedError("session.undeclared_input", type=media.kind)


def check_prompt_options(options: PromptOptions) -> None:
    if options.omit_constraint_input and options.constraint is None:
        raise InvalidInputError("session.nothing_to_omit")
