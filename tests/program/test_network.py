"""Mocks from a network of detectors."""

import json

import h5py
import numpy as np
import pytest
from astropy import constants, units
from astropy.cosmology import FlatLambdaCDM
from astropy.time import Time
from conftest import MODEL, TRUTH
from scipy import stats

# With no taper and no peak, the population is one formula.
PLAIN = {**TRUTH, "delta_m": 0, "lambda_peak": 0, "alpha": 2}
TINY = {"events": 3, "samples": 5, "injections": 10}
SUN_SECONDS = (constants.GM_sun / constants.c**3).value
MEGAPARSEC_SECONDS = (units.Mpc / constants.c).to_value("s")


def sources(ligeia, folder="mock"):
    return np.genfromtxt(ligeia.folder / folder / "sources.dat", names=True)


def population_density(mass_1, mass_2, distance):
    """In the detector frame, up to a constant."""
    cosmology = FlatLambdaCDM(PLAIN["H0"], PLAIN["Om0"])
    grid = np.geomspace(1e-4, 30, 3000)
    distances = cosmology.luminosity_distance(grid).value
    volumes = cosmology.differential_comoving_volume(grid).value / np.gradient(distances, grid)
    scale = 1 + np.interp(distance, distances, grid)
    heavy, light, least = mass_1 / scale, mass_2 / scale, PLAIN["mmin"]
    masses = heavy ** -PLAIN["alpha"] * light / (heavy**2 - least**2)
    rate = np.interp(distance, distances, volumes) * scale ** (PLAIN["gamma"] - 3)
    return np.where((light > least) & (heavy < PLAIN["mmax"]), masses * rate, 0)


def test_sources_lie_at_uniform_ranks_of_their_posteriors(ligeia):
    """That holds under the population as a prior, since detection depends on the data alone."""
    ligeia.simulate("mock", PLAIN, network="O5", events=600, samples=200, injections=10)
    names = ("mass_1", "mass_2", "luminosity_distance")
    with h5py.File(ligeia.folder / "mock/events.h5") as file:
        *samples, prior = (np.array([file[e][name] for e in file]) for name in (*names, "prior"))
    weights = population_density(*samples) / prior
    truths = [sources(ligeia)[name][:, None] for name in names]
    own = [(m1 * m2) ** 0.6 / (m1 + m2) ** 0.2 for m1, m2, _ in (samples, truths)]
    for sampled, true in [*zip(samples, truths, strict=True), own]:
        ranks = np.average(sampled < true, weights=weights + 1e-300, axis=1)
        assert stats.kstest(ranks, "uniform").pvalue > 0.002
    # Inclination hides the distance, as it does for real mergers.
    assert 0.2 < np.median(np.log(samples[2]).std(axis=1)) < 0.4


def test_injections_weigh_up_to_the_detected_population(ligeia):
    ligeia.simulate("mock", PLAIN, network="O3", events=300, samples=1, injections=30_000)
    with h5py.File(ligeia.folder / "mock/injections.h5") as file:
        names = ("mass_1", "mass_2", "luminosity_distance")
        columns = {name: file[name][:] for name in names}
        weights = population_density(*columns.values()) / file["prior"][:]
    for name, values in columns.items():
        ranks = np.average(values < sources(ligeia)[name][:, None], weights=[weights] * 300, axis=1)
        assert stats.kstest(ranks, "uniform").pvalue > 0.002


def test_an_inspirals_snr_and_rate_follow_from_the_formulas(ligeia):
    """At the pole, with arms along the meridians 0 and 90, the textbook's patterns hold."""
    ligeia.write("flat.txt", "20 1e-23\n40 1e-23\n")
    site = {"latitude_deg": 90, "longitude_deg": 0, "arms_deg": [-90, 0]}
    network = {"detectors": {"P": {**site, "noise_file": "flat.txt", "duty": 0.5}}}
    stars = {**PLAIN, "mmin": 1.2, "mmax": 2, "gamma": 0, "R0": 1e4, "H0": 10}
    model = {**MODEL, "likelihood": "poisson"}
    sizes = {"events": 40, "samples": 1, "injections": 10}
    ligeia.simulate("mock", stars, model=model, network=network, **sizes)
    one = sources(ligeia)
    time = Time(one["geocent_time"], format="gps")
    time.delta_ut1_utc = 0
    hours = time.sidereal_time("mean", "greenwich", "IAU1982").radian
    azimuth, height = 2 * (one["ra"] - hours), np.sin(one["dec"])
    plus, cross = (1 + height**2) / 2 * np.cos(azimuth), height * np.sin(azimuth)
    cosine, sine, facing = np.cos(2 * one["psi"]), np.sin(2 * one["psi"]), np.cos(one["theta_jn"])
    gain = np.hypot(
        (plus * cosine + cross * sine) * (1 + facing**2) / 2,
        (plus * sine - cross * cosine) * facing,
    )
    chirp = (one["mass_1"] * one["mass_2"]) ** 0.6 / (one["mass_1"] + one["mass_2"]) ** 0.2
    integral = 0.75 * (20 ** (-4 / 3) - 40 ** (-4 / 3)) / 1e-46
    reach = np.sqrt(5 / 6 * integral) * np.pi ** (-2 / 3) * (chirp * SUN_SECONDS) ** (5 / 6)
    expected = gain * reach / MEGAPARSEC_SECONDS / one["luminosity_distance"]
    assert one["snr_P"] == pytest.approx(expected, rel=0.02)

    # Noise lifts more sources over the threshold than it drops.
    snr = np.linspace(7, 300, 30_000)
    share = np.trapezoid(3 * snr**-4 * stats.ncx2.sf(144, 2, snr**2), snr)
    volume = 4 * np.pi / 3 * stats.hmean((reach / MEGAPARSEC_SECONDS / 2264.9) ** 3) * share
    with h5py.File(ligeia.folder / "mock/injections.h5") as file:
        assert file.attrs["analysis_time_yr"] == pytest.approx(40 / (0.5e4 * volume), rel=0.15)


