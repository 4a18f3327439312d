"""Where the true H0 falls in its posterior, over many small mocks, under each method."""

import io
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from dark_mocks import FOLDER, MODEL, TRUTH, analysis, build_prior
from parts import Array, Json, Rows, ligeia, simulate
from scipy import integrate, stats

MOCKS = 100
HUBBLE = np.linspace(40, 100, 49)
SAMPLES = 10_000
# The last shows what Monte Carlo noise does, and has no target.
METHODS = {
    "smoothed": ("smoothed", SAMPLES),
    "kde": ("kde", SAMPLES),
    "smoothed, 2000 samples": ("smoothed", 2000),
}
SCHECHTER = {"phi_star": 0.004, "m_star": -20.8, "alpha": -1.05, "brightest": -24, "faintest": -19}
SURVEYS: dict[str, Json] = {
    "complete, spectroscopic": {"magnitude_limit": 21, "redshift_error": 0.0005},
    "incomplete, photometric": {
        "magnitude_limit": 16.5,
        "redshift_error": 0.005,
        "footprint": {"ra_deg": 0, "dec_deg": -90, "radius_deg": 120},
    },
}
LEAST_P = 0.01
# The greatest mean gap between two methods' medians, in units of the posterior's width.
MAX_GAP = 0.25


def analyse(survey: str, seed: int) -> Array:
    """For each method: the truth's rank, the median, the width, and the variance of ln L."""
    folder = FOLDER / f"coverage-{seed}"
    # One truth in each hundredth of the prior, so that their own scatter does not enter.
    level = (seed % MOCKS + np.random.default_rng(seed).uniform()) / MOCKS
    truth = HUBBLE[0] + level * np.ptp(HUBBLE)
    galaxies = {"schechter": SCHECHTER, "z_max": 0.13, "sky_error_deg": 2, **SURVEYS[survey]}
    sizes = {"events": 12, "samples": SAMPLES, "injections": 20_000, "sensitivity": 0.05}
    parameters = {**TRUTH, "H0": truth}
    simulate(
        folder,
        {"model": MODEL, "parameters": parameters, "galaxies": galaxies, "seed": seed, **sizes},
    )
    prior = {
        "nside": 64,
        "coarse_nside": 4,
        "z_max": 0.11,
        "threshold": galaxies["magnitude_limit"],
    }
    build_prior(folder, {"prior": prior, "schechter": SCHECHTER}, "--threads", "1")
    rows = []
    for method, samples in METHODS.values():
        config = analysis(method, H0=[HUBBLE[0], HUBBLE[-1]])
        config["events"] = {"files": config["events"], "max_samples": samples}
        grid = f"H0={HUBBLE[0]}:{HUBBLE[-1]}:{len(HUBBLE)}"
        outcome = ligeia("scan", folder / "c.json", config, "--vary", grid, "--threads", "1")
        curve, variance = np.loadtxt(
            io.StringIO(outcome.output), delimiter=",", skiprows=1, usecols=(1, 2), unpack=True
        )
        total = integrate.cumulative_trapezoid(np.exp(curve - curve.max()), HUBBLE, initial=0)
        low, median, high = np.interp([0.16, 0.5, 0.84], total / total[-1], HUBBLE)
        rank = np.interp(truth, HUBBLE, total / total[-1])
        rows.append([rank, median, (high - low) / 2, np.interp(truth, HUBBLE, variance)])
    shutil.rmtree(folder)
    return np.array(rows)


def measure_all() -> Rows:
    figure, panels = plt.subplots(1, len(SURVEYS), figsize=(8, 4), sharey=True, layout="tight")
    levels = np.linspace(0, 1, 201)
    for number, (survey, panel) in enumerate(zip(SURVEYS, panels, strict=True)):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            seeds = range(number * MOCKS, (number + 1) * MOCKS)
            ranks, medians, widths, variances = np.array(
                list(pool.map(partial(analyse, survey), seeds))
            ).T
        band = stats.binom.interval(0.95, MOCKS, levels)
        panel.fill_between(
            levels, *(np.array(band) / MOCKS), color="0.9", label="95% of sound runs"
        )
        for m, method in enumerate(METHODS):
            p = stats.kstest(ranks[m], "uniform").pvalue
            held = [np.mean(abs(ranks[m] - 0.5) < level / 2) for level in (0.68, 0.9)]
            text = f"68%: {held[0]:.0%}, 90%: {held[1]:.0%}, KS p {p:.2f}"
            text += f", width {np.median(widths[m]):.1f}"
            variance = f", variance {np.median(variances[m]):.2f} (worst {variances[m].max():.2f})"
            yield (
                f"{survey}, {method}",
                text + variance,
                p > LEAST_P or METHODS[method][1] < SAMPLES,
            )
            panel.plot(levels, np.mean(ranks[m][:, None] <= levels, axis=0), label=method)
        gaps = (medians[0] - medians[1]) / widths[0]
        text = f"{gaps.mean():+.2f} widths on average, {np.abs(gaps).mean():.2f} in size"
        yield f"{survey}, smoothed less kde", text, np.abs(gaps).mean() < MAX_GAP
        panel.set(title=survey.capitalize(), xlabel="Posterior probability below the true $H_0$")
    panels[0].set_ylabel("Share of mocks")
    panels[0].legend(frameon=False)
    figure.savefig(FOLDER / "coverage.png", dpi=110)
    yield "The P-P plot", str(FOLDER / "coverage.png"), True
