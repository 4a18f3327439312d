"""The time to a converged 3sPL posterior, beside an extrapolation of NumPyro's on the baseline.

That would take a day, so its two factors are measured apart. NumPyro runs briefly on the baseline,
for its time a gradient. For the number of gradients, it runs whole chains on the same events with
an eighth of the samples and eight times the variance allowed, by Ligeia's smoothed likelihood.
They start at the truth, and their edges are five times as smooth as the baseline's: both help it.
"""

import json
import math
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import arviz as az
import baseline_jax
import h5py
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from likelihood import BENCH, prepare
from numpyro import distributions
from parts import Array, Json, Rows
from parts import ligeia as program

import ligeia

Point = dict[str, jax.Array]

SIZES = 150, 3000, 1_000_000
PRIORS = {"file": str(BENCH.parent / "examples/gwtc4/3spl.prior"), "H0": [10, 200], "Om0": [0, 1]}
TRUTH = json.loads((BENCH / "truth.json").read_text())
SHARES = "lambda_1", "lambda_2"
REDUCTION = 8
BASELINE_SMOOTHING = 0.01
PENALTY = 100
# As Ligeia's defaults are.
CHAINS, WARMUP, LEAST_ESS = 4, 400, 400
DRAWS = 300
LEAST_SPEEDUP = 50


def config(**changes: Json) -> Json:
    folder = prepare(*SIZES)
    files = {name: str(folder / f"{name}.h5") for name in ("events", "injections")}
    model = {"mass": "3spl", "secondary": "gaussian_ratio"}
    return {**files, "model": model, "priors": PRIORS, "seed": 1, **changes}


def reduced_analysis() -> ligeia.Analysis:
    whole = config(stability={"max_variance": REDUCTION})
    with h5py.File(whole.pop("events")) as file:
        events = {name: {key: file[name][key][::REDUCTION] for key in file[name]} for name in file}
    with h5py.File(whole.pop("injections")) as file:
        injections = {key: file[key][::REDUCTION] for key in file} | dict(file.attrs)
    injections["total_generated"] /= REDUCTION
    return ligeia.Analysis(whole, events=events, injections=injections, threads=1)


def make_chain(
    log_likelihood: Callable[[Point], jax.Array],
    priors: Json,
    warmup: int,
    draws: int,
    depth: int = 10,
) -> numpyro.infer.MCMC:
    def model() -> None:
        point = {
            name: numpyro.sample(name, distributions.Uniform(*map(float, priors[name])))
            for name in TRUTH
            if name not in SHARES
        }
        shares = numpyro.sample("shares", distributions.Dirichlet(jnp.ones(3)))
        numpyro.factor(
            "likelihood", log_likelihood(point | dict(zip(SHARES, shares[:2], strict=True)))
        )

    first, second = (TRUTH[name] for name in SHARES)
    start = TRUTH | {"shares": jnp.array([first, second, 1 - first - second])}
    kernel = numpyro.infer.NUTS(
        model, init_strategy=numpyro.infer.init_to_value(values=start), max_tree_depth=depth
    )
    return numpyro.infer.MCMC(kernel, num_warmup=warmup, num_samples=draws, progress_bar=False)


def seconds_a_gradient(priors: Json) -> float:
    """From the second of two short runs, so that compiling does not count."""
    data = baseline_jax.load(prepare(*SIZES))
    chain = make_chain(
        lambda point: baseline_jax.log_likelihood(point, *data, BASELINE_SMOOTHING),
        priors,
        8,
        15,
        5,
    )
    chain.run(jax.random.key(0), extra_fields=["num_steps"])
    chain.post_warmup_state = chain.last_state
    chain.run(jax.random.key(1), extra_fields=["num_steps"])
    start = time.perf_counter()
    chain.run(jax.random.key(2), extra_fields=["num_steps"])
    steps = int(chain.get_extra_fields()["num_steps"].sum())
    return (time.perf_counter() - start) / steps


def count_chain(priors: Json, seed: int) -> tuple[int, int, Array]:
    """The gradients of warm-up and of sampling, and the draws [DRAWS, D]."""
    jax.config.update("jax_enable_x64", True)
    analysis = reduced_analysis()

    def on_host(values: Array) -> Array:
        found = analysis.problem.forces(np.asarray(values)[None], 1, PENALTY)
        wall = PENALTY * np.sum(np.maximum(found.smoothed_margins[0], 0) ** 2)
        return np.append(found.force[0], found.smoothed_log_likelihood[0] - wall)

    def evaluate(values: jax.Array) -> tuple[jax.Array, jax.Array]:
        both = jax.pure_callback(on_host, jax.ShapeDtypeStruct((values.size + 1,), float), values)
        return both[-1], both[:-1]

    smoothed = jax.custom_vjp(lambda values: evaluate(values)[0])
    smoothed.defvjp(evaluate, lambda force, seed: (seed * force,))
    chain = make_chain(
        lambda point: smoothed(jnp.array([point[name] for name in analysis.names])),
        priors,
        WARMUP,
        DRAWS,
    )
    chain.warmup(jax.random.key(seed), collect_warmup=True, extra_fields=["num_steps"])
    warming = int(chain.get_extra_fields()["num_steps"].sum())
    chain.run(chain.post_warmup_state.rng_key, extra_fields=["num_steps"])
    draws = np.column_stack(list(chain.get_samples().values()))
    return warming, int(chain.get_extra_fields()["num_steps"].sum()), draws


def measure_all() -> Rows:
    priors = reduced_analysis().config["priors"]
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        warming, sampling, draws = zip(
            *pool.map(partial(count_chain, priors), range(CHAINS)), strict=True
        )
    columns = np.transpose(draws, (2, 0, 1))
    ess = min(min(az.ess(one), az.ess(one, method="tail", prob=(0.05, 0.95))) for one in columns)
    r_hat = max(az.rhat(one) for one in columns)
    text = (
        f"{sum(warming)} and {sum(sampling)}, for an ESS of {ess:.0f} and an R-hat of {r_hat:.3f}"
    )
    yield "NumPyro's gradients in warm-up and after", text, True
    gradients = math.ceil(sum(warming) + sum(sampling) * LEAST_ESS / ess)
    each = seconds_a_gradient(priors)
    text = f"{gradients} gradients of {1e3 * each:.0f} ms: {gradients * each:.0f} s"
    yield f"NumPyro, extrapolated to an ESS of {LEAST_ESS}", text, True

    folder = prepare(*SIZES)
    ours = program("run", folder / "posterior.json", config(), "-o", "posterior", "--overwrite")
    calls = json.loads((folder / "posterior/summary.json").read_text())["evaluations"]
    text = f"{calls['gradient']} gradients and {calls['value']} values: {ours.seconds:.0f} s"
    yield "Ligeia, with its audits, evidence and results", text, True
    ratio = gradients * each / ours.seconds
    yield "The ratio", f"{ratio:.0f}", ratio >= LEAST_SPEEDUP
