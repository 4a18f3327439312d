"""Galaxy surveys, sky maps and redshift priors for tests, written and read by other libraries."""

import json

import astropy_healpix as healpix
import h5py
import numpy as np
from astropy import units
from astropy.io import fits
from astropy.table import Table

SCHECHTER = {"phi_star": 2e-5, "m_star": -20.8, "alpha": -1.1, "brightest": -24, "faintest": -18}


def pixel_of(ra, dec, nside, order="nested"):
    """Of positions in radians."""
    return healpix.lonlat_to_healpix(ra * units.rad, dec * units.rad, nside, order=order)


def centres(pixels, nside, order="nested"):
    return [angle.rad for angle in healpix.healpix_to_lonlat(pixels, nside, order=order)]


def separation(ra, dec, other_ra, other_dec):
    cosine = np.sin(dec) * np.sin(other_dec) + np.cos(dec) * np.cos(other_dec) * np.cos(
        ra - other_ra
    )
    return np.arccos(np.clip(cosine, -1, 1))


def random_survey(count=4000, seed=1):
    """Over the southern sky, with values that float32 and text both hold exactly."""
    random = np.random.default_rng(seed)
    columns = {
        "ra": random.uniform(0, 360, count),
        "dec": -np.degrees(np.arcsin(random.uniform(size=count))),
        "z": 0.35 * random.uniform(0.001, 1, count) ** (1 / 3),
        "sigmaz": random.uniform(0.01, 0.03, count),
        "magnitude": random.uniform(16, 21, count),
    }
    return {name: np.round(values * 1024) / 1024 for name, values in columns.items()}


def write_survey(path, columns):
    Table(columns).write(path, overwrite=True)


def galaxies(ligeia, config, *words, output="prior", status=0):
    path = ligeia.write("survey.json", config)
    result = ligeia("galaxies", path, "-o", output, "--overwrite", *words, status=status)
    return result if status else json.loads((ligeia.folder / output / "galaxies.json").read_text())


def read_prior(ligeia, output="prior"):
    with h5py.File(ligeia.folder / output / "prior.h5") as file:
        return [file[name][:] for name in ("redshift", "pixel", "ratio")]


def write_gwcosmo_prior(path, nside, redshifts, ratios, matter=0.3, offset=1.0):
    """`ratios` has a row for each pixel of the sky."""
    empty = redshifts**2 / 100
    with h5py.File(path, "w") as file:
        options = {
            "nside": nside,
            "offset": offset,
            "Omega_m": str(matter),
            "zcut": None,
            "mth": None,
        }
        file.attrs["opts"] = np.bytes_(repr(options))
        file["z_array"] = redshifts.astype("f4")
        for name, ratio in [("empty_catalogue", 1), *enumerate(ratios)]:
            file[str(name)] = np.log(ratio * empty + offset).astype("f4")


def write_flat_map(path, probability, ordering="NESTED", per_row=1, **layers):
    columns = [
        fits.Column(name, f"{per_row}D", array=values.reshape(-1, per_row))
        for name, values in {"PROB": probability, **layers}.items()
    ]
    table = fits.BinTableHDU.from_columns(columns)
    table.header["ORDERING"] = ordering
    table.writeto(path, overwrite=True)


def gaussian_map(nside, ra, dec, sigma, order="nested"):
    angle = separation(*centres(np.arange(12 * nside**2), nside, order), ra, dec)
    density = np.exp((np.cos(angle) - 1) / sigma**2)
    return density / density.sum()
