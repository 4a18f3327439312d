"""The C++ library. B counts points, D free parameters, M margins and n an axis's values."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

type _Array = NDArray[np.float64]
type _Path = str | PathLike[str]
type _Loader = Callable[[str, Path], OwnComponent]
type _Knots = Callable[[Parameters], Tensor]

class InputError(ValueError):
    """A fault in what was supplied. The message names the field, the fault and the cure."""

class Parameters:
    def __getitem__(self, name: str) -> Tensor:
        """One parameter, [B, 1]."""
    def stack(self, names: Sequence[str]) -> Tensor:
        """K parameters, [K, B, 1], so that K like components cost one set of operations."""
    def constant(self, value: float) -> Tensor: ...

class Axis:
    """The values at which a density is wanted. Arguments are [B, 1], and results [B, n].

    Edges that are made with these methods keep their mass in tables, and are smoothed in the
    force that gradient samplers follow.
    """

    @property
    def value(self) -> Tensor: ...
    @property
    def log_value(self) -> Tensor: ...
    def above(self, edge: Tensor) -> Tensor: ...
    def below(self, edge: Tensor) -> Tensor: ...
    def between(self, low: Tensor, high: Tensor) -> Tensor: ...
    def log_taper(self, start: Tensor, width: Tensor) -> Tensor:
        """The logarithm of a Planck taper that rises over [start, start + width]."""
    def log_falling_taper(self, end: Tensor, width: Tensor) -> Tensor: ...
    def normalise(self, shape: Tensor) -> Tensor: ...
    def density(self, log_shape: Tensor, window: Tensor) -> Tensor:
        """exp(log_shape) * window, normalised. It does not overflow."""
    def cumulative(self, integrand: Callable[[Axis], Tensor], low: Tensor, high: Tensor) -> Tensor:
        """The integral from `low`, below which it must vanish, to each value or to `high`."""
    def ordered_integral(self, upper: Tensor, lower: Tensor) -> Tensor:
        """The integral of upper(x) lower(y) over y < x, [B, 1]."""
    def power_law(self, slope: Tensor, low: Tensor, high: Tensor) -> Tensor:
        """x ** slope, normalised, as are the shapes below."""
    def tapered_power_law(
        self, slope: Tensor, low: Tensor, high: Tensor, width: Tensor
    ) -> Tensor: ...
    def gaussian(self, mean: Tensor, sigma: Tensor) -> Tensor: ...
    def cut_gaussian(self, mean: Tensor, sigma: Tensor, low: Tensor, high: Tensor) -> Tensor: ...

class Sources:
    mass_1: Tensor
    mass_2: Tensor
    redshift: Tensor
    columns: list[Tensor]

class Domain:
    def __init__(self, low: float, high: float, /) -> None: ...

class ParameterInfo:
    def __init__(self, name: str, latex: str, domain: Domain, unit: str, /) -> None: ...

class Declaration:
    def __init__(
        self, parameters: list[ParameterInfo], requirements: list[str], simplex: list[str], /
    ) -> None: ...

class Column:
    def __init__(self, name: str, low: float, high: float, drawn_uniformly: bool, /) -> None: ...

class DistanceRatio:
    def __init__(self, value: Tensor, log_slope: Tensor, /) -> None: ...

class MassFactors:
    def __init__(self, *factors: Tensor | None) -> None: ...

class SpinFactors:
    def __init__(self, *factors: Tensor | None) -> None: ...

class Cosmology:
    def __init__(
        self, declares: Declaration, squared: Callable[[Parameters, Tensor], Tensor], /
    ) -> None: ...

class Propagation:
    def __init__(
        self, declares: Declaration, ratio: Callable[[Parameters, Tensor, Tensor], DistanceRatio], /
    ) -> None: ...

class MassSpectrum:
    def __init__(
        self, declares: Declaration, knots: _Knots, density: Callable[[Parameters, Axis], Tensor], /
    ) -> None: ...

class Secondary:
    def __init__(
        self,
        declares: Declaration,
        mass_knots: _Knots | None,
        ratio_knots: _Knots | None,
        factors: Callable[[Parameters, Tensor, Axis, Axis], list[MassFactors]],
        /,
    ) -> None: ...

class Spin:
    def __init__(
        self,
        declares: Declaration,
        knots: _Knots | None,
        factors: Callable[[Parameters, Axis], list[SpinFactors]],
        of_chi_eff: bool,
        /,
    ) -> None: ...

class Rate:
    def __init__(
        self, declares: Declaration, log_rate: Callable[[Parameters, Tensor], Tensor], /
    ) -> None: ...

class Extra:
    def __init__(
        self,
        declares: Declaration,
        column: Column,
        knots: _Knots,
        density: Callable[[Parameters, Axis], Tensor],
        /,
    ) -> None: ...

class Joint:
    def __init__(
        self,
        declares: Declaration,
        columns: list[Column],
        factor: Callable[[Parameters, Sources], Tensor],
        /,
    ) -> None: ...

class OwnComponent:
    def __init__(self, component: object, reference: str, checksum: str, /) -> None: ...

class Distribution:
    kind: str
    low: float
    high: float
    mean: float
    sigma: float
    table: _Array | None

class Prior:
    """A normalised prior. Points are [D], in the order of `names`."""

    @property
    def names(self) -> list[str]: ...
    @property
    def distributions(self) -> list[Distribution]:
        """Each parameter's own, before shares and constraints couple them."""
    def log_coupling(self, point: ArrayLike) -> float:
        """The log density, less the sum of those of `distributions`."""
    def draw(self, count: int, seed: int) -> _Array: ...
    def log_density(self, point: ArrayLike) -> float: ...
    def log_density_gradient(self, point: ArrayLike) -> _Array: ...
    def allows(self, point: ArrayLike) -> bool:
        """Whether it meets the constraints, which the maps below take no account of."""
    def from_unit_cube(self, levels: ArrayLike) -> _Array: ...
    def from_unbounded(self, position: ArrayLike) -> _Array:
        """In unbounded space the prior is a unit normal."""
    def to_unbounded(self, point: ArrayLike) -> _Array: ...
    def pull_back(self, position: ArrayLike, gradient: ArrayLike) -> _Array:
        """Takes a gradient by the point to one by `position`."""

