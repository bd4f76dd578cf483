"""One set-up and a list of inputs, run on several models.

Models take turns, so only one is in memory. Each input gets a new session, so none sees another.
An input that fails is recorded, and fails its checks; a model that cannot be loaded is skipped.
Stopping keeps every finished result.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from time import perf_counter

from tertulia.chats.setup import Setup
from tertulia.errors import explain
from tertulia.i18n import Label
from tertulia.lab.checks import Checks
from tertulia.lab.inputs import Case
from tertulia.session.messages import user
from tertulia.session.protocol import Engine, Reply
from tertulia.signals import Signal


@dataclass(frozen=True)
class Outcome:
    reply: Reply
    """With the set-up's prefix in its text."""
    seconds: float
    error: Label | None = None
    faults: tuple[Label, ...] = ()
    passed: bool | None = None
    """None if no check applies."""


@dataclass
class Column:
    """One model, and its outcomes so far in the order of the inputs."""

    id: str
    name: str
    outcomes: list[Outcome] = field(default_factory=list)
    failure: Label | None = None

    @property
    def passed(self) -> int:
        return sum(outcome.passed is True for outcome in self.outcomes)

    @property
    def checked(self) -> int:
        return sum(outcome.passed is not None for outcome in self.outcomes)

    @property
    def median_seconds(self) -> float | None:
        seconds = [outcome.seconds for outcome in self.outcomes if outcome.error is None]
        return median(seconds) if seconds else None


class Comparison:
    def __init__(
        self, setup: Setup, cases: Sequence[Case], checks: Checks, columns: Sequence[Column]
    ) -> None:
        self.setup = setup
        self.cases = cases
        self.checks = checks
        self.columns = columns
        self.advanced: Signal[[Column]] = Signal()
        """A model has a new outcome, or has failed."""
        setup.check_constraint(enforced=False)

    @property
    def total(self) -> int:
        return len(self.cases) * len(self.columns)

    @property
    def done(self) -> int:
        return sum(len(column.outcomes) for column in self.columns)

    async def run(self, open_engine: Callable[[str], Awaitable[Engine]]) -> None:
        """`open_engine` is asked before each input, so it can replace an engine that crashed."""
        for column in self.columns:
            column.failure = None  # a second run tries again
            while not column.failure and len(column.outcomes) < len(self.cases):
                try:
                    engine = await open_engine(column.id)
                except Exception as error:
                    column.failure = explain(error)
                else:
                    column.outcomes.append(
                        await self._try(engine, self.cases[len(column.outcomes)])
                    )
                self.advanced.emit(column)

    async def _try(self, engine: Engine, case: Case) -> Outcome:
        start, checked = perf_counter(), self.checks.apply_to(case)
        try:
            reply = await self._ask(engine, case)
        except Exception as error:
            seconds = perf_counter() - start
            return Outcome(Reply(""), seconds, explain(error), passed=False if checked else None)
        seconds, faults = perf_counter() - start, self.checks.faults(case, reply.text)
        return Outcome(reply, seconds, None, faults, not faults if checked else None)

    async def _ask(self, engine: Engine, case: Case) -> Reply:
        setup = self.setup
        session = await engine.create(setup.session_options(engine.info))
        try:
            reply = await setup.ask(session, user(case.text))
        finally:
            session.destroy()
        return replace(reply, text=setup.prefix + reply.text)
