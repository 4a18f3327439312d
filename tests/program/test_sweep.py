"""Sweeps, their tables and their job files."""

import csv
import math
import os
import signal
import subprocess
from pathlib import Path

import pytest

import ligeia as lg

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
NAMES = ["wide", "wide_fewer", "narrow", "narrow_fewer"]


@pytest.fixture
def sweep(ligeia, config):
    config["priors"]["mmax"] = 80
    config["sampler"] = {"name": "nested", "live_points": 200, "min_ess": 1000}
    priors = [{"name": "wide"}, {"name": "narrow", "priors": {"H0": [40, 100]}}]
    events = [{"name": ""}, {"name": "fewer", "events": {"exclude": "event_00001"}}]
    return ligeia.write("sweep.json", {**config, "show": "R0", "vary": [priors, events]})


def rows_of(folder):
    return {row["run"]: row for row in csv.DictReader((folder / "table.csv").open())}


def stamps(folder):
    return {file.parent.name: file.stat().st_mtime_ns for file in folder.glob("*/summary.json")}


def test_a_killed_sweep_goes_on_and_tabulates(ligeia, sweep):
    out = ligeia.folder / "out"
    process = ligeia.start("sweep", sweep, "-o", out)
    begun = (line for line in process.stderr if line.startswith("== "))
    assert [next(begun), next(begun)] == ["== wide\n", "== narrow\n"]
    process.send_signal(signal.SIGKILL)
    process.communicate()
    ligeia("sweep", sweep, "-o", out, "--table", status=3)
    assert rows_of(out)["narrow_fewer"]["verdict"] == "unfinished"

    before = stamps(out)
    text = ligeia("sweep", sweep, "-o", out)
    assert (out / "table.txt").read_text() in text
    assert before.items() <= stamps(out).items()
    rows = rows_of(out)
    assert list(rows) == NAMES and [row["data_set"] for row in rows.values()] == list("1212")
    summaries = {name: ligeia.summary(f"out/{name}") for name in NAMES}
    for name, summary in summaries.items():
        assert float(rows[name]["H0"]) == summary["parameters"]["H0"]["median"]
        assert float(rows[name]["R0_high"]) == summary["R0"]["interval_68"][1]
    gap = summaries["wide"]["log_evidence"] - summaries["narrow"]["log_evidence"]
    found = float(rows["wide"]["log10_bayes"]) - float(rows["narrow"]["log10_bayes"])
    assert found == pytest.approx(gap / math.log(10))
    assert r"narrow\_fewer & $" in (out / "table.tex").read_text()
    assert [row["run"] for row in lg.sweep(sweep, out)] == NAMES

    before = stamps(out)
    changed = ["sweep", sweep, "-o", out, "--set", "priors.H0=[40, 100]"]
    assert "wide: priors/H0/0 has changed" in ligeia(*changed, status=2)
    assert stamps(out) == before and rows_of(out)["wide"]["H0"] == ""
    ligeia(*changed, "--overwrite", "--only", "wide,narrow")
    assert [name for name in NAMES if stamps(out)[name] != before[name]] == ["wide"]
    assert ligeia.summary("out/wide")["parameters"] == summaries["narrow"]["parameters"]


@pytest.mark.long
def test_a_job_pauses_until_it_is_done_and_keeps_odd_words(ligeia, sweep):
    folder = "it's $(a) folder"
    setting = 'constraints=["H0 < 130"]'
    words = ["sweep", sweep, "--set", setting, "-o"]
    ligeia(*words, folder, "--scheduler", "Slurm", "--time-limit", 0, "--threads", 1)
    jobs = ligeia.folder / folder / "jobs"
    ligeia.write("scontrol", '#!/bin/sh\necho "$@" >>requeued\n').chmod(0o755)
    variables = {"SLURM_ARRAY_JOB_ID": "7", "SLURM_ARRAY_TASK_ID": "2"}
    variables["PATH"] = f"{ligeia.folder}{os.pathsep}{os.environ['PATH']}"
    statuses = []
    while statuses[-1:] in ([], [85]):
        statuses.append(subprocess.call("./runs.sbatch", cwd=jobs, env={**os.environ, **variables}))
    assert statuses[0] == 85 and statuses[-1] == 0
    assert (jobs / "requeued").read_text() == "requeue 7_2\n" * (len(statuses) - 1)
    ligeia(*words, "unbroken", "--only", "narrow")
    paused, unbroken = (ligeia.summary(f"{one}/narrow") for one in (folder, "unbroken"))
    assert paused["parameters"] == unbroken["parameters"]

    ligeia(*words, folder, "--scheduler", "condor")
    dag = (jobs / "sweep.dag").read_text()
    assert all(f'"--only {name}"' in dag for name in NAMES) and dag.count("UNLESS-EXIT 3") == 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vary": [{"name": "../up"}]}, "cannot name a folder"),
        ({"vary": [{"name": "a"}, {"name": "A"}]}, "taken"),
        ({"vary": [{"name": "a"}, {"name": "b", "model": {"mass": "3sp"}}]}, "3spl"),
        ({"vary": 10 * [[{"name": "a"}, {"name": "b"}]]}, "over 1000"),
        ({"vary": [[]]}, "empty"),
        ({"show": "alpah"}, "alpha"),
    ],
)
def test_a_faulty_sweep_is_refused_before_any_run(ligeia, sweep, changes, message):
    file = ligeia.write("faulty.json", {"extends": sweep.name, **changes})
    assert message in ligeia("sweep", file, "-o", "out", status=2)
    assert not (ligeia.folder / "out").exists()


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("gwtc3/sweep", 12),
        ("gwtc4/sharper_table_1", 9),
        ("gwtc4/sharper_table_2", 12),
        ("gwtc4/pairing_table_1", 6),
    ],
)
def test_the_examples_lack_only_their_data(ligeia, name, count):
    message = ligeia("sweep", EXAMPLES / f"{name}.json", "-o", "out", status=2)
    assert message.count("data/events.h5") == count
