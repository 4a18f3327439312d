"""Injection sets that are too large to hold, and are read a part at a time."""

import json
import shutil

import h5py
import numpy as np
import pytest

COPIES = 1051


@pytest.fixture
def repeated(ligeia, config):
    """Each of the mock's injections many times over, which leaves their mean weight as it is."""
    path = ligeia.folder / "many.h5"
    with h5py.File(config["injections"]) as few, h5py.File(path, "w") as many:
        for name in few:
            many[name] = np.repeat(few[name], COPIES)
        many.attrs.update(few.attrs)
        many.attrs["total_generated"] *= COPIES
    yield {**config, "injections": str(path)}
    path.unlink()


def test_both_paths_sum_all_parts(ligeia, config, repeated):
    point = {"H0": 70, "mmax": 85}
    [few] = ligeia.evaluate(config, [point], "--direct")
    [many] = ligeia.evaluate(repeated, [point], "--direct")
    assert many["log_likelihood"] == pytest.approx(few["log_likelihood"], abs=1e-9)
    assert many["gradient"] == pytest.approx(few["gradient"], rel=1e-8)
    [few], [many] = (ligeia.evaluate(one, [point]) for one in (config, repeated))
    assert many["log_likelihood"] == pytest.approx(few["log_likelihood"], abs=1e-4)
    assert many["variance"] < few["variance"]


@pytest.mark.long
def test_a_threshold_cuts_every_part_and_may_empty_some(ligeia, config, repeated):
    with h5py.File(repeated["injections"], "r+") as many:
        many["snr"] = np.repeat(np.where(np.arange(4000) // 1000 % 3 == 0, 12.0, 10.0), COPIES)
        many["snr"][1_000_000:2_200_000] = 10
        kept = many["snr"][:] > 11
        with h5py.File(ligeia.folder / "kept.h5", "w") as cut:
            for name in many:
                cut[name] = many[name][:][kept]
            cut.attrs.update(many.attrs)
    events = shutil.copy(config["events"], ligeia.folder)
    with h5py.File(events, "r+") as file:
        for event in file.values():
            event.attrs["snr"] = 12.0
    inputs = []
    for index, file in enumerate((repeated["injections"], "kept.h5")):
        one = {**config, "events": str(events), "injections": file, "threshold": {"snr": 11}}
        one["stability"] = {"rule": "none"}
        one["priors"] = {**config["priors"], "mmax": 85}
        ligeia("fit", ligeia.write("config.json", one), "--starts", 1, "-o", index)
        inputs.append(ligeia.summary(str(index)))
    stored, held = inputs
    assert stored["inputs"]["injections"]["found"] == kept.sum()
    assert stored["inputs"]["sha256"] == held["inputs"]["sha256"]
    assert stored["best"]["log_likelihood"] == pytest.approx(
        held["best"]["log_likelihood"], abs=1e-3
    )


@pytest.mark.long
def test_shards_slice_stored_parts(ligeia, config, repeated):
    repeated["priors"] = {**config["priors"], "mmax": 85}
    repeated["grids"] = {"thinning": 500}
    repeated["sampler"] = {"warmup": 100, "max_transitions": 20, "jumps": 0, "chains": 2}
    ligeia.on_ranks(3).run(repeated, "--shard", status=3)
    with h5py.File(ligeia.folder / "out/posterior.nc") as file:
        point = {"H0": file["posterior/H0"][0, 0]}
        ours = file["sample_stats/total_log_likelihood"][0, 0]
    assert ours == pytest.approx(ligeia.evaluate(repeated, [point])[0]["log_likelihood"], abs=1e-5)


def test_a_bad_value_in_a_late_part_is_placed(ligeia, repeated):
    with h5py.File(repeated["injections"], "r+") as many:
        many["prior"][2**21 + 5] = -1
    path = ligeia.write("config.json", repeated)
    points = ligeia.write("points.json", json.dumps([{"H0": 70, "mmax": 85}]))
    message = ligeia("eval", path, "--points", points, status=2)
    assert f"counting from row {2**21}: prior: row 5 is -1" in message
