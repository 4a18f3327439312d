"""Hold the readers and exports to other codes on the real GWTC-3 set, and time a large load."""

import argparse
import contextlib
import io
import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import bilby
import h5py
import numpy as np
import popsummary
import torch
from gwcosmo.injections import Injections
from gwcosmo.likelihood.posterior_samples import load_posterior_samples
from gwpopulation_pipe import data_collection, vt_helper
from likelihood import BENCH, BUILD
from numpy.typing import NDArray
from pesummary.io import write

sys.path.append(str(BENCH.parent / "tests/program"))
import releases

Array = NDArray[Any]
Columns = dict[str, Array]
Checks = Iterator[tuple[str, float]]

FOLDER = BUILD / "bench/readers"
TOLERANCE = 1e-3
MAX_SECONDS, MAX_MEGABYTES = 15, 1000
NOCOSMO = "IGWN-GWTC3p0-v2-{}_PEDataRelease_mixed_nocosmo.h5"


def ligeia(*words: str | Path) -> str:
    return subprocess.check_output([BUILD / "bin/ligeia", *words], text=True, cwd=FOLDER)


def save(name: str, content: object) -> Path:
    (FOLDER / name).write_text(json.dumps(content))
    return FOLDER / name


def columns_of(group: h5py.Group) -> Columns:
    return {name: group[name][:] for name in group}


def as_read(events: object, injections: object, **more: object) -> tuple[Columns, Columns]:
    """The first event and the injections, as Ligeia packs them."""
    config = save("data.json", {"events": events, "injections": injections, **more})
    ligeia("prepare", config, "-o", "packed", "--overwrite")
    with (
        h5py.File(FOLDER / "packed/events.h5") as one,
        h5py.File(FOLDER / "packed/injections.h5") as two,
    ):
        return columns_of(next(iter(one.values()))), columns_of(two)


def gap(ours: Array, theirs: Array, scaled: bool = False) -> float:
    """The greatest relative difference; if `scaled`, up to a constant factor."""
    ratios = ours / np.asarray(theirs)
    return float(np.abs(ratios / (np.median(ratios) if scaled else 1) - 1).max())


def write_by_pesummary(path: Path, event: Columns, label: str, distance: str) -> None:
    columns = releases.bilby_columns(event)
    priors = {**releases.IN_COMPONENTS, "luminosity_distance": distance}
    priors["mass_2"] = priors["mass_1"]
    write(
        list(columns), np.transpose(list(columns.values())), package="gw", file_format="pesummary",
        label=label, outdir=str(path.parent), filename=path.name,
        priors={"analytic": {label: priors}},
        hdf5=path.suffix != ".json",
    )  # fmt: skip


class RealSet:
    def __init__(self, reference: Path) -> None:
        data = reference.parent / "data/gwtc3-bbh"
        self.config = json.loads((reference / "configs/plp.json").read_text())
        self.config.update(events=str(data / "events.h5"), injections=str(data / "injections.h5"))
        values = json.loads((reference / "likelihood_values.json").read_text())
        self.point = save("point.json", values["plp"]["point"])
        with h5py.File(data / "events.h5") as one, h5py.File(data / "injections.h5") as two:
            self.events = {name: columns_of(group) for name, group in one.items()}
            self.found, self.generated = columns_of(two), two.attrs["total_generated"]
        for event in self.events.values():
            event["ra"] = event["dec"] = np.linspace(0, 1, len(event["prior"]))
        self.value = self.log_likelihood()

    def log_likelihood(self, **data: object) -> float:
        config = save("config.json", {**self.config, **data})
        return json.loads(ligeia("eval", config, "--points", self.point))[0]["log_likelihood"]

    def write_events(self, name: str, pattern: str, writer: Any, *more: str) -> Path:  # noqa: ANN401
        (FOLDER / name).mkdir()
        for event, columns in self.events.items():
            writer(FOLDER / name / pattern.format(event), columns, *more)
        return FOLDER / name


