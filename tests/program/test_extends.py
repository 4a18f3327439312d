"""Configs that extend others, and --set."""

import copy
import json
import random
import shutil

import pytest

POINT = [{"H0": 70, "mmax": 80}]


def resolved(ligeia, file, *words):
    """The config as a fit records it."""
    ligeia("fit", file, "-o", "fit", "--overwrite", "--starts", 1, *words)
    return ligeia.summary("fit")["config"]


def test_a_base_in_another_folder_keeps_its_paths(ligeia, config):
    (ligeia.folder / "base").mkdir()
    for key in ("events", "injections"):
        shutil.copy(config[key], ligeia.folder / "base")
    ligeia.write("base/fixed.prior", "alpha = 3\nbeta = 1\n")
    ligeia.write("base/h0.csv", "H0,density\n20,1\n140,2\n")
    base = copy.deepcopy({**config, "events": "events.h5", "injections": "injections.h5"})
    del base["priors"]["alpha"], base["priors"]["beta"]
    base["priors"].update(file="fixed.prior", H0={"table": "h0.csv"})
    ligeia.write("base/base.json", base)
    changes = {"Extends": "base/base.json", "EVENTS": {"max_samples": 50}, "priors": {"ALPHA": 2}}
    ligeia.write("top.json", changes)
    config["events"] = {"files": config["events"], "max_samples": 50}
    config["priors"]["alpha"] = 2
    assert ligeia.evaluate(ligeia.folder / "top.json", POINT) == ligeia.evaluate(config, POINT)


def test_settings_replace_remove_and_restart_sections(ligeia, config):
    config["priors"]["H0"] = {"normal": [70, 20], "range": [20, 140]}
    config["constraints"] = ["H0 < 100"]
    config["stability"] = {"rule": "penalty", "strength": 3}
    settings = [
        "priors.h0.log_uniform=[30, 120]",
        "constraints=null",
        "stability.rule = none",
        "sampler.min_ess=300",
        "events.exclude=event_00003",
    ]
    found = resolved(ligeia, ligeia.write("c.json", config), *(f"--set={s}" for s in settings))
    assert found["priors"]["H0"] == {"log_uniform": [30, 120]}
    assert found["constraints"] == [] and found["stability"] == {"rule": "none"}
    assert (found["sampler"]["warmup"], found["sampler"]["min_ess"]) == (150, 300)
    assert len(ligeia.summary("fit")["inputs"]["events"]) == 11

    shutil.copytree(ligeia.folder / "fit", ligeia.folder / "earlier")
    assert resolved(ligeia, "earlier") == found
    assert "warmup" not in resolved(ligeia, "earlier", "--set", "sampler.name=nested")["sampler"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("stability", "KEY=VALUE"),
        ("a..b=1", "KEY=VALUE"),
        ("priors.H0=[1,", "correct the JSON"),
        ("stabilty.rule=none", "stability"),
        ("a." * 100 + "b=1", "nests"),
    ],
)
def test_a_faulty_setting_is_named(ligeia, config, setting, message):
    assert message in ligeia.run(config, "--set", setting, status=2)


def test_a_circle_and_a_missing_base_are_named(ligeia):
    assert "circle" in ligeia.run({"extends": "config.json"}, status=2)
    assert "absent.json" in ligeia.run({"extends": "absent.json"}, status=2)


def test_any_setting_is_taken_or_refused(ligeia, config):
    generator = random.Random(1)
    keys = (
        "events files priors H0 table model mass sampler name vary extends galaxies prior".split()
    )
    values = [None, 1, "x", "a.py:b", [], [["x"]], [None], {}, {"file": 1}, {"name": None}]
    ligeia.write("points.json", POINT)
    ligeia.write("c.json", config)
    for _ in range(25):
        key = ".".join(generator.choices(keys, k=generator.randint(1, 3)))
        setting = f"{key}={json.dumps(generator.choice(values))}"
        process = ligeia.start("eval", "c.json", "--points", "points.json", "--set", setting)
        messages = process.communicate()[1]
        assert process.returncode in (0, 2), (setting, messages)
