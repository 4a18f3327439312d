"""What the figures share."""

import io
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis import Array

# The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555",
    "#882255", "#999933", "#332288", "#44aa99", "#aa4499",
)  # fmt: skip
TRUTH: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.2}
STYLE = {
    "font.size": 10,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,
    "text.usetex": False,
    "text.parse_math": True,
}
LEVELS = 0.05, 0.5, 0.95
WIDTH = 9  # Inches.
MAX_PIXELS = 2400


@dataclass(frozen=True)
class Drawn:
    name: str
    title: str
    caption: str
    png: bytes
    pdf: bytes


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    figure: Figure

    def of(self, number: int, label: str) -> "Plot":
        return replace(self, name=f"{self.name}-{number}", title=f"{self.title}: {label}")

    def draw(self) -> Drawn:
        png, pdf = io.BytesIO(), io.BytesIO()
        self.figure.savefig(
            png, format="png", dpi=min(130, MAX_PIXELS / self.figure.get_figwidth())
        )
        self.figure.savefig(pdf, format="pdf", dpi=200, metadata={"CreationDate": None})
        return Drawn(self.name, self.title, self.caption, png.getvalue(), pdf.getvalue())


def panels(rows: int, columns: int, height: float) -> tuple[Figure, list[Axes]]:
    figure = Figure((WIDTH, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def band(axes: Axes, places: Array, curves: Array, colour: str) -> tuple[object, Array]:
    """Draws the median and the central 90% of curves [n, places]. Returns its line and its top."""
    low, median, high = np.quantile(curves, LEVELS, axis=0)
    axes.fill_between(places, low, high, color=colour, alpha=0.25, linewidth=0)
    return axes.plot(places, median, color=colour)[0], high
