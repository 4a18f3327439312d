"""What the benchmarks of dark sirens share."""

import json
from pathlib import Path

from likelihood import BUILD
from parts import Json, Outcome, ligeia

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
