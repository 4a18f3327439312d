"""Time and memory of `ligeia galaxies` on DES-like mocks, and the luminosity function it finds."""

import shutil

from dark_mocks import DES_FOOTPRINT, DES_SCHECHTER, FOLDER, MODEL, TRUTH, build_prior
from parts import Json, Rows, simulate

# The magnitude limits that give just over 1e7 and 1e8 galaxies.
LIMITS = (20.37, 25.3)
MAX_SECONDS = 180
MAX_MEGABYTES = (2000, 4000)
MAX_PULL = 4


def survey(limit: float) -> Json:
    shape = {"z_max": 0.62, "redshift_error": 0.015, "footprint": DES_FOOTPRINT}
    return {"schechter": DES_SCHECHTER, "magnitude_limit": limit, **shape}


def prior(limit: float) -> Json:
    return {"nside": 128, "z_min": 0.05, "z_max": 0.5, "threshold": limit}


def recovery(summary: Json) -> Rows:
    found = summary["luminosity_function"]
    row, truth = found["table"][-1], DES_SCHECHTER
    offset = row["z_median"] - truth["z0"]
    expected = {
        "phi_star": truth["phi_star"] * 10 ** (truth["p_phi"] * offset),
        "m_star": truth["m_star"] + truth["q_m"] * offset,
        "alpha": truth["alpha"] + truth["q_alpha"] * offset,
        **{name: truth[name] for name in ("p_phi", "q_m", "q_alpha")},
    }
    for name, value in expected.items():
        fitted, error = {**row, **found["evolution"]}[name]
        text = f"{fitted:.4f} +- {error:.4f}, injected {value:.4f}"
        yield f"  {name}", text, abs(fitted - value) < MAX_PULL * error


def measure_all() -> Rows:
    folder = FOLDER / "scale"
    allowed = float(MAX_SECONDS)
    for limit, megabytes in zip(LIMITS, MAX_MEGABYTES, strict=True):
        sizes = {"events": 1, "samples": 1, "injections": 1}
        simulate(folder, {"model": MODEL, "parameters": TRUTH, "galaxies": survey(limit), **sizes})
        outcome, summary = build_prior(folder, {"prior": prior(limit), "schechter": "fit"})
        stages = ", ".join(f"{name} {seconds:.0f}" for name, seconds in summary["seconds"].items())
        stored = (folder / "out/prior.h5").stat().st_size / 1e6
        yield (
            f"{summary['survey']['galaxies']:.3g} galaxies",
            f"{outcome.seconds:.0f} s ({stages}), {outcome.megabytes:.0f} MB; file {stored:.0f} MB",
            outcome.seconds < allowed and outcome.megabytes < megabytes,
        )
        yield from recovery(summary)
        allowed = 10 * outcome.seconds
    shutil.rmtree(folder)
