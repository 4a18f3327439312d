"""Models in PyTorch. Most restate a built-in one."""

import torch

import ligeia
from ligeia import Branch, Column, SpinBranch

ECCENTRICITY = Column("eccentricity", 0.1, 0.6)


def peak_knots(p):
    top = p["mu_g"] + 5 * p["sigma_g"]
    return p["mmin"], p["mmin"] + p["delta_m"], p["mmax"], p["mu_g"], top


@ligeia.mass_spectrum(
    "alpha", "mu_g", "sigma_g", "lambda_peak", "mmin", "mmax", "delta_m", knots=peak_knots
)
def power_law_peak(p, m):
    law = m.normalise(m.value ** -p["alpha"] * m.between(p["mmin"], p["mmax"]))
    peak = m.cut_gaussian(p["mu_g"], p["sigma_g"], p["mmin"], p["mu_g"] + 5 * p["sigma_g"])
    return torch.lerp(law, peak, p["lambda_peak"]) * m.log_taper(p["mmin"], p["delta_m"]).exp()


@ligeia.mass_spectrum("alpha", "mmin", "mmax", knots=["mmin", "mmax"])
def no_edges(p, m):
    return m.value ** -p["alpha"]


@ligeia.rate("gamma")
def rate(p, z):
    return 7 * (1 + z) ** p["gamma"]


@ligeia.cosmology("Om0", "w0")
def cosmology(p, z):
    return p["Om0"] * (1 + z) ** 3 + (1 - p["Om0"]) * (1 + z) ** (3 + 3 * p["w0"])


@ligeia.propagation("Xi0", "n")
def propagation(p, z):
    return p["Xi0"] + (1 - p["Xi0"]) / (1 + z) ** p["n"]


@ligeia.mass_ratio("mu_q", "sigma_q", knots=["mu_q"])
def ratio(p, q):
    return torch.exp(-(((q.value - p["mu_q"]) / p["sigma_q"]) ** 2) / 2)


@ligeia.secondary("mu_q", "sigma_q", ratio_knots=["mu_q"], mass_knots=[20])
def two_branches(p, spectrum, m, q):
    light = m.below(p.constant(20))
    gaussian = q.gaussian(p["mu_q"], p["sigma_q"])
    return [Branch(spectrum / m.value * share, ratio=gaussian) for share in (light, 1 - light)]


@ligeia.joint("mu_q", "sigma_q")
def joint_ratio(p, mass_1, mass_2, z):
    normal = [0.5 * torch.erf((end - p["mu_q"]) / p["sigma_q"] / 2**0.5) for end in (0, 1)]
    norm = (2 * torch.pi) ** 0.5 * p["sigma_q"] * (normal[1] - normal[0])
    return torch.exp(-(((mass_2 / mass_1 - p["mu_q"]) / p["sigma_q"]) ** 2) / 2) / norm


@ligeia.joint("boost")
def boost(p, mass_1, mass_2, z):
    return (1 + z) ** p["boost"]


@ligeia.spin("mu_chi", "sigma_chi", "xi_spin", "mu_tilt", "sigma_tilt", knots=["mu_chi"])
def spin(p, x):
    magnitude = x.gaussian(p["mu_chi"], p["sigma_chi"])
    tilt = x.gaussian((1 + p["mu_tilt"]) / 2, p["sigma_tilt"] / 2)
    return SpinBranch(magnitude, p["xi_spin"] * tilt, tilt), SpinBranch(magnitude, 1 - p["xi_spin"])


@ligeia.extra("scale", column=ECCENTRICITY)
def eccentric(p, e):
    return torch.exp(-e.value / p["scale"])


@ligeia.joint("scale", columns=[ECCENTRICITY])
def joint_eccentric(p, mass_1, mass_2, z, e):
    ends = torch.exp(-0.1 / p["scale"]) - torch.exp(-0.6 / p["scale"])
    return 0.5 * torch.exp(-e / p["scale"]) / (p["scale"] * ends)
