"""The likelihood with galaxies, against its formulas evaluated sample by sample in NumPy."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import releases
import skies
from astropy.io import fits
from astropy.table import Table
from conftest import MODEL, TRUTH
from scipy import integrate, special, stats
from skies import SCHECHTER, galaxies

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
METHODS = ["smoothed", "samples", "kde"]
NSIDE = 8
NODES = np.linspace(0.001, 0.6, 1200)
# Both masses follow one power law, whose ends no sample reaches.
SIMPLE = {"mass": "power_law", "secondary": "pairing", "rate": "power_law"}
VALUES = {"Om0": 0.3, "alpha": 2, "mmin": 0.2, "mmax": 300, "delta_m": 0, "beta": 1, "gamma": 2}
HOST = (1, -0.5)


def samples(random, count, distance, spread):
    mass = random.lognormal(3.4, 0.1, count)
    columns = {
        "mass_1": mass,
        "mass_2": mass * random.uniform(0.5, 1, count),
        "luminosity_distance": distance * random.lognormal(0, spread, count),
    }
    return {**columns, "prior": columns["luminosity_distance"] ** 2}


def write_catalog(ligeia, events, found, **priors):
    with h5py.File(ligeia.folder / "events.h5", "w") as file:
        for name, event in events.items():
            file.create_group(name).update(event)
    with h5py.File(ligeia.folder / "injections.h5", "w") as file:
        file.update(found)
        file.attrs.update(total_generated=1e6, analysis_time_yr=1)
    files = {"events": "events.h5", "injections": "injections.h5"}
    return {**files, "model": SIMPLE, "priors": {**VALUES, "H0": [20, 140], **priors}}


class Sky:
    """Three events with sky maps, and a prior of known ratios in gwcosmo's layout."""

    def __init__(self, ligeia, sigma=0.2):
        random = np.random.default_rng(1)
        self.events, self.maps = {}, {}
        (ligeia.folder / "maps").mkdir()
        for n, distance in enumerate([300, 800, 2000]):
            ra, dec = HOST[0] + 2 * n, HOST[1] * (1 - n)
            self.maps[f"e{n}"] = skies.gaussian_map(32, ra, dec, sigma)
            skies.write_flat_map(ligeia.folder / f"maps/e{n}.fits", self.maps[f"e{n}"])
            position = skies.centres(random.choice(12 * 32**2, 4000, p=self.maps[f"e{n}"]), 32)
            self.events[f"e{n}"] = {
                **samples(random, 4000, distance, 0.2),
                "ra": position[0],
                "dec": position[1],
            }
        self.found = samples(random, 5000, 900, 0.6)
        ra, dec = skies.centres(np.arange(12 * NSIDE**2), NSIDE)
        waves = np.sin(5 * np.log(NODES) + 2 * ra[:, None]) + np.cos(3 * np.log(NODES)) / 4
        self.ratios = 1 + 0.7 * waves * (dec[:, None] < 0.3)
        skies.write_gwcosmo_prior(ligeia.folder / "los.h5", NSIDE, NODES, self.ratios)
        self.config = write_catalog(ligeia, self.events, self.found)

    def dark(self, method, **options):
        return {
            **self.config,
            "galaxies": {"prior": "los.h5", "method": method, "sky_maps": "maps", **options},
        }


def look_up(ratios, z):
    return np.interp(z, NODES, ratios, left=1, right=1)


def plain_weights(group, hubble):
    """Redshifts, p(m1, m2) / (J prior), and the rate of a uniform universe."""
    z, distance_slope, volume_slope = releases.Universe(hubble, 0.3).at(
        group["luminosity_distance"]
    )
    masses = (
        (group["mass_1"] * group["mass_2"] / (1 + z) ** 2) ** -2.0
        * group["mass_2"]
        / group["mass_1"]
    )
    return z, masses / ((1 + z) ** 2 * distance_slope * group["prior"]), (1 + z) * volume_slope


def selection(sky, hubble, bias=0.0):
    z, weights, rate = plain_weights(sky.found, hubble)
    return np.log(
        (weights * rate * look_up(sky.ratios.mean(0), (1 + z) * (1 + bias) - 1)).sum() / 1e6
    )


