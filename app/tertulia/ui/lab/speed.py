"""The speed test's tab: one bar chart for each measure, one bar for each model."""

from dataclasses import dataclass, field

from tertulia.browser.dom import el, fill
from tertulia.browser.ffi import Js
from tertulia.errors import explain
from tertulia.i18n import Label, number, t
from tertulia.lab import speed
from tertulia.lab.speed import MEASURES, Measure
from tertulia.models.catalog import NATIVE
from tertulia.session.protocol import Engine
from tertulia.ui.app import App
from tertulia.ui.lab.chooser import Chooser, open_engine
from tertulia.ui.lab.results import failure
from tertulia.ui.lab.runner import Controls, Runner
from tertulia.ui.status import backend

_TIMES = ("load", "first_token")


@dataclass
class _Result:
    name: str
    backend: str = ""
    values: dict[Measure, float] = field(default_factory=dict)
    failure: Label | None = None


class SpeedTab:
    def __init__(self, app: App, runner: Runner) -> None:
        self._app = app
        self._chooser = Chooser(app)
        self._controls = Controls(runner, t("lab.run_speed"), self._run)
        self._results: list[_Result] = []
        self._failures = el("div.stack")
        self._charts = el("div.charts")
        form = el("div.card.stack", self._chooser.root, self._controls.root)
        intro = el("p.muted", t("lab.speed_lead"))
        self.root = el("div.stack", intro, form, self._failures, self._charts)

    def show(self) -> None:
        self._chooser.refresh()

    async def _run(self) -> None:
        names = await self._chooser.agreed()
        self._results = [_Result(name) for name in names.values()]
        self._draw()
        for model_id, result in zip(names, self._results, strict=True):
            try:
                await self._measure(model_id, result)
            except Exception as error:
                result.failure = explain(error)
                self._draw()
        self._chooser.refresh()
        self._app.announce(t("lab.finished"))

    async def _measure(self, model_id: str, result: _Result) -> None:
        def report(measure: Measure, value: float) -> None:
            result.values[measure] = value
            self._draw()

        async def load() -> Engine:
            engine = await open_engine(self._app, model_id)
            result.backend = backend(engine.info)
            return engine

        if model_id == NATIVE or not await self._app.shelf.has(model_id):
            await load()  # a download is no part of the load time
        self._app.host.unload()
        await speed.measure(load, report)

    def _draw(self) -> None:
        results = self._results
        done = sum(len(MEASURES if r.failure else r.values) for r in results)
        self._controls.advance(done, len(results) * len(MEASURES))
        fill(self._failures, (failure(r.name, r.failure) for r in results if r.failure))
        fill(self._charts, (_chart(measure, results) for measure in MEASURES))


def _chart(measure: Measure, results: list[_Result]) -> Js:
    longest = max(result.values.get(measure, 0) for result in results) or 1
    rows = []
    for result in results:
        value, bar = result.values.get(measure, 0), el("span.bar")
        bar.style.setProperty("width", f"{100 * value / longest}%")
        if not value:
            shown = "–"
        elif measure in _TIMES:
            shown = t("lab.seconds", value=number(value, 2))
        else:
            shown = t("lab.per_second", value=number(value, 1))
        name = el("dt", el("span", result.name), " ", el("span.hint", result.backend))
        rows.append(el("div", name, el("dd", el("span.track", bar), el("span", shown))))
    better = t("lab.lower_better") if measure in _TIMES else t("lab.higher_better")
    caption = el("figcaption", el("h2", t(f"lab.measure_{measure}")), el("span.hint", better))
    return el("figure.card.chart", caption, el("dl", rows), data_measure=measure)
