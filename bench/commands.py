"""Time the commands, samplers, models and Python calls on mocks of three sizes."""

import argparse
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from likelihood import BUILD, measure
from parts import Json

import ligeia

# Events, samples of each, and found injections. The usual is GWTC-3's size.
SIZES = {
    "small": (9, 400, 12_000),
    "usual": (70, 2500, 90_000),
    "tenfold": (160, 11_000, 900_000),
}
TRUTH = {
    "H0": 71, "Om0": 0.3, "alpha": 2.8, "mmin": 5, "mmax": 75, "delta_m": 4,
    "mu_g": 33, "sigma_g": 3, "lambda_peak": 0.1, "beta": 1, "gamma": 2,
}  # fmt: skip
FREE = {"H0": [30, 120], "alpha": [1, 5], "mu_g": [25, 45], "gamma": [-1, 6]}
MODEL = {"mass": "power_law_peak", "rate": "power_law"}
ANALYSIS = {"events": "mock/events.h5", "injections": "mock/injections.h5", "model": MODEL}
COMMANDS = [
    "simulate universe.json -o mock",
    "inspect mock/events.h5",
    "prepare analysis.json -o prepared",
    "eval analysis.json --points point.json",
    "eval analysis.json --points point.json --direct",
    "scan analysis.json --vary H0 --at point.json",
    "fit analysis.json -o fit",
    "run analysis.json -o nuts",
    "run analysis.json -o hmc --set sampler.name=hmc --seed 2",
    "run analysis.json -o nested --set sampler.name=nested --seed 3",
    "compare nuts nested",
    "run analysis.json -o again --seed 4",
    "merge nuts again -o merged",
    "reweight nested --set priors.H0=[40,110] -o reweighted",
    "combine nested outside.csv --density density --prior uniform -o combined",
    "export nested --format bilby -o bilby.json",
    "report nested",
    "check nuts",
]


def write_inputs(folder: Path, events: int, samples: int, injections: int) -> None:
    sizes = {"events": events, "samples": samples, "injections": injections}
    files: Json = {
        "universe": {"model": MODEL, "parameters": TRUTH, **sizes, "seed": 7},
        "analysis": {**ANALYSIS, "priors": TRUTH | FREE, "seed": 1},
        "point": {name: TRUTH[name] for name in FREE},
    }
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    rows = (f"{hubble},{1 / (1 + ((hubble - 70) / 15) ** 2)}" for hubble in range(20, 141))
    (folder / "outside.csv").write_text("\n".join(["H0,density", *rows]))


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def program(folder: Path, line: str) -> str:
    words = [str(BUILD / "bin/ligeia"), *line.split()]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"ligeia {line} gave {done.returncode}\n{done.stderr}")
    return done.stdout


def time_size(name: str) -> Iterator[tuple[str, float]]:
    folder = BUILD / "bench/commands" / name
    write_inputs(folder, *SIZES[name])
    for line in COMMANDS:
        yield line, seconds(partial(program, folder, line))
    step = json.loads(program(folder, "bench analysis.json --points point.json"))
    for sampler in ("nuts", "hmc", "nested"):
        calls = json.loads((folder / sampler / "summary.json").read_text())["evaluations"]
        floor = sum(calls[kind] * step[f"{kind}_seconds"] for kind in ("value", "gradient"))
        yield f"{sampler}: its calls of the likelihood, one at a time", floor
    yield "Python: Analysis()", seconds(lambda: ligeia.Analysis(folder / "analysis.json"))
    analysis = ligeia.Analysis(folder / "analysis.json")
    points = analysis.prior.draw(1000, 1)
    yield "Python: log_likelihood of 1000 points", seconds(lambda: analysis.log_likelihood(points))
    yield "Python: fit()", seconds(analysis.fit)
    steps = measure(BUILD / "bin/time_models", *map(str, SIZES[name]))
    del steps["megabytes"]
    for model, step_seconds in steps.items():
        yield f"1000 NUTS steps: {model}", 1000 * step_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=list(SIZES), help=", ".join(SIZES))
    sizes = parser.parse_args().sizes
    table: dict[str, list[float]] = {}
    for size in sizes:
        for label, taken in time_size(size):
            print(f"{size}: {label}: {taken:.2f} s", file=sys.stderr)
            table.setdefault(label, []).append(taken)
    print(f"\n{'Seconds':76}", *(f"{size:>9}" for size in sizes))
    for label, row in table.items():
        print(f"{label:76}", *(f"{taken:9.2f}" for taken in row))


if __name__ == "__main__":
    main()
