"""`ligeia report`: one self-contained page, with PDF figures and a LaTeX table beside it."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import matplotlib

from .._core import InputError
from . import diagnostics, posteriors, surveys
from .page import render_page
from .runs import Run, Survey, read_sources
from .style import STYLE, Plot
from .tables import latex_table

PAGE, TABLE, LIST = "report.html", "results.tex", ".figures.json"


def _plots(runs: list[Run], galaxies: list[Survey]) -> Iterator[Plot]:
    yield from posteriors.plots(runs)
    for number, run in enumerate(runs, 1):
        for plot in diagnostics.plots(run):
            yield plot.of(number, run.label) if len(runs) > 1 else plot
    for number, survey in enumerate(galaxies, 1):
        for plot in surveys.plots(survey):
            yield plot.of(number, survey.label) if len(galaxies) > 1 else plot


def _remove_figures(folder: Path) -> None:
    """Those of an earlier report, and no other file."""
    if (folder / LIST).exists():
        earlier = json.loads((folder / LIST).read_bytes())
        for file in folder.glob("*.pdf"):
            if file.stem in earlier:
                file.unlink()


def write_report(
    sources: Sequence[Path], folder: Path | None, labels: Sequence[str], overwrite: bool
) -> Path:
    runs, galaxies = read_sources(sources, labels)
    if folder is None and not sources[0].is_dir():
        raise InputError(f"{sources[0]}: it is no folder to put the report in; name one with -o")
    folder = folder or sources[0] / "report"
    taken = (folder / PAGE).exists() or (folder / TABLE).exists() or any(folder.glob("*.pdf"))
    if taken and not overwrite:
        raise InputError(f"{folder}: it holds a report; choose another folder, or add --overwrite")
    with matplotlib.rc_context(STYLE):
        drawn = [plot.draw() for plot in _plots(runs, galaxies)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _remove_figures(folder)
        for figure in drawn:
            (folder / f"{figure.name}.pdf").write_bytes(figure.pdf)
        (folder / LIST).write_text(json.dumps([figure.name for figure in drawn]))
        (folder / TABLE).write_text(latex_table(runs), "utf-8", "replace")
        (folder / PAGE).write_text(render_page(runs, drawn), "utf-8", "replace")
    except OSError as error:
        raise InputError(f"{folder}: it cannot be written ({error}); choose another") from error
    return folder / PAGE
