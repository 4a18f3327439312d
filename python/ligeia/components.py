"""Decorators that make a few lines of PyTorch a component of a model.

A function gets float64 tensors for B points. It is called once, and its operations are then
replayed, so none of its branches or shapes may depend on a value. Masses are source-frame, in
Msun. `parameters` are names or Parameter objects, and `requires` lists linear inequalities
outside which the component has no meaning.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from . import _core
from ._core import Axis, InputError, Parameters
from .guard import guarded

# Places at which a density has an edge, a kink or a narrow feature: names and numbers, or a
# function that gives them.
type Knots = Sequence[str | float] | Callable[[Parameters], Iterable[Tensor | float]]

TINY = 1e-250


@dataclass(frozen=True)
class Parameter:
    name: str
    low: float = -math.inf  # No prior may reach beyond these.
    high: float = math.inf
    latex: str = ""
    unit: str = ""


@dataclass(frozen=True)
class Column:
    """A further column of the events' samples and of the injections."""

    name: str
    low: float
    high: float
    # Whether it was drawn uniformly from its range, in files that have no column NAME_prior.
    drawn_uniformly: bool = False


class Branch(NamedTuple):
    """A term of p(m1, m2): primary(m1) secondary(m2) ratio(q) q ** ratio_power."""

    primary: Tensor
    secondary: Tensor | None = None
    ratio: Tensor | None = None
    ratio_power: Tensor | None = None


class SpinBranch(NamedTuple):
    """Densities on [0, 1]: of both magnitudes, of (1 + cos tilt) / 2, or of (1 + chi_eff) / 2."""

    magnitude: Tensor | None = None
    tilt_1: Tensor | None = None
    tilt_2: Tensor | None = None
    chi_eff: Tensor | None = None


@dataclass(frozen=True)
class Component:
    """What a config takes in place of a built-in component's name."""

    function: Callable[..., object]
    core: object


def _declare(parameters: Iterable[str | Parameter], requires: Sequence[str]) -> _core.Declaration:
    infos = []
    for given in parameters:
        one = Parameter(given) if isinstance(given, str) else given
        if not re.fullmatch(r"[A-Za-z]\w*", one.name, re.ASCII):
            raise InputError(f"{one.name!r} cannot name a parameter; use letters, digits and _")
        latex = one.latex or r"\mathrm{" + one.name.replace("_", r"\_") + "}"
        domain = _core.Domain(one.low, one.high)
        infos.append(_core.ParameterInfo(one.name, latex, domain, one.unit))
    return _core.Declaration(infos, [requires] if isinstance(requires, str) else list(requires), [])


def _column(column: Column) -> _core.Column:
    if not 0 < column.high - column.low < math.inf:
        raise InputError(f"the column {column.name!r} needs a finite range, with low under high")
    return _core.Column(column.name, column.low, column.high, column.drawn_uniformly)


def _knots(knots: Knots) -> Callable[[Parameters], Tensor]:
    def at(p: Parameters) -> Tensor:
        places = knots(p) if callable(knots) else knots
        zero = p.constant(0)
        tensors = [p[place] if isinstance(place, str) else zero + place for place in places]
        return torch.cat(torch.broadcast_tensors(zero, *tensors), -1)[..., 1:]

    return guarded(at)


def _spread(p: Parameters, values: Tensor, over: Tensor) -> Tensor:
    """With a value for every point and place, even if it depends on neither."""
    return torch.broadcast_tensors(values.double(), p.constant(0), over)[0]


def _optional(p: Parameters, values: Tensor | None, over: Tensor) -> Tensor | None:
    if values is None:
        return None
    spread = _spread(p, values, over)
    # A tensor that several branches share is looked up once.
    return values if values.shape == spread.shape and values.dtype == spread.dtype else spread


def mass_spectrum(
    *parameters: str | Parameter, knots: Knots, requires: Sequence[str] = ()
) -> Callable[[Callable[[Parameters, Axis], Tensor]], Component]:
    """Of `shape(p, mass)`. It is cut to the span of the knots, and normalised."""
    knots_at = _knots(knots)

    def make(shape: Callable[[Parameters, Axis], Tensor]) -> Component:
        def density(p: Parameters, mass: Axis) -> Tensor:
            ends = knots_at(p).detach()
            inside = mass.between(ends.amin(-1, True), ends.amax(-1, True)) > 0
            return mass.normalise(torch.where(inside, shape(p, mass).double(), 0))

        declares = _declare(parameters, requires)
        return Component(shape, _core.MassSpectrum(declares, knots_at, guarded(density)))

    return make


def secondary(
    *parameters: str | Parameter,
    mass_knots: Knots = (),
    ratio_knots: Knots = (),
    requires: Sequence[str] = (),
) -> Callable[[Callable[[Parameters, Tensor, Axis, Axis], Iterable[Branch]]], Component]:
    """Of `branches(p, spectrum, mass, ratio)`, whose sum is the density of m2 <= m1.

    R0 and the plotted densities are right only if that sum is normalised.
    """

    def make(branches: Callable[[Parameters, Tensor, Axis, Axis], Iterable[Branch]]) -> Component:
        def factors(
            p: Parameters, spectrum: Tensor, mass: Axis, ratio: Axis
        ) -> list[_core.MassFactors]:
            axes = mass.value, mass.value, ratio.value, p.constant(0)
            return [
                _core.MassFactors(*(_optional(p, *pair) for pair in zip(one, axes, strict=True)))
                for one in branches(p, spectrum, mass, ratio)
            ]

        knots = _knots(mass_knots), _knots(ratio_knots)
        declares = _declare(parameters, requires)
        return Component(branches, _core.Secondary(declares, *knots, guarded(factors)))

    return make


