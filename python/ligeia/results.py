"""Results as ArviZ data."""

import json
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from . import _core
from .configs import Json, PathLike

if TYPE_CHECKING:
    from xarray import DataTree


class NotConvergedWarning(UserWarning):
    """The result was kept, but its numbers must not be used."""


def warn_unless_converged(converged: bool) -> None:
    if not converged:
        message = "not converged: do not use these numbers; raise the sampler's cap"
        warnings.warn(message, NotConvergedWarning, stacklevel=3)


def read_result(folder: PathLike) -> "DataTree":
    """A run's posterior.nc, held in memory. docs/files.md lists its groups."""
    import xarray

    _core.read_summary(folder)
    with xarray.open_datatree(Path(folder) / "posterior.nc", engine="h5netcdf") as tree:
        return tree.load()


def summary(result: "DataTree") -> Json:
    """What summary.json holds: medians, intervals, the evidence and diagnostics."""
    return json.loads(result.attrs["summary"])
