"""Sample real analyses, and fail if one is slow, unconverged or off its reference quantiles."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np

BUILD = Path(__file__).resolve().parents[1] / "build"
MAX_SECONDS = {"plp": 180, "3spl": 900}
REFERENCE_ESS = {"plp": 59_000, "3spl": 1300}
# Among a hundred quantiles, chance passes this once in 150 runs.
MAX_SIGMA = 4


def worst_quantile(name: str, output: Path, reference: Path) -> float:
    """How far the share of draws under a reference quantile strays, in Monte Carlo errors."""
    known = json.loads((reference / "posteriors.json").read_text())
    parameters = json.loads((output / "summary.json").read_text())["parameters"]
    levels = np.array(known["levels"])
    worst = 0.0
    with h5py.File(output / "posterior.nc") as file:
        for parameter, quantiles in known[name]["quantiles"].items():
            shares = (file["posterior"][parameter][:].reshape(-1, 1) < quantiles).mean(axis=0)
            ess = min(parameters[parameter]["ess_bulk"], parameters[parameter]["ess_tail"])
            errors = np.sqrt(levels * (1 - levels) * (1 / ess + 1 / REFERENCE_ESS[name]))
            worst = max(worst, np.abs((shares - levels) / errors).max())
    return worst


def run(name: str, reference: Path, seed: int) -> tuple[str, bool]:
    """One row of the table, and whether its targets were met."""
    output = BUILD / "bench" / name
    command = BUILD / "bin/ligeia", "run", reference / "configs" / f"{name}.json", "-o", output
    start = time.perf_counter()
    process = subprocess.run([*command, f"--seed={seed}", "--overwrite"], stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - start
    if process.returncode != 0:
        return f"{name:12} exit status {process.returncode}", False

    summary = json.loads((output / "summary.json").read_text())
    sampler = summary["sampler"]
    divergent = sampler["divergences"] / sampler["transitions"] / sampler["chains"]
    row = f"{name:12}{seconds:8.0f}{summary['evaluations']['gradient']:11}{divergent:11.1%}"
    row += f"{summary['audits'][-1]['spread']:8.3f}"
    if name not in MAX_SECONDS:
        return row, True
    sigma = worst_quantile(name, output, reference)
    return f"{row}{sigma:10.1f} sigma", seconds < MAX_SECONDS[name] and sigma < MAX_SIGMA


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(MAX_SECONDS))
    parser.add_argument("--reference", type=Path, default=BUILD.parents[1] / "shared/reference")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if not args.reference.is_dir():
        parser.error(f"there are no reference analyses at {args.reference}")
    results = [run(name, args.reference, args.seed) for name in args.names]
    print(f"{'':12} seconds  gradients  divergent   audit  worst quantile")
    print(*(row for row, _ in results), sep="\n")
    return 0 if all(met for _, met in results) else 1


if __name__ == "__main__":
    sys.exit(main())
