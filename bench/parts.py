"""What benchmarks of several parts share: calls of the program, and a table of targets."""

import argparse
import importlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from likelihood import BUILD
from numpy.typing import NDArray

Array = NDArray[np.float64]
Json = dict[str, Any]
# A label, a figure, and whether it meets its target.
Rows = Iterator[tuple[str, str, bool]]


@dataclass
class Outcome:
    output: str
    seconds: float
    megabytes: float


def ligeia(
    command: str, config: Path, content: Json, *words: str | Path, ranks: int = 1
) -> Outcome:
    """Writes a config, and runs the program on it in its folder."""
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(json.dumps(content))
    start = time.perf_counter()
    launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
    line = [*launcher, BUILD / "bin/ligeia", command, config.name, *words]
    with subprocess.Popen(line, cwd=config.parent, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"ligeia {command} {config} failed\n{output}")
    return Outcome(output, time.perf_counter() - start, usage.ru_maxrss / 1000)


def simulate(folder: Path, universe: Json) -> None:
    ligeia("simulate", folder / "universe.json", universe, "-o", "mock", "--overwrite")


def run_part(subject: str, parts: dict[str, str]) -> int:
    """Prints the rows of the module SUBJECT_PART, and fails if one misses its target."""
    parser = argparse.ArgumentParser()
    meanings = "; ".join(f"{name}: {meaning}" for name, meaning in parts.items())
    parser.add_argument("part", nargs="?", default=next(iter(parts)), choices=parts, help=meanings)
    rows = []
    for row in importlib.import_module(f"{subject}_{parser.parse_args().part}").measure_all():
        print(*row[:2], sep=": ", file=sys.stderr)
        rows.append(row)
    print()
    for label, figure, met in rows:
        print(f"{label:58}{figure}{'' if met else '   MISSED'}")
    return 0 if all(met for _, _, met in rows) else 1
