"""An analysis as bilby's samplers take it. This module needs bilby."""

from collections.abc import Mapping

import bilby
import numpy as np

from ._core import Distribution
from .analysis import Analysis


def _prior(name: str, given: Distribution) -> bilby.core.prior.Prior:
    priors = bilby.core.prior
    if given.table is not None:
        return priors.Interped(given.table[:, 0], given.table[:, 1], name=name)
    if given.kind != "normal":
        kind = priors.Uniform if given.kind == "uniform" else priors.LogUniform
        return kind(given.low, given.high, name=name)
    if given.low == -np.inf and given.high == np.inf:
        return priors.Gaussian(given.mean, given.sigma, name=name)
    return priors.TruncatedGaussian(given.mean, given.sigma, given.low, given.high, name=name)


class Likelihood(bilby.Likelihood):
    """Use it with its own `priors`, which are each parameter's in the config.

    The likelihood carries the rest of the config's prior: its shares and constraints. It is zero
    beyond that prior and beyond the stability rule's cut.
    """

    def __init__(self, analysis: Analysis) -> None:
        super().__init__()
        self.analysis = analysis
        pairs = zip(analysis.names, analysis.prior.distributions, strict=True)
        self.priors = bilby.core.prior.PriorDict({name: _prior(name, one) for name, one in pairs})

    def log_likelihood(self, parameters: Mapping[str, float] | None = None) -> float:
        given = self.parameters if parameters is None else parameters
        point = np.array([given[name] for name in self.analysis.names], np.float64)
        coupling = self.analysis.prior.log_coupling(point)
        if coupling == -np.inf:
            return coupling
        return coupling + float(self.analysis.problem.values(point[None]).stable[0])
