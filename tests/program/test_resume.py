"""Runs that are stopped, and folders that are in use."""

import shutil
import signal
import time

import h5py
import numpy as np
import pytest


def start(ligeia, config, *words):
    """Returns once the run is sampling."""
    process = ligeia.start("run", ligeia.write("config.json", config), "-o", "out", *words)
    assert "12 events" in process.stderr.readline()
    return process


def stop(process, number=signal.SIGTERM):
    process.send_signal(number)
    process.communicate()
    return process.returncode


def draws(folder):
    with h5py.File(folder / "posterior.nc") as file:
        return file["posterior/H0"][:]


@pytest.fixture
def checkpoint(ligeia, config):
    assert stop(start(ligeia, config)) == 128 + signal.SIGTERM
    return ligeia.folder / "out" / "checkpoint.bin"


def test_a_run_stopped_many_times_and_moved_gives_the_unbroken_draws(ligeia, config):
    config["sampler"]["min_ess"] = 1500
    ligeia.run(config, output="unbroken")
    slice_seconds = ligeia.summary("unbroken")["seconds"] / 8
    for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGINT, signal.SIGTERM):
        process = start(ligeia, config, "--overwrite")
        time.sleep(slice_seconds)
        stop(process, number)

    (ligeia.folder / "out").rename(ligeia.folder / "moved")
    config["events"] = str(shutil.copy(config["events"], ligeia.folder))
    ligeia.run(config, "--overwrite", output="moved")
    assert np.array_equal(draws(ligeia.folder / "moved"), draws(ligeia.folder / "unbroken"))


def test_a_resumed_run_keeps_the_seed_that_it_drew(ligeia, config):
    del config["seed"]
    process = ligeia.start("run", ligeia.write("config.json", config), "-o", "out")
    seed = int(process.stderr.readline().split()[-1])
    stop(process)
    assert "Resuming" in ligeia.start("run", "config.json", "-o", "out").communicate()[1]
    assert ligeia.summary()["seed"] == seed


def test_a_changed_analysis_is_refused(ligeia, config, checkpoint):
    before = checkpoint.read_bytes()
    assert "seed has changed" in ligeia.run(config, "--seed", 4, status=2)
    wider = {**config, "priors": {**config["priors"], "H0": [20, 150]}}
    assert "priors/H0" in ligeia.run(wider, status=2)
    config["events"] = str(shutil.copy(config["events"], ligeia.folder))
    with h5py.File(config["events"], "r+") as file:
        file["event_00000/prior"][0] *= 2
    assert "events has changed" in ligeia.run(config, status=2)
    assert checkpoint.read_bytes() == before


def test_a_damaged_checkpoint_is_reported_and_left(ligeia, config, checkpoint):
    whole = checkpoint.read_bytes()
    for damaged in (b"", whole[:10], whole[:-1], whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]):
        checkpoint.write_bytes(damaged)
        assert "checkpoint.bin: it is cut short or damaged" in ligeia.run(config, status=2)
        assert checkpoint.read_bytes() == damaged
    checkpoint.write_bytes(whole.replace(b"checkpoint 1 ", b"checkpoint 2 ", 1))
    assert "later Ligeia" in ligeia.run(config, status=2)


@pytest.mark.long
def test_a_finished_run_is_replaced_only_on_request_and_by_a_finished_run(ligeia, config):
    ligeia.run(config)
    before = draws(ligeia.folder / "out")
    assert "--overwrite" in ligeia.run(config, "--seed", 4, status=2)
    ligeia.run({**config, "stability": {"max_variance": 1e-6}}, "--overwrite", status=2)
    stop(start(ligeia, config, "--seed", 4, "--overwrite"))
    assert np.array_equal(draws(ligeia.folder / "out"), before)
    ligeia.run(config, "--seed", 4, "--overwrite")
    assert ligeia.summary()["seed"] == 4


def test_two_runs_cannot_share_a_folder(ligeia, config):
    config["sampler"].update(min_ess=1e7, max_transitions=1e7)
    process = start(ligeia, config)
    try:
        assert "another run" in ligeia.run(config, status=2)
    finally:
        stop(process)
