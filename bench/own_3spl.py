"""3sPL with its Gaussian mass ratio, as a user would write it in PyTorch."""

import torch
from torch import Tensor

import ligeia
from ligeia import Axis, Parameters

STEMS = "alpha", "mmin", "mmax", "delta_m"
PARTS = 1, 2, 3


def each(p: Parameters, stem: str) -> Tensor:
    return p.stack([f"{stem}_{k}" for k in PARTS])


def knots(p: Parameters) -> list[Tensor]:
    low, high = each(p, "mmin"), each(p, "mmax")
    return [*low, *torch.minimum(low + each(p, "delta_m"), high), *high]


@ligeia.mass_spectrum(
    *(f"{stem}_{k}" for k in PARTS for stem in STEMS),
    "lambda_1",
    "lambda_2",
    knots=knots,
    requires=["lambda_1 + lambda_2 <= 1", *(f"mmin_{k} < mmax_{k}" for k in PARTS)],
)
def spectrum(p: Parameters, m: Axis) -> Tensor:
    alpha, low, high, width = (each(p, stem) for stem in STEMS)
    laws = m.density(m.log_taper(low, width) - alpha * m.log_value, m.below(high))
    shares = torch.stack([p["lambda_1"], p["lambda_2"], 1 - p["lambda_1"] - p["lambda_2"]])
    return (shares * laws).sum(0)


@ligeia.mass_ratio("mu_q", "sigma_q", knots=["mu_q"])
def ratio(p: Parameters, q: Axis) -> Tensor:
    return torch.exp(-(((q.value - p["mu_q"]) / p["sigma_q"]) ** 2) / 2)
