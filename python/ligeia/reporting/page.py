"""The report's page. It has no scripts, and loads nothing."""

import base64
import json
from html import escape

from .. import _core
from ..configs import Json
from .checks import section
from .runs import Run, shared_truth
from .style import Drawn
from .tables import evidence, rows
from .text import unit

HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Ligeia report</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: white;
  max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.2rem; font-size: 1.25rem }
img { max-width: 100% }
figure { margin: 0 }
figcaption, .note { color: #555; font-size: 0.9rem }
.verdict { border-left: 6px solid; padding: 0.5rem 1rem; margin: 0.8rem 0 }
.verdict p, .verdict ul { margin: 0.2rem 0 }
.sound { border-color: #009e73; background: #eaf7f2 }
.caution { border-color: #e69f00; background: #fdf5e4 }
.unsound { border-color: #c1272d; background: #fbecec }
.unknown { border-color: #888; background: #f3f3f3 }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: 0.15rem 0.9rem; text-align: right; border-bottom: 1px solid #ddd }
td { white-space: nowrap }
th:first-child { text-align: left }
td small { color: #555 }
pre { font-size: 0.8rem; white-space: pre-wrap }
</style>
<h1>Ligeia report</h1>
"""


def _facts(summary: Json) -> str:
    least = min(
        min(row["ess_bulk"] or 0, row["ess_tail"] or 0) for row in summary["parameters"].values()
    )
    facts = [f"{len(summary['inputs']['events'])} events", f"least ESS {least:.0f}"]
    if r_hats := [row["r_hat"] for row in summary["parameters"].values() if row["r_hat"]]:
        facts.append(f"greatest R-hat {max(r_hats):.3f}")
    if "variance" in summary:
        facts.append(f"mean variance of ln L {summary['variance']['mean']:.2g}")
        facts.append(f"audit spread {summary['audits'][-1]['spread']:.1g}")
    return ", ".join(facts) + "."


def _verdict(run: Run) -> str:
    concerns = _core.find_concerns(json.dumps(run.summary)) if run.summary else []
    concerns += [(False, flag["text"]) for flag in run.check.get("flags", [])]
    if not run.summary:
        kind, verdict = "unknown", "is another code's, and was not checked."
    elif any(grave for grave, _ in concerns):
        kind, verdict = "unsound", "cannot be trusted."
    elif concerns:
        kind, verdict = "caution", "has converged, but read the cautions before you use it."
    else:
        kind, verdict = (
            "sound",
            "can be trusted: it has converged and passes every numerical check.",
        )
    items = "".join(f"<li>{escape(text)}</li>" for _, text in concerns)
    return (
        f'<div class="verdict {kind}"><p><strong>{escape(run.label)}</strong> {escape(verdict)}</p>'
        + (f"<ul>{items}</ul>" if items else "")
        + (f'<p class="note">{escape(_facts(run.summary))}</p>' if run.summary else "")
        + "</div>"
    )


def _table(runs: list[Run]) -> str:
    truth = shared_truth(runs).get("parameters", {})
    heads = ["Parameter", *(run.legend for run in runs), *(["Truth"] if truth else [])]
    lines = ["".join(f"<th>{escape(head)}</th>" for head in heads)]
    for name, intervals in rows(runs):
        own = "1/Gpc^3/yr" if name == "R0" else unit(runs, name)
        cells = [
            f"{c.median} <small>+{c.up} &minus;{c.down}</small>" if c else "" for c in intervals
        ]
        cells += [escape(str(truth.get(name, "")))] if truth else []
        head = escape(f"{name} ({own})" if own else name)
        lines.append(f"<th>{head}</th>" + "".join(f"<td>{cell}</td>" for cell in cells))
    if any(found := [evidence(run) for run in runs]):
        cells = [f"{z[0]} <small>&plusmn;{z[1]}</small>" if z else "" for z in found]
        cells += [""] if truth else []
        lines.append("<th>ln Z</th>" + "".join(f"<td>{cell}</td>" for cell in cells))
    return (
        '<h2>Results</h2><div class="wide"><table>'
        + "".join(f"<tr>{line}</tr>" for line in lines)
        + '</table></div><p class="note">Medians and 68% intervals; results.tex has them in LaTeX. '
        "Evidences compare only on the same data, which <code>ligeia compare</code> checks.</p>"
    )


def _figure(figure: Drawn) -> str:
    image = base64.b64encode(figure.png).decode()
    return (
        f'<h2 id="{figure.name}">{escape(figure.title)}</h2><figure>'
        f'<img alt="{escape(figure.title)}" src="data:image/png;base64,{image}">'
        f"<figcaption>{escape(figure.caption)} ({figure.name}.pdf)</figcaption></figure>"
    )


def _config(run: Run) -> str:
    text = json.dumps(run.summary["config"], indent=2, ensure_ascii=False)
    return (
        f"<details><summary>The config of {escape(run.label)}, from Ligeia "
        f"{escape(run.summary['ligeia_version'])}</summary><pre>{escape(text)}</pre></details>"
    )


def render_page(runs: list[Run], figures: list[Drawn]) -> str:
    parts = [HEAD, *map(_verdict, runs)]
    if runs:
        note = "No numerical check can tell whether the model is right."
        if any(run.summary and not run.check for run in runs):
            note += " <code>ligeia check</code> adds tests of robustness to this page."
        parts.append(f'<p class="note">{note}</p>')
        parts.append(_table(runs))
    parts += [section(run) for run in runs if run.check]
    parts += map(_figure, figures)
    parts += [_config(run) for run in runs if run.summary]
    return "\n".join([*parts, "</html>", ""])
