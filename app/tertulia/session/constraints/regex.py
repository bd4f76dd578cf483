"""Reads a JavaScript regular expression into a term.

The syntax is ECMAScript's with its web extensions (Annex B). What a grammar cannot enforce is
refused by name.
"""

import re
from functools import lru_cache

from tertulia.session.constraints import automaton, charsets, terms
from tertulia.session.constraints.charsets import EDGE, Ranges
from tertulia.session.constraints.terms import EMPTY, EVERYTHING, Term
from tertulia.session.errors import NotSupportedError
from tertulia.session.options import Pattern

MAX_DEPTH = 40

_EDGE: Ranges = ((EDGE, EDGE),)
_BREAKS = charsets.of("\n\r\u2028\u2029")
_SPACES = charsets.of("\t\v\f \xa0\u1680\u202f\u205f\u3000\ufeff")
_CLASSES = {
    "d": ((0x30, 0x39),),
    "w": ((0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)),
    "s": charsets.union(_BREAKS, _SPACES, [(0x2000, 0x200A)]),
}
_CONTROLS = {"t": 9, "n": 10, "v": 11, "f": 12, "r": 13}
_COUNTS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_QUANTIFIER = r"(?:([*+?])|\{([0-9]{1,16})(,([0-9]{0,16}))?\})\??"
_HEX = "[0-9a-fA-F]"


def _units(text: str) -> str:
    """The text as JavaScript sees it without the `u` flag."""
    return "".join(map(chr, memoryview(text.encode("utf-16-le", "surrogatepass")).cast("H")))


