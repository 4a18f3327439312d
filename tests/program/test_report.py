"""The report's verdicts, numbers and treatment of users' text."""

import json
import re
import shutil
from html.parser import HTMLParser

import h5py
import numpy as np
import pytest
from conftest import TRUTH, Program

import ligeia as lg

HOSTILE = r"<script>$\input{x}$ & 50%_#"


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(file.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def of(self, tag, key):
        return [found[key] for name, found in self.tags if name == tag and key in found]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("runs"))
    config = program.simulate("mock", TRUTH, events=15, samples=1000, injections=10_000)
    config["priors"].update(H0={"normal": [70, 20], "range": [10, 200]}, alpha=[1, 6])
    program.run({**config, "sampler": {"jumps": 0}, "seed": 1}, output="good")
    with h5py.File(shutil.copy(config["events"], program.folder / "renamed.h5"), "r+") as file:
        for number, name in enumerate([*file]):
            file.move(name, f"{HOSTILE}{number}")
    short = {"warmup": 100, "max_transitions": 30, "jumps": 0}
    program.run({**config, "events": "renamed.h5", "sampler": short}, output="short", status=3)
    return program


def test_a_sound_mock_has_its_verdict_figures_and_numbers(runs):
    runs("report", "good")
    folder = runs.folder / "good/report"
    page = Page(folder / "report.html")
    assert page.of("div", "class")[0] == "verdict sound"
    names = ["hubble", "population", "corner", "traces", "variance", "detections", "mock"]
    assert page.of("h2", "id") == names
    assert all((folder / f"{name}.pdf").read_bytes().startswith(b"%PDF") for name in names)
    assert all(source.startswith("data:image/png") for source in page.of("img", "src"))
    row = runs.summary("good")["parameters"]["H0"]
    cell = re.search(
        r"H_0.*& \$(\S+)\^\{\+(\S+)\}_\{-(\S+)\}", (folder / "results.tex").read_text()
    )
    median, up, down = map(float, cell.groups())
    assert [median - down, median + up] == pytest.approx(row["interval_68"], abs=1)
    assert "--overwrite" in runs("report", "good", status=2)


def test_a_comparison_keeps_users_text_as_text(runs, tmp_path):
    draws = np.random.default_rng(1).normal([60, 3], [5, 0.2], (4000, 2))
    np.savetxt(tmp_path / "peer.csv", draws, delimiter=";", header="h0;ALPHA", comments="")
    short = shutil.copytree(runs.folder / "short", tmp_path / "short")
    with h5py.File(short / "posterior.nc", "r+") as file:
        file["posterior/alpha"].attrs.update(latex=r"\input{x}", units=HOSTILE)
    (tmp_path / "out").mkdir()
    sources = short, runs.folder / "good", tmp_path / "peer.csv"
    labels = [HOSTILE, "_good", "peer"]
    page = Page(lg.report(*sources, folder=tmp_path / "out", labels=labels))
    assert page.of("div", "class")[:3] == ["verdict unsound", "verdict sound", "verdict unknown"]
    assert HOSTILE in page.text and "NOT CONVERGED" in page.text
    assert "script" not in [tag for tag, _ in page.tags]
    table = (tmp_path / "out/results.tex").read_text()
    assert r"\input" not in table and r"\$\textbackslash{}input\{x\}\$ \& 50\%\_\#" in table
    median = re.search(r"H_0.*\$(\S+)\^\S+ \\\\", table)[1]
    assert float(median) == pytest.approx(60, abs=0.3)

    (tmp_path / "out/mine.pdf").write_text("mine")
    lg.report(tmp_path / "peer.csv", folder=tmp_path / "out", overwrite=True)
    assert sorted(file.name for file in tmp_path.glob("out/*.pdf")) == ["hubble.pdf", "mine.pdf"]


@pytest.mark.long
def test_predicted_detections_follow_the_mocks_own(ligeia, truth):
    config = ligeia.simulate("mock", truth, events=400, samples=20, injections=40_000)
    config["priors"]["H0"] = [69.9, 70.1]
    sampler = {"warmup": 100, "max_transitions": 30, "jumps": 0}
    ligeia.run({**config, "sampler": sampler, "stability": {"rule": "none"}}, status=3)
    sources = json.loads((ligeia.folder / "mock/truth.json").read_text())["sources"]
    redshift = np.array(sources["redshift"])
    predicted = lg.read_result(ligeia.folder / "out")["predicted"]
    for name, true in (
        ("redshift", redshift),
        ("mass_1_source", sources["mass_1"] / (1 + redshift)),
    ):
        quartiles = np.quantile(predicted[name], [0.25, 0.5, 0.75])
        assert np.mean(true[:, None] < quartiles, 0) == pytest.approx([0.25, 0.5, 0.75], abs=0.08)


def test_a_survey_has_its_figures(ligeia):
    schechter = {"phi_star": 0.01, "m_star": -20.8, "alpha": -1, "brightest": -24, "faintest": -18}
    galaxies = {
        "schechter": schechter,
        "z_max": 0.06,
        "magnitude_limit": 18,
        "redshift_error": 1e-3,
    }
    ligeia.simulate("mock", TRUTH, events=3, samples=300, injections=10, galaxies=galaxies)
    prior = {"z_max": 0.05, "nside": 8, "threshold": 18}
    survey = {"files": "mock/survey.fits", "band": "none"}
    config = {"survey": survey, "prior": prior, "schechter": "fit", "events": "mock/events.h5"}
    ligeia("galaxies", ligeia.write("survey.json", config), "-o", "out")
    page = Page(lg.report(ligeia.folder / "out"))
    assert page.of("h2", "id") == ["footprint", "luminosity", "line-of-sight"]
    assert "sketch 3 events" in page.text


def test_faults_are_named(runs, tmp_path):
    (tmp_path / "grid.csv").write_text("H0,p\n" + "".join(f"{h},1\n" for h in range(50, 90)))
    (tmp_path / "weighted.csv").write_text("H0,weight\n70,1\n60,2\n80,1\n")
    (tmp_path / "gap.csv").write_text("H0,x\n70,1\n,2\n80,1\n")
    cut = shutil.copytree(runs.folder / "good", tmp_path / "cut")
    (cut / "posterior.nc").write_bytes(b"")
    out = {"folder": tmp_path / "out"}
    for source, options, words in (
        ("grid.csv", out, "like a grid"),
        ("weighted.csv", out, "unequal"),
        ("gap.csv", out, "finite"),
        ("absent", out, "absent"),
        (".", out, "summary.json"),
        ("cut", out, "damaged"),
        (runs.folder / "good", {"labels": ["a", "b"]}, "labels"),
    ):
        with pytest.raises(lg.InputError, match=words):
            lg.report(tmp_path / source, **options)
