"""Benchmarks of mock catalogues. Each prints its figures, and fails if one misses its target."""

import sys

from parts import run_part

PARTS = {
    "snr": "a network's SNRs beside bilby's",
    "scale": "time and memory at the O5 example's full size",
    "ranks": "one posterior on one, two and four MPI ranks",
    "calibration": "whether the truth's ranks are uniform under each sampler",
}

if __name__ == "__main__":
    sys.exit(run_part("forecast", PARTS))
