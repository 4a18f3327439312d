"""A whole posterior of the size of the DES analysis: 141 events, FullPop-4.0, 23 parameters."""

import json

from dark_mocks import DES_SCHECHTER, FOLDER, analysis, build_prior
from dark_scale import LIMITS, prior, survey
from likelihood import BENCH
from parts import Rows, ligeia, simulate

EXAMPLE = BENCH.parent / "examples/des/fullpop4.prior"
MODEL = {"mass": "fullpop4", "secondary": "pairing", "rate": "madau_dickinson"}
# GWTC-4.0's medians.
TRUTH = {
    "H0": 72.9, "Om0": 0.3065, "gamma": 3.57, "kappa": 2.97, "zp": 2.59,
    "alpha_1": 2.52, "alpha_2": 1.79, "beta_1": 1.3, "beta_2": 2.62,
    "mmin": 0.99, "mmax": 93.8, "delta_m": 0.074, "delta_mmax": 0.035,
    "mu_g_low": 8.98, "mu_g_high": 26.7, "sigma_g_low": 0.77, "sigma_g_high": 7.8,
    "lambda_g": 0.18, "lambda_g_low": 0.72, "dip_depth": 0.52,
    "dip_low": 2.33, "dip_high": 7.23, "delta_dip_low": 0.11, "delta_dip_high": 0.14,
}  # fmt: skip
MAX_SECONDS = 3600


def measure_all() -> Rows:
    folder = FOLDER / "posterior"
    galaxies = {**survey(LIMITS[0]), "sky_error_deg": 10}
    sizes = {"events": 141, "samples": 3000, "injections": 300_000, "sensitivity": 0.6}
    simulate(folder, {"model": MODEL, "parameters": TRUTH, "galaxies": galaxies, **sizes})
    build_prior(folder, {"prior": prior(LIMITS[0]), "schechter": DES_SCHECHTER})
    config = {**analysis("smoothed"), "model": MODEL, "priors": str(EXAMPLE), "seed": 1}
    outcome = ligeia("run", folder / "analysis.json", config, "-o", "run", "--overwrite")
    print(outcome.output)
    summary = json.loads((folder / "run/summary.json").read_text())
    text = f"{outcome.seconds:.0f} s, {outcome.megabytes:.0f} MB, {summary['evaluations']}"
    yield "141 events converge", text, outcome.seconds < MAX_SECONDS