def by_samples(sky, hubble, bias=0.0):
    total = -len(sky.events) * selection(sky, hubble, bias)
    for event in sky.events.values():
        z, weights, rate = plain_weights(event, hubble)
        rows = sky.ratios[skies.pixel_of(event["ra"], event["dec"], NSIDE)]
        ratios = [
            look_up(row, own) for row, own in zip(rows, (1 + z) * (1 + bias) - 1, strict=True)
        ]
        total += np.log(np.mean(weights * rate * ratios))
    return total


def by_kernel_density(sky, hubble):
    total = -len(sky.events) * selection(sky, hubble)
    grid, _, volume = releases.Universe(hubble, 0.3).at(np.geomspace(30, 8000, 600))
    for name, event in sky.events.items():
        z, weights, _ = plain_weights(event, hubble)
        for nside in (1, 2, 4, 8):
            coarse = sky.maps[name].reshape(12 * nside**2, -1).sum(1)
            order = np.argsort(-coarse)
            region = order[: np.searchsorted(np.cumsum(coarse[order]), 0.999) + 1]
            if len(region) >= 30:
                break
        fine = sky.maps[name].reshape(len(sky.ratios), -1).sum(1)
        hosts = (fine[:, None] * sky.ratios).reshape(len(coarse), -1, len(NODES)).sum(1)
        term = 0
        for pixel in region:
            own = skies.pixel_of(event["ra"], event["dec"], nside) == pixel
            if own.sum() < 100:
                angles = skies.separation(event["ra"], event["dec"], *skies.centres(pixel, nside))
                own = angles <= np.sort(angles)[99]
            density = stats.gaussian_kde(z[own], weights=weights[own])(grid)
            prior = (
                coarse[pixel] * look_up(hosts[pixel] / coarse[pixel], grid) * (1 + grid) * volume
            )
            term += weights[own].mean() * np.trapezoid(density * prior, grid)
        total += np.log(term)
    return total


def values(ligeia, config, points, *flags):
    return np.array([one["log_likelihood"] for one in ligeia.evaluate(config, points, *flags)])


@pytest.mark.parametrize(
    ("method", "formula", "tolerance"),
    [
        ("samples", by_samples, 0.002),
        ("smoothed", by_samples, 0.06),
        ("kde", by_kernel_density, 0.02),
    ],
)
def test_each_method_follows_its_formula(ligeia, method, formula, tolerance):
    sky = Sky(ligeia)
    points = [{"H0": hubble} for hubble in (45, 70, 110)]
    expected = np.array([formula(sky, point["H0"]) for point in points])
    assert np.ptp(expected - values(ligeia, sky.config, points)) > 0.4
    for flags in ([], ["--direct"]):
        assert values(ligeia, sky.dark(method), points, *flags) == pytest.approx(
            expected, abs=tolerance
        )


@pytest.mark.parametrize("method", METHODS)
def test_gradients_match_differences(ligeia, method):
    sky = Sky(ligeia)
    point = {"H0": 70, "Xi0": 1.3, "gamma": 2, "alpha": 2, "photo_z_bias": 0.005}
    config = sky.dark(method)
    config["model"] = {**SIMPLE, "propagation": "xi0", "photo_z_bias": True}
    config["priors"].update({name: [0, 2 * value] for name, value in point.items()}, n=2)
    shifted = [
        {**point, name: value * factor} for name, value in point.items() for factor in (1.01, 0.99)
    ]
    for flags in ([], ["--direct"]):
        centre, *others = ligeia.evaluate(config, [point, *shifted], *flags)
        rises = -np.diff([one["log_likelihood"] for one in others])[::2]
        slopes = [centre["gradient"][name] * 0.02 * value for name, value in point.items()]
        assert slopes == pytest.approx(rises, rel=0.02, abs=1e-4)
    if method == "samples":
        [value] = values(ligeia, config, [{**point, "Xi0": 1}])
        assert value == pytest.approx(by_samples(sky, 70, 0.005), abs=0.002)


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_catalogue_gives_the_spectral_siren(ligeia, method):
    sky = Sky(ligeia)
    skies.write_survey(ligeia.folder / "survey.fits", skies.random_survey())
    # No galaxy is this bright.
    prior = {
        "nside": NSIDE,
        "z_max": 0.3,
        "z_min": 0.02,
        "Om0": 0.3,
        "threshold": 5,
        "min_galaxies": 1,
    }
    schechter = {**SCHECHTER, "p_phi": -1, "q_m": -2}
    galaxies(
        ligeia,
        {
            "survey": {"files": "survey.fits", "band": "none"},
            "prior": prior,
            "schechter": schechter,
        },
    )
    points = [{"H0": 50}, {"H0": 100}]
    # A kernel density estimate blurs the samples, and so is another estimate of the same integrals.
    expected = pytest.approx(
        values(ligeia, sky.config, points), abs=0.08 if method == "kde" else 1e-9
    )
    assert values(ligeia, sky.dark(method, prior="prior/prior.h5"), points) == expected


