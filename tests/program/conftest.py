"""Fixtures for tests of the program, which the variable LIGEIA names."""

import copy
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from releases import mock_arrays

MODEL = {"mass": "power_law_peak", "rate": "power_law"}
TRUTH = {
    "H0": 70, "Om0": 0.3, "alpha": 3, "mmin": 5, "mmax": 80, "delta_m": 4,
    "mu_g": 34, "sigma_g": 3, "lambda_peak": 0.1, "beta": 1, "gamma": 2,
}  # fmt: skip


def pytest_configure(config):
    config.addinivalue_line("markers", "long: left to ./dev test --all")


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and "LIGEIA_TEST_ALL" not in os.environ:
        pytest.skip("it takes long; run ./dev test --all")


class Program:
    """Runs the program in a test's own folder."""

    def __init__(self, folder, launcher=()):
        self.folder = folder
        self.launcher = launcher

    def on_ranks(self, count):
        return Program(self.folder, ["mpirun", "-n", str(count)])

    def write(self, name, content):
        path = self.folder / name
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def start(self, *words):
        command = [*self.launcher, os.environ["LIGEIA"], *map(str, words)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.folder, text=True, errors="replace", **pipes)

    def __call__(self, *words, status=0):
        process = self.start(*words)
        output, messages = process.communicate(timeout=900)
        assert process.returncode == status, messages
        return output if status == 0 else messages

    def run(self, config, *words, output="out", status=0):
        return self("run", self.write("config.json", config), "-o", output, *words, status=status)

    def evaluate(self, config, points, *words):
        path = config if isinstance(config, Path) else self.write("config.json", config)
        return json.loads(self("eval", path, "--points", self.write("points.json", points), *words))

    def simulate(self, output, truth, **sizes):
        population = {"model": MODEL, "parameters": truth, **sizes}
        self("simulate", self.write("population.json", population), "-o", output)
        files = {
            name: str(self.folder / output / f"{name}.h5") for name in ("events", "injections")
        }
        return {**files, "model": MODEL, "priors": dict(truth)}

    def integrate(self, config, *words, low=20, high=140):
        """The posterior of H0 alone, by quadrature under a flat prior: its mean, width and ln Z."""
        grid = f"H0={low}:{high}:481"
        rows = self("scan", self.write("scanned.json", config), "--vary", grid, *words).splitlines()
        hubble, curve, _, stable = np.loadtxt(rows[1:], delimiter=",", unpack=True)
        weights = np.where(stable, np.exp(curve - curve.max()), 0)
        mean = np.average(hubble, weights=weights)
        width = np.sqrt(np.average((hubble - mean) ** 2, weights=weights))
        return mean, width, curve.max() + np.log(np.trapezoid(weights, hubble) / (high - low))

    def summary(self, output="out"):
        return json.loads((self.folder / output / "summary.json").read_text())


@pytest.fixture
def ligeia(tmp_path):
    return Program(tmp_path)


@pytest.fixture
def truth():
    return dict(TRUTH)


@pytest.fixture(scope="session")
def small_mock(tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("mock"))
    return program.simulate("data", TRUTH, events=12, samples=200, injections=4000, seed=1)


@pytest.fixture(scope="session")
def catalog(small_mock):
    """The mock's events and injections as arrays, with spins, sky positions and real names."""
    return mock_arrays(small_mock)


@pytest.fixture
def config(small_mock):
    """An analysis that takes a few seconds."""
    analysis = copy.deepcopy(small_mock)
    analysis["priors"].update(H0=[20, 140], mmax=[50, 120])
    return {**analysis, "sampler": {"warmup": 150, "min_ess": 200, "jumps": 0}, "seed": 3}
