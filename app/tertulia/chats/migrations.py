"""How a conversation saved by an earlier release becomes one of today's.

`MIGRATIONS[n]` turns the JSON of version `n + 1` into the next. The list is only ever appended to,
and each version keeps a fixture in `tests/fixtures`. Data of a later version is never guessed at.
"""

from collections.abc import Callable

from tertulia.chats.fields import Json
from tertulia.errors import Problem

MIGRATIONS: list[Callable[[Json], Json]] = []


def current_version() -> int:
    return len(MIGRATIONS) + 1


def require_known(version: int) -> None:
    if version > current_version():
        raise Problem("store.newer")
    if version < 1:
        raise Problem("store.bad_version", version=version)


def upgrade(conversation: Json, version: int) -> Json:
    require_known(version)
    for migrate in MIGRATIONS[version - 1 :]:
        conversation = migrate(conversation)
    return conversation
