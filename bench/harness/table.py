"""Results, and the Markdown table that shows them."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

HEADER = (
    "| Area | Work | Wadi median | Wadi p99 | Peer | Peer median | Peer p99 | Ratio | Target | Holds |\n"
    "|---|---|--:|--:|---|--:|--:|--:|--:|---|"
)


@dataclass(frozen=True)
class Row:
    work: str
    unit: str
    ours: Sequence[float]
    theirs: Sequence[float] = ()
    peer: str = ""
    target: float | None = None
    """The least that the ratio may be. Above 1, Wadi is the better."""
    bound: float | None = None
    """For a row with no peer: the worst that our median may be."""
    more_is_better: bool = False

    @property
    def ratio(self) -> float:
        ratio = statistics.median(self.theirs) / statistics.median(self.ours)
        return 1 / ratio if self.more_is_better else ratio

    @property
    def holds(self) -> bool:
        if self.bound is not None:
            median = statistics.median(self.ours)
            return median >= self.bound if self.more_is_better else median <= self.bound
        return self.target is None or self.ratio >= self.target

    def figures(self, samples: Sequence[float]) -> list[str]:
        """The median, and the 99th percentile counted from the best. That is the worst of fewer than 100."""
        if not samples:
            return ["", ""]
        ranked = sorted(samples, reverse=self.more_is_better)
        p99 = ranked[math.ceil(len(ranked) * 0.99) - 1]
        return [self.figure(statistics.median(ranked)), self.figure(p99)]

    def figure(self, value: float) -> str:
        return f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"


def line(area: str, row: Row) -> str:
    target = row.figure(row.bound) if row.bound is not None else f"{row.target:g}×" if row.target else ""
    verdict = "" if not target else "yes" if row.holds else "**no**"
    ratio = f"{row.ratio:.2f}×" if row.theirs else ""
    cells = [area.capitalize(), row.work, *row.figures(row.ours), row.peer, *row.figures(row.theirs), ratio, target]
    return f"| {' | '.join([*cells, verdict])} |"
