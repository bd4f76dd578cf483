"""The comparison's tab. Its set-up follows the playground's until it is edited here."""

from collections.abc import Callable
from functools import partial

from tertulia.browser import dom
from tertulia.browser.dom import Event, el
from tertulia.browser.ffi import JsException, js
from tertulia.errors import Problem
from tertulia.i18n import t
from tertulia.lab.checks import Checks
from tertulia.lab.compare import Column, Comparison
from tertulia.session.options import Pattern
from tertulia.ui import kit
from tertulia.ui.app import App
from tertulia.ui.lab.chooser import Chooser, open_engine
from tertulia.ui.lab.inputs import Inputs
from tertulia.ui.lab.results import Results
from tertulia.ui.lab.runner import Controls, Runner
from tertulia.ui.lab.setup import SetupEditor


class CompareTab:
    def __init__(self, app: App, runner: Runner) -> None:
        self._app, self._runner = app, runner
        self._setup = SetupEditor(app)
        self._inputs = Inputs(app)
        self._chooser = Chooser(app)
        self._results = Results()
        self._comparison: Comparison | None = None
        self._controls = Controls(runner, t("lab.run_compare"), self._run)
        self._continue = kit.button(t("lab.continue"), self._on_continue, "play", "small")
        self._results.actions.firstElementChild.after(self._continue)
        self._contains = el("input")
        self._matches = el("input.mono", placeholder=r"/^\d+$/", spellcheck="false")
        self._schema = el("textarea.mono", rows=2, spellcheck="false")
        simple = (
            kit.field(t("lab.contains"), self._contains, t("lab.contains_hint")),
            kit.field(t("lab.matches"), self._matches, t("lab.matches_hint")),
        )
        checks = el(
            "section.card.stack",
            el("h2", t("lab.checks")),
            el("div.pair", simple),
            kit.field(t("lab.schema"), self._schema, t("lab.schema_hint")),
        )
        self.root = el(
            "div.stack",
            el("p.muted", t("lab.compare_lead")),
            self._setup.root,
            el("section.card", self._inputs.root),
            checks,
            el("section.card.stack", self._chooser.root, self._controls.root),
            self._results.root,
        )
        runner.changed.connect(self._offer_to_continue)
        dom.listen(js.window, "beforeunload", self._before_leaving)

    def show(self) -> None:
        self._setup.show()
        self._chooser.refresh()

    async def _run(self) -> None:
        setup, cases = self._setup.value, self._inputs.cases()
        typed = (box.value for box in (self._contains, self._matches, self._schema))
        checks = Checks(setup, _matcher, *typed)
        if not cases:
            raise Problem("lab.no_inputs")
        columns = [Column(*model) for model in (await self._chooser.agreed()).items()]
        self._comparison = comparison = Comparison(setup, cases, checks, columns)
        comparison.advanced.connect(self._on_advance)
        self._results.show(comparison)
        self._controls.root.scrollIntoView()
        await self._go_on()

    async def _go_on(self) -> None:
        assert self._comparison
        self._on_advance()
        await self._comparison.run(partial(open_engine, self._app))
        self._chooser.refresh()
        self._app.announce(t("lab.finished"))

    def _on_advance(self, _column: Column | None = None) -> None:
        assert self._comparison
        self._controls.advance(self._comparison.done, self._comparison.total)

    def _before_leaving(self, event: Event) -> None:
        """A comparison is not stored, so the browser asks before it is lost."""
        if self._comparison or self._inputs.typed:
            event.native.preventDefault()

    def _on_continue(self, _event: Event) -> None:
        self._runner.start(self._go_on)

    def _offer_to_continue(self) -> None:
        comparison = self._comparison
        unfinished = comparison is not None and comparison.done < comparison.total
        self._continue.hidden = self._runner.running or not unfinished


def _matcher(pattern: Pattern) -> Callable[[str], bool]:
    try:
        # With these two flags a RegExp would go on from its last match.
        expression = js.RegExp.new(pattern.source, pattern.flags.replace("g", "").replace("y", ""))
    except JsException as error:
        raise Problem("lab.bad_pattern", detail=error.message) from error
    return lambda text: bool(expression.test(text))
