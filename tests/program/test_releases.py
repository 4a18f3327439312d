"""Every layout of one catalogue gives one likelihood, and what cannot be known is refused."""

import random

import h5py
import numpy as np
import pytest
import releases
from conftest import MODEL, TRUTH

SPINS = {"mu_chi": 0.3, "sigma_chi": 0.3, "xi_spin": 0.6, "mu_tilt": 0.5, "sigma_tilt": 1}


class Case:
    """The catalogue in a test's folder, first in the plain layout."""

    def __init__(self, ligeia, catalog):
        self.ligeia = ligeia
        self.events, self.found, self.generated = catalog
        self.plain = releases.write_plain(ligeia.folder, *catalog)
        self.folder = ligeia.folder / "release"
        self.folder.mkdir()

    def config(self, spins=True, **data):
        # With the Poisson likelihood, ln L also depends on the time and the generated count.
        model = {**MODEL, "likelihood": "poisson", "spin": "gwtc4" if spins else "none"}
        priors = {**TRUTH, "H0": [20, 140], "R0": 0.01, **(SPINS if spins else {})}
        return {**self.plain, **data, "model": model, "priors": priors}

    def value(self, **data):
        [result] = self.ligeia.evaluate(self.config(**data), [{"H0": 80}], "--direct")
        return pytest.approx([result["log_likelihood"], result["variance"]], abs=1e-5)

    def same(self, expected, **data):
        assert self.value(**data).expected == expected

    def refusal(self, **data):
        return self.ligeia.run(self.config(**data), status=2)

    def write_events(self, write, pattern, **options):
        for name, event in self.events.items():
            write(self.folder / pattern.format(name), event, **options)

    def write_injections(self, layout, rows=None):
        path = self.ligeia.folder / f"{layout}.hdf"
        rows = rows or releases.with_missed(self.found)
        releases.write_release(path, rows, self.generated, layout)
        return str(path)

    def with_priors(self, prior, names=releases.NAMES):
        events = {n: {**self.events[n], "prior": prior(self.events[n])} for n in names}
        folder = self.ligeia.folder / "other"
        folder.mkdir(exist_ok=True)
        return releases.write_plain(folder, events, self.found, self.generated)["events"]


@pytest.fixture
def case(ligeia, catalog):
    return Case(ligeia, catalog)


def euclidean(event):
    return event["prior"]


def flat_in_chirp_mass(event):
    m1, m2 = event["mass_1"], event["mass_2"]
    return event["prior"] * (m1 * m2) ** 0.6 / (m1 + m2) ** 0.2 / m1**2


UNIFORM = {"chirp_mass": "Uniform(2, 200)", "mass_ratio": "Uniform(minimum=0.05, maximum=1)"}
NOCOSMO = "IGWN-GWTC3p0-v2-{}_PEDataRelease_mixed_nocosmo.h5"


@pytest.mark.parametrize(
    ("write", "pattern", "options", "prior"),
    [
        (releases.write_gwtc1, "{}_GWTC-1.hdf5", {}, euclidean),
        (releases.write_oldest_pesummary, "{}.h5", {}, euclidean),
        (releases.write_pesummary, NOCOSMO, {}, euclidean),
        (releases.write_pesummary, NOCOSMO, {"masses": UNIFORM}, flat_in_chirp_mass),
        (releases.write_pesummary, NOCOSMO.replace("_no", "_"), {}, releases.comoving_prior),
        (releases.write_pesummary, "{}.hdf5", {"release": "C00", "distance": releases.COMOVING},
         releases.comoving_prior),
        (releases.write_bilby, "{}_result.hdf5", {}, euclidean),
        (releases.write_bilby, "{}_result.json", {}, euclidean),
    ],
)  # fmt: skip
def test_event_layouts(case, write, pattern, options, prior):
    case.write_events(write, pattern, **options)
    (case.folder / "README.txt").write_text("Not an event")
    case.same(case.value(events=case.with_priors(prior)), events="release")


def test_the_comoving_prior_has_its_published_ratios():
    distance = np.interp([0.1, 0.5, 1], releases.USUAL.z, releases.USUAL.distance)
    ratios = releases.comoving_prior({"luminosity_distance": distance}) / (4 * np.pi * distance**2)
    assert ratios == pytest.approx([0.6248, 0.1426, 0.03717], rel=3e-4)


