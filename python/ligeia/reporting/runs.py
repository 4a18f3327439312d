"""What a report reads: results, other codes' draws, mocks' truths and surveys."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np

from .. import _core
from .._core import InputError
from ..analysis import Array
from ..configs import Json

MAX_SOURCES = 12
FORMAT_VERSION = 1  # Of truth.json, check.json and galaxies.json.


@dataclass
class Run:
    """Another code's has draws alone."""

    label: str
    draws: dict[str, Array]  # [chains, draws]
    summary: Json = field(default_factory=dict)
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    groups: dict[str, dict[str, Array]] = field(default_factory=dict)
    truth: Json = field(default_factory=dict)
    check: Json = field(default_factory=dict)

    @property
    def unconverged(self) -> bool:
        return not self.summary.get("converged", True)

    @property
    def legend(self) -> str:
        return self.label + (" (not converged)" if self.unconverged else "")

    def ess(self, name: str) -> float:
        known = self.summary.get("parameters", {}).get(name, {}).get("ess_bulk")
        return known or self.draws[name].size


@dataclass
class Survey:
    label: str
    folder: Path
    summary: Json
    run: Run | None = None


def shared_truth(runs: Sequence[Run]) -> Json:
    """That of the mocks among the runs, if they have just one."""
    truths = [run.truth for run in runs if run.truth]
    agree = truths and all(one["parameters"] == truths[0]["parameters"] for one in truths)
    return truths[0] if agree else {}


def _read_json(file: Path) -> Json:
    content = json.loads(file.read_bytes())
    if content["format_version"] > FORMAT_VERSION:
        raise InputError(f"{file}: it is from a later Ligeia; use that")
    return content


def _find_truth(inputs: Json) -> Json:
    """It lies beside a mock's events, and counts only if they are those of the run."""
    file = Path(inputs["events"][0]["path"]).with_name("truth.json")
    if not file.is_file() or b'"events_sha256"' not in file.read_bytes():
        return {}
    truth = _read_json(file)
    return truth if truth["events_sha256"] == inputs["sha256"]["events"] else {}


def _read_run(folder: Path, label: str) -> Run:
    summary = json.loads(_core.read_summary(folder))
    with h5py.File(folder / "posterior.nc") as root:
        groups = {
            name: {key: item[()] for key, item in group.items() if item.dtype.kind in "fi"}
            for name, group in root.items()
        }
        attributes = {
            name: {key: root["posterior"][name].attrs.get(key, "") for key in ("latex", "units")}
            for name in summary["parameters"]
        }
    draws = {name: groups["posterior"][name] for name in summary["parameters"]}
    check = _read_json(folder / "check.json") if (folder / "check.json").exists() else {}
    return Run(label, draws, summary, attributes, groups, _find_truth(summary["inputs"]), check)


def _survey_of(run: Run) -> Survey | None:
    prior = Path(run.summary.get("config", {}).get("galaxies", {}).get("prior", ""))
    if prior.name != "prior.h5" or not (prior.parent / "galaxies.json").is_file():
        return None
    return Survey(run.label, prior.parent, _read_json(prior.parent / "galaxies.json"), run)


def _default_labels(sources: Sequence[Path]) -> list[str]:
    names = [path.resolve().name if path.is_dir() else path.stem for path in sources]
    return names if len(set(names)) == len(names) else [*map(str, sources)]


def read_sources(sources: Sequence[Path], labels: Sequence[str]) -> tuple[list[Run], list[Survey]]:
    if not 1 <= len(sources) <= MAX_SOURCES:
        raise InputError(f"a report shows 1 to {MAX_SOURCES} results, not {len(sources)}")
    if labels and len(labels) != len(sources):
        raise InputError(
            f"there are {len(labels)} labels for {len(sources)} results; give one each"
        )
    named = list(zip(sources, labels or _default_labels(sources), strict=True))
    runs: dict[int, Run] = {}
    surveys: dict[Path, Survey] = {}
    for place, (source, label) in enumerate(named):
        try:
            if (source / "galaxies.json").is_file() and (source / "prior.h5").is_file():
                own = Survey(label, source, _read_json(source / "galaxies.json"))
                surveys.setdefault(source.resolve(), own)
            if (source / "summary.json").exists() or (
                source.is_dir() and source.resolve() not in surveys
            ):
                runs[place] = _read_run(source, label)
                if survey := _survey_of(runs[place]):
                    surveys.setdefault(survey.folder.resolve(), survey)
        except (OSError, KeyError, TypeError, json.JSONDecodeError) as error:
            raise InputError(
                f"{source}: its files are damaged ({error!r}); run it again"
            ) from error
    names = [name for run in runs.values() for name in run.draws]
    for place, (source, label) in enumerate(named):
        if not source.is_dir():
            found = _core.read_outside_draws(source, names)
            order = dict.fromkeys(name for name in [*names, "H0"] if name in found)
            runs[place] = Run(label, {name: np.array([found[name]]) for name in order})
    return [runs[place] for place in sorted(runs)], list(surveys.values())
