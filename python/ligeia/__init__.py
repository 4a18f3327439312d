"""The Hubble constant and the black-hole population from gravitational-wave catalogues."""

# The extension links to PyTorch's libraries, which this import loads.
import torch  # noqa: F401

from . import _core
from ._core import Axis, InputError, Parameters, Prior
from .analysis import Analysis
from .commands import galaxies, report, simulate
from .components import (
    Branch,
    Column,
    Parameter,
    SpinBranch,
    cosmology,
    extra,
    joint,
    mass_ratio,
    mass_spectrum,
    propagation,
    rate,
    secondary,
    spin,
)
from .results import NotConvergedWarning, read_result, summary
from .sampling import sample
from .studies import check, merge, reweight, sweep

__version__ = _core.version()
__all__ = [
    "Analysis",
    "Axis",
    "Branch",
    "Column",
    "InputError",
    "NotConvergedWarning",
    "Parameter",
    "Parameters",
    "Prior",
    "SpinBranch",
    "check",
    "cosmology",
    "extra",
    "galaxies",
    "joint",
    "mass_ratio",
    "mass_spectrum",
    "merge",
    "propagation",
    "rate",
    "read_result",
    "report",
    "reweight",
    "sample",
    "secondary",
    "simulate",
    "spin",
    "summary",
    "sweep",
]
