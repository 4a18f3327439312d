"""Bad input gets exit status 2 and one line that names the file, the field and the cure."""

import json
import random
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

POINT = [{"H0": 70, "mmax": 80}]


def refusal(ligeia, config):
    message = ligeia.run(config, status=2).splitlines()[-1]
    assert message.startswith("ligeia: ")
    assert not (ligeia.folder / "out" / "summary.json").exists()
    return message


def own_copy(ligeia, config, key):
    config[key] = str(shutil.copy(config[key], ligeia.folder))
    return h5py.File(config[key], "r+")


@pytest.mark.parametrize(
    ("place", "value", "expected"),
    [
        ("injection", "x", "did you mean 'injections'?"),
        ("events", None, '"events" is missing'),
        ("events", [], "events: the list is empty"),
        ("model.mass", "power_law_peek", "did you mean 'power_law_peak'?"),
        ("model.propagation", 3, "model.propagation: it is 3"),
        ("priors.alpha", None, 'priors: "alpha" is missing'),
        ("priors.sigma_q", [0, 1], 'priors: the key "sigma_q" is unknown'),
        ("priors.H0", [140, 20], "priors: H0: the range [140, 20] is empty"),
        ("priors.H0", [-5, 20], "priors.H0[0]: H0 has no meaning at -5"),
        ("priors.H0", [1, 2, 3], "priors.H0: it has 3 entries"),
        ("priors.H0", "70", "priors.H0: this is no prior"),
        ("priors.H0", {"loguniform": [1, 2]}, "did you mean 'log_uniform'?"),
        ("priors.H0", {"normal": [70, 0]}, "priors.H0.normal[1]: it is 0"),
        ("priors.mmin", [130, 140], '"mmin < mmax"'),
        ("constraints", ["H0 > 200"], '"H0 > 200"'),
        ("constraints", ["mmaxx < 70"], "did you mean 'mmax'?"),
        ("constraints", ["H0 * mmax < 70"], "constraints: cannot read"),
        ("stability", {"max_variance": 0}, "stability.max_variance: it is 0"),
        ("stability", {"rule": "none", "max_variance": 1}, '"max_variance" is unknown here'),
        ("stability", {"max_variance": 1e-6}, "stability: no point was found"),
        ("sampler", {"name": "nested", "chains": 4}, '"chains" is unknown here'),
        ("sampler", {"name": "nested", "live_points": 3}, "sampler: live_points is 3"),
        ("sampler.name", "nut", "did you mean 'nuts'?"),
        ("sampler.chains", 1, "sampler: chains is 1"),
        ("sampler.chains", 2.5, "sampler.chains: it is 2.5"),
        ("seed", -1, "seed: it is -1"),
    ],
)
def test_config(ligeia, config, place, value, expected):
    *parents, key = place.split(".")
    section = config[parents[0]] if parents else config
    section[key] = value
    if value is None:
        del section[key]
    message = refusal(ligeia, config)
    assert "config.json: " in message and expected in message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "line 1"),
        ('{"seed": 1,\n}', "line 2"),
        ('{"seed": NaN}', "line 1"),
        ('{"seed": 1, "seed": 2}', '"seed" is given twice'),
        ("[" * 100_000, "nests"),
        ("[1]", "write an object"),
    ],
    ids=range(6),
)
def test_json(ligeia, text, expected):
    assert expected in refusal(ligeia, text)


def test_a_config_as_users_type_it_gives_the_clean_result(ligeia, config):
    typed = (
        json.dumps(config, indent=1)
        .replace('"H0"', '"h0"')
        .replace("power_law_peak", "Power_Law_Peak")
    )
    typed = "\ufeff// A title\r\n" + typed.replace('"priors"', '/* wide */ "Priors"').replace(
        "\n", "\r\n"
    )
    assert ligeia.evaluate(typed, POINT) == ligeia.evaluate(config, POINT)


def test_mangled_configs_are_read_or_refused(ligeia, config):
    generator = random.Random(1)
    points = ligeia.write("points.json", POINT)
    for _ in range(40):
        text = json.dumps(config)
        place = generator.randrange(len(text))
        junk = generator.choice(
            ["", '"', "-", "[", "}", "1e999", "null", ",", "\\u0000", "0", "/*"]
        )
        path = ligeia.write(
            "config.json", text[:place] + junk + text[place + generator.randrange(3) :]
        )
        process = ligeia.start("eval", path, "--points", points)
        messages = process.communicate()[1]
        assert (process.returncode, messages.count("\n")) in {(0, 0), (2, 1)}, messages


