"""One mock through Ligeia and gwcosmo: the prior, the H0 curve, and the time that each takes."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
import torch
from astropy.io import fits
from astropy.table import Table
from dark_mocks import FOLDER, MODEL, TRUTH, analysis, build_prior
from gwcosmo.injections import injections_at_detector
from gwcosmo.likelihood.dark_siren_likelihood import PixelatedGalaxyCatalogMultipleEventLikelihood
from gwcosmo.prior.priors import BBH_powerlaw_gaussian
from gwcosmo.utilities.cosmology import standard_cosmology
from gwcosmo.utilities.host_galaxy_merger_relations import RedshiftEvolutionPowerLaw
from parts import Array, Json, Rows, ligeia, simulate

HERE = FOLDER / "peer"
# gwcosmo takes seconds a pixel, so the sky is coarse, and the galaxies few and clumped.
NSIDE = 4
Z_MAX = 0.3
SCHECHTER = {"phi_star": 1e-5, "m_star": -20.9, "alpha": -1.01, "brightest": -24.3, "faintest": -17}
SAMPLES = 3000
# In float32, gwcosmo's luminosity weights overflow, and its prior holds NaN.
IN_FLOAT64 = "import torch; torch.set_default_dtype(torch.float64)\n"
HUBBLE = np.linspace(30, 130, 21)


def make_mock() -> None:
    """With files that both codes read: a D^2 prior for the samples."""
    galaxies = {
        "schechter": SCHECHTER, "z_max": 0.4, "magnitude_limit": 21, "redshift_error": 0.005,
        "cluster_density": 1e-8, "cluster_size": 20, "sky_error_deg": 70,
        "footprint": {"ra_deg": 0, "dec_deg": -90, "radius_deg": 90},
    }  # fmt: skip
    sizes = {"events": 141, "samples": 4 * SAMPLES, "injections": 200_000, "sensitivity": 0.2}
    simulate(HERE, {"model": MODEL, "parameters": TRUTH, "galaxies": galaxies, **sizes})
    random = np.random.default_rng(1)
    rows = fits.getdata(HERE / "mock/survey.fits")
    rows = rows[rows["z"] > 0]
    with h5py.File(HERE / "des.hdf5", "w") as file:
        file["ra"], file["dec"] = (np.radians(rows[name].astype(float)) for name in ("ra", "dec"))
        file["z"], file["sigmaz"] = rows["z"].astype(float), rows["sigmaz"].astype(float)
        for band in "griz":
            file[f"m_{band}"] = rows["magnitude"].astype(float)
    # gwcosmo wants a map's distances, but does not use them.
    for path in (HERE / "mock/sky_maps").iterdir():
        sky_map = Table.read(path)
        sky_map.update(
            {name: np.ones(len(sky_map)) for name in ("DISTMU", "DISTSIGMA", "DISTNORM")}
        )
        sky_map.write(path, overwrite=True)
    (HERE / "events").mkdir(exist_ok=True)
    names = ["mass_1", "mass_2", "luminosity_distance", "ra", "dec"]
    with h5py.File(HERE / "mock/events.h5") as file:
        for event, group in file.items():
            weights = group["luminosity_distance"][:] ** 2 / group["prior"][:]
            picks = random.choice(len(weights), SAMPLES, p=weights / weights.sum())
            table = np.transpose([group[name][:][picks] for name in names])
            np.savetxt(HERE / f"events/{event}.dat", table, header=" ".join(names), comments="")


def build_peer_prior() -> tuple[Path, float]:
    """With no K correction: under one, gwcosmo 3.1.0 fails on a galaxy that straddles z_max."""
    for old in [*HERE.glob("*_map_*.fits"), *HERE.glob("DES_LOS_*")]:
        old.unlink()
    options = {
        "catalog": "DES", "catalog_band": "r", "nside": NSIDE, "coarse_nside": NSIDE,
        "zcut": Z_MAX, "Kcorrections": False, "galaxy_weighting": True, "Omega_m": TRUTH["Om0"],
        "schech_alpha": SCHECHTER["alpha"], "schech_Mstar": SCHECHTER["m_star"],
        "schech_Mmin": SCHECHTER["brightest"], "schech_Mmax": SCHECHTER["faintest"],
        "maps_path": HERE, "num_threads": os.cpu_count(),
    }  # fmt: skip
    program = Path(sys.executable).parent / "gwcosmo_compute_redshift_prior"
    places = {"GWCOSMO_CATALOG_PATH": str(HERE), "HOME": str(HERE), "OMP_NUM_THREADS": "1"}
    start = time.perf_counter()
    with (HERE / "gwcosmo.log").open("w") as log:
        words = (f"--{name}={value}" for name, value in options.items())
        line = [sys.executable, "-c", IN_FLOAT64 + program.read_text(), *words]
        subprocess.run(
            line, cwd=HERE, env={**os.environ, **places}, stdout=log, stderr=log, check=True
        )
    return next(HERE.glob("DES_LOS_*")), time.perf_counter() - start


def compare_priors(peer_file: Path) -> Rows:
    with h5py.File(HERE / "out/prior.h5") as ours, h5py.File(peer_file) as peer:
        z, nodes = ours["redshift"][:-1], peer["z_array"][:]

        def decode(name: str) -> Array:
            return np.expm1(peer[name][:].astype(float))

        empty = decode("empty_catalogue")
        theirs = np.array([np.interp(z, nodes, decode(str(p)) / empty) for p in ours["pixel"]])
        ratios = ours["ratio"][:, :-1]
    # A ratio near zero is set against a tenth of the uniform density.
    gaps = np.abs(ratios - theirs) / np.maximum(theirs, 0.1)
    median, most = np.quantile(gaps, [0.5, 0.99])
    text = f"median {median:.2%}, 99th percentile {most:.2%}, worst {gaps.max():.1%}"
    # gwcosmo draws each Gaussian as 49 straight lines, which are up to 4% high at 3 sigma.
    yield "Prior, each pixel and redshift", text, median < 0.01
    worst = (np.abs(ratios - theirs).sum(1) / theirs.sum(1)).max()
    yield "Prior, each pixel's mean gap over redshift", f"worst {worst:.2%}", worst < 0.01
    mean = np.abs(ratios.mean(0)[z > 0.02] / theirs.mean(0)[z > 0.02] - 1).max()
    yield "Prior, the footprint's mean beyond z = 0.02", f"worst {mean:.2%}", mean < 0.01


def peer_likelihood(prior: Path, dtype: torch.dtype) -> Callable[[float], float]:
    with h5py.File(HERE / "mock/injections.h5") as file:
        columns = [file[name][:] for name in ("mass_1", "mass_2", "luminosity_distance", "prior")]
        ones = np.ones(len(columns[0]))
        injections = injections_at_detector(
            *columns, 20 * ones, 0, ones, 0, file.attrs["total_generated"], 1
        )
    events = {
        path.stem: {
            "posterior_file_path": str(path),
            "skymap_path": str(HERE / f"mock/sky_maps/{path.stem}.fits"),
            "PEprior_kind": "m1d_m2d_uniform_dL_square_PE_priors",
        }
        for path in sorted((HERE / "events").iterdir())
    }
    likelihood = PixelatedGalaxyCatalogMultipleEventLikelihood(
        events, injections, prior, RedshiftEvolutionPowerLaw(),
        standard_cosmology(Omega_m=TRUTH["Om0"]), BBH_powerlaw_gaussian(), dtype=dtype,
    )  # fmt: skip
    renamed = {"mmin": "mminbh", "mmax": "mmaxbh", "lambda_peak": "lambda_g"}
    likelihood.parameters.update({renamed.get(name, name): value for name, value in TRUTH.items()})

    def at(hubble: float) -> float:
        likelihood.parameters["H0"] = hubble
        return float(likelihood.log_likelihood())

    return at


def config(method: str | None, prior: Path | None = None) -> Json:
    content = analysis(method, H0=[HUBBLE[0], HUBBLE[-1]])
    content["events"] = {"files": "events", "distance_prior": "euclidean"}
    if prior:
        content["galaxies"]["prior"] = str(prior)
    return content


def scan(content: Json) -> Array:
    grid = f"H0={HUBBLE[0]}:{HUBBLE[-1]}:{len(HUBBLE)}"
    outcome = ligeia("scan", HERE / "scan.json", content, "--vary", grid)
    return np.genfromtxt(outcome.output.splitlines(), delimiter=",", names=True)["log_likelihood"]


def compare_curves(theirs: Array, peer_file: Path) -> Rows:
    spectral = scan(config(None))
    near = theirs > theirs.max() - 10
    effect = np.ptp((theirs - spectral)[near])
    yield "H0 curve: what the galaxies change, within 10 of its peak", f"{effect:.2f}", True
    for label, content in (
        ("kde, on gwcosmo's prior", config("kde", peer_file)),
        ("kde", config("kde")),
        ("smoothed", config("smoothed")),
    ):
        gaps = scan(content) - theirs
        gaps -= gaps[theirs.argmax()]
        worst = np.abs(gaps[near]).max()
        text = f"{worst:.3f} there, {np.abs(gaps).max():.3f} from 30 to 130"
        # The default is another estimator of the same integrals, so it has no target here.
        yield f"H0 curve less gwcosmo's: {label}", text, worst < 0.1 or label == "smoothed"


def compare_steps(peer: Callable[[float], float]) -> Rows:
    """On one core each, since gwcosmo's likelihood uses no more."""
    free = {name: [0.9 * value, 1.1 * value] for name, value in TRUTH.items() if name != "Om0"}
    points = [{**{name: TRUTH[name] for name in free}, "H0": value} for value in HUBBLE[5:12]]
    (HERE / "points.json").write_text(json.dumps(points))
    times: dict[str | None, list[float]] = {"gwcosmo": [], None: [], "smoothed": [], "kde": []}
    for _ in range(3):
        for method, own in times.items():
            if method == "gwcosmo":
                start = time.perf_counter()
                peer(TRUTH["H0"])
                own.append(time.perf_counter() - start)
                continue
            content = config(method)
            content["priors"].update({**free, "H0": [HUBBLE[0], HUBBLE[-1]]})
            outcome = ligeia(
                "bench", HERE / "bench.json", content, "--points", "points.json", "--threads", "1"
            )
            own.append(json.loads(outcome.output)["gradient_seconds"])
    median = {method: statistics.median(own) for method, own in times.items()}
    yield "gwcosmo's value, in float32", f"{1e3 * median['gwcosmo']:.0f} ms", True
    for method, target in (("smoothed", 50), ("kde", 5)):
        ratio = median["gwcosmo"] / median[method]
        yield (
            f"Value and gradient, {method}",
            f"{1e3 * median[method]:.1f} ms, {ratio:.0f}x",
            ratio >= target,
        )
    ratio = median["smoothed"] / median[None]
    yield "A dark step over a spectral one", f"{ratio:.2f}", ratio <= 2


def measure_all() -> Rows:
    make_mock()
    survey = {
        "files": "des.hdf5",
        "band": "none",
        "angles": "radians",
        "columns": {"magnitude": "m_r"},
    }
    prior = {"nside": NSIDE, "z_max": Z_MAX}
    ours, summary = build_prior(HERE, {"survey": survey, "prior": prior, "schechter": SCHECHTER})
    peer_file, seconds = build_peer_prior()
    ratio = seconds / ours.seconds
    text = f"{ours.seconds:.2f} s against {seconds:.0f} s, {ratio:.0f}x"
    yield f"Prior of {summary['survey']['galaxies']} galaxies", text, ratio >= 50
    yield from compare_priors(peer_file)
    precise = peer_likelihood(peer_file, torch.float64)
    yield from compare_curves(np.array([precise(value) for value in HUBBLE]), peer_file)
    quick = peer_likelihood(peer_file, torch.float32)
    quick(TRUTH["H0"])
    yield from compare_steps(quick)
