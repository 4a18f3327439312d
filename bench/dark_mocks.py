"""What the benchmarks of dark sirens share."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from likelihood import BUILD
from numpy.typing import NDArray

Array = NDArray[np.float64]
Json = dict[str, Any]
# A label, a figure, and whether it meets its target.
Rows = Iterator[tuple[str, str, bool]]

FOLDER = BUILD / "bench/dark"
MODEL = {"mass": "power_law_peak", "rate": "power_law"}
TRUTH = {
    "H0": 67.9, "Om0": 0.3065, "alpha": 3.4, "mmin": 5, "mmax": 90, "delta_m": 4,
    "mu_g": 34, "sigma_g": 4, "lambda_peak": 0.04, "beta": 1.1, "gamma": 2.7,
}  # fmt: skip
# Near the values of DES Y6 Gold's r band, over about its area.
DES_SCHECHTER = {
    "phi_star": 0.0117, "m_star": -20.9, "alpha": -1.01, "brightest": -24.5, "faintest": -16,
    "z0": 0.26, "p_phi": -0.12, "q_m": -1.2, "q_alpha": -0.3,
}  # fmt: skip
DES_FOOTPRINT = {"ra_deg": 30, "dec_deg": -35, "radius_deg": 40.4}


@dataclass
class Outcome:
    output: str
    seconds: float
    megabytes: float


def ligeia(command: str, config: Path, content: Json, *words: str | Path) -> Outcome:
    """Writes a config, and runs the program on it in its folder."""
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(json.dumps(content))
    start = time.perf_counter()
    line = [BUILD / "bin/ligeia", command, config.name, *words]
    with subprocess.Popen(line, cwd=config.parent, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"ligeia {command} {config} failed\n{output}")
    return Outcome(output, time.perf_counter() - start, usage.ru_maxrss / 1000)


def simulate(folder: Path, universe: Json) -> None:
    ligeia("simulate", folder / "universe.json", universe, "-o", "mock", "--overwrite")


def build_prior(folder: Path, config: Json, *words: str) -> tuple[Outcome, Json]:
    """Of the mock's survey, unless the config names another."""
    content = {"survey": {"files": "mock/survey.fits", "band": "none"}, **config}
    outcome = ligeia(
        "galaxies", folder / "survey.json", content, "-o", "out", "--overwrite", *words
    )
    return outcome, json.loads((folder / "out/galaxies.json").read_text())


def analysis(method: str | None, **priors: object) -> Json:
    """Of the mock, with other parameters at the truth. With no method it is a spectral siren."""
    config: Json = {
        "events": "mock/events.h5",
        "injections": "mock/injections.h5",
        "model": MODEL,
        "priors": {**TRUTH, **priors},
    }
    if method:
        config["galaxies"] = {
            "prior": "out/prior.h5",
            "method": method,
            "sky_maps": "mock/sky_maps",
        }
    return config
