"""One posterior on several single-threaded MPI ranks, beside the same on one."""

import h5py
import numpy as np
from forecast_calibration import FIXED, FREE, MODEL
from likelihood import BUILD
from parts import Array, Rows, ligeia, simulate

FOLDER = BUILD / "bench/forecast/ranks"
SIZES = {"network": "O4", "events": 60, "samples": 2000, "injections": 300_000}
LEAST_SPEEDUP = 1.7
MAX_GAP = 1e-6


def sample(ranks: int) -> tuple[float, Array, Array]:
    """The seconds of the whole command, the draws and their ln L."""
    files = {name: f"mock/{name}.h5" for name in ("events", "injections")}
    config = {**files, "model": MODEL, "priors": FIXED | FREE, "seed": 1}
    words = "-o", "result", "--overwrite", "--threads", "1"
    seconds = ligeia("run", FOLDER / "analysis.json", config, *words, ranks=ranks).seconds
    with h5py.File(FOLDER / "result/posterior.nc") as file:
        draws = np.array([file["posterior"][name] for name in FREE])
        return seconds, draws, file["sample_stats/total_log_likelihood"][:]


def measure_all() -> Rows:
    truth = FIXED | {name: np.mean(bounds) for name, bounds in FREE.items()}
    simulate(FOLDER, {"model": MODEL, "parameters": truth, **SIZES, "seed": 1})
    alone, expected_draws, expected = sample(1)
    yield "1 rank", f"{alone:.0f} s", True
    for ranks in (2, 4):
        seconds, draws, log_likelihoods = sample(ranks)
        text = f"{seconds:.0f} s, {alone / seconds:.2f} times as fast"
        yield f"{ranks} ranks", text, ranks > 2 or alone / seconds >= LEAST_SPEEDUP
        same = np.array_equal(draws, expected_draws)
        gap = abs(log_likelihoods - expected).max() if same else np.nan
        yield f"{ranks} ranks, against one", f"same draws: {same}; ln L within {gap}", gap < MAX_GAP
