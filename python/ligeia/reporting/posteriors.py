"""The figures that lay several runs over each other."""

from collections.abc import Iterator

import corner
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .. import _core
from ..configs import Json
from .runs import Run, shared_truth
from .style import COLOURS, LEVELS, TRUTH, Plot, band, panels
from .text import for_figure, label

# Planck Collaboration 2020, and Riess et al. 2022: the value, its sigma and a colour.
HUBBLE_BANDS = {"Planck": (67.4, 0.5, "#c9a0dc"), "SH0ES": (73.04, 1.04, "#9bd3a0")}
MAX_CORNER = 22
MASS_DECADES = 4.5
CURVES = (
    ("mass_1_density", "mass", r"$m_1$ ($M_\odot$)", r"$p(m_1)$ ($M_\odot^{-1}$)"),
    ("mass_2_density", "mass", r"$m_2$ ($M_\odot$)", r"$p(m_2)$ ($M_\odot^{-1}$)"),
    ("mass_ratio_density", "mass_ratio", "$q$", "$p(q)$"),
    ("merger_rate", "redshift", "$z$", r"Merger rate (Gpc$^{-3}$ yr$^{-1}$)"),
)

type Coloured = list[tuple[Run, str]]


def _truth(shown: Coloured) -> Json:
    return shared_truth([run for run, _ in shown])


def _legend(shown: Coloured, with_truth: bool) -> tuple[list[Line2D], list[str]]:
    lines = [Line2D([], [], color=colour) for _, colour in shown]
    names = [for_figure(run.legend) for run, _ in shown]
    if with_truth:
        return [*lines, Line2D([], [], **TRUTH)], [*names, "Truth"]
    return lines, names


def hubble(shown: Coloured) -> Plot:
    figure, (axes,) = panels(1, 1, 4.2)
    spans = [
        axes.axvspan(value - sigma, value + sigma, color=colour, linewidth=0)
        for value, sigma, colour in HUBBLE_BANDS.values()
    ]
    for run, colour in shown:
        axes.plot(*_core.kernel_density(run.draws["H0"].ravel(), run.ess("H0")), color=colour)
    if truth := _truth(shown):
        axes.axvline(truth["parameters"]["H0"], **TRUTH)
    lines, names = _legend(shown, bool(truth))
    axes.legend([*lines, *spans], [*names, *HUBBLE_BANDS])
    axes.set(xlabel="$H_0$ (km/s/Mpc)", ylabel="Posterior density", ylim=(0, None))
    caption = "The bands are one sigma wide on each side: Planck 2020 and SH0ES 2022."
    return Plot("hubble", "The Hubble constant", caption, figure)


def _curves(axes: Axes, name: str, axis: str, shown: Coloured, truth: Json) -> None:
    tops = []
    for run, colour in shown:
        grids = run.groups["population"]
        tops.append((grids[axis], band(axes, grids[axis], grids[name], colour)[1]))
    if truth:
        curve = np.array(truth[name])
        if axis == "redshift":
            low, median, high = np.quantile(shown[0][0].groups["population"][name], LEVELS, 0)
            best = np.argmin(high / np.maximum(low, 1e-30))
            curve *= median[best] / curve[best]
        axes.plot(truth[axis], curve, **TRUTH)
    if axis == "mass":
        peak = max(top.max() for _, top in tops)
        floor = peak / 10**MASS_DECADES
        seen = np.concatenate([places[top > floor] for places, top in tops])
        axes.set(xscale="log", yscale="log", ylim=(floor, 2 * peak))
        axes.set_xlim(seen.min() / 1.2, seen.max() * 1.2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "25" else "")
    elif axis == "redshift":
        axes.set(yscale="log", xlim=(0, tops[0][0][-1]))
    else:
        axes.set(xlim=(0, 1), ylim=(0, None))


def population(shown: Coloured) -> Plot:
    figure, grid = panels(2, 2, 6.5)
    truth = _truth(shown).get("population", {})
    for axes, (name, axis, across, up) in zip(grid, CURVES, strict=True):
        _curves(axes, name, axis, shown, truth)
        axes.set(xlabel=across, ylabel=up)
    figure.legend(*_legend(shown, bool(truth)), loc="outside upper center", ncols=3)
    caption = "Medians and 90% bands, in the source frame. What evolves is shown at z = 0.2."
    if truth:
        caption += " The true rate is a shape, scaled to the fit where that is best measured."
    return Plot("population", "The population", caption, figure)


def corner_plot(shown: Coloured, names: list[str]) -> Plot:
    caption = "Contours hold 50% and 90% of the draws."
    if len(shown) > 1:
        caption += " These are the parameters that all results have."
    if len(names) > MAX_CORNER:
        caption += f" Only the first {MAX_CORNER} of {len(names)} are shown."
    names = names[:MAX_CORNER]
    tables = [np.column_stack([run.draws[name].ravel() for name in names]) for run, _ in shown]
    truth = _truth(shown).get("parameters", {})
    ranges = []
    for i, name in enumerate(names):
        ends = [*np.concatenate([np.quantile(table[:, i], [0.001, 0.999]) for table in tables])]
        ends += [truth[name]] if name in truth else []
        ranges.append((min(ends), max(ends) + 1e-9 * (1 + abs(max(ends)))))
    side = max(1.35 * len(names) + 1, 6)
    figure = Figure((side, side))
    for table, (_, colour) in zip(tables, shown, strict=True):
        corner.corner(
            table,
            fig=figure,
            range=ranges,
            color=colour,
            levels=(0.5, 0.9),
            smooth=1,
            max_n_ticks=3,
            plot_datapoints=False,
            plot_density=False,
            no_fill_contours=True,
            quiet=True,
            hist_kwargs={"density": True, "color": colour},
        )
    grid = np.array(figure.axes).reshape(len(names), len(names))
    runs = [run for run, _ in shown]
    for i, name in enumerate(names):
        grid[i, i].autoscale(axis="y")
        grid[-1, i].set_xlabel(label(runs, name))
        if i > 0:
            grid[i, 0].set_ylabel(label(runs, name))
        if name in truth:
            for axes in grid[i:, i]:
                axes.axvline(truth[name], **TRUTH)
            for axes in grid[i, :i]:
                axes.axhline(truth[name], **TRUTH)
    figure.align_labels()
    figure.subplots_adjust(0.9 / side, 0.9 / side, 0.98, 0.98)
    figure.legend(*_legend(shown, bool(truth)), loc="upper right", fontsize=7 + side / 2)
    return Plot("corner", "The parameters", caption, figure)


def plots(runs: list[Run]) -> Iterator[Plot]:
    everyone = list(zip(runs, COLOURS, strict=False))
    if shown := [(run, colour) for run, colour in everyone if np.ptp(run.draws.get("H0", 0)) > 0]:
        yield hubble(shown)
    if shown := [(run, colour) for run, colour in everyone if "population" in run.groups]:
        yield population(shown)
    shown = [(run, colour) for run, colour in everyone if len(run.draws) > 1]
    names = list(shown[0][0].draws) if shown else []
    names = [name for name in names if all(name in run.draws for run, _ in shown)]
    if len(names) > 1:
        yield corner_plot(shown, names)
