"""What a run computes and writes."""

import json
import os
import pty
import subprocess

import arviz as az
import numpy as np
import pytest


def grid_posterior(ligeia, config, name, max_variance):
    """The posterior of one free parameter by quadrature: its nodes and their cumulative mass."""
    edges = np.linspace(*config["priors"][name], 301)
    results = ligeia.evaluate(config, [{name: x} for x in (edges[1:] + edges[:-1]) / 2])
    passing = [r["log_likelihood"] is not None and r["variance"] <= max_variance for r in results]
    log_density = np.where(passing, [r["log_likelihood"] or 0 for r in results], -np.inf)
    mass = np.cumsum(np.exp(log_density - log_density.max()))
    return edges, np.append(0, mass / mass[-1])


@pytest.mark.parametrize(
    ("name", "sampler", "thinning"),
    [
        pytest.param("H0", "nuts", 1, marks=pytest.mark.long),
        ("mmax", "nuts", 4),
        pytest.param("mmax", "hmc", 1, marks=pytest.mark.long),
    ],
)
def test_draws_match_quadrature_with_an_edge_and_an_active_cut(
    ligeia, config, truth, name, sampler, thinning
):
    config["priors"] = {**truth, name: config["priors"][name]}
    edges, uncut = grid_posterior(ligeia, config, name, np.inf)
    [middle] = ligeia.evaluate(config, [{name: np.interp(0.5, uncut, edges)}])
    _, cut = grid_posterior(ligeia, config, name, middle["variance"])
    assert np.abs(cut - uncut).max() > 0.2

    config["stability"] = {"max_variance": middle["variance"]}
    config["sampler"] = {"name": sampler, "min_ess": 2000}
    config["grids"] = {"thinning": thinning}
    ligeia.run(config)
    result = az.from_netcdf(ligeia.folder / "out" / "posterior.nc")
    assert result.sample_stats["total_variance"].max() <= middle["variance"] * (1 + 1e-9)
    levels = np.sort(np.interp(result.posterior[name].values.ravel(), edges, cut))
    assert np.abs(levels - np.linspace(0, 1, levels.size)).max() < 2 / np.sqrt(2000)


@pytest.mark.long
def test_a_stand_in_that_holds_chains_back_is_thinned_less(ligeia, config):
    # A few dozen injections get these slopes wrong.
    config["priors"].update(H0=70, mmax=80, alpha=[0, 6], gamma=[-5, 8], beta=[-2, 6])
    config["stability"] = {"rule": "none"}
    config["grids"] = {"thinning": 999}
    config["sampler"].update(min_ess=1e6, max_transitions=100)
    assert "sampling again, on 1 sample in 333" in ligeia.run(config, status=3)
    assert ligeia.summary()["sampler"]["upheld_share"] >= 0.6


def test_results_open_in_arviz_and_describe_the_run(ligeia, config):
    report = ligeia.run(config)
    summary = ligeia.summary()
    result = az.from_netcdf(ligeia.folder / "out" / "posterior.nc")
    assert sorted(p.name for p in (ligeia.folder / "out").iterdir()) == [
        "posterior.nc",
        "summary.json",
    ]
    assert "H0 (km/s/Mpc)" in report and "####" in report and "Converged." in report

    assert list(summary["parameters"]) == ["H0", "mmax"]
    for name, ours in summary["parameters"].items():
        assert ours["median"] == pytest.approx(np.median(result.posterior[name]))
        assert ours["r_hat"] == pytest.approx(float(az.rhat(result)[name]), abs=1e-6)
        assert ours["ess_bulk"] == pytest.approx(float(az.ess(result)[name]), rel=1e-6)
        tail = az.ess(result, method="tail", prob=(0.05, 0.95))
        assert ours["ess_tail"] == pytest.approx(float(tail[name]), rel=1e-6)
        assert ours["r_hat"] < 1.01 and min(ours["ess_bulk"], ours["ess_tail"]) >= 200

    stats = result.sample_stats
    assert stats["diverging"].dtype == bool
    assert summary["evaluations"]["gradient"] > stats["n_steps"].sum()
    assert summary["audits"][-1]["spread"] == pytest.approx(
        np.std(summary["audits"][-1]["differences"])
    )
    assert [event["samples"] for event in summary["inputs"]["events"]] == [200] * 12
    assert json.loads(result.attrs["summary"]) == summary
    worst = stats["event_variance"].mean(["chain", "draw"]).idxmax().item()
    assert summary["variance"]["largest_events"][0]["event"] == worst

    draw = {"chain": 2, "draw": 17}
    point = {name: float(result.posterior[name].sel(draw)) for name in ("H0", "mmax")}
    [direct] = ligeia.evaluate(config, [point], "--direct")
    for term in ("log_likelihood", "variance"):
        total = stats[f"event_{term}"].sel(draw).sum() + stats[f"selection_{term}"].sel(draw)
        assert float(total) == pytest.approx(direct[term], abs=0.01)