def test_a_prior_that_cannot_be_known_is_asked_for(case):
    case.write_events(releases.write_pesummary, "{}_renamed.h5")
    assert "state events.distance_prior" in case.refusal(events="release")
    stated = {"files": "release/*.h5", "distance_prior": "comoving"}
    case.same(case.value(events=case.with_priors(releases.comoving_prior)), events=stated)


def test_tables_as_users_save_them(case):
    expected = case.value()
    case.write_events(releases.write_text, "{}.dat")
    assert "state events.distance_prior" in case.refusal(events="release")
    edits = [
        lambda text: text.replace(" ", "\t").upper(),
        lambda text: "\ufeff" + text[2:].replace(" ", ",").replace("\n", "\r\n\r\n"),
        lambda text: "Samples, with dist in Mpc\n\n" + text[2:].replace(" ", ", "),
        lambda text: text[2:].replace(" ", ";").replace(".", ",") + ";;;\n",
        lambda text: '"' + text[2:-1].replace(" ", '","').replace("\n", '"\r"') + '"',
    ]
    for edit, path in zip(edits, sorted(case.folder.iterdir()), strict=False):
        path.write_bytes(edit(path.read_text()).encode())
    case.same(expected, events={"files": "release", "distance_prior": "euclidean"})


def test_mangled_tables_are_read_or_refused(case):
    path = case.folder / "event.csv"
    releases.write_text(path, {k: v[:5] for k, v in case.events[releases.NAMES[0]].items()}, ",")
    text, generator = path.read_text(), random.Random(1)
    for _ in range(15):
        place = generator.randrange(len(text))
        junk = generator.choice(["", '"', ",", "\n", "#", "\0", "e999", " ", ";"])
        path.write_text(text[:place] + junk + text[place + generator.randrange(3) :])
        process = case.ligeia.start("inspect", path)
        messages = process.communicate()[1]
        assert (process.returncode, messages.count("\n")) in {(0, 0), (2, 1)}, messages


def test_labels_and_lists(case):
    case.write_events(releases.write_pesummary, NOCOSMO)
    assert '"C01:IMRPhenomXPHM"' in case.refusal(events={"files": "release", "labels": "C00:Mixed"})
    assert "could be" in case.refusal(events={"files": "release", "exclude": ["GW190521"]})
    assert "no event" in case.refusal(events={"files": "release", "exclude": ["GW190410"]})
    assert "no file holds" in case.refusal(events={"files": "release", "selection": "gwtc3_bbh"})

    kept = [name for name in releases.NAMES if name != "GW190412_053044"]
    first = case.events[kept[0]]
    case.events = {**case.events, kept[0]: {key: column[:100] for key, column in first.items()}}
    events = {
        "files": "release",
        "labels": ["C00:Mixed", "C01:Mixed"],
        "label_of": {"gw150914": "C01:IMRPhenomXPHM"},
        "exclude": "GW190412",
    }
    case.same(case.value(events=case.with_priors(euclidean, kept)), events=events)


def test_a_plain_file_may_have_an_event_in_its_name(case):
    expected = case.value()
    (case.ligeia.folder / "events.h5").rename(case.folder / "without_GW231123.h5")
    case.same(expected, events="release")


def test_a_cap_on_samples_depends_on_its_seed_alone(case):
    case.write_events(releases.write_gwtc1, "{}.h5")
    expected = case.value(events={"files": case.plain["events"], "max_samples": 120})
    case.same(expected, events={"files": "release", "max_samples": 120})
    other = case.value(events={"files": "release", "max_samples": 120, "sample_seed": 1})
    assert other.expected != expected


@pytest.mark.parametrize("layout", ["o3", "cartesian", "polar", "o4", "gwcosmo"])
def test_injection_layouts(case, layout):
    data = {"injections": case.write_injections(layout), "threshold": {"far": 1}}
    for spins in (False, layout != "gwcosmo"):
        case.same(case.value(spins=spins), spins=spins, **data)
    assert "give the events' threshold" in case.refusal(spins=False, injections=data["injections"])


