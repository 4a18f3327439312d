"""The installed library, as the author of a new sampler uses it."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "sampler"


@pytest.mark.long
def test_the_example_sampler_builds_against_it_and_agrees_with_nuts(ligeia, config):
    def call(*command):
        subprocess.run(command, cwd=ligeia.folder, check=True)

    prefix = ligeia.folder / "prefix"
    call("cmake", "--install", Path(os.environ["LIGEIA"]).parents[1], "--prefix", prefix)
    call("cmake", "-S", EXAMPLE, "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", "build")
    call(ligeia.folder / "build" / "ensemble", ligeia.write("config.json", config), "ensemble")
    call(prefix / "bin" / "ligeia", "run", "config.json", "-o", "nuts")

    ours, nuts = ligeia.summary("ensemble"), ligeia.summary("nuts")
    assert ours["converged"] and ours["evaluations"]["value"] > 0
    assert ours["log_evidence"] == pytest.approx(nuts["log_evidence"], abs=0.05)
    for name, row in nuts["parameters"].items():
        error = np.ptp(row["interval_68"]) / np.sqrt(row["ess_bulk"])
        assert ours["parameters"][name]["median"] == pytest.approx(row["median"], abs=3 * error)
