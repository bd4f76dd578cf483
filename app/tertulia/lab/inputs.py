"""The inputs of a comparison: typed one to a line, or from a CSV, JSON Lines or JSON file.

A file becomes a table of text. Its header is the first row that names an input column, which also
settles the separator; failing that, the first full row of a file with several columns. Empty rows
and a chatbot's code fence are skipped. A row that does not fit the header is refused by its line
number, never cut to fit.
"""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from tertulia.chats.fields import json_errors, parse_json
from tertulia.errors import Problem
from tertulia.i18n import size

MOST_BYTES = 20_000_000
MOST_INPUTS = 10_000
_MOST_COLUMNS = 200
_INPUT_NAMES = ["input", "inputs", "prompt", "prompts", "question", "text", "message"]
_INPUT_NAMES += ["eingabe", "frage", "入力", "質問"]
_EXPECTED_NAMES = ("expected", "contains", "answer", "erwartet", "antwort", "期待値")
_SEPARATORS = ",;\t|"
_ONE_COLUMN = "\x1f"
_HEADER_WITHIN = 20

T = TypeVar("T")
Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


@dataclass(frozen=True)
class Case:
    text: str
    expected: str = ""
    """What the reply should contain."""


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[str]]

    @property
    def input_column(self) -> int:
        """The one that is named so, or else the one with the most text."""
        named = _column(self.columns, _INPUT_NAMES)
        lengths = [sum(len(row[n]) for row in self.rows) for n in range(len(self.columns))]
        return lengths.index(max(lengths)) if named is None else named

    @property
    def expected_column(self) -> int | None:
        return _column(self.columns, _EXPECTED_NAMES)

    def cases(self, column: int, expected: int | None) -> list[Case]:
        rows = (row for row in self.rows if row[column])
        return _limited([Case(r[column], "" if expected is None else r[expected]) for r in rows])


def typed(text: str) -> list[Case]:
    return _limited([Case(line) for _, line in _lines(text)])


def require_size(count: int) -> None:
    if count > MOST_BYTES:
        raise Problem("store.too_large", size=size(count), most=size(MOST_BYTES))


def read(name: str, data: bytes) -> Table:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Problem("lab.spreadsheet")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise Problem("store.not_utf8") from error
    if "\0" in text:
        raise Problem("store.not_utf8")
    extension = name.lower().rpartition(".")[2]
    if extension in ("jsonl", "ndjson", "json"):
        table = _json(text)
    elif extension == "txt":
        table = Table(["input"], [[line] for _, line in _lines(text)])
    else:
        table = _csv(text)
    if not any(map(any, table.rows)):
        raise Problem("lab.no_inputs")
    _limited(table.rows)
    return table


def _limited(inputs: list[T]) -> list[T]:
    if len(inputs) > MOST_INPUTS:
        raise Problem("lab.too_many", count=len(inputs), most=MOST_INPUTS)
    return inputs


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Only a line feed ends a line: a JSON string may hold U+2028."""
    return ((n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip())


def _column(cells: Sequence[str], names: Sequence[str]) -> int | None:
    folded = [cell.casefold() for cell in cells]
    return next((folded.index(name) for name in names if name in folded), None)


def _json(text: str) -> Table:
    values = _json_values(text)
    _limited(values)
    objects = []
    for n, value in enumerate(values, 1):
        if not isinstance(value, str | dict):
            raise Problem("lab.bad_entry", number=n)
        objects.append({"input": value} if isinstance(value, str) else value)
    columns = list(dict.fromkeys(key for found in objects for key in found))
    if len(columns) > _MOST_COLUMNS:
        raise Problem("lab.too_wide", most=_MOST_COLUMNS)
    return Table(columns, [[_cell(found.get(key)) for key in columns] for found in objects])


def _json_values(text: str) -> list[object]:
    """One list, or values one after another, on however many lines each."""
    if text.lstrip().startswith("["):
        return list(parse_json(text))
    values, decoder, blank = [], json.JSONDecoder(), re.compile(r"[\s\ufeff]*")
    at = 0
    with json_errors():
        while (gap := blank.match(text, at)) and gap.end() < len(text):
            value, at = decoder.raw_decode(text, gap.end())
            values.append(value)
    return values


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _csv(text: str) -> Table:
    separator = _separator(text)
    rows = list(_rows(text, separator))
    at = _named_header(rows)
    if at is None and separator == _ONE_COLUMN:
        return Table(["input"], [cells for _, cells in rows])
    if at is None:
        at = next((n for n, (_, cells) in enumerate(rows) if _filled(cells) > 1), 0)
    header, body = rows[at][1], [row for row in rows[at + 1 :] if row[1] != rows[at][1]]
    if len(header) > _MOST_COLUMNS:
        raise Problem("lab.too_wide", most=_MOST_COLUMNS)
    for line, cells in _limited(body):
        if any(cells[len(header) :]):
            raise Problem("lab.ragged", line=line, cells=len(cells), columns=len(header))
    padded = [(cells + [""] * len(header))[: len(header)] for _, cells in body]
    return Table([name or str(n) for n, name in enumerate(header, 1)], padded)


def _separator(text: str) -> str:
    """The one that splits a named header, or else the one that splits most rows alike."""
    starts: dict[str, list[Row]] = {}
    for separator in _SEPARATORS:
        starts[separator] = []
        with suppress(Problem):
            starts[separator].extend(islice(_rows(text, separator), _HEADER_WITHIN))
    headers = {separator: _named_header(rows) for separator, rows in starts.items()}
    named = [(at, -len(starts[s][at][1]), s) for s, at in headers.items() if at is not None]
    if named:
        _, width, separator = min(named)
        return _ONE_COLUMN if width == -1 else separator
    for separator, rows in starts.items():
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        if widths and max(widths.values()) > 0.7 * len(rows):
            return separator
    return _ONE_COLUMN


def _named_header(rows: Sequence[Row]) -> int | None:
    """Under a row as full as its own, a cell that says "question" is a value and no name."""
    widest = 0
    for n, (_, cells) in enumerate(rows[:_HEADER_WITHIN]):
        names = _INPUT_NAMES if _filled(cells) > widest else _INPUT_NAMES[:1]
        if _column(cells, names) is not None:
            return n
        widest = max(widest, _filled(cells))
    return None


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _rows(text: str, separator: str) -> Iterator[Row]:
    csv.field_size_limit(MOST_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and not re.fullmatch(r"```\w*", "".join(cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise Problem("lab.bad_quotes", line=line) from error
