"""Ligeia beside other codes, on the benchmark catalogue. A part fails if it misses its target."""

import sys

from parts import run_part

PARTS = {
    "likelihoods": "a value and a gradient, beside gwpopulation's and CHIMERA's",
    "numpyro": "a converged posterior, beside NumPyro's NUTS on the JAX baseline",
}

if __name__ == "__main__":
    sys.exit(run_part("peers", PARTS))
