"""The inputs of a comparison: a text box, or a file with a choice of its columns."""

from tertulia.browser import ffi, transfer
from tertulia.browser.dom import Event, el, fill, update
from tertulia.errors import Problem
from tertulia.i18n import t
from tertulia.lab import inputs
from tertulia.lab.inputs import Case, Table
from tertulia.ui import kit
from tertulia.ui.app import App

_ACCEPT = ".csv,.tsv,.jsonl,.ndjson,.json,.txt"
_PREVIEW_ROWS, _PREVIEW_LENGTH = 3, 120


class Inputs:
    def __init__(self, app: App) -> None:
        self._app = app
        self._table: Table | None = None
        self._box = el("textarea", rows=4, placeholder=t("lab.inputs_example"))
        self._typed = kit.field(t("lab.inputs"), self._box, t("lab.inputs_hint"))
        self._file = el("input", type="file", accept=_ACCEPT, hidden=True, on_change=self._read)
        self._pick = kit.button(t("lab.open_file"), self._on_pick, "upload", "small")
        self._loaded = el("div.stack", hidden=True)
        self._preview = el("div")
        self._column = self._expected = el("select")
        picker = el("div.row", self._pick, el("span.hint", t("lab.file_hint")), self._file)
        self.root = el("div.stack", self._typed, self._loaded, picker)

    @property
    def typed(self) -> bool:
        return bool(self._box.value.strip())

    def cases(self) -> list[Case]:
        if self._table is None:
            return inputs.typed(self._box.value)
        expected = self._expected.value
        return self._table.cases(int(self._column.value), int(expected) if expected else None)

    def _on_pick(self, _event: Event) -> None:
        self._file.click()

    async def _read(self, event: Event) -> None:
        for file in transfer.take_files(event.target):
            self._app.clear_alert()
            try:
                inputs.require_size(file.size)
                table = inputs.read(file.name, await ffi.read(file))
            except Problem as problem:
                raise Problem("lab.not_read", name=file.name, why=problem.label) from problem
            self._use(file.name, table)

    def _use(self, name: str, table: Table) -> None:
        self._table = table
        columns = [(str(n), column) for n, column in enumerate(table.columns)]
        expected = "" if table.expected_column is None else str(table.expected_column)
        self._column = kit.select(columns, str(table.input_column), self._on_column)
        self._expected = kit.select([("", t("lab.none")), *columns], expected, self._on_column)
        remove = kit.icon_button(t("lab.remove_file"), self._remove, "x")
        choices = (
            kit.field(t("lab.input_column"), self._column),
            kit.field(t("lab.expected_column"), self._expected),
        )
        title = el("div.row", el("strong.grow", name), remove)
        fill(self._loaded, title, el("div.pair", choices), self._preview)
        self._draw()

    def _on_column(self, _event: Event) -> None:
        self._draw()

    def _remove(self, _event: Event) -> None:
        self._table = None
        self._draw()
        self._pick.focus()

    def _draw(self) -> None:
        update(self._typed, hidden=self._table is not None)
        update(self._loaded, hidden=self._table is None)
        cases = self.cases() if self._table else []
        first = (el("li", case.text[:_PREVIEW_LENGTH]) for case in cases[:_PREVIEW_ROWS])
        count = el("p.hint", t("lab.input_count", count=len(cases)))
        empty = len(self._table.rows) - len(cases) if self._table else 0
        skipped = empty > 0 and el("p.hint.mistake", t("lab.skipped", count=empty))
        fill(self._preview, count, el("ol.hint.preview", first), skipped)
