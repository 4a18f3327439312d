"""The O5 example's mock at its full size, and its flat LCDM posterior."""

import json
import shutil

import h5py
import numpy as np
from likelihood import BENCH, BUILD
from parts import Rows, ligeia

FOLDER = BUILD / "bench/forecast/scale"
EXAMPLE = BENCH.parent / "examples/o5"
DRAWN, MAX_SECONDS = 1e9, 600
MAX_MINUTES, MAX_MEGABYTES = 120, 3000


def measure_all() -> Rows:
    population = {"extends": str(EXAMPLE / "population.json")}
    made = ligeia("simulate", FOLDER / "population.json", population, "-o", "mock", "--overwrite")
    with h5py.File(FOLDER / "mock/injections.h5") as file:
        drawn = file.attrs["total_generated"]
    text = f"{drawn:.3g} sources in {made.seconds:.0f} s and {made.megabytes:.0f} MB"
    yield "The mock", text, drawn >= DRAWN and made.seconds < MAX_SECONDS

    lines = (EXAMPLE / "population.json").read_text().splitlines()
    universe = json.loads("".join(line for line in lines if not line.startswith("//")))
    (FOLDER / "truth.json").write_text(json.dumps(universe["parameters"]))
    analysis = FOLDER / "analysis.json"
    config = {
        "events": "mock/events.h5",
        "injections": "mock/injections.h5",
        "model": universe["model"],
        "priors": {"file": str(EXAMPLE / "3spl.prior"), "H0": [10, 200], "Om0": [0, 1]},
        "seed": 1,
    }
    first = ligeia("eval", analysis, config, "--points", "truth.json")
    yield "Loading, and a first gradient", f"{first.seconds:.0f} s", True
    variance = json.loads(first.output)[0]["variance"]
    yield "The variance of ln L at the truth", f"{variance:.2f}", variance < 1

    run = ligeia("run", analysis, config, "-o", "result", "--overwrite")
    yield "A converged run", f"{run.seconds / 60:.0f} minutes", run.seconds < 60 * MAX_MINUTES
    yield "Its peak memory", f"{run.megabytes:.0f} MB", run.megabytes < MAX_MEGABYTES
    with h5py.File(FOLDER / "result/posterior.nc") as file:
        for name in ("H0", "Om0"):
            ends = np.quantile(file["posterior"][name], [0.005, 0.16, 0.5, 0.84, 0.995])
            truth = universe["parameters"][name]
            text = ", ".join(f"{end:.3g}" for end in ends) + f"; injected {truth}"
            yield f"{name} at 0.5, 16, 50, 84 and 99.5%", text, ends[0] < truth < ends[-1]
    shutil.rmtree(FOLDER / "mock")