def mass_ratio(
    *parameters: str | Parameter, knots: Knots = (), requires: Sequence[str] = ()
) -> Callable[[Callable[[Parameters, Axis], Tensor]], Component]:
    """A secondary from `shape(p, q)`, which is normalised on [0, 1]."""

    def make(shape: Callable[[Parameters, Axis], Tensor]) -> Component:
        def branches(p: Parameters, spectrum: Tensor, mass: Axis, q: Axis) -> list[Branch]:
            density = q.normalise(_spread(p, shape(p, q), q.value))
            return [Branch(spectrum / mass.value, ratio=density)]

        whole = secondary(*parameters, ratio_knots=knots, requires=requires)(branches)
        return Component(shape, whole.core)

    return make


def spin(
    *parameters: str | Parameter,
    knots: Knots = (),
    of_chi_eff: bool = False,
    requires: Sequence[str] = (),
) -> Callable[[Callable[[Parameters, Axis], Iterable[SpinBranch]]], Component]:
    """Of `branches(p, unit)`, whose sum must be normalised."""

    def make(branches: Callable[[Parameters, Axis], Iterable[SpinBranch]]) -> Component:
        def factors(p: Parameters, unit: Axis) -> list[_core.SpinFactors]:
            given = list(branches(p, unit))
            if not of_chi_eff and any(one.chi_eff is not None for one in given):
                raise InputError("a branch has a factor of chi_eff; declare of_chi_eff=True")
            return [_core.SpinFactors(*(_optional(p, f, unit.value) for f in one)) for one in given]

        declares = _declare(parameters, requires)
        core = _core.Spin(declares, _knots(knots), guarded(factors), of_chi_eff)
        return Component(branches, core)

    return make


def extra(
    *parameters: str | Parameter, column: Column, knots: Knots = (), requires: Sequence[str] = ()
) -> Callable[[Callable[[Parameters, Axis], Tensor]], Component]:
    """Of `shape(p, axis)` for a further column, which is normalised over that column's range."""

    def make(shape: Callable[[Parameters, Axis], Tensor]) -> Component:
        def density(p: Parameters, axis: Axis) -> Tensor:
            return axis.normalise(_spread(p, shape(p, axis), axis.value))

        declares = _declare(parameters, requires)
        core = _core.Extra(declares, _column(column), _knots(knots), guarded(density))
        return Component(shape, core)

    return make


def joint(
    *parameters: str | Parameter, columns: Sequence[Column] = (), requires: Sequence[str] = ()
) -> Callable[[Callable[..., Tensor]], Component]:
    """Of `factor(p, mass_1, mass_2, z, *columns)`, which multiplies the density of each source.

    It need not factor, so its model takes the direct path, which is about a hundred times slower.
    """

    def make(factor: Callable[..., Tensor]) -> Component:
        def at(p: Parameters, sources: _core.Sources) -> Tensor:
            return factor(p, sources.mass_1, sources.mass_2, sources.redshift, *sources.columns)

        declares = _declare(parameters, requires)
        return Component(factor, _core.Joint(declares, list(map(_column, columns)), guarded(at)))

    return make


def _log_from_today(
    function: Callable[[Parameters, Tensor], Tensor], p: Parameters, log1p_z: Tensor
) -> Tensor:
    """The logarithm of a function of z over its value at z = 0."""
    values, today = (function(p, z) for z in (log1p_z.exp() - 1, p.constant(0)))
    return _spread(p, (values / today).clamp_min(TINY).log(), log1p_z)


def rate(
    *parameters: str | Parameter, requires: Sequence[str] = ()
) -> Callable[[Callable[[Parameters, Tensor], Tensor]], Component]:
    """Of `shape(p, z)`, the rate per comoving volume and source time. It is 1 at z = 0."""

    def make(shape: Callable[[Parameters, Tensor], Tensor]) -> Component:
        log_rate = guarded(lambda p, u: _log_from_today(shape, p, u))
        return Component(shape, _core.Rate(_declare(parameters, requires), log_rate))

    return make


def cosmology(
    *parameters: str | Parameter, requires: Sequence[str] = ()
) -> Callable[[Callable[[Parameters, Tensor], Tensor]], Component]:
    """Of `squared(p, z)`, which is (H / H0) ** 2 in a flat universe. It declares H0 too."""
    declares = _declare([Parameter("H0", 0, math.inf, "H_0", "km/s/Mpc"), *parameters], requires)

    def make(squared: Callable[[Parameters, Tensor], Tensor]) -> Component:
        expansion = guarded(lambda p, u: _spread(p, squared(p, u.exp() - 1), u))
        return Component(squared, _core.Cosmology(declares, expansion))

    return make


def propagation(
    *parameters: str | Parameter, requires: Sequence[str] = ()
) -> Callable[[Callable[[Parameters, Tensor], Tensor]], Component]:
    """Of `ratio(p, z)`, the GW distance over the luminosity distance. It is 1 at z = 0."""
    step = 1e-5

    def make(ratio: Callable[[Parameters, Tensor], Tensor]) -> Component:
        def with_slope(p: Parameters, u: Tensor, _expansion: Tensor) -> _core.DistanceRatio:
            # One-sided, since the ratio need have no meaning below z = 0.
            here, near, far = (_log_from_today(ratio, p, u + k * step) for k in range(3))
            return _core.DistanceRatio(here.exp(), (4 * near - 3 * here - far) / (2 * step))

        declares = _declare(parameters, requires)
        return Component(ratio, _core.Propagation(declares, guarded(with_slope)))

    return make
