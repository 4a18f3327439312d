"""`ligeia check` on mocks with and without a planted fault. H0 alone is free, for quadrature."""

import json
import shutil

import h5py
import numpy as np
import pytest
from conftest import TRUTH, Program

import ligeia as lg

SAMPLER = {"name": "nested", "live_points": 200, "min_ess": 3000}


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("check"))
    config = program.simulate("mock", TRUTH, events=30, samples=400, injections=20_000, seed=1)
    return {**config, "priors": {**TRUTH, "H0": [20, 140]}, "sampler": SAMPLER, "seed": 1}


def checked(ligeia, config):
    ligeia.run(config)
    ligeia("check", "out")
    return json.loads((ligeia.folder / "out/check.json").read_text())


def kinds(check):
    return {flag["kind"] for flag in check["flags"]}


def assert_shift(ligeia, config, check, entry, *words):
    mean, width, _ = ligeia.integrate(config)
    expected = (ligeia.integrate(config, *words)[0] - mean) / width
    assert check["width"] == pytest.approx(width, rel=0.06)
    assert entry["shift"] == pytest.approx(expected, abs=4 * entry["shift_error"] + 0.002, rel=0.06)


@pytest.mark.long
def test_a_sound_analysis_passes_with_the_shifts_of_quadrature(ligeia, mock):
    check = checked(ligeia, mock)
    assert check["flags"] == []
    for event in sorted(check["events"], key=lambda event: -abs(event["shift"]))[:3]:
        assert_shift(ligeia, mock, check, event, "--set", f"events.exclude={event['event']}")
    page = lg.report(ligeia.folder / "out").read_text()
    assert 'id="influence"' in page and f"{check['predictive']['distance']:.3f}" in page
    ligeia.run(mock, "--overwrite")
    assert not (ligeia.folder / "out/check.json").exists()


@pytest.mark.long
def test_the_scatter_is_that_of_fresh_injections(ligeia, mock):
    with h5py.File(mock["injections"]) as file:
        columns, attributes = {key: file[key][:] for key in file}, dict(file.attrs)
    means = []
    for part in range(10):
        with h5py.File(ligeia.folder / "part.h5", "w") as file:
            file.update({key: values[part::10] for key, values in columns.items()})
            file.attrs.update(attributes)
        config = {**mock, "injections": "part.h5", "stability": {"rule": "none"}}
        means.append(ligeia.integrate(config)[0])
    ligeia.run(config)
    check = lg.check(ligeia.folder / "out")
    assert "injections" in kinds(check) and "event_samples" not in kinds(check)
    scatter = check["sums"]["injections"]["scatter"] * check["width"]
    assert 0.5 < scatter / np.std(means, ddof=1) < 2


@pytest.mark.long
def test_a_planted_outlier_is_named_and_refitted(ligeia, mock):
    """It is so heavy that it needs a high redshift, and so a high H0, to lie under mmax."""
    with h5py.File(shutil.copy(mock["events"], ligeia.folder), "r+") as file:
        scatter = np.exp(0.02 * np.random.default_rng(1).normal(size=(2, 400)))
        mass = 150 * scatter[0]
        columns = {"mass_1": mass, "mass_2": 0.8 * mass, "luminosity_distance": 4000 * scatter[1]}
        file.create_group("planted").update({**columns, "prior": np.ones(400)})
    config = {**mock, "events": "events.h5"}
    check = checked(ligeia, config)
    [flag] = [flag for flag in check["flags"] if flag["kind"] == "outlier"]
    [event] = [event for event in check["events"] if event["event"] == "planted"]
    assert "planted" in flag["text"] and event["method"] == "refitted"
    assert_shift(ligeia, config, check, event, "--set", "events.exclude=planted")


@pytest.mark.long
def test_a_wrong_mass_model_is_flagged(ligeia, mock):
    config = {**mock, "priors": {**mock["priors"], "lambda_peak": 0, "alpha": 4.5}}
    assert "model" in kinds(checked(ligeia, config))


def test_a_changed_catalogue_is_refused(ligeia, mock):
    ligeia.run(mock)
    assert "events is not as it was" in ligeia(
        "check", "out", "--set", "events.max_samples=99", status=2
    )
    assert "mmax" in ligeia("check", "out", "--parameter", "mmax", status=2)
