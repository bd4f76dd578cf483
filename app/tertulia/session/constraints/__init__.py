"""Response constraints: a JSON schema or a regular expression, enforced while decoding.

A constraint is either enforced in full or refused with a `NotSupportedError` that names the cause.
A regular expression must match the whole reply.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from math import inf
from typing import Any, NoReturn

from tertulia.errors import Problem
from tertulia.i18n import Label, t
from tertulia.session.constraints import gbnf, json_terms, regex, schema, terms
from tertulia.session.constraints.validator import Validator
from tertulia.session.errors import NotSupportedError
from tertulia.session.options import Constraint, Pattern

__all__ = ["Compiled", "compile_constraint", "parse", "violation"]

MAX_CHARACTERS = 200_000
MAX_STEPS = 5_000_000


@dataclass(frozen=True)
class Compiled:
    instruction: str
    """Tells the model what is wanted. It is added to the input unless the caller omits it."""
    _term: terms.Term
    _schema: schema.Schema | None = None

    def grammar(self, written: str = "", *, closing: bool = False) -> str:
        """GBNF for what may follow `written`. With `closing`, it ends as soon as it validly can."""
        with _bounded():
            rest = terms.after(self._term, written)
        if gbnf.shortest(rest) == inf:
            raise NotSupportedError("constraints.prefix")
        return gbnf.write(rest, closing=closing)

    def missing(self, written: str = "") -> int | None:
        """The fewest characters that make `written` a match; None if none can."""
        with _bounded():
            count = gbnf.shortest(terms.after(self._term, written))
        return None if count == inf else int(count)

    def matches(self, text: str) -> bool:
        """JSON may have any spacing and any order of keys."""
        if self._schema is None:
            return terms.accepts(self._term, text)
        return _violation(self._schema, text) is None


@contextmanager
def _bounded() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise NotSupportedError("constraints.too_deep", limit=schema.MAX_DEPTH) from None


def _check_size(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise NotSupportedError("constraints.too_long", limit=MAX_CHARACTERS)


def _load(text: str) -> Any:
    def refuse(name: str) -> NoReturn:
        raise json.JSONDecodeError(name, text, text.find(name))

    with _bounded():
        return json.loads(text, parse_constant=refuse)


def _dump(source: Mapping[str, Any]) -> str:
    try:
        with _bounded():
            text = json.dumps(dict(source), ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError):
        raise NotSupportedError("constraints.not_data") from None
    _check_size(text)
    return text


def parse(text: str) -> Constraint:
    """Read a constraint as a person types it: a JSON schema, or `/pattern/flags`."""
    _check_size(text)
    text = text.removeprefix("\ufeff")
    if found := re.fullmatch(r"/(.+)/([a-z]*)", text.strip(), re.DOTALL):
        for flag in found[2]:
            if flag not in "dgimsuvy" or found[2].count(flag) > 1:
                raise Problem("constraints.flag", flag=flag)
        return Pattern(found[1], found[2])
    if not text.lstrip().startswith("{"):
        raise Problem("constraints.neither")
    try:
        source: dict[str, Any] = _load(text)
    except json.JSONDecodeError as error:
        raise Problem("constraints.bad_json", line=error.lineno, column=error.colno) from None
    except ValueError:
        raise Problem("constraints.not_data") from None
    if source and not schema.has_keyword(source):
        raise Problem("constraints.no_keyword")
    return source


def compile_constraint(constraint: Constraint) -> Compiled:
    return _compile(constraint if isinstance(constraint, Pattern) else _dump(constraint))


@lru_cache(maxsize=16)
def _compile(source: Pattern | str) -> Compiled:
    with _bounded(), terms.metered(MAX_STEPS):
        if isinstance(source, Pattern):
            _check_size(source.source)
            wanted = f"text that matches this regular expression: /{source.source}/{source.flags}"
            compiled = Compiled(f"Answer only with {wanted}", regex.whole(source))
        else:
            read = schema.read(_load(source))
            instruction = f"Answer only with JSON that follows this JSON schema: {source}"
            compiled = Compiled(instruction, json_terms.build(read), read)
    length = gbnf.shortest(compiled._term)
    if length == inf:
        raise NotSupportedError("constraints.impossible")
    if length > gbnf.MAX_LENGTH:
        raise NotSupportedError("constraints.too_complex")
    return compiled


def violation(source: Mapping[str, Any], text: str) -> Label | None:
    """Why a text is not valid against a schema, or None. The schema need not be enforceable."""
    return _violation(schema.read(_load(_dump(source))), text)


def _violation(wanted: schema.Schema, text: str) -> Label | None:
    try:
        value = _load(text)
    except (ValueError, NotSupportedError):
        return t("constraints.not_json")
    with _bounded():
        fault = Validator().fault(wanted, value)
    return fault and t("constraints.violation", path=f"${fault.path}", keyword=fault.keyword)
