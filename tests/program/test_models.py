"""Each model's likelihood, against its formulas evaluated sample by sample in NumPy."""

import itertools

import numpy as np
import pytest
import releases
from scipy import integrate, interpolate, special, stats

BASE = {"H0": 75, "Om0": 0.3, "gamma": 2}
UNIVERSE = releases.Universe(75, 0.3)
GRID = np.geomspace(1, 400, 40_001)
RANGE = {"mmin": 4.5, "mmax": 95, "delta_m": 4}
POWER_LAW = {"alpha": 2.5, **RANGE}
RATIO = {"mu_q": 0.8, "sigma_q": 0.3}


def taper(m, start, width):
    t = np.clip((m - start) / width, 1e-9, 1 - 1e-9)
    return special.expit(-1 / t - 1 / (t - 1))


def normalised(shape):
    total = np.trapezoid(shape(GRID), GRID)
    return lambda m: shape(m) / total


def cut_normal(mean, sigma, low, high):
    return stats.truncnorm((low - mean) / sigma, (high - mean) / sigma, mean, sigma).pdf


def power_law(wiggles=np.zeros_like, top=lambda m: m < 95):
    return normalised(lambda m: m**-2.5 * taper(m, 4.5, 4) * top(m) * np.exp(wiggles(np.log(m))))


def with_ratio(spectrum):
    return lambda s: spectrum(s["m1"]) / s["m1"] * cut_normal(0.8, 0.3, 0, 1)(s["m2"] / s["m1"])


def paired(spectrum, beta):
    lighter = integrate.cumulative_trapezoid(spectrum(GRID) * GRID**beta, GRID, initial=0)
    total = np.trapezoid(spectrum(GRID) * GRID**-beta * lighter, GRID)
    return lambda s: spectrum(s["m1"]) * spectrum(s["m2"]) * (s["m2"] / s["m1"]) ** beta / total


def weights(density, group, spin_max):
    z, distance_slope, volume_slope = UNIVERSE.at(group["luminosity_distance"])
    source = {"m1": group["mass_1"] / (1 + z), "m2": group["mass_2"] / (1 + z), "z": z}
    source.update(group, spin_max=spin_max)
    return density(source) * volume_slope / ((1 + z) * distance_slope * group["prior"])


def sums(catalog, density):
    events, found, generated = catalog
    groups = [weights(density, event, 0.99) for event in events.values()]
    groups.append(weights(density, found, 0.998))
    counts = np.array([*map(len, groups[:-1]), generated])
    means = np.array([w.sum() for w in groups]) / counts
    return means, np.array([(w**2).sum() / w.sum() ** 2 for w in groups]) - 1 / counts


def check(ligeia, catalog, model, values, expected, **more):
    config = {
        **releases.write_plain(ligeia.folder, *catalog),
        "model": {"rate": "power_law", **model},
        "priors": {**BASE, **values, "H0": [20, 140]},
        **more,
    }
    for flags, tolerance in [([], 0.01), (["--direct"], 0.001)]:
        [result] = ligeia.evaluate(config, [{"H0": 75}], *flags)
        assert result["log_likelihood"] == pytest.approx(expected[0], abs=tolerance)
        assert result["variance"] == pytest.approx(expected[1], rel=tolerance)


def scale_free(means, variances):
    count = len(means) - 1
    log_likelihood = np.log(means[:-1]).sum() - count * np.log(means[-1])
    return log_likelihood, variances[:-1].sum() + count**2 * variances[-1]


def spline():
    values = np.sin(np.arange(1, 19))
    curve = interpolate.CubicSpline(
        np.linspace(np.log(2), np.log(100), 20), [0, *values, 0], bc_type="natural"
    )
    parameters = {**POWER_LAW, **RATIO, **{f"f_{k + 1}": v for k, v in enumerate(values)}}
    model = {"mass": "spline", "secondary": "gaussian_ratio"}
    return model, parameters, with_ratio(power_law(lambda x: curve(np.clip(x, 0.7, 4.6))))


