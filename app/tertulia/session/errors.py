"""The Prompt API's errors. `name` is what JavaScript calls each one.

There is no abort error: a call is aborted by cancelling its asyncio task.
"""

from tertulia.errors import Problem


class SessionError(Problem):
    name = "UnknownError"


class InvalidInputError(SessionError, TypeError):
    name = "TypeError"


class OutOfRangeError(SessionError, ValueError):
    name = "RangeError"


class InvalidSyntaxError(SessionError, ValueError):
    name = "SyntaxError"


class NotAllowedError(SessionError):
    name = "NotAllowedError"


class NotSupportedError(SessionError):
    name = "NotSupportedError"


class InvalidStateError(SessionError):
    name = "InvalidStateError"


class NotReadableError(SessionError):
    name = "NotReadableError"


class OperationError(SessionError):
    name = "OperationError"


class QuotaExceededError(SessionError):
    name = "QuotaExceededError"

    def __init__(self, requested: int, quota: int) -> None:
        key = "session.too_large" if requested > quota else "session.too_large_beside"
        super().__init__(key, requested=requested, quota=quota)
        self.requested = requested
        self.quota = quota


class NoModelError(OperationError):
    """The browser offers the Prompt API, but only echoes."""