def test_one_threshold_cuts_events_and_injections(case):
    rows = releases.with_missed(case.found)
    table = "Events\nName;FAR;Network_SNR\n" + "".join(
        f"{name};{0.5 if i < 3 else 0.01};{10 + i}\n" for i, name in enumerate(releases.NAMES)
    )
    events = {"files": case.plain["events"], "table": str(case.ligeia.write("list.csv", table))}
    data = {"events": events, "injections": case.write_injections("o3", rows)}
    for threshold, first, passes in [
        ({"far": 0.25}, 3, np.where(rows["early"], rows["snr"] > 10, rows["far"] < 0.25)),
        ({"snr": 11.5}, 2, rows["snr"] > 11.5),
    ]:
        found = {name: rows[name][passes] for name in case.found}
        kept = {name: case.events[name] for name in releases.NAMES[first:]}
        plain = releases.write_plain(case.folder, kept, found, case.generated)
        case.same(case.value(**plain), threshold=threshold, **data)


def test_no_row_of_a_table_is_dropped_for_a_missing_number(case):
    rows = "".join(f"{name},0.1,{'' if name < 'GW16' else 9}\n" for name in releases.NAMES)
    case.ligeia.write("list.csv", f"name,far,mass_2_source\n{rows}GW190101_000000,0.1,\n")
    events = {"files": case.plain["events"], "table": "list.csv"}
    case.same(case.value(), events=events)
    assert "no mass_2_source for" in case.refusal(events={**events, "min_mass_2": 3})
    path = case.ligeia.write("event.csv", "m1,m2,dist\n30,20,400\n#DIV/0!,20,400\n")
    assert "line 3" in case.ligeia("inspect", path, status=2)


def test_mismatched_thresholds_and_runs_are_refused(case):
    assert "it has no FARs" in case.refusal(threshold={"far": 1})
    data = {"injections": case.write_injections("polar"), "threshold": {"snr": 11}}
    assert "not every row has an SNR" in case.refusal(**data)
    chosen = {"files": "release", "selection": "gwtc4_cosmology"}
    case.write_events(releases.write_gwtc1, "{}.h5")
    assert "ends at 0.25" in case.refusal(**{**data, "events": chosen, "threshold": {"far": 1}})

    rows = releases.with_missed(case.found)
    late = {name: column[~rows["early"]] for name, column in rows.items()}
    data = {"injections": case.write_injections("polar", late), "threshold": {"far": 1}}
    assert "none is from O1 and O2" in case.refusal(**data)
    rows["time"][~rows["early"] & (rows["far"] > 0.1)] = 1.38e9
    data["injections"] = case.write_injections("polar", rows)
    assert "are from O4a, but no event is" in case.refusal(**data)


def test_a_prepared_catalogue_gives_the_same_likelihood_and_can_be_cut_further(case):
    case.write_events(releases.write_pesummary, NOCOSMO)
    data = {"events": "release", "injections": case.write_injections("cartesian")}
    config = case.ligeia.write("data.json", {**data, "threshold": {"far": 1}})
    report = case.ligeia("prepare", config, "-o", "packed")
    assert '"C01:Mixed": dL^2 (by the file\'s name)' in report and releases.NAMES[0] in report
    assert "holds a catalogue" in case.ligeia("prepare", config, "-o", "packed", status=2)
    with h5py.File(case.ligeia.folder / "packed/events.h5") as file:
        assert file["GW190413_052954"].attrs["far"] == 0.82

    packed = {"events": "packed/events.h5", "injections": "packed/injections.h5"}
    case.same(case.value(), **packed)
    strict = {"threshold": {"far": 0.25}}
    case.same(case.value(**data, **strict), **packed, **strict)
    assert "it was cut at far 1" in case.refusal(**packed, threshold={"far": 2})


def test_inspect_says_how_a_file_would_be_read(case):
    path = case.folder / "GW150914_cosmo.h5"
    releases.write_pesummary(path, case.events[releases.NAMES[0]])
    text = case.ligeia("inspect", path)
    assert '"C01:Mixed": 200 rows' in text and "comoving volume and source time" in text
    text = case.ligeia("inspect", case.write_injections("polar"))
    assert "cumulative, polar" in text and "4000 rows" in text and "3600 from O3" in text
