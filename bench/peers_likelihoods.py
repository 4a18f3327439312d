"""Power Law + Peak with a Madau-Dickinson rate, which Ligeia, gwpopulation and CHIMERA all have.

The peers run jitted in JAX's float64, which is how they are meant to be used.
"""

import json
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import CHIMERA
import gwpopulation
import h5py
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from baseline_jax import COLUMNS, median_seconds
from gwpopulation.experimental.cosmo_models import CosmoModel
from likelihood import prepare
from parts import Array, Rows, ligeia

Point = dict[str, float]
Peer = Callable[[Point], Any]

# With a higher mmin, one sample just above it outweighs an event in CHIMERA, which then gives up.
POINT = {
    "H0": 68.0, "Om0": 0.3, "alpha": 3.4, "beta": 1.1, "mmin": 2.5, "mmax": 90.0, "delta_m": 4.8,
    "lambda_peak": 0.04, "mu_g": 34.0, "sigma_g": 3.6, "gamma": 2.7, "kappa": 3.0, "zp": 1.9,
}  # fmt: skip
# The codes differ by a constant, so they are compared on the change of ln L to here.
MOVED = POINT | {"H0": 80.0, "alpha": 3.0, "gamma": 2.0}
ROUNDS = 3
MAX_GAP = 0.3


def read(folder: Path) -> tuple[list[Array], list[Array], float]:
    with h5py.File(folder / "events.h5") as events, h5py.File(folder / "injections.h5") as found:
        return (
            [np.array([events[name][column] for name in events]) for column in COLUMNS],
            [found[column][:] for column in COLUMNS],
            float(found.attrs["total_generated"]),
        )


def by_gwpopulation(events: list[Array], found: list[Array], generated: float) -> Peer:
    gwpopulation.set_backend("jax")

    def table(m1: Array, m2: Array, distance: Array, prior: Array) -> dict[str, Array]:
        names = "mass_1_detector", "mass_ratio", "luminosity_distance", "prior"
        return dict(zip(names, (m1, m2 / m1, distance, prior * m1), strict=True))

    def model() -> CosmoModel:
        mass = gwpopulation.models.mass.SinglePeakSmoothedMassDistribution(mmax=200, cache=False)
        rate = gwpopulation.models.redshift.MadauDickinsonRedshift(6, "FlatLambdaCDM")
        return CosmoModel([mass, rate], "FlatLambdaCDM")

    posteriors = [pd.DataFrame(table(*event)) for event in zip(*events, strict=True)]
    injections = {**table(*found), "total_generated": generated}
    likelihood = gwpopulation.hyperpe.HyperparameterLikelihood(
        posteriors,
        model(),
        selection_function=gwpopulation.vt.ResamplingVT(model(), injections, len(posteriors)),
        require_equal_samples=True,
    )
    names = {"lambda_peak": "lam", "mu_g": "mpp", "sigma_g": "sigpp", "zp": "z_peak"}
    return lambda point: likelihood.log_likelihood_ratio(
        {names.get(name, name): value for name, value in point.items()}
        | {"kappa": point["kappa"] + point["gamma"]}
    )


def by_chimera(events: list[Array], found: list[Array], generated: float) -> Peer:
    """It takes each event's term from a kernel density estimate in redshift, in Gpc."""
    m1, m2, distance, prior = map(jnp.asarray, events)
    samples = CHIMERA.data.theta_pe_det(m1, m2, distance / 1e3, pe_prior=prior)
    m1, m2, distance, prior = map(jnp.asarray, found)
    injections = CHIMERA.data.theta_inj_det(m1, m2, distance / 1e3, prior)
    cosmology = CHIMERA.cosmo.flrw(H0=POINT["H0"], Om0=POINT["Om0"])
    likelihood = CHIMERA.hyperlikelihood(
        samples,
        CHIMERA.compute_z_grids(cosmology, samples, {"H0": [40, 100]}),
        CHIMERA.population(cosmology, CHIMERA.mass.plp(), CHIMERA.rate.madau_dickinson()),
        CHIMERA.selection_function(injections, generated),
    )
    names = {"mmin": "m_low", "mmax": "m_high"}
    return lambda point: likelihood(**{names.get(name, name): x for name, x in point.items()})


def measure_all() -> Rows:
    jax.config.update("jax_enable_x64", True)
    folder = prepare(150, 3000, 1_000_000)
    config = {
        "events": "events.h5",
        "injections": "injections.h5",
        "model": {"mass": "power_law_peak"},
        "priors": {name: [0.5 * value, 1.5 * value] for name, value in POINT.items()},
    }

    def ours(command: str, *points: Point) -> Any:  # noqa: ANN401
        (folder / "points.json").write_text(json.dumps(points))
        return json.loads(
            ligeia(command, folder / "plp.json", config, "--points", "points.json").output
        )

    before, after = (one["log_likelihood"] for one in ours("eval", POINT, MOVED))
    for name, make in (("gwpopulation", by_gwpopulation), ("CHIMERA", by_chimera)):
        peer = make(*read(folder))
        value, both = jax.jit(peer), jax.jit(jax.value_and_grad(peer))
        change = float(value(MOVED) - value(POINT))
        text = f"{change:.3f}, against Ligeia's {after - before:.3f}"
        yield f"{name}: a change of ln L", text, abs(change - (after - before)) < MAX_GAP
        broken = [key for key, slope in both(POINT)[1].items() if not jnp.isfinite(slope)]
        yield f"{name}: its gradient is not finite in", ", ".join(broken) or "nothing", True
        rounds = [
            (ours("bench", POINT), median_seconds(value, POINT), median_seconds(both, POINT))
            for _ in range(ROUNDS)
        ]
        for place, key in ((1, "value_seconds"), (2, "whole_gradient_seconds")):
            own = statistics.median(turn[0][key] for turn in rounds)
            theirs = statistics.median(turn[place] for turn in rounds)
            text = f"{1e3 * theirs:.0f} ms, against {1e3 * own:.2f}: {theirs / own:.0f} times"
            yield f"{name}: {key.split('_')[-2]}", text, theirs > own