def check_events(real: RealSet) -> Checks:
    layouts: dict[str, tuple[Any, ...]] = {
        "PESummary HDF5": (NOCOSMO, write_by_pesummary, "C01:Mixed", releases.EUCLIDEAN),
        "PESummary JSON": ("{}.json", write_by_pesummary, "XPHM", releases.EUCLIDEAN),
        "PESummary, oldest": ("{}.h5", releases.write_oldest_pesummary),
        "GWTC-1": ("{}_GWTC-1.hdf5", releases.write_gwtc1),
        "bilby HDF5": ("{}.hdf5", releases.write_bilby),
        "bilby JSON": ("{}.json", releases.write_bilby),
        "text": ("{}.dat", releases.write_text),
    }
    for name, arguments in layouts.items():
        events = {"files": str(real.write_events(name, *arguments))}
        if name == "text":
            events["distance_prior"] = "euclidean"
        yield f"ln L from {name}", abs(real.log_likelihood(events=events) - real.value)

    comoving = (
        "bilby.gw.prior.UniformSourceFrame(minimum=10, maximum=2e4, "
        "name='luminosity_distance', cosmology='Planck15_LAL')"
    )
    for kind, text in (("euclidean", releases.EUCLIDEAN), ("comoving", comoving)):
        path = FOLDER / f"GW190521_{kind}.hdf5"
        write_by_pesummary(path, real.events["GW190521"], "C00:Mixed", text)
        ours = as_read(str(path), real.config["injections"])[0]
        peer = load_posterior_samples(
            {"posterior_file_path": str(path), "samples_field": "C00:Mixed"}
        )
        prior = peer.pe_priors_object.get_prior_m1d_m2d_dL(peer.mass_1, peer.mass_2, peer.distance)
        yield (
            f"gwcosmo's {kind} event",
            max(gap(ours["prior"], prior, True), gap(ours["mass_2"], peer.mass_2)),
        )

        table, _ = data_collection.load_posterior_from_meta_file(str(path), ["C00:Mixed"])
        settings = argparse.Namespace(
            parameters=["mass_1", "redshift"], distance_prior={"": kind},
            mass_prior={"": "flat-detector-components"}, spin_prior={"": "none"},
        )  # fmt: skip
        table = data_collection.evaluate_prior({"event": table}, settings, "", {})["event"]
        z, slope, _ = releases.USUAL.at(ours["luminosity_distance"])
        yield (
            f"gwpopulation_pipe's {kind} event",
            gap(ours["prior"] * (1 + z) ** 2 * slope, table["prior"], True),
        )


def check_injections(real: RealSet) -> Checks:
    rows = releases.with_missed(real.found)
    rows["weight"] = np.ones_like(rows["weight"])
    for layout in ("o3", "cartesian", "polar", "o4", "gwcosmo"):
        path = str(FOLDER / f"{layout}.hdf")
        releases.write_release(path, rows, real.generated, layout)
        value = real.log_likelihood(injections=path, threshold={"far": 1})
        yield f"ln L from {layout} injections", abs(value - real.value)
        ours = as_read(real.config["events"], path, threshold={"far": 1})[1]
        if layout == "gwcosmo":
            with h5py.File(path) as file:
                prior, snr, ifar = (file[name][:] for name in ("pini", "snr", "ifar"))
            # The constructor of version 3.1.0 fails, so its cut is called alone.
            peer = SimpleNamespace(
                snr_original=torch.tensor(snr),
                ifar=torch.tensor(ifar),
                m1d_original=snr,
                device="cpu",
            )
            found = Injections.get_selected_idx(peer, snr_cut=10, ifar_cut=1)
            yield "gwcosmo's injections", gap(ours["prior"], prior[found])
        elif layout != "polar":  # Which gwpopulation_pipe does not read.
            peer = vt_helper.load_injection_data(path, ifar_threshold=1, snr_threshold=10)
            z, slope, _ = releases.USUAL.at(ours["luminosity_distance"])
            prior = ours["prior"] * ours["mass_1"] * (1 + z) * slope / (2 * 0.998) ** 2
            yield f"gwpopulation_pipe's {layout} injections", gap(prior, peer["prior"])


