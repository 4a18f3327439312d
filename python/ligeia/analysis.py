"""A config with its data loaded."""

import json
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from . import _core
from ._core import InputError
from .arrays import Table, write_events, write_injections
from .configs import Config, Json, PathLike, on_gpu, source_of
from .results import read_result, warn_unless_converged

if TYPE_CHECKING:
    from xarray import DataTree

type Array = NDArray[np.float64]
# [..., D] in the order of Analysis.names, or each parameter's values by its name.
type Points = Tensor | ArrayLike | Mapping[str, Tensor | float]


class _WithGradient(torch.autograd.Function):
    """Values whose gradients the library has already found."""

    @staticmethod
    def forward(context: Any, points: Tensor, values: Array, gradients: Array) -> Tensor:  # noqa: ANN401
        gradients[~np.isfinite(values)] = 0
        context.gradients = torch.from_numpy(gradients).to(points.device).view_as(points)
        return torch.from_numpy(values).to(points.device).view(points.shape[:-1])

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, adjoint: Tensor) -> tuple[Tensor, None, None]:  # noqa: ANN401
        return adjoint.unsqueeze(-1) * context.gradients, None, None


def _or_temporary(folder: PathLike | None) -> AbstractContextManager[PathLike]:
    return tempfile.TemporaryDirectory() if folder is None else nullcontext(folder)


