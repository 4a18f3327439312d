"""Benchmarks of dark sirens. Each prints its figures, and fails if one misses its target."""

import sys

from parts import run_part

PARTS = {
    "peer": "agreement and speed beside gwcosmo",
    "coverage": "whether H0 intervals hold the truth at their stated rate",
    "scale": "time and memory for 1e7 and 1e8 galaxies, and the luminosity function",
    "posterior": "141 events with FullPop-4.0 and a DES-like survey",
}

if __name__ == "__main__":
    sys.exit(run_part("dark", PARTS))
