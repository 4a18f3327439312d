"""The figures of a galaxy survey."""

from collections.abc import Iterator

import h5py
import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure

from .. import _core
from ..analysis import Array
from .runs import Survey
from .style import COLOURS, TRUTH, WIDTH, Plot, panels

SKETCH_ORDER = 6
SHOWN_PIXELS = 3
SHOWN_PICKS = 150


def _event_places(survey: Survey) -> list[Array]:
    """Each event's ra and dec in radians, [2, n]."""
    picks = survey.run.groups.get("events", {}) if survey.run else {}
    if "ra" in picks:
        pairs = zip(picks["ra"], picks["dec"], strict=True)
        return [np.reshape(pair, (2, -1))[:, :SHOWN_PICKS] for pair in pairs]
    return [
        np.array([_core.pixel_centre(SKETCH_ORDER, pixel) for pixel in pixels]).T
        for event in survey.summary["events"]
        if (pixels := event.get("pixels_at_nside_64"))
    ]


def footprint(survey: Survey, pixels: Array) -> Plot:
    figure = Figure((WIDTH, 4.8), layout="constrained")
    axes = figure.add_subplot(projection="mollweide")
    order = int(survey.summary["config"]["prior"]["nside"]).bit_length() - 1
    across, up = np.linspace(-np.pi, np.pi, 721), np.linspace(-np.pi / 2, np.pi / 2, 361)
    # Right ascension grows to the left, as on the sky.
    ra, dec = np.meshgrid(np.pi - (across[1:] + across[:-1]) / 2, (up[1:] + up[:-1]) / 2)
    covered = np.isin(_core.pixel_at(order, ra, dec), pixels)
    shades = ListedColormap(["white", "#d9d9d9"])
    axes.pcolormesh(across, up, covered, cmap=shades, vmin=0, vmax=1, rasterized=True)
    events = _event_places(survey)
    for number, (ra, dec) in enumerate(events):
        colour = COLOURS[number % len(COLOURS)]
        axes.scatter(np.pi - ra % (2 * np.pi), dec, 3, colour, lw=0, rasterized=True)
    hours = np.arange(4, 24, 4)
    axes.set_xticks(np.pi - hours * np.pi / 12, [f"{hour}h" for hour in hours])
    axes.grid(alpha=0.4)
    area = survey.summary["footprint_deg2"]
    caption = f"Grey is the footprint, {area:.0f} square degrees in equatorial coordinates. "
    caption += f"The dots sketch {len(events)} events." if events else "No events were given."
    return Plot("footprint", "Events over the footprint", caption, figure)


def _schechter(magnitudes: Array, phi_star: float, m_star: float, alpha: float) -> Array:
    ratio = 10 ** (0.4 * (m_star - magnitudes))
    return 0.4 * np.log(10) * phi_star * ratio ** (alpha + 1) * np.exp(-ratio)


def luminosity_function(survey: Survey) -> Plot:
    figure, (axes,) = panels(1, 1, 4.4)
    names = "phi_star", "m_star", "alpha"
    used = survey.summary["schechter"]
    magnitudes = np.linspace(used["brightest"], used["faintest"], 200)
    curve = _schechter(magnitudes, *(used[name] for name in names))
    axes.plot(
        magnitudes, curve, **TRUTH, zorder=3, label=f"Used in the prior, at z = {used['z0']:.2g}"
    )
    caption = "The survey's own luminosity function was not measured."
    if slices := survey.summary.get("luminosity_function", {}).get("slices"):
        span = Normalize(slices[0]["redshifts"][0], slices[-1]["redshifts"][1])
        scale = ScalarMappable(span, colormaps["viridis"])
        for one in slices:
            colour = scale.to_rgba(np.mean(one["redshifts"]))
            axes.errorbar(one["magnitude"], one["phi"], one["error"], fmt=".", lw=0.6, color=colour)
            if "alpha" in one:
                fitted = _schechter(magnitudes, *(one[name][0] for name in names))
                axes.plot(magnitudes, fitted, lw=0.6, color=colour)
        figure.colorbar(scale, ax=axes, label="Redshift of the slice")
        caption = "1/Vmax estimates and Schechter fits. The fits leave out incomplete faint bins."
    axes.set(yscale="log", ylim=(curve.max() / 1e6, curve.max() * 5))
    axes.set(xlabel=r"$M - 5 \log_{10} h$", ylabel=r"$\Phi$ ($h^3$ Mpc$^{-3}$ mag$^{-1}$)")
    axes.legend(loc="lower center")
    return Plot("luminosity", "The luminosity function", caption, figure)


def line_of_sight(survey: Survey, prior: h5py.File) -> Plot:
    figure, (single, mean) = panels(1, 2, 3.6)
    rows = np.linspace(0, len(prior["pixel"]) - 1, SHOWN_PIXELS + 2, dtype=int)[1:-1]
    for row, colour in zip(np.unique(rows), COLOURS, strict=False):
        name = f"Pixel {prior['pixel'][row]}"
        single.plot(prior["redshift"][:], prior["ratio"][row], lw=0.9, color=colour, label=name)
    single.set_yscale("symlog", linthresh=1)
    single.set(ylabel="Hosts over those of a uniform universe", ylim=(0, None))
    single.legend()
    check = survey.summary["uniformity"]
    redshift, centre, spread = (np.array(check[key]) for key in ("redshift", "mean", "spread"))
    mean.fill_between(
        redshift, centre - spread, centre + spread, color=COLOURS[0], alpha=0.25, lw=0
    )
    mean.plot(redshift, centre, color=COLOURS[0])
    mean.set(ylabel="The same, over the footprint", ylim=(0, 2.5))
    for axes in (single, mean):
        axes.axhline(1, **TRUTH)
        axes.set_xlabel("$z$")
        axes.locator_params("x", nbins=5)
    limit = check["recommended_z_max"]
    caption = "On the right are the mean and the spread among coarse pixels. "
    caption += f"The recommended z_max is {limit:.3g}." if limit else "No z_max passes the check."
    return Plot("line-of-sight", "The line-of-sight prior", caption, figure)


def plots(survey: Survey) -> Iterator[Plot]:
    with h5py.File(survey.folder / "prior.h5") as prior:
        yield footprint(survey, prior["pixel"][:])
        yield luminosity_function(survey)
        yield line_of_sight(survey, prior)
