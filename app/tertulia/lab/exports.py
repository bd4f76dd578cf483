"""A comparison's results as CSV and as JSON, one row for each input and model.

JSON holds every text exactly. In CSV, a text that a spreadsheet would run as a formula gets a
leading apostrophe, and a byte order mark tells Excel that the file is UTF-8.
"""

import csv
import io
import json
from collections.abc import Iterator

from tertulia.chats.fields import Json
from tertulia.chats.formats import setup_to_json
from tertulia.lab.compare import Comparison

FORMAT, VERSION = "tertulia-comparison", 1
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_FIELDS = ["row", "input", "expected", "model", "reply", "passed", "faults", "error"]
_FIELDS += ["first_token_seconds", "seconds", "tokens_per_second"]


def as_json(comparison: Comparison) -> str:
    models = [
        {"id": c.id, "name": c.name, "passed": c.passed, "checked": c.checked, "error": c.failure}
        for c in comparison.columns
    ]
    data = {
        "format": FORMAT,
        "version": VERSION,
        "setup": setup_to_json(comparison.setup),
        "checks": comparison.checks.typed,
        "inputs": len(comparison.cases),
        "models": models,
        "results": list(_rows(comparison)),
    }
    return json.dumps(data, ensure_ascii=False, indent=2) + "\n"


def as_csv(comparison: Comparison) -> str:
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_FIELDS)
    writer.writerows([_cell(row[name]) for name in _FIELDS] for row in _rows(comparison))
    return "\ufeff" + out.getvalue()


def _rows(comparison: Comparison) -> Iterator[Json]:
    for n, case in enumerate(comparison.cases):
        for column in comparison.columns:
            if n < len(column.outcomes):
                outcome = column.outcomes[n]
                values = [n + 1, case.text, case.expected, column.name, outcome.reply.text]
                values += [outcome.passed, list(outcome.faults), outcome.error]
                times = (outcome.reply.first_token, outcome.seconds, outcome.reply.speed)
                values += [round(value, 3) for value in times]
                yield dict(zip(_FIELDS, values, strict=True))


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = " ".join(value)
    if isinstance(value, str) and (
        value.startswith(("\t", "\r", "\n")) or value.lstrip().startswith(_FORMULA_STARTS)
    ):
        return f"'{value}"
    return value