def gaussian_process():
    latent, nodes = np.cos(np.arange(30)), np.linspace(np.log(3), np.log(100), 30)

    def kernel(x):
        r = np.sqrt(3) * np.abs(x[:, None] - nodes) / 0.4
        return 1.2**2 * (1 + r) * np.exp(-r)

    factor = np.linalg.cholesky(kernel(nodes) + 1e-4 * 1.2**2 * np.eye(30))
    spectrum = power_law(
        lambda x: kernel(x) @ np.linalg.solve(factor.T, latent), lambda m: taper(-m, -130, 15)
    )
    parameters = {**POWER_LAW, "mmax": 130, "delta_mmax": 15, "gp_amplitude": 1.2, "beta": 2}
    parameters.update({f"u_{k + 1}": v for k, v in enumerate(latent)}, gp_length=0.4)
    return {"mass": "gaussian_process", "secondary": "pairing"}, parameters, paired(spectrum, 2)


def own_taper():
    def shape(m):
        return m**1.5 * taper(m, 3, 6)

    below = integrate.cumulative_trapezoid(shape(GRID), GRID, initial=0) + 1e-300
    return (
        {"mass": "power_law", "secondary": "own_taper_power_law"},
        {**POWER_LAW, "beta": 1.5, "m2_low": 3, "delta_m2": 6},
        lambda s: power_law()(s["m1"]) * shape(s["m2"]) / np.interp(s["m1"], GRID, below),
    )


def evolving_peak():
    def density(s):
        z = np.minimum(s["z"], 3)
        mean, sigma, share = 30 + 8 * z, 4 + z, 0.9 - 0.1 * z
        peak = cut_normal(mean, sigma, 4.5, mean + 5 * sigma)
        return with_ratio(lambda m: share * power_law()(m) + (1 - share) * peak(m))(s)

    parameters = {f"{name}_1": value for name, value in POWER_LAW.items()} | RATIO
    parameters.update(mu_g_2=30, mu_g_2_z=8, sigma_g_2=4, sigma_g_2_z=1, mmin_2=4.5)
    parameters.update(lambda_1=0.9, lambda_1_z=-0.1)
    model = {"mass": ["power_law", "peak"], "secondary": "gaussian_ratio"}
    return {**model, "evolving": ["mu_g_2", "sigma_g_2", "lambda_1"]}, parameters, density


def with_spins(name, values, magnitude, mean_tilt):
    def density(s):
        tilt = cut_normal(mean_tilt, 0.8, -1, 1)
        tilts = 0.7 * tilt(s["cos_tilt_1"]) * tilt(s["cos_tilt_2"]) + 0.3 / 4
        spins = magnitude(s["a_1"]) * magnitude(s["a_2"]) * tilts * (2 * s["spin_max"]) ** 2
        return with_ratio(power_law())(s) * spins

    model = {"mass": "power_law", "secondary": "gaussian_ratio", "spin": name}
    return model, {**POWER_LAW, **RATIO, **values, "xi_spin": 0.7, "sigma_tilt": 0.8}, density


def default_spin():
    law = stats.beta(1.6, 4.1)
    return with_spins("default", {"mu_chi": law.mean(), "variance_chi": law.var()}, law.pdf, 1)


def gwtc4_spin():
    values = {"mu_chi": 0.15, "sigma_chi": 0.3, "mu_tilt": 0.4}
    return with_spins("gwtc4", values, cut_normal(0.15, 0.3, 0, 1), 0.4)


