"""Time the Python package beside C++, or run bilby's nessai through it, against targets."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import own_3spl
import torch
from likelihood import BENCH, BUILD, measure, prepare
from numpy.typing import NDArray
from posteriors import MAX_SIGMA

import ligeia

MAX_OVERHEAD = 1.1
MAX_OWN_MODEL = 1.5
LEAST_SPEEDUP = 5
ROUNDS = 9
LEVELS = np.array([0.05, 0.16, 0.5, 0.84, 0.95])


def median_seconds(call: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 20 or sum(times) < 0.5:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def calls_of(analysis: ligeia.Analysis) -> dict[str, Callable[[], object]]:
    truth = json.loads((BENCH / "truth.json").read_text())
    point = np.array([truth[name] for name in analysis.names], float)
    tensor, tracked = torch.tensor(point), torch.tensor(point, requires_grad=True)
    return {
        "log_posterior": lambda: analysis.log_posterior(point),
        "log_likelihood": lambda: analysis.log_likelihood(tensor),
        "value_and_gradient": lambda: analysis.value_and_gradient(point, smoothing=1),
        "log_likelihood and backward": lambda: analysis.log_likelihood(tracked).backward(),
    }


def time_calls(sizes: list[int]) -> bool:
    """Ratios are taken within each round, in which the three take turns."""
    file = prepare(*sizes) / "config.json"
    built_in = ligeia.Analysis(file)
    model = {"mass": own_3spl.spectrum, "secondary": own_3spl.ratio}
    ours, own = calls_of(built_in), calls_of(ligeia.Analysis({**built_in.config, "model": model}))
    rounds: dict[str, list[tuple[float, float, float]]] = {name: [] for name in ours}
    for _ in range(ROUNDS):
        program = measure(BUILD / "bin/ligeia", "bench", file, "--points", BENCH / "truth.json")
        keys = "value_seconds", "value_seconds", "whole_gradient_seconds", "exact_gradient_seconds"
        for name, key in zip(ours, keys, strict=True):
            rounds[name].append(
                (program[key], median_seconds(ours[name]), median_seconds(own[name]))
            )
    met = True
    print(f"{'ms':30}{'C++':>8}{'Python':>8}{'ratio':>7}{'own model':>11}{'ratio':>7}")
    for name, rows in rounds.items():
        times = 1e3 * np.array(rows)
        native, python, custom = np.median(times, 0)
        overhead, slowdown = np.median(times[:, 1:] / times[:, :-1], 0)
        met &= overhead < MAX_OVERHEAD and slowdown < MAX_OWN_MODEL
        print(f"{name:30}{native:8.3f}{python:8.3f}{overhead:7.2f}{custom:11.3f}{slowdown:7.2f}")
    print(f"targets: under {MAX_OVERHEAD} and {MAX_OWN_MODEL}")
    return met


def clocks() -> NDArray[np.float64]:
    return np.array([time.perf_counter(), time.process_time()])


def race_nessai(config: Path) -> bool:
    """Both have every core, for the likelihood and for PyTorch."""
    import bilby

    from ligeia.bilby import Likelihood

    folder = BUILD / "bench/nessai"
    analysis = ligeia.Analysis(config)
    likelihood = Likelihood(analysis)
    start = clocks()
    theirs = bilby.run_sampler(
        likelihood,
        likelihood.priors,
        sampler="nessai",
        nlive=2000,
        seed=1,
        outdir=str(folder),
        resume=False,
        clean=True,
        plot=False,
        nessai_plot=False,
    )
    their_seconds, their_cpu = clocks() - start
    start = clocks()
    nested = ligeia.summary(analysis.run(folder / "nested", sampler="nested", overwrite=True))
    our_seconds, our_cpu = clocks() - start
    speedup = their_seconds / our_seconds
    nuts = analysis.run(folder / "nuts", sampler="nuts", overwrite=True)
    worst = 0.0
    for name, row in ligeia.summary(nuts)["parameters"].items():
        quantiles = np.quantile(theirs.posterior[name], LEVELS)
        shares = (nuts["posterior"][name].values.reshape(-1, 1) < quantiles).mean(0)
        counts = min(row["ess_bulk"], row["ess_tail"]), len(theirs.posterior)
        errors = np.sqrt(LEVELS * (1 - LEVELS) * sum(1 / count for count in counts))
        worst = max(worst, np.abs((shares - LEVELS) / errors).max())
    stable = nested["log_evidence"] - np.log(nested["stable_fraction"])
    print(f"nessai: {their_seconds:.0f} s, {theirs.num_likelihood_evaluations} calls, ", end="")
    print(f"{len(theirs.posterior)} draws, ln Z {theirs.log_evidence:.2f}")
    print(f"nested: {our_seconds:.0f} s, ln Z {nested['log_evidence']:.2f}, ln(Z/F) {stable:.2f}")
    print(f"{speedup:.1f}x as fast, {their_cpu / our_cpu:.1f}x in CPU time; target {LEAST_SPEEDUP}")
    print(f"nessai's worst quantile is {worst:.1f} sigma from NUTS's; target under {MAX_SIGMA}")
    return speedup >= LEAST_SPEEDUP and worst < MAX_SIGMA


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nessai", type=Path, metavar="CONFIG", help="run nessai on this analysis")
    parser.add_argument("--sizes", type=int, nargs=3, default=[150, 3000, 1_000_000])
    args = parser.parse_args()
    return 0 if (race_nessai(args.nessai) if args.nessai else time_calls(args.sizes)) else 1


if __name__ == "__main__":
    sys.exit(main())
