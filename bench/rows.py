"""Results: each row holds every sample, and is judged by its medians."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median

OURS = "Tertulia"


@dataclass(frozen=True)
class Target:
    """Be `factor` times as good as `peer`. With no peer, `factor` is a limit in the row's unit."""

    peer: str | None
    factor: float


@dataclass
class Row:
    name: str
    unit: str
    samples: dict[str, list[float]] = field(default_factory=dict)
    targets: list[Target] = field(default_factory=list)
    higher_is_better: bool = False
    subject: str = OURS

    def add(self, contender: str, value: float) -> None:
        self.samples.setdefault(contender, []).append(value)

    def verdicts(self) -> list[str]:
        """A target whose peer did not run is left out."""
        ours = median(self.samples[self.subject]) if self.targets else 0
        verdicts = []
        for target in self.targets:
            if target.peer is None:
                met = ours >= target.factor if self.higher_is_better else ours <= target.factor
                claim = f"{'at least' if self.higher_is_better else 'at most'} {target.factor:g}"
            elif target.peer in self.samples:
                theirs = median(self.samples[target.peer])
                good, bad = (ours, theirs) if self.higher_is_better else (theirs, ours)
                ratio = good / bad if bad else math.inf if good else 1
                met = ratio >= target.factor
                claim = f"{figure(ratio)}x {target.peer}, wanted {target.factor:.3g}x"
            else:
                continue
            verdicts.append(f"{claim}: {'met' if met else '**missed**'}")
        return verdicts


def figure(value: float) -> str:
    """Three significant digits, and never an exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 3):.3g}"


def spread(samples: list[float]) -> str:
    low, high = figure(min(samples)), figure(max(samples))
    return figure(median(samples)) + (f" [{low}–{high}]" if low != high else "")


def table(rows: Iterable[Row]) -> str:
    """Markdown, with each median followed by the least and the greatest sample."""
    lines = ["| Measure | Median [range] | Times as good as the peer |", "|---|---|---|"]
    for row in rows:
        results = "; ".join(f"{name} {spread(values)}" for name, values in row.samples.items())
        lines.append(f"| {row.name}, {row.unit} | {results} | {'; '.join(row.verdicts())} |")
    return "\n".join(lines)
