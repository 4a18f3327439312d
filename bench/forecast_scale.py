"""The O5 example's mock at its full size, and what its likelihood costs."""

import json
import shutil

import h5py
from likelihood import BENCH, BUILD
from parts import Rows, ligeia

FOLDER = BUILD / "bench/forecast/scale"
EXAMPLE = BENCH.parent / "examples/o5"
DRAWN, MAX_SECONDS = 1e9, 600
MAX_MEGABYTES = 3000


def measure_all() -> Rows:
    population = {"extends": str(EXAMPLE / "population.json")}
    made = ligeia("simulate", FOLDER / "population.json", population, "-o", "mock", "--overwrite")
    with h5py.File(FOLDER / "mock/injections.h5") as file:
        drawn = file.attrs["total_generated"]
    text = f"{drawn:.3g} sources in {made.seconds:.0f} s and {made.megabytes:.0f} MB"
    yield "The mock", text, drawn >= DRAWN and made.seconds < MAX_SECONDS

    lines = (EXAMPLE / "population.json").read_text().splitlines()
    universe = json.loads("".join(line for line in lines if not line.startswith("//")))
    samples = universe["events"] * universe["samples"] + universe["injections"]
    (FOLDER / "truth.json").write_text(json.dumps(universe["parameters"]))
    analysis = FOLDER / "analysis.json"
    config = {
        "events": "mock/events.h5",
        "injections": "mock/injections.h5",
        "model": universe["model"],
        "priors": {"file": str(EXAMPLE / "3spl.prior"), "H0": [10, 200], "Om0": [0, 1]},
    }
    first = ligeia("eval", analysis, config, "--points", "truth.json")
    yield "Loading, and a first gradient", f"{first.seconds:.0f} s", True
    variance = json.loads(first.output)[0]["variance"]
    yield "The variance of ln L at the truth", f"{variance:.2f}", variance < 1

    times = json.loads(ligeia("bench", analysis, config, "--points", "truth.json").output)
    for label, key in (("A value", "value_seconds"), ("A NUTS step", "gradient_seconds")):
        yield (
            label,
            f"{1e3 * times[key]:.0f} ms, {1e9 * times[key] / samples:.2f} ns a sample",
            True,
        )

    # A scan audits its points, which is when a run too takes most memory.
    scan = ligeia("scan", analysis, config, "--vary", "H0=67.7:67.9:2", "--at", "truth.json")
    yield "An audited point", f"{(scan.seconds - first.seconds) / 2:.0f} s", True
    text = f"{scan.megabytes:.0f} MB, {1e6 * scan.megabytes / samples:.0f} bytes a sample"
    yield "Peak memory", text, scan.megabytes < MAX_MEGABYTES
    shutil.rmtree(FOLDER / "mock")