class _Reader:
    def __init__(self, pattern: Pattern) -> None:
        self._flags = pattern.flags
        self._unicode = "u" in pattern.flags
        self._source = pattern.source if self._unicode else _units(pattern.source)
        self._at = 0

    def read(self, around: Term) -> Term:
        """`around` may stand before and after the match."""
        if unknown := set(self._flags) - set("dgimsuy"):
            raise NotSupportedError("constraints.flag", flag=min(unknown))
        term = self._choice(0, around)
        if self._at < len(self._source):
            raise self._malformed()
        return terms.sequence(around, term)

    def _malformed(self) -> NotSupportedError:
        position = min(self._at + 1, len(self._source))
        return NotSupportedError("constraints.bad_pattern", position=position)

    def _take(self, expression: str) -> re.Match[str] | None:
        if found := re.compile(expression, re.DOTALL).match(self._source, self._at):
            self._at = found.end()
        return found

    def _need(self, expression: str) -> str:
        if not (found := self._take(expression)):
            raise self._malformed()
        return found[0]

    def _choice(self, depth: int, tail: Term = EMPTY) -> Term:
        if depth > MAX_DEPTH:
            raise NotSupportedError("constraints.too_deep", limit=MAX_DEPTH)
        ways = [self._sequence(depth, tail)]
        while self._take(r"\|"):
            ways.append(self._sequence(depth, tail))
        return terms.either(*ways)

    def _group(self, depth: int) -> Term:
        term = self._choice(depth + 1)
        self._need(r"\)")
        return term

    def _sequence(self, depth: int, tail: Term) -> Term:
        """A lookahead is a second demand on all that follows, known only at the top level."""
        items: list[tuple[bool, Term]] = []
        while not self._take(r"(?=[|)])|\Z"):
            if opened := self._take(r"\(\?(<?)([=!])"):
                items.append(self._lookaround(opened, depth))
            else:
                items.append((False, self._assertion() or self._repeated(self._atom(depth))))
        if sum(demand for demand, _ in items) > MAX_DEPTH:
            raise NotSupportedError("constraints.too_complex")
        for demand, term in reversed(items):
            tail = terms.both(term, tail) if demand else terms.sequence(term, tail)
        return tail

    def _lookaround(self, opened: re.Match[str], depth: int) -> tuple[bool, Term]:
        behind, positive, body = bool(opened[1]), opened[2] == "=", self._group(depth)
        if body.kind == "chars":
            ranges = body.ranges if positive else self._or_edge(charsets.invert(body.ranges))
            return False, terms.beside("behind" if behind else "ahead", ranges)
        if behind:
            raise NotSupportedError("constraints.lookbehind")
        if depth:
            raise NotSupportedError("constraints.lookahead")
        ahead = terms.sequence(body, EVERYTHING)
        return True, ahead if positive else terms.other_than(ahead)

    @staticmethod
    def _or_edge(ranges: Ranges) -> Ranges:
        return charsets.union(_EDGE, ranges)

    def _assertion(self) -> Term | None:
        if found := self._take(r"[$^]"):
            ends = self._or_edge(_BREAKS if "m" in self._flags else ())
            return terms.beside("behind" if found[0] == "^" else "ahead", ends)
        if found := self._take(r"\\[bB]"):
            word = self._cased(_CLASSES["w"])
            kinds = [word, self._or_edge(charsets.invert(word))]
            pairs = zip(kinds, kinds[::-1] if found[0] == r"\b" else kinds, strict=True)
            ways = ((terms.beside("behind", a), terms.beside("ahead", b)) for a, b in pairs)
            return terms.either(*(terms.sequence(*way) for way in ways))
        return None

    def _repeated(self, atom: Term) -> Term:
        if not (found := self._take(_QUANTIFIER)):
            return atom
        if found[1]:
            return terms.repeat(atom, *_COUNTS[found[1]])
        least = int(found[2])
        most = int(found[4]) if found[4] else None if found[3] else least
        if most is not None and most < least:
            raise self._malformed()
        return terms.repeat(atom, least, most)

    def _atom(self, depth: int) -> Term:
        if self._take(r"\((?:\?:|\?<[\w$]+>|(?!\?))"):
            return self._group(depth)
        if found := self._take(r"\(\?[ims-]+:"):
            raise NotSupportedError("constraints.feature", feature=found[0])
        if self._take(rf"(?=\(|{_QUANTIFIER})"):
            raise self._malformed()
        if self._take(r"\."):
            return terms.chars(charsets.invert(() if "s" in self._flags else _BREAKS))
        if found := self._take(r"\[(\^?)"):
            ranges = self._cased(self._class())
            return terms.chars(charsets.invert(ranges) if found[1] else ranges)
        return terms.chars(self._cased(self._character()))

    def _cased(self, ranges: Ranges) -> Ranges:
        return charsets.any_case(ranges, self._unicode) if "i" in self._flags else ranges

    def _class(self) -> Ranges:
        members = []
        while not self._take(r"\]"):
            first = self._character()
            if self._take(r"-(?!\])"):
                last = self._character()
                if any(ranges[0][0] != ranges[-1][1] for ranges in (first, last)):
                    first = charsets.union(first, last, charsets.of("-"))
                elif first <= last:
                    first = ((first[0][0], last[0][0]),)
                else:
                    raise self._malformed()
            members.append(first)
        return charsets.union(*members)

    def _character(self) -> Ranges:
        if (char := self._need(".")) != "\\":
            return charsets.of(char)
        if found := self._take("[dwsDWS]"):
            ranges = self._cased(_CLASSES[found[0].lower()])
            return ranges if found[0].islower() else charsets.invert(ranges)
        if self._unicode and (found := self._take(r"([pP])\{([^}]*)\}")):
            if not (ranges := charsets.category(found[2])):
                raise NotSupportedError("constraints.feature", feature=f"\\{found[0]}")
            return ranges if found[1] == "p" else charsets.invert(ranges)
        if found := self._take(r"[1-9][0-9]*|k<[^>]*>"):
            raise NotSupportedError("constraints.backreference", feature=f"\\{found[0]}")
        if found := self._take(r"0[0-9]+|c(?![a-zA-Z])"):
            raise NotSupportedError("constraints.feature", feature=f"\\{found[0]}")
        code = self._escaped()
        return ((code, code),)

    def _escaped(self) -> int:
        if self._unicode:
            if found := self._take(rf"u\{{0*((?:10|{_HEX})?{_HEX}{{1,4}})\}}"):
                return int(found[1], 16)
            if found := self._take(rf"u([dD][89abAB]{_HEX}{{2}})\\u([dD][c-fC-F]{_HEX}{{2}})"):
                return ord(bytes.fromhex(found[1] + found[2]).decode("utf-16-be"))
        if found := self._take(rf"x{_HEX}{{2}}|u{_HEX}{{4}}"):
            return int(found[0][1:], 16)
        if found := self._take("c([a-zA-Z])"):
            return ord(found[1]) % 32
        char = self._need(".")
        if self._unicode and char.isascii() and char.isalpha() and char not in "btnvfr":
            raise self._malformed()
        return {**_CONTROLS, "b": 8, "0": 0}.get(char, ord(char))


def whole(pattern: Pattern) -> Term:
    """Rules for the texts that the pattern matches from end to end."""
    table = automaton.explore(_Reader(pattern).read(EMPTY))
    return automaton.to_rules(table if "u" in pattern.flags else automaton.join_surrogates(table))


@lru_cache(maxsize=256)
def anywhere(source: str) -> Term:
    """The texts that hold a match, as JSON Schema's `pattern` asks."""
    return _Reader(Pattern(source, "u")).read(EVERYTHING)
