"""Medians, intervals and evidences, side by side."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .runs import Run
from .text import UNITS, for_latex, label

MISSING = "--"


class Interval(NamedTuple):
    """A median and the steps to the ends of its 68% interval, rounded to suit them."""

    median: str
    up: str
    down: str


def _rounded(low: float, median: float, high: float) -> Interval:
    steps = [step for step in (high - median, median - low) if step > 0]
    decimals = max(1 - math.floor(math.log10(min(steps, default=1))), 0)
    return Interval(*(f"{value:.{decimals}f}" for value in (median, high - median, median - low)))


def _interval(run: Run, name: str) -> Interval | None:
    if name in run.draws:
        return _rounded(*np.quantile(run.draws[name], [0.16, 0.5, 0.84]))
    if name == "R0" and (row := run.summary.get("R0")):
        return _rounded(row["interval_68"][0], row["median"], row["interval_68"][1])
    return None


def rows(runs: list[Run]) -> Iterator[tuple[str, list[Interval | None]]]:
    for name in dict.fromkeys([*(name for run in runs for name in run.draws), "R0"]):
        if any(cells := [_interval(run, name) for run in runs]):
            yield name, cells


def evidence(run: Run) -> tuple[str, str] | None:
    if "log_evidence" not in run.summary:
        return None
    return f"{run.summary['log_evidence']:.3f}", f"{run.summary['log_evidence_error']:.3f}"


def latex_table(runs: list[Run]) -> str:
    def line(*cells: str) -> str:
        return " & ".join(cells) + r" \\"

    lines = [line("Parameter", *(for_latex(run.legend) for run in runs)), r"\hline"]
    for name, cells in rows(runs):
        head = f"$R_0$ ({UNITS['1/Gpc^3/yr']})" if name == "R0" else label(runs, name, False)
        lines.append(
            line(
                head, *(f"${c.median}^{{+{c.up}}}_{{-{c.down}}}$" if c else MISSING for c in cells)
            )
        )
    if any(found := [evidence(run) for run in runs]):
        lines.append(line(r"$\ln Z$", *(rf"${z[0]} \pm {z[1]}$" if z else MISSING for z in found)))
    top = ["% Medians and 68% intervals.", r"\begin{tabular}{l" + "c" * len(runs) + "}", r"\hline"]
    return "\n".join([*top, *lines, r"\hline", r"\end{tabular}", ""])
