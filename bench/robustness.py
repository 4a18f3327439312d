"""Hold reweighting and `ligeia check` to real reruns, and to mocks with planted faults."""

import argparse
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
from parts import Json, Rows
from posteriors import BUILD, MAX_SIGMA

FOLDER = BUILD / "bench/robustness"
MAX_CHECK_SECONDS = 600
LEFT_OUT = 3
MODEL = {"mass": "power_law_peak", "rate": "power_law"}
TRUTH = {
    "H0": 70, "Om0": 0.3, "alpha": 3.4, "mmin": 5, "mmax": 80, "delta_m": 4,
    "mu_g": 34, "sigma_g": 2, "lambda_peak": 0.1, "beta": 1, "gamma": 2,
}  # fmt: skip
FREE = {"H0": [20, 140], "alpha": [0, 8], "mmax": [50, 200], "mu_g": [20, 50], "gamma": [-2, 6]}
SAMPLER = {"name": "nested", "live_points": 1000, "min_ess": 4000}


def ligeia(*words: str | Path) -> None:
    command = [BUILD / "bin/ligeia", *words]
    subprocess.run(command, cwd=FOLDER, check=True, stdout=subprocess.DEVNULL)


def read(file: str) -> Json:
    return json.loads((FOLDER / file).read_text())


def write(file: str, content: Json) -> str:
    (FOLDER / file).write_text(json.dumps(content))
    return file


def moments(run: str) -> dict[str, tuple[float, float, float]]:
    """Each parameter's mean, width and the mean's Monte Carlo error."""
    found = {}
    with h5py.File(FOLDER / run / "posterior.nc") as file:
        for name, row in read(f"{run}/summary.json")["parameters"].items():
            draws = file["posterior"][name][:]
            found[name] = draws.mean(), draws.std(), draws.std() / np.sqrt(row["ess_bulk"])
    return found


def rerun(run: str, setting: str) -> str:
    ligeia("run", run, "--set", setting, "--seed", "2", "-o", "rerun", "--overwrite")
    return "rerun"


def hold_reweighted(run: str, setting: str) -> Rows:
    ligeia("reweight", run, "--set", setting, "-o", "reweighted", "--overwrite")
    ours, theirs = moments("reweighted"), moments(rerun(run, setting))
    worst = max(abs(ours[n][0] - theirs[n][0]) / np.hypot(ours[n][2], theirs[n][2]) for n in ours)
    ess = read("reweighted/summary.json")["reweighted"]["ess"]
    text = f"H0 {ours['H0'][0]:.1f}, rerun {theirs['H0'][0]:.1f}; ESS {ess:.0f}"
    yield f"{run}, {setting}", f"{text}; worst mean {worst:.1f} sigma off", worst < MAX_SIGMA


def hold_left_out(run: str, count: int) -> Rows:
    mean, width, error = moments(run)["H0"]
    events = sorted(read(f"{run}/check.json")["events"], key=lambda event: -event["surprise"])
    for event in events[:count]:
        other, _, its_error = moments(rerun(run, f"events.exclude={event['event']}"))["H0"]
        shift = (other - mean) / width
        sigma = np.linalg.norm([error / width, its_error / width, event["shift_error"]])
        text = f"{event['shift']:+.2f} widths, {event['method']}; rerun {shift:+.2f} +- {sigma:.2f}"
        yield (
            f"{run} without {event['event']}",
            text,
            abs(event["shift"] - shift) < MAX_SIGMA * sigma,
        )


def simulate(name: str, injections: int, seed: int = 1, **changes: float) -> Json:
    sizes = {"events": 80, "samples": 500, "injections": injections, "seed": seed}
    universe = {"model": MODEL, "parameters": TRUTH | changes, **sizes}
    ligeia("simulate", write("mock.json", universe), "-o", name)
    files = {key: f"{name}/{key}.h5" for key in ("events", "injections")}
    return {**files, "model": MODEL, "priors": {**TRUTH, **FREE}, "sampler": SAMPLER, "seed": 1}


def with_outlier(config: Json) -> Json:
    """Its primary has about 150 solar masses, where the population ends at 80."""
    with h5py.File(shutil.copy(FOLDER / config["events"], FOLDER / "planted.h5"), "r+") as file:
        mass, distance = np.exp(0.05 * np.random.default_rng(1).normal(size=(2, 500)))
        columns = {"mass_1": 200 * mass, "mass_2": 160 * mass, "prior": np.ones(500)}
        file.create_group("planted").update({**columns, "luminosity_distance": 1800 * distance})
    return {**config, "events": "planted.h5"}


def on_mocks() -> Rows:
    sound = simulate("ample", 100_000)
    no_peak = {**sound["priors"], "lambda_peak": 0, "mu_g": 34}
    cases = {
        "sound": (sound, None),
        "sound_2": (simulate("ample_2", 100_000, seed=2), None),
        "sound_3": (simulate("ample_3", 100_000, seed=3), None),
        # A flatter spectrum shows its edge, so that a heavier event contradicts it.
        "outlier": (with_outlier(simulate("flat", 100_000, alpha=0.5)), "outlier"),
        "few_injections": ({**simulate("few", 4000), "stability": {"rule": "none"}}, "injections"),
        "no_peak": ({**sound, "priors": no_peak}, "model"),
    }
    for name, (config, expected) in cases.items():
        ligeia("run", write(f"{name}.json", config), "-o", name)
        ligeia("check", name)
        kinds = sorted({flag["kind"] for flag in read(f"{name}/check.json")["flags"]})
        yield (
            name,
            f"flags: {', '.join(kinds) or 'none'}",
            expected in kinds if expected else not kinds,
        )
    yield from hold_left_out("sound", LEFT_OUT)
    yield from hold_left_out("outlier", 1)
    for setting in (
        "priors.H0.normal=[70,10]",
        'events.exclude=["event_00001","event_00002"]',
        "events.max_samples=250",
    ):
        yield from hold_reweighted("sound", setting)


def on_real_data(config: Path) -> Rows:
    ligeia("run", config.absolute(), "-o", "real")
    start = time.perf_counter()
    ligeia("check", "real")
    seconds = time.perf_counter() - start
    yield f"check of {config.name}", f"{seconds:.0f} s", seconds < MAX_CHECK_SECONDS
    yield from hold_left_out("real", 2)
    yield from hold_reweighted("real", "priors.H0=[40,140]")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path, nargs="?", help="an analysis to take, and no mocks")
    config = parser.parse_args().config
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    missed = False
    for label, figure, met in on_real_data(config) if config else on_mocks():
        print(f"{label:56} {figure}{'' if met else '   MISSED'}", flush=True)
        missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
