"""From one run to a paper: docs/sweeps.md and docs/checks.md describe these commands."""

import csv
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _core
from .configs import Config, Json, PathLike, on_gpu, source_of
from .results import read_result, warn_unless_converged

if TYPE_CHECKING:
    from xarray import DataTree

type Changes = Mapping[str, Any]


def sweep(
    config: Config,
    folder: PathLike,
    changes: Changes | None = None,
    *,
    overwrite: bool = False,
    device: str = "cpu",
    progress: bool = False,
) -> list[dict[str, str]]:
    """Makes the runs that `folder` lacks, and returns the rows of its table.csv."""
    source = source_of(config, changes)
    converged, failures = _core.sweep(source, folder, overwrite, on_gpu(device), progress)
    if failures:
        raise _core.InputError("\n".join(failures))
    warn_unless_converged(converged)
    return list(csv.DictReader((Path(folder) / "table.csv").read_text().splitlines()))


def merge(*runs: PathLike, folder: PathLike, overwrite: bool = False) -> "DataTree":
    """Joins runs of one config with different seeds."""
    summary = _core.merge([*map(source_of, runs)], folder, overwrite)
    warn_unless_converged(json.loads(summary)["converged"])
    return read_result(folder)


def reweight(
    run: PathLike,
    changes: Changes,
    folder: PathLike,
    *,
    overwrite: bool = False,
    device: str = "cpu",
) -> "DataTree":
    """Takes changes such as {"priors.H0": [50, 90]}. Raises InputError if a new run is needed."""
    _core.reweight(source_of(run, changes), folder, overwrite, on_gpu(device))
    return read_result(folder)


def check(
    run: PathLike, parameter: str = "H0", *, device: str = "cpu", progress: bool = False
) -> Json:
    """Writes check.json to the run's folder, and returns what it holds."""
    return json.loads(_core.check(source_of(run), parameter, on_gpu(device), progress))