def test_a_spin_population_is_drawn_and_measured(ligeia):
    model = {**MODEL, "spin": "gaussian_chi_eff"}
    spins = {"mu_chi_eff": 0.2, "sigma_chi_eff": 0.1}
    sizes = {"events": 100, "samples": 200, "injections": 20_000}
    config = ligeia.simulate("mock", {**PLAIN, **spins}, model=model, network="O4", **sizes)
    one = sources(ligeia)
    chi_eff = np.average(
        [one["chi_1"], one["chi_2"]], weights=[one["mass_1"], one["mass_2"]], axis=0
    )
    assert chi_eff.mean() == pytest.approx(0.21, abs=0.04)
    config.update(model=model, stability={"rule": "none"})
    config["priors"]["mu_chi_eff"] = [-1, 1]
    results = ligeia.evaluate(config, [{"mu_chi_eff": mean} for mean in (0.13, 0.27)])
    assert results[0]["gradient"]["mu_chi_eff"] > 0 > results[1]["gradient"]["mu_chi_eff"]


def test_a_noise_file_means_the_same_as_users_save_it(ligeia):
    rows = [(f, 1e-23 * (1 + (40 / f) ** 3)) for f in (10.5, 30, 100, 900)]
    forms = [
        "".join(f"{f} {a}\n" for f, a in rows),
        "A title\r\nHz,PSD\r\n0,0\r\n\r\n" + "".join(f"{f},{a * a},\r\n" for f, a in rows),
        "\ufeff" + "".join(f"{f};{a}\n".replace(".", ",") for f, a in reversed(rows)),
    ]
    for number, text in enumerate(forms):
        ligeia.write("noise.txt", text)
        network = {"run": "o3", "detectors": {"h1": {"noise_file": "noise.txt"}, "V1": {"duty": 0}}}
        ligeia.simulate(f"mock{number}", TRUTH, network=network, **TINY)
        assert np.loadtxt(ligeia.folder / f"mock{number}/asd_H1.txt") == pytest.approx(
            np.array(rows), rel=1e-12, abs=0
        )
    assert "snr_V1" not in sources(ligeia, "mock0").dtype.names


def test_threads_do_not_change_a_mock(ligeia):
    config = {"model": MODEL, "parameters": TRUTH, "network": "O4", **TINY, "injections": 70_000}
    for threads in (1, 3):
        ligeia("simulate", ligeia.write("mock.json", config), "-o", threads, "--threads", threads)
    for name in ("events.h5", "injections.h5"):
        with h5py.File(ligeia.folder / "1" / name) as a, h5py.File(ligeia.folder / "3" / name) as b:
            key = "event_00002/prior" if name == "events.h5" else "prior"
            assert np.array_equal(a[key], b[key])


@pytest.mark.parametrize(
    ("network", "expected"),
    [
        ("O6", "did you mean"),
        ({"run": "O4", "threshold": 5}, "threshold is 5"),
        ({"detectors": {"E1": {"noise": "ligo_o5"}}}, "latitude_deg"),
        ({"detectors": {"../H1": {}}}, "letters and digits"),
        ({"detectors": {"H1": {"noise_file": "mock.json"}}}, "no line holds just the numbers"),
        ({"detectors": {"H1": {"noise_file": "deaf.txt"}}}, "H1 hears nothing"),
        ({"detectors": {"H1": {"noise_file": "damaged.txt"}}}, '"ten" is not a number'),
    ],
)
def test_a_bad_network_is_refused(ligeia, network, expected):
    ligeia.write("damaged.txt", "ten 1e-23\n20 1e-23\n1000 1e-23\n")
    ligeia.write("deaf.txt", "10 1e-12\n1000 1e-12\n")
    text = json.dumps({"model": MODEL, "parameters": TRUTH, "network": network})
    message = ligeia("simulate", ligeia.write("mock.json", text), "-o", "mock", status=2)
    assert expected in message
