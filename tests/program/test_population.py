"""What a run says of the population and of each event, and its exports."""

import json

import arviz as az
import h5py
import numpy as np
import pytest
import releases
import test_models as formulas
from conftest import Program
from scipy import stats


@pytest.fixture(scope="module")
def finished(tmp_path_factory, catalog):
    """A run whose one free parameter hardly moves, so that its population is known."""
    ligeia = Program(tmp_path_factory.mktemp("population"))
    config = {
        **releases.write_plain(ligeia.folder, *catalog),
        "model": {"mass": "power_law", "secondary": "pairing", "rate": "power_law"},
        "priors": {**formulas.BASE, **formulas.POWER_LAW, "beta": 2, "H0": [74.999, 75.001]},
        "sampler": {"warmup": 100, "jumps": 0},
        "seed": 1,
    }
    ligeia.run(config)
    return ligeia, az.from_netcdf(ligeia.folder / "out/posterior.nc")


DENSITY = formulas.paired(formulas.power_law(), 2)


def test_distributions_are_the_marginals_of_the_model(finished):
    population = finished[1]["population"].isel(sample=3)
    inner = np.linspace(0.01, 1, 4000)

    def at(name, axis, value):
        return np.interp(value, population[axis], population[name])

    for m in (8.0, 20.0, 60.0):
        primary = np.trapezoid(DENSITY({"m1": m, "m2": m * inner}), m * inner)
        secondary = -np.trapezoid(DENSITY({"m1": m / inner, "m2": m}), m / inner)
        assert at("mass_1_density", "mass", m) == pytest.approx(primary, rel=0.01)
        assert at("mass_2_density", "mass", m) == pytest.approx(secondary, rel=0.02)
        assert at("common_mass_density", "mass", m) == pytest.approx(formulas.power_law()(m), 0.01)
    for q in (0.3, 0.7, 1.0):
        m = formulas.GRID
        expected = np.trapezoid(DENSITY({"m1": m, "m2": q * m}) * m, m)
        assert at("mass_ratio_density", "mass_ratio", q) == pytest.approx(expected, rel=0.01)
    rate = finished[1]["derived"]["R0"].values.ravel()[int(population["sample"])]
    assert at("merger_rate", "redshift", 1) == pytest.approx(4 * rate, rel=1e-4)


def test_rates_follow_the_gamma_distribution(finished, catalog):
    exposure = formulas.sums(catalog, DENSITY)[0][-1] * 1.5e-9
    expected = finished[1]["derived"]["R0"].values.ravel() * exposure
    assert stats.kstest(expected, stats.gamma(12).cdf).pvalue > 0.001


def test_events_are_reweighted_by_the_population(finished, catalog):
    for name, event in catalog[0].items():
        weights = formulas.weights(DENSITY, event, 0.99)
        z = formulas.UNIVERSE.at(event["luminosity_distance"])[0]
        for key, values in {"redshift": z, "mass_2_source": event["mass_2"] / (1 + z)}.items():
            mean = float(finished[1]["events"][key].sel(event=name).mean())
            assert mean == pytest.approx(
                np.average(values, weights=weights), abs=0.15 * values.std()
            )


def test_the_share_beyond_the_injections_is_reported(ligeia, catalog):
    events, found, generated = catalog
    z = releases.USUAL.at(found["luminosity_distance"])[0]
    kept = {name: column[found["mass_1"] / (1 + z) < 40] for name, column in found.items()}
    config = {
        **releases.write_plain(ligeia.folder, events, kept, generated),
        "model": {"mass": "power_law", "secondary": "gaussian_ratio", "rate": "power_law"},
        "priors": {**formulas.POWER_LAW, **formulas.RATIO, "H0": 67.9, "Om0": 0.3065},
        "sampler": {"warmup": 100, "jumps": 0},
        "stability": {"rule": "none"},
    }
    config["priors"]["gamma"] = [0, 4]
    assert "heavier" in ligeia.run(config, "--seed", 1)
    outside = ligeia.summary()["outside_injections"]
    above = formulas.GRID[outside["mass_range"][1] < formulas.GRID]
    assert outside["mass_range"][1] == pytest.approx(40, abs=0.5)
    assert outside["heavier"] == pytest.approx(
        np.trapezoid(formulas.power_law()(above), above), 0.03
    )


def test_exports_hold_the_draws(finished):
    ligeia, result = finished
    hubble = result.posterior["H0"].values.ravel()
    for name in ("csv", "bilby", "popsummary"):
        ligeia("export", "out", "--format", name, "-o", name)
    assert "exists" in ligeia("export", "out", "--format", "csv", "-o", "csv", status=2)

    assert np.array_equal(
        np.genfromtxt(ligeia.folder / "csv", delimiter=",", names=True)["H0"], hubble
    )
    bilby = json.loads((ligeia.folder / "bilby").read_text())
    assert np.array_equal(bilby["posterior"]["content"]["H0"], hubble)
    assert bilby["priors"]["H0"]["kwargs"] == {"minimum": 74.999, "maximum": 75.001}
    with h5py.File(ligeia.folder / "popsummary") as file:
        assert np.array_equal(file["posterior/hyperparameter_samples"][:, 0], hubble)
        redshifts = result["events"]["redshift"].transpose("event", "pick", "sample")
        assert np.array_equal(file["posterior/reweighted_event_samples"][..., 2], redshifts)
        rates = file["posterior/rates_on_grids/mass_1/rates"]
        assert np.array_equal(rates, result["population"]["mass_1_density"])
