"""Ligeia's samplers, for any PyTorch log density."""

import json
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from . import _core
from .analysis import Array
from .configs import source_of
from .results import warn_unless_converged

if TYPE_CHECKING:
    from xarray import DataTree


def sample(
    log_density: Callable[[Tensor], Tensor],
    priors: Mapping[str, Any],
    *,
    sampler: str | Mapping[str, Any] = "nuts",
    constraints: Sequence[str] = (),
    seed: int | None = None,
) -> "DataTree":
    """Samples prior x exp(log_density), and returns ArviZ data.

    `log_density` takes float64 [B, D], with a column for each of `priors` in turn, and gives [B].
    It may be any code; NUTS and HMC differentiate it. The other arguments are as in a config.
    """
    import arviz

    settings = {"name": sampler} if isinstance(sampler, str) else sampler
    content = {"priors": priors, "constraints": constraints, "sampler": settings}
    config = _core.SamplingConfig(source_of(content), list(priors))
    template = torch.tensor([config.fixed.get(name, 0) for name in priors], dtype=torch.float64)
    free = [column for column, name in enumerate(priors) if name not in config.fixed]

    def evaluate(rows: Array, with_gradients: bool) -> tuple[Array, Array]:
        points = template.repeat(len(rows), 1)
        points[:, free] = torch.from_numpy(rows.copy())
        with torch.set_grad_enabled(with_gradients):
            values = log_density(points.requires_grad_(with_gradients))
            if values.shape != (len(rows),):
                raise _core.InputError(f"log_density must give [B], not {list(values.shape)}")
            gradients = torch.autograd.grad(values.sum(), points)[0] if with_gradients else points
        return values.double().numpy(force=True), gradients[:, free].numpy(force=True)

    seed = secrets.randbits(32) if seed is None else seed
    found = config.sample(evaluate, seed)
    warn_unless_converged(found.converged)
    columns = dict(zip(config.prior.names, np.array(found.points).T, strict=True))
    groups = {"posterior": columns, "sample_stats": found.statistics}
    tree = arviz.from_dict(
        {
            group: {name: np.reshape(values, (found.chains, -1)) for name, values in given.items()}
            for group, given in groups.items()
            if given
        }
    )
    if "diverging" in found.statistics:
        tree["sample_stats/diverging"] = tree["sample_stats/diverging"].astype(bool)
    summary = {"converged": found.converged, "seed": seed, "sampler": json.loads(found.diagnostics)}
    if found.log_evidence:
        summary["log_evidence"], summary["log_evidence_error"] = found.log_evidence
    tree.attrs["summary"] = json.dumps(summary)
    return tree
