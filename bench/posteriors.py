"""Sample and fit real analyses, and fail if one is slow, unconverged or off its reference."""

import argparse
import json
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np

BUILD = Path(__file__).resolve().parents[1] / "build"
MAX_SECONDS = {"nuts": {"plp": 180, "3spl": 900}, "nested": {"plp": 120, "3spl": 600}}
REFERENCE_ESS = {"plp": 59_000, "3spl": 1300}
# Among a hundred quantiles, chance passes this once in 150 runs.
MAX_SIGMA = 4
VALUES_PER_GRADIENT = 3


@dataclass
class Row:
    """An analysis' figures, and the targets that it missed."""

    figures: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    def add(self, figure: str, met: bool = True) -> None:
        self.figures.append(figure)
        if not met:
            self.missed.append(figure)


def call(command: str, config: Path, output: Path, seed: int) -> tuple[dict[str, Any], float]:
    """The summary that a command wrote, and its wall time."""
    words = BUILD / "bin/ligeia", command, config, "-o", output, f"--seed={seed}", "--overwrite"
    start = time.perf_counter()
    status = subprocess.run(list(words), stdout=subprocess.DEVNULL).returncode
    if status not in (0, 3):
        sys.exit(status)
    return json.loads((output / "summary.json").read_text()), time.perf_counter() - start


def with_sampler(original: Path, sampler: str) -> Path:
    config = json.loads(original.read_text())
    for key in ("events", "injections"):
        config[key] = str((original.parent / config[key]).resolve())
    copy = BUILD / "bench" / sampler / original.name
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_text(json.dumps({**config, "sampler": {"name": sampler}}))
    return copy


def worst_quantile(name: str, output: Path, known: dict[str, Any]) -> float:
    """How far the share of draws under a reference quantile strays, in Monte Carlo errors."""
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


def calls(counts: dict[str, int]) -> int:
    return counts["value"] + VALUES_PER_GRADIENT * counts["gradient"]


def measure(name: str, sampler: str, reference: Path, seed: int) -> Row:
    config = with_sampler(reference / "configs" / f"{name}.json", sampler)
    output = config.with_suffix("")
    summary, seconds = call("run", config, output, seed)
    known = json.loads((reference / "posteriors.json").read_text())
    truth = known.get(name)
    row = Row()
    row.add(f"{seconds:.0f} s", seconds < MAX_SECONDS[sampler].get(name, np.inf))
    if not summary["converged"]:
        row.add("not converged", False)
        return row

    cost = calls(summary["evaluations"])
    ess = min(one["ess_bulk"] for one in summary["parameters"].values())
    peer = truth["nessai"] if truth and sampler == "nested" else {"calls": np.inf, "ess": 0}
    row.add(f"{cost} calls", cost <= peer["calls"] / 2)
    row.add(f"ESS {ess:.0f}", ess >= peer["ess"])
    if sampler == "nuts":
        each = calls(summary["sampler"]["evaluations_after_warmup"]) / VALUES_PER_GRADIENT / ess
        row.add(f"{each:.0f} gradients per ESS", each <= 150 or not truth)
    keys = "log_evidence", "log_evidence_error", "stable_fraction"
    evidence, error, fraction = (summary[key] for key in keys)
    agrees = not truth or (abs(evidence - truth["log_evidence"]) < 0.15 and error < 0.1)
    row.add(f"ln Z {evidence:.3f} +- {error:.3f}", agrees)
    row.add(f"F {fraction:.4f}", not truth or abs(fraction / truth["stable_fraction"] - 1) < 0.1)
    if not truth:
        return row

    sigma = worst_quantile(name, output, known)
    row.add(f"worst quantile {sigma:.1f} sigma", sigma < MAX_SIGMA)
    fit, seconds = call("fit", config, config.with_suffix(".fit"), seed)
    with h5py.File(output / "posterior.nc") as file:
        lead = fit["best"]["log_likelihood"] - file["sample_stats/total_log_likelihood"][:].max()
    row.add(f"fit {seconds:.1f} s, {lead:.2f} above the best draw", seconds < 30 and lead > -0.1)
    return row


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(REFERENCE_ESS))
    parser.add_argument("--sampler", choices=MAX_SECONDS, default="nuts")
    parser.add_argument("--reference", type=Path, default=BUILD.parents[1] / "shared/reference")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if not args.reference.is_dir():
        parser.error(f"there are no reference analyses at {args.reference}")
    rows = {name: measure(name, args.sampler, args.reference, args.seed) for name in args.names}
    for name, row in rows.items():
        print(f"{name:12}", *row.figures, *(f"MISSED: {one}" for one in row.missed), sep=" | ")
    return 1 if any(row.missed for row in rows.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
