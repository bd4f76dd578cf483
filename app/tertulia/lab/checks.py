"""What a reply is checked for. Every check is optional, and all that are given must hold.

"Contains" ignores case and width. A pattern may match anywhere. With no schema of its own, the
check takes the set-up's. A check that is mistyped is refused before anything runs.
"""

import unicodedata
from collections.abc import Callable

from tertulia.chats.setup import Setup
from tertulia.errors import Problem
from tertulia.i18n import Label, t
from tertulia.lab.inputs import Case
from tertulia.session import constraints
from tertulia.session.options import Pattern

Matcher = Callable[[Pattern], Callable[[str], bool]]
"""Compiles a JavaScript regular expression to a test, or raises a `Problem`."""


class Checks:
    def __init__(
        self,
        setup: Setup,
        matcher: Matcher,
        contains: str = "",
        matches: str = "",
        schema: str = "",
    ) -> None:
        if not schema.strip() and not isinstance(setup.prompt_options().constraint, Pattern):
            schema = setup.constraint
        given = {"contains": contains, "matches": matches, "schema": schema}
        self.typed = {name: text.strip() for name, text in given.items() if text.strip()}
        self._test = matcher(_pattern(matches.strip())) if "matches" in self.typed else None
        self._schema = None
        if "schema" in self.typed:
            parsed = constraints.parse(schema)
            if isinstance(parsed, Pattern):
                raise Problem("lab.want_schema")
            constraints.violation(parsed, "null")  # refuses a schema that is itself wrong
            self._schema = parsed

    def apply_to(self, case: Case) -> bool:
        return bool(self.typed or case.expected)

    def faults(self, case: Case, reply: str) -> tuple[Label, ...]:
        wanted = (self.typed.get("contains", ""), case.expected)
        found = [t("lab.lacks", text=text) for text in wanted if _plain(text) not in _plain(reply)]
        if self._test and not self._test(reply.strip()):
            found.append(t("lab.no_match"))
        if self._schema is not None and (why := constraints.violation(self._schema, reply)):
            found.append(why)
        return tuple(found)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _pattern(text: str) -> Pattern:
    """The slashes may be left out."""
    parsed = constraints.parse(text) if text[0] == "/" and "/" in text[2:] else None
    return parsed if isinstance(parsed, Pattern) else Pattern(text)