@pytest.mark.parametrize(("method", "tolerance"), [("samples", 0.003), ("smoothed", 0.05)])
def test_a_single_host_gives_the_bright_siren(ligeia, method, tolerance):
    random = np.random.default_rng(1)
    event = {
        **samples(random, 8000, 450, 0.15),
        "ra": np.full(8000, HOST[0]),
        "dec": np.full(8000, HOST[1]),
    }
    config = write_catalog(ligeia, {"e": event}, samples(random, 5000, 900, 0.6))
    position = {"ra_deg": np.degrees(HOST[0]), "dec_deg": np.degrees(HOST[1])}
    ligeia.write("host.csv", "ra,dec,z,sigmaz,mag\n{},{},0.1,0.005,16\n".format(*position.values()))
    prior = {
        "nside": 256, "coarse_nside": 256, "z_max": 0.4, "Om0": 0.3, "threshold": 30,
        "min_galaxies": 1,
        "luminosity_weight": 0, "redshift_errors": "likelihood", "normalisation": "schechter",
    }  # fmt: skip
    schechter = {**SCHECHTER, "phi_star": 0.01}
    galaxies(
        ligeia,
        {"survey": {"files": "host.csv", "band": "none"}, "prior": prior, "schechter": schechter},
    )
    points = [{"H0": hubble} for hubble in (60, 66, 72, 80, 90)]
    host = {**position, "redshift": [0.1, 0.005], "selection": "injections"}
    bright = values(ligeia, {**config, "counterparts": {"e": host}}, points)
    dark = values(
        ligeia, {**config, "galaxies": {"prior": "prior/prior.h5", "method": method}}, points
    )
    assert np.ptp(bright) > 1
    assert np.ptp(dark - bright) < tolerance


@pytest.mark.parametrize("method", ["smoothed", "kde"])
def test_bright_and_dark_sirens_mix(ligeia, method):
    sky = Sky(ligeia)
    ra, dec = (np.degrees(np.median(sky.events["e1"][name])) for name in ("ra", "dec"))
    host = {
        "counterparts": {
            "e1": {
                "ra_deg": ra,
                "dec_deg": dec,
                "redshift": [0.16, 0.01],
                "selection": "injections",
            }
        }
    }
    points = [{"H0": 60}, {"H0": 80}]

    def of(names, **more):
        return values(
            ligeia,
            {**sky.dark(method), "events": {"files": "events.h5", "include": names}, **more},
            points,
        )

    alone = values(
        ligeia, {**sky.config, "events": {"files": "events.h5", "include": "e1"}, **host}, points
    )
    _, weights, rate = zip(
        *(plain_weights(sky.found, point["H0"]) for point in points), strict=True
    )
    with_hosts = [selection(sky, point["H0"]) for point in points] - np.log(
        np.multiply(weights, rate).sum(1) / 1e6
    )
    assert of(["e0", "e1", "e2"], **host) == pytest.approx(
        of(["e0", "e2"]) + alone - with_hosts, abs=0.002
    )


