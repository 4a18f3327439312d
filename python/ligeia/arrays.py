"""Arrays go through files in the plain layout, so that they get the readers' checks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._core import InputError

# Columns and single numbers, by their names in docs/files.md. A DataFrame will do.
type Table = Mapping[str, ArrayLike]


def _fill(group: Any, table: Table) -> None:  # noqa: ANN401
    for name in table:
        values = np.asarray(table[name])
        if values.dtype.kind not in "fiub":
            continue
        if values.ndim == 0:
            group.attrs[name] = float(values)
        else:
            group[name] = values.astype(np.float64)


def write_events(events: Mapping[str, Table], file: Path) -> Path:
    import h5py

    with h5py.File(file, "w") as root:
        for name, table in events.items():
            if not isinstance(name, str) or "/" in name or name in ("", "."):
                raise InputError(f"events: {name!r} cannot name an event; use text with no /")
            _fill(root.create_group(name), table)
    return file


def write_injections(injections: Table, file: Path) -> Path:
    import h5py

    with h5py.File(file, "w") as root:
        _fill(root, injections)
    return file