def chi_eff_prior(chi, q, spin_max):
    """By quadrature over the lighter body's aligned spin, between the integrand's singularities."""
    nodes, node_weights = np.polynomial.legendre.leggauss(40)
    share = special.betainc(4, 4, (1 + nodes[:, None]) / 2)
    node_weights = node_weights[:, None] / 2 * stats.beta.pdf((1 + nodes[:, None]) / 2, 4, 4)

    def aligned(s):
        return np.log(spin_max / np.clip(np.abs(s), 1e-300, spin_max)) / (2 * spin_max)

    total = (1 + q) * chi
    ends = [0 * q - spin_max, 0 * q, 0 * q + spin_max]
    ends += [(total + shift) / q for shift in (-spin_max, 0, spin_max)]
    ends = np.sort(np.clip(ends, -spin_max, spin_max), 0)
    result = 0
    for low, high in itertools.pairwise(ends):
        t = low + (high - low) * share
        result += (high - low) * (node_weights * aligned(t) * aligned(total - q * t)).sum(0)
    return (1 + q) * result


def test_the_quadrature_of_the_chi_eff_prior_has_its_known_values():
    values = chi_eff_prior(np.array([0, 0.2, 0.5]), np.full(3, 0.6), 0.99)
    assert values == pytest.approx([2.028950, 1.074117, 0.214503], abs=2e-6)


def subpopulations():
    def density(s):
        q = s["m2"] / s["m1"]
        chi = (s["a_1"] * s["cos_tilt_1"] + q * s["a_2"] * s["cos_tilt_2"]) / (1 + q)
        spins = cut_normal(0.1, 0.2, -1, 1)(chi) / chi_eff_prior(chi, q, s["spin_max"])
        peak = paired(cut_normal(30, 8, 3, 70), 3)(s) * spins
        return 0.8 * with_ratio(power_law())(s) * s["spin_max"] ** 2 + 0.2 * peak

    parts = [
        {"mass": "power_law", "secondary": "gaussian_ratio"},
        {"mass": "peak", "secondary": "pairing", "spin": "gaussian_chi_eff"},
    ]
    parameters = {f"{name}_1": value for name, value in (POWER_LAW | RATIO).items()}
    parameters.update(mu_g_2=30, sigma_g_2=8, mmin_2=3, beta_2=3, share_1=0.8)
    parameters.update(mu_chi_eff_2=0.1, sigma_chi_eff_2=0.2)
    return {"subpopulations": parts}, parameters, density


@pytest.mark.parametrize(
    "define",
    [spline, gaussian_process, own_taper, evolving_peak, default_spin, gwtc4_spin, subpopulations],
)
def test_scale_free(ligeia, catalog, define):
    model, values, density = define()
    check(ligeia, catalog, model, values, scale_free(*sums(catalog, density)))


def test_poisson(ligeia, catalog):
    means, variances = sums(catalog, paired(power_law(), 2))
    exposure = 11 / means[-1]
    expected = np.log(exposure * means[:-1]).sum() - 11, variances[:-1].sum() + 121 * variances[-1]
    model = {"mass": "power_law", "secondary": "pairing", "likelihood": "poisson"}
    check(ligeia, catalog, model, {**POWER_LAW, "beta": 2, "R0": exposure / 1.5e-9}, expected)


def test_a_counterpart_in_the_population(ligeia, catalog):
    density = with_ratio(power_law())
    means, variances = sums(catalog, density)
    counterparts = {}
    for index, spread in ((2, 0.15), (5, 0.3)):
        event = catalog[0][releases.NAMES[index]]
        z = UNIVERSE.at(event["luminosity_distance"])[0]
        host = [np.median(z), spread * np.median(z)]
        w = weights(density, event, 0.99) * stats.norm.pdf(host[0], z, host[1])
        means[index], variances[index] = w.mean(), (w**2).sum() / w.sum() ** 2 - 1 / len(w)
        place = {"ra_deg": 57, "dec_deg": 29, "selection": "injections"}
        counterparts[releases.NAMES[index]] = {**place, "redshift": host}
    model = {"mass": "power_law", "secondary": "gaussian_ratio"}
    expected = scale_free(means, variances)
    check(ligeia, catalog, model, POWER_LAW | RATIO, expected, counterparts=counterparts)