class Analysis:
    """A model, its priors and its data, from a config's file or from a dictionary like it.

    With a dictionary, `events` and `injections` may be given as arrays, in place of those keys.
    Errors in any of this raise InputError.
    """

    def __init__(
        self,
        config: Config,
        *,
        events: Mapping[str, Table] | None = None,
        injections: Table | None = None,
        threads: int | None = None,
        device: Literal["cpu", "cuda"] = "cpu",
    ) -> None:
        self.threads = _core.available_threads() if threads is None else threads
        if not 1 <= self.threads <= 1024:
            raise InputError("threads must lie in 1 to 1024")
        with tempfile.TemporaryDirectory(prefix="arrays-") as folder:
            files = {}
            if events is not None:
                files["events"] = write_events(events, Path(folder) / "events.h5")
            if injections is not None:
                files["injections"] = write_injections(injections, Path(folder) / "injections.h5")
            if files:
                if not isinstance(config, Mapping) or files.keys() & config.keys():
                    raise InputError("arrays need a dictionary that names no files in their place")
                config = {**config, **files}
            self._config = _core.Config(source_of(config), on_gpu(device))
        self.prior = self._config.prior
        self.names = self.prior.names

    @property
    def config(self) -> Json:
        """With every default filled in."""
        return json.loads(self._config.resolved)

    @property
    def inputs(self) -> Json:
        """What was read and assumed of each event and of the injections."""
        return json.loads(self._config.inputs)

    @cached_property
    def problem(self) -> _core.Problem:
        """What Ligeia's own samplers see: values, margins and forces of NumPy batches [B, D]."""
        return _core.Problem(self._config, self.threads)

    @cached_property
    def _uncut(self) -> _core.Problem:
        return self.problem.with_rule(False)

    @cached_property
    def _of_variance(self) -> _core.Problem:
        return self.problem.with_rule(True)

    def _tensor(self, points: Points) -> Tensor:
        if isinstance(points, Mapping):
            if set(points) != set(self.names):
                raise InputError(f"points must give the free parameters, {self.names}, and no more")
            columns = [torch.as_tensor(points[name], dtype=torch.float64) for name in self.names]
            return torch.stack(torch.broadcast_tensors(*columns), -1)
        tensor = torch.as_tensor(points, dtype=torch.float64)
        if tensor.shape[-1:] != (len(self.names),):
            raise InputError(f"points must end in one value for each of {self.names}")
        return tensor

    def _evaluate(
        self,
        points: Points,
        problem: _core.Problem,
        value: Callable[[_core.Evaluations], Array],
        gradient: Callable[[_core.Evaluations], Array],
    ) -> Tensor:
        tensor = self._tensor(points)
        rows = tensor.numpy(force=True).reshape(-1, len(self.names))
        if rows.size == 0:
            return tensor.sum(-1)
        if tensor.requires_grad and torch.is_grad_enabled():
            found = problem.gradients(rows)
            return _WithGradient.apply(tensor, value(found), np.ascontiguousarray(gradient(found)))
        values = value(problem.values(rows)).reshape(tensor.shape[:-1])
        return torch.from_numpy(values).to(tensor.device)

    def log_likelihood(self, points: Points) -> Tensor:
        """ln L before any stability rule, float64 [...]. Autograd reaches the points, once."""
        return self._evaluate(
            points, self._uncut, lambda found: found.log_likelihood, lambda found: found.gradient
        )

    def variance(self, points: Points) -> Tensor:
        """The Monte Carlo variance of ln L, likewise."""
        return self._evaluate(
            points,
            self._of_variance,
            lambda found: found.margins[:, 0].copy(),
            lambda found: np.array([rows[0] for rows in found.margin_gradients]),
        ).exp()

    def log_posterior(self, point: ArrayLike) -> float:
        """ln(prior x L) at one point [D], for any sampler. It is -inf beyond a cut."""
        log_prior = self.prior.log_density(point)
        if log_prior == -np.inf:
            return log_prior
        return log_prior + float(self.problem.values(np.atleast_2d(point)).stable[0])

    def value_and_gradient(
        self, point: ArrayLike, *, smoothing: float | None = 0.2, unbounded: bool = False
    ) -> tuple[float, Array]:
        """log_posterior() and a gradient [D], for outside samplers.

        The value is exact. The gradient is that of the model with its edges smoothed over
        0.05 x `smoothing` in ln m, without which HMC stalls; None gives the exact one. With
        `unbounded`, both are in the space where the prior is a unit normal.
        """
        given = np.asarray(point, np.float64)
        values = self.prior.from_unbounded(given) if unbounded else given
        if (log_prior := self.prior.log_density(values)) == -np.inf:
            return log_prior, np.zeros_like(given)
        if smoothing is None:
            found = self.problem.gradients(values[None])
            gradient = found.gradient[0]
        else:
            found = self.problem.forces(values[None], smoothing, 0)
            gradient = found.force[0]
        if (value := float(found.stable[0])) == -np.inf:
            return value, np.zeros_like(given)
        if unbounded:
            return value - float(given @ given) / 2, self.prior.pull_back(given, gradient) - given
        return value + log_prior, gradient + self.prior.log_density_gradient(given)

    def run(
        self,
        folder: PathLike | None = None,
        *,
        sampler: str | Mapping[str, Any] | None = None,
        seed: int | None = None,
        overwrite: bool = False,
        progress: bool = True,
    ) -> "DataTree":
        """Samples the posterior as `ligeia run` does, and returns ArviZ data.

        `sampler` takes the place of the config's. With a folder, the results stay there, and a run
        that Ctrl-C has stopped resumes from its checkpoint.
        """
        config = self._config
        if sampler is not None:
            settings = {"name": sampler} if isinstance(sampler, str) else sampler
            config = config.with_sampler(source_of({"sampler": settings}))
        with _or_temporary(folder) as place:
            summary = json.loads(config.run(place, seed, self.threads, overwrite, progress))
            warn_unless_converged(summary["converged"])
            return read_result(place)

    def fit(
        self,
        folder: PathLike | None = None,
        *,
        posterior: bool = False,
        starts: int = 32,
        profile: Sequence[str] = (),
        seed: int | None = None,
        overwrite: bool = False,
        progress: bool = True,
    ) -> Json:
        """Finds the best fit as `ligeia fit` does, and returns its summary."""
        if not 1 <= starts <= 1000:
            raise InputError(f"starts is {starts}; it must lie in 1 to 1000")
        profiled = [profile] if isinstance(profile, str) else list(profile)
        with _or_temporary(folder) as place:
            options = seed, self.threads, overwrite, progress
            summary = json.loads(self._config.fit(place, *options, posterior, starts, profiled))
        warn_unless_converged(summary["converged"])
        return summary
