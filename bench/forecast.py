"""Benchmarks of mock catalogues. Each prints its figures, and fails if one misses its target."""

import sys

from parts import run_part

PARTS = {
    "snr": "a network's SNRs beside bilby's",
    "o5": "the O5 example's mock and posterior, at full size",
    "ranks": "one posterior on one, two and four MPI ranks",
    "calibration": "whether the truth's ranks are uniform under each sampler",
}

if __name__ == "__main__":
    sys.exit(run_part("forecast", PARTS))
