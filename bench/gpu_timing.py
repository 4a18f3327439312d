"""Time the GPU's likelihood beside baseline_jax.py's vmap, and fail if a target is missed."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import baseline_jax
import h5py
import jax
import jax.numpy as jnp
import numpy as np
from likelihood import BENCH, prepare

USUAL, LARGE = (150, 3000, 1_000_000), (1500, 10_000, 50_000_000)
REHEARSED_USUAL, REHEARSED_LARGE = (15, 300, 20_000), (150, 1000, 1_000_000)
BATCHES = (1, 64)
LEAST_SPEEDUP = 10
MAX_READS = 3
BYTES_PER_SAMPLE = 16  # Four float32 columns.


def write_plain(folder: Path) -> Path:
    """The catalogue as check_gpu.cpp reads it, which has no HDF5."""
    with h5py.File(folder / "events.h5") as events, h5py.File(folder / "injections.h5") as found:
        groups = [*events.values(), found]
        sizes = len(events), len(groups[0]["prior"]), len(found["prior"])
        columns = [group[name][:] for group in groups for name in baseline_jax.COLUMNS]
        values = np.concatenate([[*sizes, found.attrs["total_generated"]], *columns])
    values.tofile(folder / "plain")
    return folder / "plain"


def time_ours(program: Path, device: str, catalog: Path, *sizes: int) -> dict[str, Any]:
    command: list[str | Path] = [program, device, "time", catalog, BENCH / "truth.json"]
    result = subprocess.run([*command, *map(str, sizes)], stdout=subprocess.PIPE, text=True)
    print(result.stdout, end="", flush=True)
    result.check_returncode()
    return dict(json.loads(result.stdout))


def time_jax(folder: Path, batch: int) -> dict[str, float]:
    """Its points and results stay on the device, which ours do not."""
    truth = json.loads((BENCH / "truth.json").read_text())
    scatter = np.random.default_rng(1).uniform(0.99, 1.01, (len(truth), batch))
    points = {
        name: jnp.asarray(truth[name] * row) for name, row in zip(truth, scatter, strict=True)
    }
    data = baseline_jax.load(folder)
    functions = {
        "value_seconds": baseline_jax.log_likelihood,
        "gradient_seconds": jax.value_and_grad(baseline_jax.log_likelihood),
    }
    return {
        key: baseline_jax.median_seconds(
            jax.jit(jax.vmap(function, in_axes=(0, None, None, None))), points, *data
        )
        for key, function in functions.items()
    }


def bandwidth(count: int) -> float:
    """Bytes read and written in a second, by a pass over `count` floats."""
    return 8 * count / baseline_jax.median_seconds(jax.jit(jnp.negative), jnp.arange(1.0 * count))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("device", choices=["cuda", "cpu"], help="cpu rehearses, on small sizes")
    args = parser.parse_args()
    on_gpu = args.device == "cuda"
    usual, large = (USUAL, LARGE) if on_gpu else (REHEARSED_USUAL, REHEARSED_LARGE)
    folder = prepare(*usual)
    catalog = write_plain(folder)
    # Ours go first, since JAX keeps most of the card's memory.
    ours = time_ours(args.program, args.device, catalog, *usual, *BATCHES)
    ours_large = time_ours(args.program, args.device, catalog, *large, 1)["1"]["gradient_seconds"]
    theirs = {batch: time_jax(folder, batch) for batch in BATCHES}

    print(f"{jax.devices()[0].device_kind}, JAX {jax.__version__}; microseconds a point")
    print(f"{'':28}{'Ligeia':>10}{'JAX':>10}{'ratio':>8}")
    for batch in BATCHES:
        for key, label in (("value_seconds", "value"), ("gradient_seconds", "with gradient")):
            pair = 1e6 * ours[str(batch)][key] / batch, 1e6 * theirs[batch][key] / batch
            speedup = pair[1] / pair[0]
            print(f"batch {batch:<4}{label:18}{pair[0]:10.1f}{pair[1]:10.1f}{speedup:7.1f}x")
    samples = large[0] * large[1] + large[2]
    rate = bandwidth(2**31 - 2**20 if on_gpu else 2**24)
    reads = ours_large / (2 * BYTES_PER_SAMPLE * samples / rate)
    print(
        f"{samples:.2g} samples: {1e3 * ours_large:.2f} ms with gradient, or {reads:.2f} times "
        f"reading them twice at {rate / 1e9:.0f} GB/s"
    )
    print(f"targets: {LEAST_SPEEDUP}x in the last row, and under {MAX_READS} times")
    return 0 if not on_gpu or (speedup >= LEAST_SPEEDUP and reads < MAX_READS) else 1


if __name__ == "__main__":
    sys.exit(main())
