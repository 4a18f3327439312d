"""Time the 3sPL likelihood beside baseline_jax.py, and fail if a target is missed."""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
BUILD = BENCH.parent / "build"
# Ligeia's key, JAX's, and the least ratio.
TIMES = {
    "value": ("value_seconds", "value_seconds", 8),
    "whole step": ("whole_gradient_seconds", "gradient_seconds", 20),
    "NUTS step": ("gradient_seconds", "gradient_seconds", 30),
}
MAX_MEGABYTES = 600


def measure(*command: str | Path) -> dict[str, Any]:
    """The JSON that a command prints, with its peak memory added."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return {**json.loads(output), "megabytes": usage.ru_maxrss / 1000}


def prepare(events: int, samples: int, injections: int) -> Path:
    """The folder of a catalogue and its config, made on first use."""
    folder = BUILD / "bench" / f"catalog-{events}x{samples}+{injections}"
    if not (folder / "config.json").exists():
        sizes = [f"--events={events}", f"--samples={samples}", f"--injections={injections}"]
        subprocess.run([sys.executable, BENCH / "make_catalog.py", folder, *sizes], check=True)
        truth = json.loads((BENCH / "truth.json").read_text())
        config = {
            "events": "events.h5",
            "injections": "injections.h5",
            "model": {"mass": "3spl", "secondary": "gaussian_ratio"},
            "priors": {name: [0.9 * value, 1.1 * value] for name, value in truth.items()},
        }
        (folder / "config.json").write_text(json.dumps(config))
    return folder


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=150)
    parser.add_argument("--samples", type=int, default=3000)
    parser.add_argument("--injections", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5, help="turns that each program takes")
    args = parser.parse_args()
    folder = prepare(args.events, args.samples, args.injections)

    ligeia = BUILD / "bin/ligeia", "bench", folder / "config.json", "--points", BENCH / "truth.json"
    rounds = [
        (measure(*ligeia), measure(sys.executable, BENCH / "baseline_jax.py", folder))
        for _ in range(args.rounds)
    ]
    ours, jax = (
        {key: statistics.median(turn[side][key] for turn in rounds) for key in rounds[0][side]}
        for side in (0, 1)
    )

    met = ours["megabytes"] < MAX_MEGABYTES
    print(f"{'':10}{'Ligeia':>12}{'JAX':>12}{'ratio':>8}  target")
    for label, (key, peers_key, least) in TIMES.items():
        ratio = jax[peers_key] / ours[key]
        met &= ratio >= least
        times = f"{1e3 * ours[key]:9.2f} ms{1e3 * jax[peers_key]:9.2f} ms"
        print(f"{label:10}{times}{ratio:7.1f}x  {least}x")
    sizes = f"{ours['megabytes']:9.0f} MB{jax['megabytes']:9.0f} MB"
    print(f"{'memory':10}{sizes}{'':10}{MAX_MEGABYTES} MB")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