def test_scrambling_shuffles_the_footprint_alone(ligeia):
    sky = Sky(ligeia)
    points = [{"H0": hubble} for hubble in (45, 70, 110)]
    scrambled = values(ligeia, sky.dark("samples", scramble=1), points)
    assert list(scrambled) == list(values(ligeia, sky.dark("samples", scramble=1), points))
    true = values(ligeia, sky.dark("samples"), points)
    inside = np.ptp(sky.ratios, axis=1) > 0
    sky.ratios[inside] = sky.ratios[inside].mean(0)
    averaged = [by_samples(sky, point["H0"]) for point in points]
    assert np.abs(scrambled - averaged).max() < np.abs(true - averaged).max() / 2
    # Where the footprint is the same throughout, shuffling it changes nothing.
    skies.write_gwcosmo_prior(ligeia.folder / "los.h5", NSIDE, NODES, sky.ratios)
    assert values(ligeia, sky.dark("samples", scramble=1), points) == pytest.approx(
        averaged, abs=0.002
    )


def test_faults_are_named(ligeia):
    sky = Sky(ligeia)
    dark = sky.dark("kde")

    def message(**change):
        return ligeia.run({**dark, **change}, status=2)

    for priors in ({"Om0": [0.1, 0.5]}, {"Om0": 0.35}):
        assert "built for flat LCDM with Om0 = 0.3" in message(priors={**dark["priors"], **priors})
    dynamic = {
        "model": {**SIMPLE, "cosmology": "flat_w0wacdm"},
        "priors": {**dark["priors"], "w0": -0.8, "wa": 0},
    }
    assert "any_cosmology" in message(**dynamic)
    assert np.isfinite(
        values(ligeia, {**sky.dark("smoothed", any_cosmology=True), **dynamic}, [{"H0": 70}])
    )
    assert "no redshift prior" in message(galaxies={"prior": "events.h5"})
    assert '"e1"' in message(galaxies={**dark["galaxies"], "sky_maps": "maps/e0.fits"})
    (ligeia.folder / "maps/e1.fits").replace(ligeia.folder / "maps/e0.fits")
    assert "outside its sky map" in message()
    del sky.events["e2"]["ra"]
    write_catalog(ligeia, sky.events, sky.found)
    assert all(word in message() for word in ("events.h5", '"e2"', "'ra'"))


@pytest.mark.long
def test_samplers_and_fits_find_the_scanned_posterior_of_a_mock(ligeia):
    sky = {
        "schechter": {**SCHECHTER, "phi_star": 3e-4},
        "z_max": 0.15,
        "magnitude_limit": 22,
        "redshift_error": 0.001,
        "sky_error_deg": 2,
    }
    sizes = {"events": 8, "samples": 1000, "injections": 5000, "sensitivity": 0.05, "seed": 1}
    ligeia(
        "simulate",
        ligeia.write(
            "universe.json", {"model": MODEL, "parameters": TRUTH, "galaxies": sky, **sizes}
        ),
        "-o",
        "mock",
    )
    prior = {"nside": 32, "coarse_nside": 2, "z_max": 0.14, "Om0": 0.3, "threshold": 22}
    galaxies(
        ligeia,
        {
            "survey": {"files": "mock/survey.fits", "band": "none"},
            "prior": prior,
            "schechter": sky["schechter"],
        },
    )
    config = {
        "events": "mock/events.h5", "injections": "mock/injections.h5", "model": MODEL, "seed": 1,
        "priors": {**TRUTH, "H0": [40, 120]},
        "galaxies": {"prior": "prior/prior.h5", "sky_maps": "mock/sky_maps"},
    }  # fmt: skip

    def scan():
        text = ligeia("scan", ligeia.write("c.json", config), "--vary", "H0=40:120:101")
        return np.genfromtxt(text.splitlines(), delimiter=",", names=True)

    table = scan()
    total = integrate.cumulative_trapezoid(special.softmax(table["log_likelihood"]), initial=0)
    low, median, high = np.interp([0.16, 0.5, 0.84], total / total[-1], table["H0"])
    assert abs(median - TRUTH["H0"]) < 1.5 * (high - low) < 25
    for sampler in ({"name": "nested", "live_points": 300, "min_ess": 1000}, {"jumps": 0}):
        ligeia.run({**config, "sampler": sampler}, "--overwrite")
        found = ligeia.summary()["parameters"]["H0"]["median"]
        assert found == pytest.approx(median, abs=0.12 * (high - low))
    # Both take one level of the grids, which their audits could otherwise choose apart.
    config["galaxies"]["method"], config["grids"] = "kde", {"refinement": 1}
    top = scan()["log_likelihood"].max()
    ligeia("fit", "c.json", "-o", "fit", "--starts", 2)
    assert ligeia.summary("fit")["best"]["log_likelihood"] == pytest.approx(top, abs=0.02)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("des/*.json")), ids=lambda path: path.stem)
