"""The figures of one run."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np

from ..analysis import Array
from .checks import influence
from .runs import Run
from .style import COLOURS, LEVELS, TRUTH, Plot, band, panels
from .text import for_figure, label

MAX_POINTS = 4000
TRACE_COLUMNS = 3


def traces(run: Run) -> Plot:
    series = {label([run], name): draws for name, draws in run.draws.items()}
    series[r"$\ln L$"] = run.groups["sample_stats"]["total_log_likelihood"]
    rows = -(-len(series) // TRACE_COLUMNS)
    figure, grid = panels(rows, TRACE_COLUMNS, 1.4 * rows + 0.6)
    for axes, (name, chains) in zip(grid, series.items(), strict=False):
        steps = np.arange(0, chains.shape[1], 1 + chains.size // MAX_POINTS)
        for number, chain in enumerate(chains):
            axes.plot(steps, chain[steps], lw=0.4, alpha=0.8, color=COLOURS[number % len(COLOURS)])
        axes.set_ylabel(name, fontsize=9)
    for axes in grid[len(series) :]:
        axes.remove()
    figure.supxlabel("Draw", fontsize=10)
    caption = "Each colour is a chain, after warm-up. Chains that have mixed cover the same band."
    return Plot("traces", "The chains", caption, figure)


def variance(run: Run) -> Plot:
    figure, (against, largest) = panels(1, 2, 3.4)
    total = run.groups["sample_stats"]["total_variance"].ravel()
    name = "H0" if "H0" in run.draws else next(iter(run.draws))
    kept = slice(None, None, 1 + total.size // MAX_POINTS)
    against.scatter(run.draws[name].ravel()[kept], total[kept], 3, COLOURS[0], alpha=0.4, lw=0)
    stability = run.summary["config"]["stability"]
    cut = stability.get("max_variance")
    if cut:
        against.axhline(cut, color=COLOURS[1], label="The stability rule's limit")
        against.legend(loc="upper left")
    top = 1.2 * max(total.max(), cut or 0)
    against.set(xlabel=label([run], name), ylabel=r"Variance of $\ln L$", ylim=(0, top))
    found = run.summary["variance"]
    shares = [("Injections", found["mean_from_injections"])]
    shares += [(for_figure(one["event"][:30]), one["mean"]) for one in found["largest_events"]]
    shares.append(("All other events", max(found["mean"] - sum(mean for _, mean in shares), 0)))
    names, means = zip(*shares, strict=True)
    largest.barh(range(len(means)), means, color=COLOURS[0], tick_label=names)
    largest.invert_yaxis()
    largest.set_xlabel("Mean contribution to the variance")
    caption = "Draws that crowd against the limit are shaped by it, and not by the data alone."
    if not cut:
        caption = f"The stability rule is {stability['rule']}, which sets no limit on the variance."
    return Plot("variance", "Monte Carlo variance", caption, figure)


def _observables(picks: dict[str, Array]) -> list[Array]:
    """The primary mass, ratio and redshift of each catalogue, [catalogues, events]."""
    mass_1, mass_2, redshift = (
        picks[name].reshape(len(picks[name]), -1).T
        for name in ("mass_1_source", "mass_2_source", "redshift")
    )
    return [mass_1, mass_2 / mass_1, redshift]


def detections(run: Run) -> Plot:
    figure, grid = panels(1, 3, 3.4)
    pairs = zip(*(_observables(run.groups[g]) for g in ("predicted", "events")), strict=True)
    lines = []
    for axes, pair, name in zip(grid, pairs, (r"$m_1$ ($M_\odot$)", "$q$", "$z$"), strict=True):
        places = np.linspace(np.min(pair), np.quantile(pair, 0.998), 200)
        lines = [
            band(
                axes, places, np.array([np.sort(row).searchsorted(places) for row in sets]), colour
            )[0]
            for sets, colour in zip(pair, ("#888888", COLOURS[0]), strict=True)
        ]
        axes.set(xlabel=name, ylim=(0, None))
    grid[0].set_ylabel("Detections below this value")
    grid[0].legend(lines, ["Predicted", "Observed"], loc="lower right")
    caption = (
        "Medians and 90% bands, with the events reweighted to the fitted population. "
        "Where the bands part, the model does not fit."
    )
    return Plot("detections", "Predicted and observed detections", caption, figure)


def mock(run: Run, injections: Path) -> Plot:
    figure, (drawn, inferred) = panels(1, 2, 3.8)
    sources = run.truth["sources"]
    with h5py.File(injections) as found:
        kept = slice(None, None, 1 + len(found["mass_1"]) // MAX_POINTS)
        distance, mass = found["luminosity_distance"][kept], found["mass_1"][kept]
    drawn.scatter(distance, mass, 2, "#aaaaaa", lw=0, label="Found injections")
    drawn.scatter(
        sources["luminosity_distance"], sources["mass_1"], 9, "black", label="True sources"
    )
    drawn.set(xscale="log", yscale="log", xlabel="Distance (Mpc)")
    drawn.set_ylabel(r"Detector-frame $m_1$ ($M_\odot$)")
    drawn.legend(loc="upper left", markerscale=2)
    true = np.array(sources["mass_1"]) / (1 + np.array(sources["redshift"]))
    low, median, high = np.quantile(_observables(run.groups["events"])[0], LEVELS, 0)
    inferred.errorbar(true, median, [median - low, high - median], fmt=".", lw=0.6, c=COLOURS[0])
    inferred.plot([true.min(), true.max()], [true.min(), true.max()], **TRUTH)
    inferred.set(
        xlabel=r"True source-frame $m_1$ ($M_\odot$)", ylabel=r"Inferred $m_1$ ($M_\odot$)"
    )
    held = np.count_nonzero((low < true) & (true < high))
    caption = f"The 90% intervals on the right hold {held} of the {len(true)} true masses."
    return Plot("mock", "The mock's truth and injections", caption, figure)


def plots(run: Run) -> Iterator[Plot]:
    if "sample_stats" not in run.groups:
        return
    if any(row["r_hat"] for row in run.summary["parameters"].values()):
        yield traces(run)
    yield variance(run)
    if run.check:
        yield influence(run)
    if "predicted" in run.groups:
        yield detections(run)
    injections = Path(run.summary["inputs"].get("injections", {}).get("path", ""))
    if run.truth and "events" in run.groups and injections.is_file():
        yield mock(run, injections)
