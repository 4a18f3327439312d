"""What `ligeia check` found, for a report."""

from html import escape

from ..configs import Json
from .runs import Run
from .style import COLOURS, Plot, panels
from .text import for_figure, label

NAMED_EVENTS = 10


def influence(run: Run) -> Plot:
    events = [event for event in run.check["events"] if "shift" in event]
    figure, (largest, every) = panels(1, 2, 3.6)
    name = f"Shift of {label([run], run.check['parameter'], with_unit=False)} without it, in widths"
    named = sorted(events, key=lambda event: -abs(event["shift"]))[:NAMED_EVENTS]
    largest.barh(
        range(len(named)),
        [event["shift"] for event in named],
        xerr=[event["shift_error"] for event in named],
        color=[COLOURS[event["method"] == "refitted"] for event in named],
        tick_label=[for_figure(event["event"][:30]) for event in named],
    )
    largest.invert_yaxis()
    largest.set_xlabel(name)
    every.scatter(
        [event["shift"] for event in events],
        [event["surprise"] for event in events],
        12,
        [COLOURS[event["method"] == "refitted"] for event in events],
    )
    every.set(xlabel=name, ylabel="Surprise")
    every.set_yscale("symlog", linthresh=0.01)
    caption = (
        "Blue posteriors are reweighted, and orange ones sampled afresh. An event's surprise is "
        "how much its own presence raises its log probability; over 3, it is an outlier."
    )
    return Plot("influence", "Each event's influence", caption, figure)


def _table(heads: list[str], rows: list[list[str]]) -> str:
    lines = ["".join(f"<th>{escape(head)}</th>" for head in heads)]
    for first, *cells in rows:
        lines.append(f"<th>{escape(first)}</th>" + "".join(f"<td>{escape(c)}</td>" for c in cells))
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table><br>"


def _words(key: str) -> str:
    return key.replace("_", " ").capitalize()


def _shift(entry: Json) -> str:
    return f"{entry['shift']:+.2f} ± {entry['shift_error']:.2f}" if "shift" in entry else ""


def _sum(kind: str, found: Json) -> list[str]:
    advised = float(f"{found['advised']:.2g}")
    advice = f"Yes, up to about {advised:,.0f}" if found["advised"] > found["count"] else "No"
    figures = f"{found['count']:,}", f"{found['scatter']:.2f}", f"{found['variance']:.2f}"
    return [_words(kind), *figures, advice]


def section(run: Run) -> str:
    check = run.check
    note = (
        f"Shifts and scatters are of the mean of {check['parameter']}, in units of its standard "
        f"deviation, {check['width']:.3g}."
    )
    tables = [
        _table(
            ["Another cut", "Shift", "Method"],
            [[_words(cut["rule"]), _shift(cut), cut["method"]] for cut in check["cuts"]],
        ),
        _table(
            ["Monte Carlo sum", "Count", "Scatter", "Variance", "Would more help?"],
            [_sum(*item) for item in check["sums"].items()],
        ),
        _table(
            ["Detections", "Posterior predictive p"],
            [[_words(name), f"{p:.3f}"] for name, p in check["predictive"].items()],
        ),
    ]
    return (
        f'<h2>Robustness: {escape(run.label)}</h2><div class="wide">{"".join(tables)}</div>'
        f'<p class="note">{escape(note)}</p>'
    )