def test_the_examples_lack_only_their_downloads(ligeia, path):
    command = {"prepare": "prepare", "survey": "galaxies"}.get(path.stem, "sweep")
    message = ligeia(command, path, "-o", "out", status=2)
    assert "no readable file" in message or "no event files" in message


@pytest.mark.skipif(not DATA.is_dir(), reason=f"no reference data at {DATA}")
def test_gw170817_matches_a_sum_over_the_real_nearby_galaxies(ligeia):
    """The sky map's own distances stand for the event, with a constant mass term."""
    catalogue = DATA / "galaxies/Galaxy_Group_Catalogue.csv"
    survey = {
        "files": str(catalogue),
        "band": "K",
        "columns": {"velocity": "HRV", "redshift_error": 150, "magnitude": "Ksmag"},
    }
    prior = {
        "nside": 256,
        "coarse_nside": 1,
        "z_max": 0.03,
        "Om0": 0.3,
        "threshold": 20,
        "normalisation": "schechter",
    }
    galaxies(ligeia, {"survey": survey, "prior": prior})

    random = np.random.default_rng(1)
    layers = fits.getdata(DATA / "gw170817/GW170817_skymap.fits.gz")
    probability, mean, sigma, norm = (
        layers[name].ravel().astype(float) for name in ("PROB", "DISTMU", "DISTSIGMA", "DISTNORM")
    )
    probability[~(norm > 0)] = 0
    pixels = random.choice(len(probability), 100_000, p=probability / probability.sum())
    ra, dec = skies.centres(pixels, 1024)
    # Drawn without the map's factor D^2, which the prior column then restores.
    cut = -mean[pixels] / sigma[pixels]
    distance = stats.truncnorm.rvs(cut, np.inf, mean[pixels], sigma[pixels], random_state=random)
    ones = np.ones(len(pixels))
    event = {
        "mass_1": 1.5 * ones,
        "mass_2": 1.3 * ones,
        "luminosity_distance": distance,
        "prior": 1 / (norm[pixels] * stats.norm.sf(cut)),
        "ra": ra,
        "dec": dec,
    }
    found = {**event, "luminosity_distance": np.linspace(1, 60, len(ones)), "prior": ones}
    del found["ra"], found["dec"]
    config = write_catalog(ligeia, {"GW170817": event}, found, alpha=0, beta=0, gamma=0)

    rows = Table.read(catalogue)
    rows = rows[(np.ma.filled(rows["Ksmag"], 99) <= 20) & (rows["HRV"] > 0)]
    own = skies.pixel_of(
        np.radians(np.array(rows["RAJ2000"])), np.radians(np.array(rows["DEJ2000"])), 1024
    )
    nodes = np.linspace(2e-4, 0.03, 600)
    grid = np.geomspace(0.1, 200, 3000)
    reference = np.interp(nodes, releases.Universe(100, 0.3).at(grid)[0], grid)
    absolute = (
        np.array(rows["Ksmag"])[:, None] - 5 * np.log10(reference) - 25 + 6 * np.log10(1 + nodes)
    )
    light = stats.norm.pdf(nodes, np.array(rows["HRV"])[:, None] / 299792.458, 150 / 299792.458)
    light *= 10 ** (-0.4 * absolute) * (abs(absolute + 23) < 4) / (1 + nodes) ** 3
    near = np.isfinite(mean[own]) & (probability[own] > 0)
    hubble, expected = np.linspace(20, 140, 61), []
    for value in hubble:
        distances = reference * 100 / value
        likelihood = stats.norm.pdf(distances, mean[own][near, None], sigma[own][near, None])
        total = ((probability * norm)[own][near, None] * likelihood * light[near]).sum()
        expected.append(total / np.interp(60, distances, np.cumsum(light.sum(0))))
    config["galaxies"] = {"prior": "prior/prior.h5"}
    got = np.exp(values(ligeia, config, [{"H0": value} for value in hubble]))
    assert np.abs(np.cumsum(got) / got.sum() - np.cumsum(expected) / np.sum(expected)).max() < 0.02
