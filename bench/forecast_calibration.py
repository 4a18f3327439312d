"""Where the truth falls in its posterior, over many mocks whose truths come from the prior."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from likelihood import BUILD, measure
from parts import Json, Rows, ligeia
from scipy import stats

FOLDER = BUILD / "bench/forecast"
MODEL = {"mass": "power_law_peak", "rate": "power_law"}
FIXED = {"Om0": 0.3, "mmin": 5, "delta_m": 4, "sigma_g": 3, "beta": 1}
FREE: dict[str, list[float]] = {
    "H0": [40, 100], "mmax": [50, 80], "alpha": [1.5, 3.5],
    "mu_g": [28, 38], "lambda_peak": [0.05, 0.3], "gamma": [0, 4],
}  # fmt: skip
SIZES = {"network": "O4", "events": 20, "samples": 1000, "injections": 60_000}
# Each sampler's number of mocks and settings. A rank needs few draws.
SAMPLERS: dict[str, tuple[int, Json]] = {
    "nuts": (200, {"warmup": 150, "min_ess": 200}),
    "nested": (50, {"live_points": 500, "min_ess": 1000}),
}
LEAST_P = 0.01
MAX_VARIANCE = 0.2


def analyse(sampler: str, seed: int, folder: Path) -> Json:
    """Each parameter's rank, its width over the prior's, and the mean variance of ln L."""
    shutil.rmtree(folder, ignore_errors=True)
    lows, highs = np.transpose(list(FREE.values()))
    truth = np.random.default_rng(seed).uniform(lows, highs)
    parameters = FIXED | dict(zip(FREE, truth, strict=True))
    universe = {"model": MODEL, "parameters": parameters, **SIZES, "seed": seed}
    ligeia("simulate", folder / "universe.json", universe, "-o", ".", "--threads", "1")
    config = {
        "events": "events.h5",
        "injections": "injections.h5",
        "model": MODEL,
        "priors": FIXED | FREE,
        "stability": {"rule": "none"},
        "sampler": {"name": sampler, **SAMPLERS[sampler][1]},
        "seed": seed,
    }
    (folder / "analysis.json").write_text(json.dumps(config))
    found = measure(BUILD / "bin/print_draws", folder / "analysis.json")
    draws = np.column_stack([found["draws"][name] for name in FREE])
    shutil.rmtree(folder)
    return {
        "ranks": np.mean(draws < truth, axis=0).tolist(),
        "widths": (draws.std(axis=0) * 12**0.5 / (highs - lows)).tolist(),
        "variance": found["variance"],
        # To drop a run that did not converge would choose among the mocks.
        "converged": found["converged"],
    }


def recall(sampler: str, seed: int) -> Json:
    """analyse(), unless this build has done it already, so that a stopped benchmark resumes."""
    folder = FOLDER / f"{sampler}-{seed}"
    record = folder.with_suffix(".json")
    built = max((BUILD / "libligeia.so").stat().st_mtime, Path(__file__).stat().st_mtime)
    if not record.exists() or record.stat().st_mtime < built:
        record.write_text(json.dumps(analyse(sampler, seed, folder)))
    return dict(json.loads(record.read_text()))


def measure_all() -> Rows:
    figure, panels = plt.subplots(1, len(SAMPLERS), figsize=(8, 4), sharey=True, layout="tight")
    levels = np.linspace(0, 1, 201)
    first = 0
    for (sampler, (count, _)), panel in zip(SAMPLERS.items(), panels, strict=True):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(partial(recall, sampler), range(first, first + count)))
        first += count
        ranks, widths, variances, converged = (
            np.array([result[key] for result in results]) for key in results[0]
        )
        yield f"{sampler}, converged", f"{converged.sum()} of {count}", True
        band = np.array(stats.binom.interval(0.95, count, levels)) / count
        panel.fill_between(levels, *band, color="0.9", label="95% of sound runs")
        p_values = stats.kstest(ranks, "uniform", axis=0).pvalue
        for name, column, p, width in zip(FREE, ranks.T, p_values, widths.T, strict=True):
            panel.plot(levels, np.mean(column[:, None] <= levels, axis=0), label=name)
            yield (
                f"{sampler}, {name}",
                f"KS p {p:.3f}, width {width.mean():.2f} of the prior's",
                True,
            )
        # Holm's correction is Bonferroni's for the least of them.
        corrected = min(1, len(FREE) * p_values.min())
        yield f"{sampler}, {count} mocks", f"corrected p {corrected:.3f}", corrected > LEAST_P
        text = f"{np.median(variances):.3f}, at worst {variances.max():.3f}"
        yield f"{sampler}, variance of ln L", text, variances.max() < MAX_VARIANCE
        panel.set(title=f"{sampler}: {count} mocks", xlabel="Posterior probability below the truth")
    panels[0].set_ylabel("Share of mocks")
    panels[0].legend(frameon=False)
    figure.savefig(FOLDER / "calibration.png", dpi=110)
    yield "The P-P plot", str(FOLDER / "calibration.png"), True
