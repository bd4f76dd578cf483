"""Writes a term as GBNF, llama.cpp's grammar format.

The grammar has no dead end: whatever the model has written under it can still be finished.
"""

import heapq
from collections import Counter, defaultdict
from functools import cache
from math import inf

from tertulia.session.constraints import terms
from tertulia.session.constraints.charsets import Ranges
from tertulia.session.constraints.terms import EMPTY, Term

MAX_LENGTH = 100_000
"""No counted repetition is written longer than this."""
_RUN = 500
"""llama.cpp refuses counts from 2,000 on, so longer repetitions are made of runs."""


def _written(term: Term) -> tuple[Term, ...]:
    return term.parts[1:] if term.kind == "loose" else term.parts


def _known(term: Term) -> float:
    return inf if term.cost is None else term.cost


def _estimate(term: Term) -> float:
    match term.kind:
        case "chars":
            return 1
        case "pair":
            return sum(map(_known, term.parts))
        case "repeat":
            return term.least and term.least * _known(term.parts[0])
    return min(map(_known, _written(term)), default=inf)


def shortest(root: Term) -> float:
    """The length of the term's shortest text; infinite if it has none.

    Knuth's generalisation of Dijkstra's algorithm. It leaves each result in `Term.cost`.
    """
    users: dict[Term, list[Term]] = defaultdict(list)
    fresh = [root] if root.cost is None else []
    for term in fresh:
        for part in _written(term):
            if part.cost is None:
                if part not in users and part is not root:
                    fresh.append(part)
                users[part].append(term)
    queue = [(cost, term.serial, term) for term in fresh if (cost := _estimate(term)) < inf]
    heapq.heapify(queue)
    while queue:
        cost, _, term = heapq.heappop(queue)
        if term.cost is None:
            term.cost = cost
            for user in users[term]:
                if user.cost is None:
                    bid = cost if user.kind == "either" else _estimate(user)
                    if bid < inf:
                        heapq.heappush(queue, (bid, user.serial, user))
    for term in fresh:
        term.cost = _known(term)
    return _known(root)


def _is_word_list(term: Term) -> bool:
    """Whether it is a choice between fixed words, such as an enum."""
    return all(step.kind == "chars" for part in term.parts for step in terms.steps(part))


def _escape(code: int) -> str:
    if 0x20 <= code < 0x7F and chr(code) not in '"\\[]^-':
        return chr(code)
    return f"\\x{code:02X}" if code < 0x100 else f"\\U{code:08X}"


@cache
def _class(ranges: Ranges) -> str:
    spans = (_escape(a) if a == b else f"{_escape(a)}-{_escape(b)}" for a, b in ranges)
    return f"[{''.join(spans)}]"


class _Writer:
    def __init__(self, root: Term, closing: bool) -> None:
        self._closing = closing
        self._names = {root: "root"}
        self._waiting = [root]
        self._uses = Counter(part for term in terms.reachable(root) for part in term.parts)

    def text(self) -> str:
        return "".join(f"{self._names[term]} ::= {self._body(term)}\n" for term in self._waiting)

    def _name(self, term: Term) -> str:
        while term.kind in ("rule", "loose"):
            term = term.parts[-1]
        if term is EMPTY:
            return '""'
        if term.kind == "chars" and len(term.ranges) < 4:
            return _class(term.ranges)
        if term not in self._names:
            self._names[term] = f"r{len(self._names)}"
            self._waiting.append(term)
        return self._names[term]

    def _sequence(self, term: Term) -> str:
        """A tail that several sequences share gets a rule, so that it is written once."""
        names: list[str] = []
        while term.kind == "pair" and (not names or self._uses[term] < 2):
            head, term = term.parts
            names.append(self._name(head))
        return " ".join([*names, self._name(term)])

    def _body(self, term: Term) -> str:
        if term.kind == "chars":
            return _class(term.ranges)
        if term.kind == "repeat":
            return self._repeat(term)
        if term.kind != "either":
            return self._sequence(term)
        ways = [part for part in term.parts if shortest(part) < inf]
        if self._closing and not _is_word_list(term):
            ways = [part for part in ways if part.cost == shortest(term)]
        return " | ".join(map(self._sequence, ways))

    def _repeat(self, term: Term) -> str:
        body, least, most = term.parts[0], term.least, term.most
        if self._closing or shortest(body) == inf:
            most = least
        if most == 0:
            return '""'
        if most is not None:
            most = min(most, max(least, MAX_LENGTH))
        if max(least, most or 0) <= _RUN:
            return f"{self._name(body)}{{{least},{most or ''}}}"
        rest = terms.repeat(body, max(least - _RUN, 0), most and most - _RUN)
        longer = f"{self._name(terms.repeat(body, _RUN, _RUN))} {self._name(rest)}"
        if least >= _RUN:
            return longer
        return f"{self._name(terms.repeat(body, least, _RUN - 1))} | {longer}"


def write(term: Term, *, closing: bool = False) -> str:
    """With `closing`, only the shortest texts remain, but fixed words stay the model's choice."""
    return _Writer(term, closing).text()