@pytest.mark.long
def test_threads_do_not_change_draws_and_the_recorded_config_repeats_them(ligeia, config):
    del config["seed"]
    ligeia.run(config, "--threads", 1)
    ligeia.run(ligeia.summary()["config"], "--threads", 2, output="again")
    ligeia.run(config, output="other")
    first, again, other = (
        az.from_netcdf(ligeia.folder / name / "posterior.nc").posterior["H0"].values
        for name in ("out", "again", "other")
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_capped_run_exits_with_3_and_keeps_its_results(ligeia, config):
    config["sampler"].update(min_ess=1e6, max_transitions=60)
    ligeia.run(config, status=3)
    assert not ligeia.summary()["converged"]
    assert az.from_netcdf(ligeia.folder / "out" / "posterior.nc").posterior.sizes["draw"] <= 60


@pytest.mark.long
def test_coarse_grids_are_refined_until_the_audit_passes(ligeia, config, truth):
    config["priors"] = {**truth, "sigma_g": 0.015, "lambda_peak": 0.3, "mu_g": [33.9, 34.1]}
    config["stability"] = {"rule": "none"}
    config["sampler"].update(min_ess=20, max_r_hat=1.5)
    ligeia.run(config)
    audits = ligeia.summary()["audits"]
    assert audits[0]["spread"] > 0.05 >= audits[-1]["spread"]

    result = az.from_netcdf(ligeia.folder / "out" / "posterior.nc")
    points = [{"mu_g": x} for x in result.posterior["mu_g"].values[:, 0]]
    direct = [r["log_likelihood"] for r in ligeia.evaluate(config, points, "--direct")]
    assert result.sample_stats["total_log_likelihood"].values[:, 0] == pytest.approx(
        direct, abs=0.1
    )


@pytest.mark.long
def test_progress_is_one_line_on_a_terminal_and_plain_in_a_log(ligeia, config):
    log = ligeia.start("run", ligeia.write("config.json", config), "-o", "out").communicate()[1]
    assert "12 events" in log and "\r" not in log and "\033" not in log

    screen, terminal = pty.openpty()
    command = [os.environ["LIGEIA"], "run", "config.json", "-o", "shown"]
    subprocess.run(command, cwd=ligeia.folder, stderr=terminal, check=True)
    shown = os.read(screen, 4000).decode()
    assert "warm-up 150/150, ETA" in shown and shown.count("\n") == 1


def test_bench_times_each_request(ligeia, config):
    points = ligeia.write("points.json", [{"H0": 70, "mmax": 80}])
    times = json.loads(ligeia("bench", ligeia.write("config.json", config), "--points", points))
    assert list(times) == [
        f"{kind}_seconds" for kind in ("value", "gradient", "whole_gradient", "exact_gradient")
    ]
    assert min(times.values()) > 0


def test_eval_gives_null_for_minus_infinity(ligeia, config):
    for flags in ([], ["--direct"]):
        config["priors"].update(mmin=[2, 60], lambda_peak=0)
        points = [{"H0": 70, "mmin": 5, "mmax": 6}, {"H0": 70, "mmin": 60, "mmax": 50}]
        results = ligeia.evaluate(config, points, *flags)
        assert [r["log_likelihood"] for r in results] == [None, None]


def test_eval_stays_finite_beyond_the_range_of_float32(ligeia, config, truth):
    config["priors"] = {**truth, "lambda_peak": 0, "delta_m": 0, "alpha": [0, 200]}
    fused, direct = (ligeia.evaluate(config, [{"alpha": 120}], *f)[0] for f in ([], ["--direct"]))
    assert direct["log_likelihood"] < -500
    assert fused["log_likelihood"] == pytest.approx(direct["log_likelihood"], abs=0.01)
