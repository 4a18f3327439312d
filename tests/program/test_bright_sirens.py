"""Nearby bright sirens, and combinations with outside posteriors."""

from pathlib import Path

import arviz as az
import numpy as np
import pytest
import releases
from scipy import stats

GW170817 = Path(__file__).resolve().parents[3] / "shared" / "data" / "gw170817"
HOST = {
    "ra_deg": 197.4504, "dec_deg": -23.3815, "velocity": [3327, 72],
    "peculiar_velocity": [310, 150], "selection": "nearby",
}  # fmt: skip
ALONE = {"counterparts": {"GW170817": HOST}, "priors": {"H0": [20, 140], "Om0": 0.3065}, "seed": 1}


def write_nearby(ligeia, catalog, spread=0.0):
    """Returns the distances along the line of sight."""
    random = np.random.default_rng(1)
    event = {
        name: np.resize(column, 3000) for name, column in catalog[0]["GW150914_095045"].items()
    }
    offset = spread * random.normal(size=3000)
    event["luminosity_distance"] = random.normal(40, 5, 3000) + 100 * np.abs(offset)
    event["ra"] = np.full(3000, np.radians(HOST["ra_deg"]))
    event["dec"] = np.radians(HOST["dec_deg"]) + offset
    releases.write_gwtc1(ligeia.folder / "GW170817.h5", event)
    return event["luminosity_distance"][np.argsort(np.abs(offset))[: 1000 if spread else None]]


@pytest.mark.parametrize("spread", [0, 0.1])
def test_a_nearby_siren_adds_its_own_term(ligeia, catalog, config, spread):
    distance = write_nearby(ligeia, catalog, spread)
    z = releases.Universe(70, 0.3).at(distance)[0]
    recession, peculiar = 1 + 3327 / 299792.458, 1 + 310 / 299792.458
    sigma = np.hypot(72, 150 * recession) / 299792.458
    term = np.log(stats.norm.pdf(recession / peculiar - 1, z, sigma).mean())

    point = [{"H0": 70, "mmax": 80}]
    [without] = ligeia.evaluate(config, point)
    joint = {**config, "events": [config["events"], "GW170817.h5"]}
    for flags in ([], ["--direct"]):
        [result] = ligeia.evaluate({**joint, "counterparts": {"GW170817": HOST}}, point, *flags)
        assert result["log_likelihood"] - without["log_likelihood"] == pytest.approx(term, abs=2e-3)
    elsewhere = {"GW170817": {**HOST, "ra_deg": 3.446}}
    assert "degrees from" in ligeia.run({**joint, "counterparts": elsewhere}, status=2)


@pytest.mark.skipif(not GW170817.is_dir(), reason=f"no reference data at {GW170817}")
@pytest.mark.long
def test_gw170817_alone_matches_gwcosmo(ligeia):
    events = str(GW170817 / "GW170817_GWTC-1.hdf5")
    ligeia.run({**ALONE, "events": events, "sampler": {"min_ess": 10_000, "jumps": 0}})
    hubble = ligeia.summary()["parameters"]["H0"]
    assert [hubble["mode"], *hubble["shortest_68"]] == pytest.approx([69.5, 61.1, 91.2], abs=1.5)


def test_combining_counts_the_prior_once(ligeia, catalog):
    distance = write_nearby(ligeia, catalog)
    sampler = {"min_ess": 4000, "jumps": 0}
    ligeia.run({**ALONE, "events": "GW170817.h5", "sampler": sampler})
    grid = np.linspace(30, 130, 401)
    outside = stats.norm.pdf(grid, 60, 12)
    z = releases.Universe(70, 0.3065).at(distance * grid[:, None] / 70)[0]
    joint = outside * stats.norm.pdf(0.010053, z, 5.6e-4).mean(1)
    expected = np.interp([0.16, 0.5, 0.84], (np.cumsum(joint) - joint / 2) / joint.sum(), grid)

    np.savetxt(ligeia.folder / "curve.txt", np.c_[grid, outside / grid], header="H0 p")
    draws = np.random.default_rng(1).normal(60, 12, 50_000)
    np.savetxt(ligeia.folder / "draws.csv", draws[draws > 0], header="h0", comments="")
    for name, *flags in [
        ("curve.txt", "--density", "p", "--prior", "log_uniform"),
        ("draws.csv", "--prior", "uniform"),
    ]:
        ligeia("combine", "out", name, "-o", "joint", "--overwrite", *flags)
        values = az.from_netcdf(ligeia.folder / "joint/posterior.nc").posterior["H0"]
        assert np.quantile(values, [0.16, 0.5, 0.84]) == pytest.approx(expected, abs=0.6)
        assert ligeia.summary("joint")["parameters"]["H0"]["median"] == np.median(values)

    def refusal(*words):
        return ligeia("combine", "out", *words, "-o", "other", status=2)

    assert "--prior" in refusal("draws.csv")
    assert "--density" in refusal("curve.txt", "--prior", "uniform")
    assert "count twice" in refusal("out")
