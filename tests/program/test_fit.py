"""Best fits, against the likelihood on grids."""

import numpy as np
import pytest


def fit(ligeia, config, *words, status=0):
    return ligeia("fit", ligeia.write("config.json", config), "-o", "out", *words, status=status)


def on_grid(ligeia, config, **axes):
    nodes = np.stack(np.meshgrid(*axes.values(), indexing="ij"), axis=-1)
    points = [dict(zip(axes, node, strict=True)) for node in nodes.reshape(-1, len(axes))]
    results = ligeia.evaluate(config, points)
    values = np.array([r["log_likelihood"] or -np.inf for r in results])
    variances = np.array([r["variance"] or np.inf for r in results])
    return values.reshape(nodes.shape[:-1]), variances.reshape(nodes.shape[:-1])


def test_the_best_fit_tops_a_grid_within_an_active_cut(ligeia, config):
    axes = {"H0": np.linspace(20, 140, 61), "mmax": np.linspace(50, 120, 71)}
    values, variances = on_grid(ligeia, config, **axes)
    limit = 0.9 * variances.flat[values.argmax()]
    config["stability"] = {"max_variance": limit}
    assert "at the stability cut" in fit(ligeia, config)
    summary = ligeia.summary()
    best = summary["best"]
    assert best["log_likelihood"] > values[variances <= limit].max() - 0.02
    [direct] = ligeia.evaluate(config, [best["parameters"]], "--direct")
    assert best["log_likelihood"] == pytest.approx(direct["log_likelihood"], abs=0.05)
    assert best["variance"] == pytest.approx(direct["variance"], rel=0.01)
    assert best["variance"] <= limit and not summary["laplace"]["valid"]
    assert summary["aic"] == pytest.approx(4 - 2 * best["log_likelihood"])
    assert summary["bic"] == pytest.approx(2 * np.log(12) - 2 * best["log_likelihood"])


def test_errors_and_profiles_match_a_grid(ligeia, config, truth):
    config["priors"] = {**truth, "beta": [-8, 12], "gamma": [-10, 15]}
    config["stability"] = {"rule": "none"}
    fit(ligeia, config, "--profile", "Gamma,beta")
    summary = ligeia.summary()
    gammas = np.linspace(-10, 15, 251)
    values, _ = on_grid(ligeia, config, gamma=gammas, beta=np.linspace(-8, 12, 41))
    for level, drop in (("68", 0.5), ("90", 1.353)):
        inside = gammas[values.max(axis=1) > values.max() - drop]
        found = summary["profiles"]["gamma"][f"interval_{level}"]
        assert found == pytest.approx(inside[[0, -1]], abs=0.15)
    half_width = np.ptp(summary["profiles"]["beta"]["interval_68"]) / 2
    assert summary["laplace"]["sigma"]["beta"] == pytest.approx(half_width, rel=0.1)


def test_map_adds_the_prior(ligeia, config, truth):
    config["priors"] = {**truth, "gamma": {"normal": [5, 1]}}
    gammas = np.linspace(0, 8, 801)
    values, _ = on_grid(ligeia, config, gamma=gammas)
    fit(ligeia, config, "--map")
    expected = gammas[np.argmax(values - (gammas - 5) ** 2 / 2)]
    assert ligeia.summary()["best"]["parameters"]["gamma"] == pytest.approx(expected, abs=0.01)
    assert "aic" not in ligeia.summary()


def test_a_fit_refines_grids_that_it_could_exploit(ligeia, config, truth):
    config["priors"] = {**truth, "sigma_g": 0.005, "lambda_peak": 0.3, "mu_g": [33.9, 34.1]}
    config["stability"] = {"rule": "none"}
    fit(ligeia, config, "--starts", 4)
    summary = ligeia.summary()
    [direct] = ligeia.evaluate(config, [summary["best"]["parameters"]], "--direct")
    assert len(summary["audits"]) > 1
    assert summary["best"]["log_likelihood"] == pytest.approx(direct["log_likelihood"], abs=0.05)


def test_bad_requests_are_refused_and_earlier_results_kept(ligeia, config):
    assert "did you mean 'mmax'?" in fit(ligeia, config, "--profile", "mmaxx", status=2)
    fit(ligeia, config)
    before = ligeia.summary()
    assert "--overwrite" in fit(ligeia, config, status=2)
    config["stability"] = {"max_variance": 1e-6}
    assert "no point was found" in fit(ligeia, config, "--overwrite", status=2)
    assert ligeia.summary() == before
