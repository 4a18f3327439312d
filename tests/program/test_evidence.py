"""Evidences from every sampler, and their comparison."""

import shutil

import arviz as az
import h5py
import numpy as np
import pytest
from conftest import Program

NESTED = {"name": "nested", "live_points": 400, "min_ess": 3000}
CLASSIC = {"name": "nested", "variant": "classic", "live_points": 400}


@pytest.fixture(scope="module")
def grid(tmp_path_factory, small_mock):
    """H0, ln L and its variance at the centres of 80 x 80 cells of the prior."""
    program = Program(tmp_path_factory.mktemp("grid"))
    config = {**small_mock, "priors": {**small_mock["priors"], "H0": [20, 140], "mmax": [50, 120]}}
    axes = "--vary", "H0=20.75:139.25:80", "--vary", "mmax=50.4375:119.5625:80"
    rows = program("scan", program.write("config.json", config), *axes).splitlines()
    return np.loadtxt(rows[1:], delimiter=",", usecols=(0, 2, 3), unpack=True)


@pytest.fixture
def cut_config(config, grid):
    """An analysis whose cut takes much of the prior, and its ln Z, F and mean H0 by quadrature."""
    hubble, log_likelihood, variance = grid
    variance = np.where(np.isfinite(log_likelihood), variance, np.inf)
    config["stability"] = {"max_variance": np.quantile(variance, 0.4)}
    stable = variance <= config["stability"]["max_variance"]
    logs = np.where(stable, log_likelihood, -np.inf)
    weights = np.exp(logs - logs.max())
    mean = np.average(hubble, weights=weights)
    return config, logs.max() + np.log(weights.mean()), stable.mean(), mean


@pytest.mark.parametrize(
    "sampler", [NESTED, pytest.param(CLASSIC, marks=pytest.mark.long), {"name": "nuts"}]
)
def test_the_evidence_matches_quadrature(ligeia, cut_config, sampler):
    config, log_evidence, fraction, mean = cut_config
    assert "ln Z = " in ligeia.run({**config, "sampler": sampler})
    summary = ligeia.summary()
    assert summary["log_evidence_error"] < (0.1 if sampler is CLASSIC else 0.02)
    for key, expected in (("log_evidence", log_evidence), ("stable_fraction", fraction)):
        assert summary[key] == pytest.approx(expected, abs=4 * summary[f"{key}_error"] + 0.005)

    result = az.from_netcdf(ligeia.folder / "out" / "posterior.nc")
    draws = result.posterior["H0"].values
    ess = summary["parameters"]["H0"]["ess_bulk"]
    assert draws.mean() == pytest.approx(mean, abs=4 * draws.std() / np.sqrt(ess))
    # ArviZ's estimate from autocorrelations has a relative error of about 3 / sqrt(ESS).
    assert float(az.ess(result)["H0"]) == pytest.approx(ess, rel=12 / np.sqrt(ess))


@pytest.mark.long
def test_dead_points_give_the_evidence_within_the_cut(ligeia, cut_config):
    ligeia.run({**cut_config[0], "sampler": CLASSIC})
    *_, death, birth = np.loadtxt(ligeia.folder / "out" / "nested_dead-birth.txt").T
    assert np.all(np.diff(death) >= 0) and np.all(birth < death)
    live = np.searchsorted(np.sort(birth), death) - np.arange(death.size)
    volumes = np.cumprod(live / (live + 1))
    within = np.logaddexp.reduce(death + np.log(-np.diff(volumes, prepend=1)))
    summary = ligeia.summary()
    expected = summary["log_evidence"] - np.log(summary["stable_fraction"])
    assert within == pytest.approx(expected, abs=0.02)
    names = (ligeia.folder / "out" / "nested.paramnames").read_text().splitlines()
    assert [line.split()[0] for line in names] == ["H0", "mmax"]

    ligeia.run({**cut_config[0], "sampler": NESTED}, "--overwrite")
    assert not (ligeia.folder / "out" / "nested_dead-birth.txt").exists()


@pytest.mark.long
def test_threads_do_not_change_nested_draws(ligeia, config):
    for threads in (1, 2):
        ligeia.run({**config, "sampler": NESTED}, "--threads", threads, output=str(threads))
    assert ligeia.summary("1")["parameters"] == ligeia.summary("2")["parameters"]


def test_compare_ranks_runs_by_both_factors(ligeia, config):
    config["sampler"] = NESTED
    ligeia.run(config, output="narrow")
    # No mmax under 25 leaves every event some weight, so this only dilutes the prior.
    wide = {**config["priors"], "mmax": [6, 120]}
    ligeia.run({**config, "priors": wide}, output="wide")
    rows = [line.split() for line in ligeia("compare", "wide", "narrow").splitlines()[1:]]
    assert [row[0] for row in rows] == ["narrow", "wide"]
    a, b = ligeia.summary("wide"), ligeia.summary("narrow")
    factor = (a["log_evidence"] - b["log_evidence"]) / np.log(10)
    stable = np.log10(a["stable_fraction"] / b["stable_fraction"])
    assert stable < -0.1
    assert float(rows[1][5]) == pytest.approx(factor, abs=1e-3)
    assert float(rows[1][8]) == pytest.approx(factor - stable, abs=1e-3)


@pytest.mark.long
def test_compare_refuses_what_has_no_common_footing(ligeia, config):
    config["sampler"] = NESTED
    ligeia.run(config)
    capped = {**NESTED, "min_ess": 1e6, "max_evaluations": 1000}
    ligeia.run({**config, "sampler": capped}, output="capped", status=3)
    assert "capped: the run has not converged" in ligeia("compare", "out", "capped", status=2)
    ligeia("fit", "config.json", "-o", "fit")
    assert "fit: it holds a fit" in ligeia("compare", "out", "fit", status=2)
    assert "none/summary.json" in ligeia("compare", "out", "none", status=2)

    config["events"] = str(shutil.copy(config["events"], ligeia.folder))
    with h5py.File(config["events"], "r+") as file:
        del file["event_00000"]
    ligeia.run(config, output="fewer")
    assert "fewer: its events differ" in ligeia("compare", "out", "fewer", status=2)
