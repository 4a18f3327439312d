"""Those of the program's commands that need no analysis."""

import json
from collections.abc import Sequence
from pathlib import Path

from . import _core
from .configs import Config, Json, PathLike, source_of


def simulate(
    config: Config, folder: PathLike, *, seed: int | None = None, overwrite: bool = False
) -> dict[str, Path]:
    """Writes a mock as `ligeia simulate` does. Returns the keys of a config that name its files."""
    _core.simulate(source_of(config), folder, seed, overwrite)
    return {name: Path(folder).absolute() / f"{name}.h5" for name in ("events", "injections")}


def galaxies(
    config: Config, folder: PathLike, *, seed: int | None = None, overwrite: bool = False
) -> Json:
    """Builds a redshift prior as `ligeia galaxies` does, and returns its summary."""
    _core.galaxies(source_of(config), folder, seed, _core.available_threads(), overwrite)
    return json.loads((Path(folder) / "galaxies.json").read_bytes())


def report(
    *sources: PathLike,
    folder: PathLike | None = None,
    labels: Sequence[str] = (),
    overwrite: bool = False,
) -> Path:
    """Writes a report as `ligeia report` does, and returns the path of its page."""
    from .reporting import write_report

    output = None if folder is None else Path(folder)
    return write_report([*map(Path, sources)], output, labels, overwrite)
