"""Reweighting and merging, against quadrature and ArviZ."""

import shlex

import arviz
import numpy as np
import pytest
from conftest import TRUTH, Program

import ligeia as lg


@pytest.fixture(scope="module")
def runs(tmp_path_factory, small_mock):
    """Its variance cut takes off a good part of the posterior."""
    program = Program(tmp_path_factory.mktemp("reuse"))
    config = {**small_mock, "priors": {**TRUTH, "H0": [20, 140]}}
    program.config = {**config, "sampler": {"name": "nested", "live_points": 300, "min_ess": 4000}}
    program.run(program.config, "--seed", 1, output="nested")
    return program


def draws(folder):
    return lg.read_result(folder)["posterior"]["H0"].values


@pytest.mark.parametrize(
    ("setting", "ends"),
    [
        ("priors.H0=[60, 120]", {"low": 60, "high": 120}),
        ('events.exclude=["event_00002", "event_00005"]', {}),
        ("events.max_samples=100", {}),
    ],
)
def test_reweighted_draws_follow_the_changed_posterior(runs, tmp_path, setting, ends):
    assert "Pareto k" in runs("reweight", "nested", "--set", setting, "-o", tmp_path)
    mean, width, _ = runs.integrate(runs.config, "--set", setting, **ends)
    error = width / np.sqrt(runs.summary(tmp_path)["reweighted"]["ess"])
    assert draws(tmp_path).mean() == pytest.approx(mean, abs=4 * error)
    assert draws(tmp_path).std() == pytest.approx(width, abs=4 * error)


@pytest.mark.long
def test_a_looser_cut_is_refused_with_a_command_that_works(runs, tmp_path):
    variances = lg.read_result(runs.folder / "nested")["sample_stats"]["total_variance"]
    strict = {"stability.max_variance": float(np.quantile(variances, 0.6))}
    assert lg.reweight(runs.folder / "nested", strict, tmp_path / "a").attrs["summary"]
    runs("run", tmp_path / "a", "-o", tmp_path / "strict")
    words = ["reweight", tmp_path / "strict", "--set", "stability.max_variance=1"]
    message = runs(*words, "-o", tmp_path / "it's loose", status=2)
    assert "beyond the old one's cut" in message
    runs(*shlex.split(message.splitlines()[-1])[1:])
    assert (
        runs.summary(tmp_path / "it's loose")["parameters"] == runs.summary("nested")["parameters"]
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("priors.H0=[10, 200]", "outside the old one"),
        ("priors.H0=[20, 20.5]", "ESS"),
        ("priors.alpha=[1, 5]", "free parameters"),
    ],
)
def test_untrustworthy_weights_are_refused(runs, tmp_path, setting, message):
    assert message in runs("reweight", "nested", "--set", setting, "-o", tmp_path, status=2)
    assert not (tmp_path / "summary.json").exists()


def test_a_run_is_not_replaced_by_its_own_reweighting(runs):
    words = ["--set", "priors.H0=[60, 120]", "-o", "nested/.", "--overwrite"]
    assert "being read" in runs("reweight", "nested", *words, status=2)


@pytest.mark.long
def test_short_runs_converge_together(runs):
    short = {
        **runs.config,
        "sampler": {"warmup": 100, "max_transitions": 150, "jumps": 0, "min_ess": 600},
    }
    names = [f"short_{seed}" for seed in range(6)]
    for seed, name in enumerate(names):
        runs.run(short, "--seed", seed, output=name, status=3)
    runs("merge", *names, "-o", "merged")
    summary, chains = runs.summary("merged"), draws(runs.folder / "merged")
    assert len(chains) == 24 and np.isin(chains[-1], draws(runs.folder / names[-1])[-1]).all()
    assert summary["parameters"]["H0"]["r_hat"] == pytest.approx(arviz.rhat(chains), rel=1e-6)
    assert summary["parameters"]["H0"]["ess_bulk"] == pytest.approx(arviz.ess(chains), rel=1e-6)
    error = 4 * summary["log_evidence_error"]
    assert summary["log_evidence"] == pytest.approx(runs.integrate(short)[2], abs=error)
    assert "copies" in runs("merge", "merged", names[0], "-o", "twice", status=2)
    assert "sampler/" in runs("merge", "nested", names[0], "-o", "unlike", status=2)


def test_nested_runs_pool_their_evidence(runs, tmp_path):
    runs("run", "nested", "--seed", 2, "-o", "second")
    merged = lg.summary(lg.merge(runs.folder / "nested", runs.folder / "second", folder=tmp_path))
    parts = [runs.summary(name) for name in ("nested", "second")]
    low, high = sorted(part["log_evidence"] for part in parts)
    assert merged["converged"] and low < merged["log_evidence"] < high
    total = sum(part["parameters"]["H0"]["ess_bulk"] for part in parts)
    assert merged["parameters"]["H0"]["ess_bulk"] == pytest.approx(total, rel=0.1)