def check_exports(real: RealSet) -> Checks:
    priors = {**real.config["priors"], **json.loads(real.point.read_text()), "H0": [20, 140]}
    priors.update(
        gamma={"normal": [3, 1]}, beta={"table": [[0, 1], [3, 2]]}, zp={"log_uniform": [1, 3]}
    )
    ligeia(
        "run",
        save("run.json", {**real.config, "priors": priors, "sampler": {"jumps": 0}}),
        "-o",
        "run",
    )
    median = json.loads((FOLDER / "run/summary.json").read_text())["parameters"]["H0"]["median"]
    ligeia("export", "run", "--format", "bilby", "-o", "result.json")
    result = bilby.result.read_in_result(str(FOLDER / "result.json"))
    yield "bilby's median of H0", abs(result.posterior["H0"].median() - median)
    free = result.posterior[result.search_parameter_keys].to_dict("series")
    yield (
        "bilby's ln prior",
        float(np.abs(result.priors.ln_prob(free, axis=0) - result.posterior["log_prior"]).max()),
    )
    ligeia("export", "run", "--format", "popsummary", "-o", "result.h5")
    summary = popsummary.PopulationResult(str(FOLDER / "result.h5"))
    yield (
        "popsummary's median of H0",
        abs(np.median(summary.get_hyperparameter_samples(hyperparameters="H0")) - median),
    )
    grid, rates = summary.get_rates_on_grids("mass_ratio")
    yield "popsummary's integral of p(q)", abs(float(np.median(np.trapezoid(rates, grid[0]))) - 1)
    redshift = summary.get_reweighted_event_samples(events="GW150914", parameters="redshift")
    yield "popsummary's z of GW150914 is under 0.2", float(np.mean(redshift) > 0.2)


def time_large_load(real: RealSet) -> dict[str, float]:
    """150 events of 140 columns by 20,000 rows, and 2.5e6 injections of which half are found."""
    (FOLDER / "large").mkdir()
    events = list(real.events.values())
    for i in range(150):
        event = {name: np.resize(column, 20_000) for name, column in events[i % 69].items()}
        event.update({f"other_{k}": event["ra"] for k in range(136 - len(event))})
        releases.write_pesummary(FOLDER / "large" / NOCOSMO.format(f"GW190401_{i:06}"), event)
    table = FOLDER / "large.csv"
    table.write_text("name,far\n" + "".join(f"GW190401_{i:06},0.1\n" for i in range(150)))
    rows = releases.with_missed(
        {name: np.resize(column, 1_250_000) for name, column in real.found.items()}
    )
    rows["early"][:] = False
    rows["time"][:] = 1.25e9
    releases.write_release(FOLDER / "large.hdf", rows, 31 * real.generated, "polar")
    data = {"events": {"files": "large", "table": str(table)}, "injections": "large.hdf"}
    config = save("large.json", {**real.config, **data, "threshold": {"far": 1}})
    start = time.perf_counter()
    command: list[str | Path] = [BUILD / "bin/ligeia", "eval", config, "--points", real.point]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        # The peak that wait4() reports would start from this process's own.
        kilobytes = 0
        while process.poll() is None:
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            kilobytes = int(peak[1]) if peak else kilobytes
            time.sleep(0.01)
    seconds = time.perf_counter() - start if process.returncode == 0 else np.inf
    return {"seconds": seconds, "megabytes": kilobytes / 1000}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", type=Path, default=BUILD.parents[1] / "shared/reference")
    reference = parser.parse_args().reference.resolve()
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    real = RealSet(reference)
    with contextlib.redirect_stdout(io.StringIO()):
        gaps = dict([*check_events(real), *check_injections(real), *check_exports(real)])
    load = time_large_load(real)
    shutil.rmtree(FOLDER / "large")
    for name, value in gaps.items():
        print(f"{name:45}{value:9.1e}{'' if value < TOLERANCE else '  FAILED'}")
    print(f"A large catalogue's first ln L: {load['seconds']:.1f} s, {load['megabytes']:.0f} MB")
    fast = load["seconds"] < MAX_SECONDS and load["megabytes"] < MAX_MEGABYTES
    return 0 if fast and all(value < TOLERANCE for value in gaps.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
