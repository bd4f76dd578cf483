"""Small settings that are read without waiting: JSON values by name."""

from typing import Any, Protocol


class Preferences(Protocol):
    def get(self, name: str, default: Any = None) -> Any: ...

    def set(self, name: str, value: Any) -> None:
        """Remember a value, or forget it if it is None."""