class Evaluations:
    log_likelihood: _Array  # [B], before any margin is applied.
    margins: _Array  # [B, M]. The likelihood is zero where one is positive.
    stable: _Array  # [B]: the likelihood's logarithm with them applied.
    smoothed_log_likelihood: _Array
    smoothed_margins: _Array
    force: _Array  # [B, D]: the gradient of the smoothed ln L less the penalty.
    gradient: _Array
    margin_gradients: list[_Array]

class ConfigSource:
    def __init__(
        self, file: _Path, content: str | None, components: _Loader, settings: list[str], /
    ) -> None: ...

class Config:
    prior: Prior
    resolved: str
    inputs: str
    def __init__(self, source: ConfigSource, on_gpu: bool, /) -> None: ...
    def with_sampler(self, source: ConfigSource, /) -> Config: ...
    def run(
        self, folder: _Path, seed: int | None, threads: int, overwrite: bool, progress: bool, /
    ) -> str: ...
    def fit(
        self,
        folder: _Path,
        seed: int | None,
        threads: int,
        overwrite: bool,
        progress: bool,
        posterior: bool,
        starts: int,
        profiled: list[str],
        /,
    ) -> str: ...

class Problem:
    def __init__(self, config: Config, threads: int, /) -> None: ...
    def with_rule(self, variance: bool, /) -> Problem:
        """With no stability rule, or with ln(variance) as its first margin."""
    def values(self, points: ArrayLike, /) -> Evaluations: ...
    def gradients(self, points: ArrayLike, /) -> Evaluations: ...
    def forces(self, points: ArrayLike, smoothing: float, penalty: float, /) -> Evaluations: ...

class Samples:
    points: _Array
    chains: int
    converged: bool
    statistics: dict[str, _Array]
    diagnostics: str
    log_evidence: tuple[float, float] | None

class SamplingConfig:
    prior: Prior
    fixed: dict[str, float]
    def __init__(self, source: ConfigSource, names: list[str], /) -> None: ...
    def sample(
        self, function: Callable[[_Array, bool], tuple[_Array, _Array]], seed: int, /
    ) -> Samples: ...

def version() -> str: ...
def available_threads() -> int: ...
def simulate(source: ConfigSource, folder: _Path, seed: int | None, overwrite: bool, /) -> None: ...
def galaxies(
    source: ConfigSource, folder: _Path, seed: int | None, threads: int, overwrite: bool, /
) -> None: ...
def sweep(
    source: ConfigSource, folder: _Path, overwrite: bool, on_gpu: bool, progress: bool, /
) -> tuple[bool, list[str]]:
    """Whether every run has converged, and the failures."""

def merge(runs: list[ConfigSource], folder: _Path, overwrite: bool, /) -> str: ...
def reweight(run: ConfigSource, folder: _Path, overwrite: bool, on_gpu: bool, /) -> str: ...
def check(run: ConfigSource, parameter: str, on_gpu: bool, progress: bool, /) -> str: ...
def run_program(
    words: list[str],
    components: _Loader,
    report: Callable[[list[Path], str, list[str], bool], str],
    /,
) -> int: ...
def read_summary(folder: _Path, /) -> str: ...
def find_concerns(summary: str, /) -> list[tuple[bool, str]]: ...
def read_outside_draws(file: _Path, names: list[str], /) -> dict[str, list[float]]: ...
def kernel_density(draws: ArrayLike, ess: float, /) -> tuple[_Array, _Array]: ...
def pixel_at(order: int, ra: ArrayLike, dec: ArrayLike, /) -> NDArray[np.int64]: ...
def pixel_centre(order: int, pixel: int, /) -> tuple[float, float]: ...