@pytest.mark.parametrize("key", ["events", "injections"])
@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        ("mass_1", np.nan, "mass_1: row 3 is nan"),
        ("prior", 0, "prior: row 3 is 0"),
        ("prior", np.inf, "prior: row 3 is inf"),
        ("luminosity_distance", -1, "luminosity_distance: row 3 is -1"),
        ("mass_2", 1e4, "mass_2: row 3 is 10000, above mass_1"),
    ],
)
def test_values(ligeia, config, key, column, value, expected):
    with own_copy(ligeia, config, key) as file:
        file.get("event_00002", file)[column][3] = value
    message = refusal(ligeia, config)
    assert f"{key}.h5: " in message and expected in message
    assert ('event "event_00002"' in message) == (key == "events")


@pytest.mark.parametrize(
    ("dataset", "expected"),
    [
        (None, "no column 'prior'"),
        ({"data": np.ones(0)}, "no samples"),
        ({"data": np.ones(7)}, "prior has 7 rows and mass_1 has 200"),
        ({"data": np.ones((100, 2))}, "not a list of numbers"),
        ({"data": [b"text"] * 200}, "not a list of numbers"),
        ({"shape": (10**12,), "chunks": True, "dtype": "f8"}, "thin them"),
    ],
)
def test_datasets(ligeia, config, dataset, expected):
    with own_copy(ligeia, config, "events") as file:
        del file["event_00002/prior"]
        if dataset:
            file.create_dataset("event_00002/prior", **dataset)
    assert expected in refusal(ligeia, config)


@pytest.mark.parametrize("count", [None, 10, np.nan, "many"])
def test_generated_count(ligeia, config, count):
    with own_copy(ligeia, config, "injections") as file:
        del file.attrs["total_generated"]
        if count is not None:
            file.attrs["total_generated"] = count
    assert "total_generated" in refusal(ligeia, config)


def test_files(ligeia, config):
    whole = Path(config["events"]).read_bytes()
    cases = {b"": "it is neither HDF5", whole[:500]: "it is cut short", whole[:-100]: "it is cut"}
    for content, expected in cases.items():
        (ligeia.folder / "cut.h5").write_bytes(content)
        assert f"cut.h5: {expected}" in refusal(ligeia, {**config, "events": "cut.h5"})
    assert "gone.h5: there is no" in refusal(ligeia, {**config, "events": "gone.h5"})
    assert "holds no events" in refusal(ligeia, {**config, "events": config["injections"]})
    assert "given twice" in refusal(ligeia, {**config, "events": [config["events"]] * 2})


def test_events_split_over_files_in_other_types_give_the_same_result(ligeia, config):
    [expected] = ligeia.evaluate(config, POINT)
    with (
        own_copy(ligeia, config, "events") as file,
        h5py.File(ligeia.folder / "more.h5", "w") as more,
    ):
        for name, column in file.pop("event_00004").items():
            more[f"GW 1/{name.upper()}"] = column[:].astype(">f4").reshape(-1, 1)
    [result] = ligeia.evaluate({**config, "events": [config["events"], "more.h5"]}, POINT)
    assert result["log_likelihood"] == pytest.approx(expected["log_likelihood"], abs=1e-4)


def test_an_event_that_can_never_have_weight_is_named(ligeia, config):
    with own_copy(ligeia, config, "events") as file:
        for column in ("mass_1", "mass_2"):
            file[f"event_00005/{column}"][:] = 1.4
    assert 'no sample of event "event_00005"' in refusal(ligeia, config)


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        ([], "the list is empty"),
        ([{"H0": 70}], '[0]: "mmax" is missing'),
        ([{"H0": 70, "mmax": 80, "alpha": 3}], '"alpha" is unknown here'),
        ([{"H0": None, "mmax": 80}], "[0].H0: it is null"),
    ],
)
def test_points(ligeia, config, points, expected):
    files = ligeia.write("config.json", config), ligeia.write("points.json", points)
    message = ligeia("eval", files[0], "--points", files[1], status=2)
    assert "points.json: " in message and expected in message


def test_command_line(ligeia, config, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "--device cpu" in ligeia.run(config, "--device", "cuda", status=2)
    assert "--threads" in ligeia.run(config, "--threads", 0, status=2)
    assert "--seed" in ligeia.run(config, "--seed", -1, status=2)
    assert "cannot write" in ligeia.run(config, output="config.json", status=2)
    assert "--output" in ligeia("run", "config.json", status=2)
