"""`ligeia galaxies`: from a survey's files to a redshift prior, and the events' sky maps."""

import itertools
from pathlib import Path

import h5py
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
import releases
import skies
from astropy.io import fits
from astropy.table import Table
from conftest import MODEL, TRUTH
from scipy import integrate, stats
from skies import SCHECHTER, galaxies, read_prior

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
PRIOR = {"nside": 2, "coarse_nside": 1, "z_min": 0.05, "z_max": 0.3, "Om0": 0.3}
UNIVERSE = releases.Universe(100, 0.3)
DISTANCES = np.geomspace(1, 3000, 20_000)
REDSHIFTS, DISTANCE_SLOPES, VOLUME_SLOPES = UNIVERSE.at(DISTANCES)


def config(files="survey.fits", prior=PRIOR, schechter=SCHECHTER, **survey):
    return {
        "survey": {"files": files, "band": "none", **survey},
        "prior": prior,
        "schechter": schechter,
    }


@pytest.fixture
def survey(ligeia):
    columns = skies.random_survey()
    skies.write_survey(ligeia.folder / "survey.fits", columns)
    return columns


def expected_ratios(survey, z, options, schechter, correction=lambda z: 0):
    """The formulas of docs/galaxies.md, at nside 2 within nside 1."""
    modulus = 5 * np.log10(np.interp(z, REDSHIFTS, DISTANCES)) + 25
    volume = np.interp(z, REDSHIFTS, VOLUME_SLOPES) / 48
    power, offset = options.get("luminosity_weight", 1), z - schechter.get("z0", 0)

    def up_to(limit, power):
        top = np.clip(limit, schechter["brightest"], schechter["faintest"]) + 0 * z
        magnitude = np.linspace(schechter["brightest"], top, 400)
        x = 10 ** (0.4 * (schechter["m_star"] + schechter.get("q_m", 0) * offset - magnitude))
        phi = 0.4 * np.log(10) * schechter["phi_star"] * 10 ** (schechter.get("p_phi", 0) * offset)
        phi = (
            phi * x ** (schechter["alpha"] + schechter.get("q_alpha", 0) * offset + 1) * np.exp(-x)
        )
        return np.trapezoid(phi * 10 ** (-0.4 * power * magnitude), magnitude, axis=0)

    pixel = skies.pixel_of(np.radians(survey["ra"]), np.radians(survey["dec"]), 2)
    gaussians = stats.norm.pdf(z, survey["z"][:, None], survey["sigmaz"][:, None])
    if options.get("redshift_errors") == "likelihood":
        wide = np.linspace(1e-4, 0.55, 2000)
        shape = stats.norm.pdf(wide, survey["z"][:, None], survey["sigmaz"][:, None])
        gaussians *= (
            volume
            / np.trapezoid(shape * np.interp(wide, REDSHIFTS, VOLUME_SLOPES) / 48, wide)[:, None]
        )
    else:
        gaussians /= stats.norm.cdf(survey["z"] / survey["sigmaz"])[:, None]
    absolute = survey["magnitude"][:, None] - modulus - correction(z)
    gaussians *= (absolute > schechter["brightest"]) & (absolute < schechter["faintest"])
    rows = {}
    for coarse in np.unique(pixel // 4):
        threshold = options.get("threshold") or np.median(survey["magnitude"][pixel // 4 == coarse])
        kept = (pixel // 4 == coarse) & (survey["magnitude"] <= threshold)
        covered = np.unique(pixel[pixel // 4 == coarse])
        predicted = np.trapezoid(len(covered) * volume * up_to(threshold - modulus, 0), z)
        scale = predicted / np.trapezoid(gaussians[kept].sum(0), z)
        if options.get("normalisation") == "schechter":
            scale = 1
        for own in covered:
            seen = (gaussians * 10 ** (-0.4 * power * absolute))[kept & (pixel == own)].sum(0)
            rows[own] = 1 + (scale * seen / volume - up_to(threshold - modulus, power)) / up_to(
                0, power
            )
    return rows


@pytest.mark.parametrize(
    ("options", "evolution", "band"),
    [
        ({}, {}, "none"),
        ({"normalisation": "schechter", "luminosity_weight": 0, "threshold": 19}, {}, "K"),
        (
            {"redshift_errors": "likelihood"},
            {"z0": 0.1, "p_phi": -1, "q_m": -2, "q_alpha": 1},
            "B_J",
        ),
    ],
)
def test_the_prior_follows_its_formulas(ligeia, survey, options, evolution, band):
    schechter = {**SCHECHTER, **evolution}
    corrections = {
        "none": lambda z: 0,
        "K": lambda z: -6 * np.log10(1 + z),
        "B_J": lambda z: (z + 6 * z**2) / (1 + 20 * z**3),
    }
    summary = galaxies(ligeia, config(prior={**PRIOR, **options}, schechter=schechter, band=band))
    z, pixels, ratios = read_prior(ligeia)
    expected = expected_ratios(survey, z, options, schechter, corrections[band])
    assert [z[0], z[-1]] == pytest.approx([0.05, 0.3]) and np.diff(z).max() < 0.01
    assert list(pixels) == list(expected)
    assert ratios == pytest.approx(np.array(list(expected.values())), rel=3e-3, abs=1e-3)
    assert summary["uniformity"]["cuts"][-1]["deviation"] == pytest.approx(
        abs(ratios.mean(0) - 1).max(), rel=1e-3
    )
    maps = fits.getdata(ligeia.folder / "prior/footprint.fits")
    assert list(np.flatnonzero(maps["FOOTPRINT"])) == list(pixels)
    assert maps["GALAXIES"].sum() == len(survey["z"])


def test_the_footprint_leaves_out_the_unobserved_part_of_a_coarse_pixel(ligeia, survey):
    """The survey is the southern sky. Its own pixels are too small to tell by their emptiness."""
    summary = galaxies(ligeia, config(prior={**PRIOR, "nside": 64}))
    assert summary["footprint_deg2"] == pytest.approx(41253 / 2, rel=0.15)


def test_every_container_gives_one_prior(ligeia, survey):
    reference = galaxies(ligeia, config(), "--threads", 1)
    expected = read_prior(ligeia)[2]
    folder, table = ligeia.folder, Table(survey)
    table.write(folder / "a.fits.gz")
    table.write(folder / "b.h5", path="survey/table", serialize_meta=True)
    with h5py.File(folder / "c.h5", "w") as file:
        for name, values in survey.items():
            file[name.upper()] = (
                np.radians(values) if name in ("ra", "dec") else values.astype("f4")
            )
    pyarrow.parquet.write_table(pyarrow.table(survey), folder / "d.parquet", row_group_size=1500)
    rows = [[repr(float(value)) for value in row] for row in table]
    ligeia.write(
        "e.csv",
        "My survey\r\n\r\nRA;Dec;Z;SigmaZ;Mag\r\n"
        + "\r\n".join(";".join(row).replace(".", ",") for row in rows),
    )
    (folder / "parts").mkdir()
    table[:1000].write(folder / "parts/1.csv")
    table[1000:].write(folder / "parts/2.fits")
    variants = [config(name) for name in ("a.fits.gz", "b.h5", "d.parquet", "e.csv", "parts")]
    variants += [config("c.h5", angles="radians"), {**config(), "survey": "prior/galaxies.h5"}]
    for variant in variants:
        summary = galaxies(ligeia, variant, output="other")
        assert summary["survey"]["galaxies"] == reference["survey"]["galaxies"] == len(table)
        assert read_prior(ligeia, "other")[2] == pytest.approx(expected, rel=1e-3)
    assert "radians" in galaxies(ligeia, config("c.h5"), output="other", status=2)


def test_the_des_preset_cuts_and_corrects(ligeia):
    # In SDSS's filters, r = 17 and g - r = 0.8, for which K(0.1) = 0.068868.
    r, g = 17 - 0.102 * 0.8 + 0.02, 17.8 - 0.104 * 0.8 + 0.01
    good = {
        "ra": 10.0, "dec": -10.0, "dnf_z": 0.1, "dnf_zsigma": 0.01,
        "bdf_mag_g_corrected": g, "bdf_mag_r_corrected": r,
        "bdf_mag_i_corrected": 17.0, "bdf_mag_z_corrected": 17.0,
        "flags_footprint": 1, "flags_foreground": 0, "flags_gold": 0, "ext_xgb": 4,
    }  # fmt: skip
    faults = [
        ("flags_footprint", 0), ("flags_foreground", 2), ("flags_gold", 8), ("ext_xgb", 0),
        ("bdf_mag_i_corrected", -9.999e9), ("bdf_mag_z_corrected", None), ("dnf_z", None),
        ("bdf_mag_g_corrected", 22.0),
    ]  # fmt: skip
    rows = [good] + [
        {**good, name: value} for n, (name, value) in enumerate(faults) for _ in range(n + 1)
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), ligeia.folder / "des.parquet")
    heights = []
    for power in (0, 1):
        prior = {
            **PRIOR,
            "min_galaxies": 1,
            "threshold": 25,
            "normalisation": "schechter",
            "luminosity_weight": power,
        }
        preset = {"files": "des.parquet", "preset": "des_y6_gold"}
        summary = galaxies(ligeia, {"survey": preset, "prior": prior, "schechter": SCHECHTER})
        z, _, ratios = read_prior(ligeia)
        heights.append(np.interp(0.1, z, ratios.max(0)))
    assert list(summary["survey"]["removed"].values()) == list(range(1, 9))
    absolute = 17 - 5 * np.log10(np.interp(0.1, REDSHIFTS, DISTANCES)) - 25 - 0.068868
    ends = [
        10 ** (0.4 * (SCHECHTER["m_star"] - SCHECHTER[end])) for end in ("faintest", "brightest")
    ]
    number, light = (
        integrate.quad(lambda x, s=s: x**s * np.exp(-x), *ends)[0] for s in (-1.1, -0.1)
    )
    luminosity = 10 ** (0.4 * (SCHECHTER["m_star"] - absolute))
    assert heights[1] / heights[0] == pytest.approx(luminosity * number / light, rel=1e-3)
    kept = {**preset, "cuts": {"EXT_XGB": None, "flags_gold": [0, 8], "dnf_z": {"max": 1}}}
    summary = galaxies(ligeia, {"survey": kept, "prior": prior, "schechter": SCHECHTER})
    assert summary["survey"]["galaxies"] == 1 + 3 + 4


def test_the_glade_preset_reads_its_text(ligeia):
    def line(kind="G", k="12.5", z="0.03", corrected="1", origin="3", velocity_error="0.0004"):
        cells = ["1", "2", "NGC4993", *["null"] * 37]
        cells[7:10] = kind, "197.45", "-23.38"
        cells[18], cells[34] = k, origin
        cells[28:32] = z, corrected, velocity_error, "0.0003"
        return " ".join(cells) + "\n"

    text = line() + line(z="0.08", corrected="0", velocity_error="null") + line(kind="Q")
    ligeia.write(
        "GLADE+.txt", text + 2 * line(origin="2") + 3 * line(corrected="0") + 4 * line(k="null")
    )
    content = {
        "survey": {"files": "GLADE+.txt", "preset": "glade_plus", "band": "k"},
        "prior": {**PRIOR, "min_galaxies": 1},
    }
    assert list(galaxies(ligeia, content)["survey"]["removed"].values()) == [1, 2, 3, 4]
    with h5py.File(ligeia.folder / "prior/galaxies.h5") as file:
        stored = np.sort(file["galaxies"][:], order="redshift")
    assert stored["error"] == pytest.approx([0.0005, 0.0003])
    assert set(stored["pixel"]) == {skies.pixel_of(np.radians(197.45), np.radians(-23.38), 4096)}
    ligeia.write("GLADE+.txt", "1 2 3\n")
    assert "another edition" in galaxies(ligeia, content, status=2)


def test_the_fit_recovers_an_evolving_luminosity_function(ligeia):
    truth = {
        "phi_star": 0.012, "m_star": -20.8, "alpha": -1.05, "brightest": -24.5, "faintest": -16,
        "z0": 0.2, "p_phi": -0.5, "q_m": -1.5, "q_alpha": -0.5,
    }  # fmt: skip
    sky = {
        "schechter": truth, "z_max": 0.36, "magnitude_limit": 22, "redshift_error": 0.008,
        "clustered_share": 0.2, "footprint": {"ra_deg": 0, "dec_deg": 0, "radius_deg": 12},
    }  # fmt: skip
    universe = {"model": MODEL, "parameters": TRUTH, "events": 1, "samples": 1, "injections": 1}
    ligeia("simulate", ligeia.write("universe.json", {**universe, "galaxies": sky}), "-o", "mock")
    prior = {"nside": 256, "z_min": 0.05, "z_max": 0.3, "Om0": 0.3, "threshold": 22}
    summary = galaxies(ligeia, config("mock/survey.fits", prior, "fit"))
    found = summary["luminosity_function"]
    row, offset = found["table"][-1], found["table"][-1]["z_median"] - truth["z0"]
    assert row["phi_star"][0] == pytest.approx(0.012 * 10 ** (-0.5 * offset), rel=0.05)
    assert row["m_star"][0] == pytest.approx(-20.8 - 1.5 * offset, abs=0.03)
    assert row["alpha"][0] == pytest.approx(-1.05 - 0.5 * offset, abs=0.02)
    for name in ("p_phi", "q_m", "q_alpha"):
        value, error = found["evolution"][name]
        assert abs(value - truth[name]) < 3.5 * error < abs(truth[name])
    assert summary["footprint_deg2"] == pytest.approx(np.pi * 12**2, rel=0.04)
    assert summary["uniformity"]["recommended_z_max"] == 0.3


def test_an_excess_of_far_galaxies_lowers_the_recommended_cut(ligeia):
    survey = skies.random_survey(200_000)
    survey["magnitude"][:] = 17
    survey["sigmaz"][:] = 0.002
    # Uniform in comoving volume, but for twice as many beyond z = 0.21.
    density = VOLUME_SLOPES * np.where(REDSHIFTS > 0.21, 2, 1) * (REDSHIFTS < 0.35)
    total = integrate.cumulative_trapezoid(density, REDSHIFTS, initial=0)
    survey["z"] = np.interp(
        np.random.default_rng(2).uniform(0, total[-1], 200_000), total, REDSHIFTS
    )
    skies.write_survey(ligeia.folder / "survey.fits", survey)
    prior = {**PRIOR, "nside": 4, "coarse_nside": 4, "luminosity_weight": 0, "threshold": 30}
    assert galaxies(ligeia, config(prior=prior))["uniformity"][
        "recommended_z_max"
    ] == pytest.approx(0.2)


def test_maps_and_samples_give_a_gaussians_area_and_volume(ligeia, survey):
    sigma, mean, width = 0.05, 1000, 20
    layers = {"DISTMU": mean, "DISTSIGMA": width, "DISTNORM": 1 / (mean**2 + width**2)}
    (ligeia.folder / "maps").mkdir()
    for order, per_row in itertools.product(["nested", "ring"], [1, 1024]):
        probability = skies.gaussian_map(64, 1, 0, sigma, order)
        filled = {name: np.full(len(probability), value) for name, value in layers.items()}
        path = ligeia.folder / f"maps/{order}{per_row}.fits"
        skies.write_flat_map(path, probability, order.upper(), per_row, **filled)
    ra, dec, distance = (
        np.random.default_rng(1).normal([1, 0, mean], [sigma, sigma, width], (2000, 3)).T
    )
    event = {
        "mass_1": 30 + 0 * ra,
        "mass_2": 20 + 0 * ra,
        "luminosity_distance": distance,
        "ra": ra,
        "dec": dec,
    }
    Table(event).write(ligeia.folder / "GW150914.csv")
    events = {"files": "GW150914.csv", "distance_prior": "euclidean"}
    content = {
        **config(prior={**PRIOR, "nside": 8, "coarse_nside": 4}),
        "sky_maps": "maps",
        "events": events,
    }
    found = galaxies(ligeia, content)["events"]
    covered = np.isin(np.arange(12 * 64**2) // 64, read_prior(ligeia)[1])
    assert len(found) == 5
    for event in found:
        tolerance = 0.12 if event["from"] == "samples" else 0.02
        area = np.pi * stats.chi2.ppf(0.9, 2) * np.degrees(sigma) ** 2
        volume = 4 / 3 * np.pi * stats.chi2.ppf(0.9, 3) ** 1.5 * (mean * sigma) ** 2 * width
        assert event["area_90_deg2"] == pytest.approx(area, rel=tolerance)
        assert event["volume_90_mpc3"] == pytest.approx(volume, rel=1.5 * tolerance)
        assert event["in_footprint"] == pytest.approx(
            skies.gaussian_map(64, 1, 0, sigma)[covered].sum(), abs=tolerance / 4
        )


@pytest.mark.skipif(not DATA.is_dir(), reason=f"no reference data at {DATA}")
def test_real_sky_maps_give_their_published_areas(ligeia, survey):
    maps = [str(DATA / "skymaps"), str(DATA / "gw170817/GW170817_skymap.fits.gz")]
    found = galaxies(ligeia, {**config(), "sky_maps": maps})["events"]
    areas = {event["name"][:8]: event["area_90_deg2"] for event in found}
    published = {"GW200202": 159, "GW200311": 35, "GW240104": 27_770, "GW170817": 16}
    assert areas == pytest.approx(published, rel=2e-4, abs=0.5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (config(columns={"redshift": "zz"}), "survey.columns.redshift"),
        (config(cuts={"z": [0, 0.5]}), "for a range"),
        (config(cuts={"z": {"min": 3}}), "none of the survey's 4000 rows"),
        (config(angles="radians"), "cannot be"),
        (config(["survey.fits", "*.fits"]), "twice"),
        (config(prior={**PRIOR, "nside": 100}), "power of two"),
        (config(prior={**PRIOR, "z_max": 0.7}, band="r"), "prior.z_max"),
        (config(schechter="fit", cuts={"magnitude": {"max": 16.2}}), "raise slice_width"),
        ({**config(), "survey": "survey.fits"}, "not an earlier galaxies.h5"),
        ({**config(), "sky_maps": "survey.fits"}, "ORDERING"),
    ],
)
def test_faults_are_named(ligeia, survey, change, message):
    assert message in galaxies(ligeia, change, status=2)
    assert not list(ligeia.folder.glob("prior/*.partial"))


@pytest.mark.parametrize("name", ["survey.fits", "survey.h5", "survey.parquet", "survey.csv"])
def test_a_damaged_survey_is_read_or_refused(ligeia, name):
    path, columns = ligeia.folder / name, skies.random_survey(300)
    if name.endswith("parquet"):
        pyarrow.parquet.write_table(pyarrow.table(columns), path)
    else:
        Table(columns).write(path, **({"path": "table"} if name.endswith("h5") else {}))
    whole, random = np.fromfile(path, np.uint8), np.random.default_rng(1)
    for cut_short in (True, False, False):
        damaged = whole[: len(whole) // 2] if cut_short else whole.copy()
        damaged[random.integers(len(damaged), size=0 if cut_short else 10)] = ord("?")
        damaged.tofile(path)
        process = ligeia.start(
            "galaxies", ligeia.write("c.json", config(name)), "-o", "out", "--overwrite"
        )
        messages = process.communicate()[1]
        assert process.returncode == 2 or (
            process.returncode == 0 and (not cut_short or name.endswith("csv"))
        ), messages
