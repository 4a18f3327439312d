"""One analysis on several MPI ranks."""

import os
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest


def assert_same_run(first, second):
    with h5py.File(first / "posterior.nc") as one, h5py.File(second / "posterior.nc") as other:
        names = ["posterior/H0", "posterior/mmax", "sample_stats/total_log_likelihood"]
        for name in [*names, "events/redshift", "predicted/mass_1_source"]:
            assert np.array_equal(one[name], other[name])


def started(ligeia, config):
    """The launcher, and each rank's process by its number, once the run is sampling."""
    launcher = ligeia.on_ranks(2).start("run", ligeia.write("config.json", config), "-o", "out")
    assert "12 events" in launcher.stderr.readline()
    processes = {}
    for proxy in children(launcher.pid):
        for process in children(proxy):
            variables = Path(f"/proc/{process}/environ").read_bytes().split(b"\0")
            processes[0 if b"PMI_RANK=0" in variables else 1] = process
    return launcher, processes


def children(parent):
    statuses = (path / "status" for path in Path("/proc").glob("[0-9]*"))
    for status in statuses:
        try:
            if f"PPid:\t{parent}\n" in status.read_text():
                yield int(status.parent.name)
        except OSError:
            continue


@pytest.mark.parametrize("count", [2, pytest.param(4, marks=pytest.mark.long)])
def test_any_number_of_ranks_gives_the_draws_of_one(ligeia, config, count):
    config["grids"] = {"thinning": 2}
    ligeia.run(config, output="one")
    ligeia.on_ranks(count).run(config, output="several")
    assert_same_run(ligeia.folder / "one", ligeia.folder / "several")
    assert ligeia.summary("several")["audits"] == ligeia.summary("one")["audits"]


@pytest.mark.parametrize("refinement", [0, 2, 4])
def test_ranks_share_a_grid_that_they_do_not_divide(ligeia, config, refinement):
    config["priors"]["mmax"] = 80
    words = ["scan", ligeia.write("config.json", {**config, "grids": {"refinement": refinement}})]
    words += ["--vary", "H0=50:90:7"]
    assert ligeia.on_ranks(3)(*words) == ligeia(*words)


def test_ranks_find_the_fit_of_one(ligeia, config):
    words = ["fit", ligeia.write("config.json", config), "--starts", 5, "-o"]
    ligeia(*words, "one")
    ligeia.on_ranks(2)(*words, "two")
    assert ligeia.summary("two")["optima"] == ligeia.summary("one")["optima"]


@pytest.mark.long
def test_a_stopped_job_and_a_lost_rank_leave_a_checkpoint_that_resumes(ligeia, config):
    config["sampler"]["min_ess"] = 1500
    ligeia.run(config, output="unbroken")
    slice_seconds = ligeia.summary("unbroken")["seconds"] / 5

    launcher, processes = started(ligeia, config)
    time.sleep(slice_seconds)
    for process in processes.values():
        os.kill(process, signal.SIGTERM)
    assert "Stopped at a checkpoint" in launcher.communicate(timeout=60)[1]

    launcher, processes = started(ligeia, config)
    os.kill(processes[1], signal.SIGKILL)
    launcher.communicate(timeout=60)
    assert launcher.returncode != 0

    resumed = ligeia.on_ranks(3).start("run", "config.json", "-o", "out")
    messages = resumed.communicate(timeout=900)[1]
    assert "Resuming" in messages
    assert "4 chains leave some of 3 ranks idle" in messages
    assert_same_run(ligeia.folder / "unbroken", ligeia.folder / "out")


@pytest.mark.parametrize(
    ("count", "sampler"), [(2, "nuts"), pytest.param(4, "nested", marks=pytest.mark.long)]
)
def test_shards_give_the_whole_catalogues_likelihood_and_posterior(ligeia, config, count, sampler):
    config["priors"]["mmax"] = 80
    config["grids"] = {"thinning": 4}
    if sampler == "nested":
        config["sampler"] = {"name": sampler, "live_points": 100, "min_ess": 500}
    ligeia.on_ranks(count).run(config, "--shard")
    with h5py.File(ligeia.folder / "out/posterior.nc") as file:
        draws = file["posterior/H0"][:].ravel()
        ours = {
            key: file[f"sample_stats/total_{key}"][:].ravel()[::40]
            for key in ("log_likelihood", "variance")
        }
    whole = ligeia.evaluate(config, [{"H0": draw} for draw in draws[::40]])
    for key, values in ours.items():
        assert values == pytest.approx([one[key] for one in whole], rel=1e-6, abs=1e-6)
    mean, width, log_evidence = ligeia.integrate(config)
    summary = ligeia.summary()
    error = width / np.sqrt(summary["parameters"]["H0"]["ess_bulk"])
    assert draws.mean() == pytest.approx(mean, abs=4 * error)
    assert summary["log_evidence"] == pytest.approx(log_evidence, abs=0.1)


def test_shards_need_ranks_and_an_event_for_each(ligeia, config):
    assert "start it with mpirun" in ligeia.run(config, "--shard", status=2)
    config["events"] = {"files": config["events"], "include": ["event_00000"]}
    assert "use fewer" in ligeia.on_ranks(2).run(config, "--shard", status=2)


def test_bad_data_are_reported_once(ligeia, config):
    config["injections"] = str(ligeia.write("empty.h5", ""))
    assert ligeia.on_ranks(3).run(config, status=2).count("damaged or not HDF5") == 1


def test_ranks_with_different_analyses_are_refused(ligeia, config):
    command = ["-n", "1", os.environ["LIGEIA"], "run", ligeia.write("config.json", config)]
    command += ["-o", ligeia.folder / "out"]
    line = ["mpirun", *command, ":", *command, "--set", "priors.alpha=2"]
    job = subprocess.run(line, capture_output=True, text=True, timeout=120, check=False)
    assert job.returncode != 0
    assert "rank 1: its config, data or Ligeia differs" in job.stderr


def test_the_launcher_of_another_mpi_is_refused(ligeia, config, monkeypatch):
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "2")
    assert "cannot reach each other" in ligeia.run(config, status=2)
