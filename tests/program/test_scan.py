"""ln L on grids."""

import io

import numpy as np
import pytest


def scan(ligeia, config, *words):
    text = ligeia("scan", ligeia.write("config.json", config), *words)
    return np.genfromtxt(io.StringIO(text), delimiter=",", names=True)


def test_a_scan_gives_the_direct_values_in_nested_order(ligeia, config):
    config["stability"] = {"max_variance": 0.2}
    table = scan(ligeia, config, "--vary", "mmax=70:90:3", "--vary", "h0=40:100:4")
    points = [{"mmax": m, "H0": h} for m in (70, 80, 90) for h in (40, 60, 80, 100)]
    assert [{"mmax": row["mmax"], "H0": row["H0"]} for row in table] == points
    for row, direct in zip(table, ligeia.evaluate(config, points, "--direct"), strict=True):
        assert row["log_likelihood"] == pytest.approx(direct["log_likelihood"], abs=0.02)
        assert row["variance"] == pytest.approx(direct["variance"], rel=0.01)
        assert row["stable"] == (row["variance"] <= 0.2)


def test_the_default_is_the_prior_and_constraints_are_marked(ligeia, config):
    config["priors"]["mmax"] = 80
    config["constraints"] = ["H0 < 100"]
    table = scan(ligeia, config)
    assert table["H0"] == pytest.approx(np.linspace(20, 140, 201))
    assert np.array_equal(np.isfinite(table["log_likelihood"]), table["H0"] < 100)


def test_other_parameters_come_from_a_point_or_a_fit(ligeia, config):
    ligeia("fit", ligeia.write("config.json", config), "-o", "out")
    best = ligeia.summary()["best"]
    table = scan(ligeia, config, "--vary", "H0", "--at", "out")
    assert table["log_likelihood"].max() == pytest.approx(best["log_likelihood"], abs=0.1)
    point = ligeia.write("point.json", {"mmax": best["parameters"]["mmax"]})
    assert scan(ligeia, config, "--vary", "H0", "--at", point).tobytes() == table.tobytes()


@pytest.mark.parametrize(
    ("varied", "expected"),
    [
        ("H0", "mmax is free and not varied"),
        ("H1", "did you mean 'H0'?"),
        ("alpha", "the config fixes it"),
        ("H0,h0", "named twice"),
        ("H0,mmax,H0", "one or two"),
        ("H0=1:50", "leaves the prior's range"),
        ("H0=30:50:1", "the count is 1"),
        ("H0=30:50:5000,mmax=60:70:5000", "the number of nodes"),
        *[(f"H0={t}", "write NAME") for t in ("", "70", "80:70", "a:b", "nan:70", "30:40:2.5")],
    ],
)
def test_bad_axes(ligeia, config, varied, expected):
    path = ligeia.write("config.json", config)
    assert expected in ligeia("scan", path, "--vary", varied, status=2)
