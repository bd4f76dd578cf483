"""Language models that run in the browser, driven by Python.

The names in `__all__` are the library. They are imported on first use, so that importing the
package starts nothing and works outside a browser too.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "library.start": "availability configure create",
    "library.session": "Session",
    "session.messages": "Media Message assistant system user",
    "session.options": "Expected Pattern",
    "session.tools": "Tool",
    "session.builtin_tools": "calculator clock dice",
    "errors": "Problem",
    "session.errors": """InvalidInputError InvalidStateError InvalidSyntaxError NotAllowedError
        NotReadableError NotSupportedError OperationError OutOfRangeError QuotaExceededError
        SessionError""",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
