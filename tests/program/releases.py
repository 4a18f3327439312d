"""Writes one catalogue in each of the layouts that users bring, from their published descriptions.

An event or a set of injections is a dict of the plain layout's columns.
"""

import json

import h5py
import numpy as np
from scipy import integrate

YEAR = 365.25 * 86400
NAMES = [
    "GW150914_095045", "GW170104_101158", "GW190408_181802", "GW190412_053044",
    "GW190413_052954", "GW190521_030229", "GW190521_074359", "GW191109_010717",
    "GW200129_065458", "GW200224_222234", "GW200311_115853", "GW200316_215756",
]  # fmt: skip
CARTESIAN = "lnpdraw_mass1_source_mass2_source_redshift_spin1x_spin1y_spin1z_spin2x_spin2y_spin2z"
POLAR = "lnpdraw_mass1_source_mass2_source_redshift_" + "_".join(
    f"spin{k}_{part}" for k in "12" for part in ("magnitude", "polar_angle", "azimuthal_angle")
)
EUCLIDEAN = "PowerLaw(alpha=2, minimum=100, maximum=1e4, latex_label='$d_L, [x]$', unit='Mpc')"
COMOVING = (
    "bilby.gw.prior.UniformSourceFrame(minimum=100.0, maximum=1e4, cosmology=LambdaCDM(name=None, "
    "H0=<Quantity 67.9 km / (Mpc s)>, Om0=0.3065, Ode0=0.6935, Tcmb0=0.0 K, Neff=3.04, m_nu=None, "
    "Ob0=None), name='luminosity_distance', unit=Unit(\"Mpc\"), boundary=None)"
)
IN_COMPONENTS = {
    "chirp_mass": "UniformInComponentsChirpMass(minimum=2, maximum=200)",
    "mass_ratio": "bilby.gw.prior.UniformInComponentsMassRatio(minimum=0.05, maximum=1.0)",
    "mass_1": "Constraint(minimum=1, maximum=1000)",
}


class Universe:
    """Flat LCDM on a fine grid."""

    def __init__(self, hubble=67.9, matter=0.3065):
        self.z = np.expm1(np.linspace(0, np.log(21), 100_001))
        slope = 299792.458 / hubble / np.sqrt(matter * (1 + self.z) ** 3 + 1 - matter)
        comoving = integrate.cumulative_trapezoid(slope, self.z, initial=0)
        self.distance = comoving * (1 + self.z)
        self.distance_slope = comoving + (1 + self.z) * slope
        self.volume_slope = 4 * np.pi * comoving**2 * slope

    def at(self, distance):
        """z, dD/dz and dVc/dz."""
        columns = self.z, self.distance_slope, self.volume_slope
        return [np.interp(distance, self.distance, column) for column in columns]


USUAL = Universe()


def comoving_prior(event):
    z, distance_slope, volume_slope = USUAL.at(event["luminosity_distance"])
    return volume_slope / distance_slope / (1 + z)


def mock_arrays(config):
    """Events have the prior dL^2. Injected spins are neither uniform nor isotropic."""
    random = np.random.default_rng(1)
    with h5py.File(config["events"]) as file, h5py.File(config["injections"]) as other:
        groups = [{key: group[key][:] for key in group} for group in [*file.values(), other]]
        generated = other.attrs["total_generated"]
    *events, found = groups
    for event in events:
        count = len(event["prior"])
        event["prior"] = event["luminosity_distance"] ** 2
        event["ra"], event["dec"] = random.normal([[1], [0.5]], 0.1, (2, count))
        for k in "12":
            event[f"a_{k}"] = 0.99 * random.beta(1.5, 3, count)
            event[f"cos_tilt_{k}"] = random.uniform(-1, 1, count)
    for k in "12":
        found[f"a_{k}"] = 0.998 * random.beta(1, 2, len(found["prior"]))
        found[f"cos_tilt_{k}"] = 2 * random.beta(1.2, 1, len(found["prior"])) - 1
        found["prior"] *= 2 * (1 - found[f"a_{k}"] / 0.998)
        found["prior"] *= 1.2 * ((1 + found[f"cos_tilt_{k}"]) / 2) ** 0.2
    return dict(zip(NAMES, events, strict=True)), found, generated


def write_plain(folder, events, found, generated, years=1.5):
    with h5py.File(folder / "events.h5", "w") as file:
        for name, event in events.items():
            file.create_group(name).update(event)
    with h5py.File(folder / "injections.h5", "w") as file:
        file.update(found)
        file.attrs.update(total_generated=generated, analysis_time_yr=years)
    return {name: str(folder / f"{name}.h5") for name in ("events", "injections")}


def records(columns):
    return np.rec.fromarrays(list(columns.values()), names=list(columns))


def bilby_columns(event):
    z = USUAL.at(event["luminosity_distance"])[0]
    columns = {"mass_1_source": event["mass_1"] / (1 + z), "redshift": z, **event}
    columns["mass_2_source"] = event["mass_2"] / (1 + z)
    columns["mass_ratio"] = event["mass_2"] / event["mass_1"]
    columns["log_prior"] = np.log(columns.pop("prior")) + 7
    return columns


def write_gwtc1(path, event):
    names = {
        "luminosity_distance_Mpc": "luminosity_distance", "right_ascension": "ra",
        "declination": "dec", "m1_detector_frame_Msun": "mass_1",
        "m2_detector_frame_Msun": "mass_2", "spin1": "a_1", "spin2": "a_2",
        "costilt1": "cos_tilt_1", "costilt2": "cos_tilt_2",
    }  # fmt: skip
    rows = records({theirs: event[ours] for theirs, ours in names.items() if ours in event})
    with h5py.File(path, "w") as file:
        file.update(Overall_posterior=rows, IMRPhenomPv2_posterior=rows[:50], prior=rows[:20])


def write_pesummary(path, event, release="C01", distance=EUCLIDEAN, masses=IN_COMPONENTS):
    """The combined label has no priors, and the other has only some of the rows."""
    rows = records(bilby_columns(event))
    with h5py.File(path, "w") as file:
        file.update({"history/creator": [b"x"], "version/pesummary": [b"1"]})
        file[f"{release}:Mixed/posterior_samples"] = rows
        file[f"{release}:IMRPhenomXPHM/posterior_samples"] = rows[:100]
        for name, text in {**masses, "luminosity_distance": distance}.items():
            file[f"{release}:IMRPhenomXPHM/priors/analytic/{name}"] = np.array([text], dtype="S")


def write_oldest_pesummary(path, event):
    columns = bilby_columns(event)
    with h5py.File(path, "w") as file:
        group = file.create_group("posterior_samples/PublicationSamples")
        group["parameter_names"] = np.array(list(columns), dtype="S")
        group["samples"] = np.transpose(list(columns.values()))


def write_bilby(path, event):
    def prior(kind, **arguments):
        return {"__prior__": True, "__module__": "bilby", "__name__": kind, "kwargs": arguments}

    priors = {
        "mass_1": prior("Uniform", minimum=1, maximum=500),
        "mass_2": prior("Uniform", minimum=1, maximum=500),
        "luminosity_distance": prior("PowerLaw", alpha=2, minimum=1, maximum=np.inf),
    }
    columns = bilby_columns(event)
    for k in "12":
        columns[f"tilt_{k}"] = np.arccos(columns.pop(f"cos_tilt_{k}"))
    if path.suffix == ".json":
        content = {name: column.tolist() for name, column in columns.items()}
        posterior = {"__dataframe__": True, "content": content}
        path.write_text(json.dumps({"posterior": posterior, "priors": priors, "z": np.nan}))
        return
    with h5py.File(path, "w") as file:
        file.create_group("posterior").update(columns)
        file.update(priors=json.dumps(priors), search_parameter_keys=["mass_1"])


def write_text(path, event, separator=" "):
    q = event["mass_2"] / event["mass_1"]
    columns = {"mc": event["mass_1"] * q**0.6 / (1 + q) ** 0.2, "q": q}
    columns["dist"] = event["luminosity_distance"]
    for k in "12":
        columns.update({f"a{k}": event[f"a_{k}"], f"costilt{k}": event[f"cos_tilt_{k}"]})
    rows = np.transpose(list(columns.values()))
    np.savetxt(path, rows, "%.17g", separator, header=separator.join(columns))


def with_missed(found):
    """Each row twice: as found, and as missed. A tenth are of O1 and O2, where the SNR decides."""
    random = np.random.default_rng(2)
    rows = {name: np.tile(column, 2) for name, column in found.items()}
    count = len(rows["prior"])
    passes = np.arange(count) < count // 2
    rows["early"] = np.arange(count) % 10 == 0
    rows["far"] = np.where(passes, random.uniform(1e-3, 1, count), random.uniform(1.01, 9, count))
    rows["snr"] = np.where(passes, random.uniform(10.1, 20, count), random.uniform(4, 9.9, count))
    # Among searched rows, a loud one may be missed and a quiet one found.
    rows["snr"] = np.where(rows["early"], rows["snr"], random.uniform(4, 20, count))
    rows["far"][rows["early"]] = np.inf
    rows["weight"] = random.uniform(0.5, 2, count)
    rows["time"] = np.where(rows["early"], 1.17e9, 1.25e9)
    return rows


def write_release(path, rows, generated, layout, years=1.5):
    """`layout` is o3, cartesian, polar, o4 or gwcosmo."""
    with h5py.File(path, "w") as file:
        if layout == "gwcosmo":
            file.update(m1d=rows["mass_1"], m2d=rows["mass_2"], dl=rows["luminosity_distance"])
            file.update(pini=rows["prior"], snr=np.where(rows["early"], rows["snr"], 0))
            file.update(ifar=np.where(rows["early"], -1, 1 / rows["far"]))
            file.update(ntotal=generated, Tobs=years)
            return
        columns = release_columns(rows, layout)
        if layout == "o3":
            file.create_group("injections").update(columns)
            for owner in (file, file["injections"]):
                owner.attrs.update(total_generated=generated, analysis_time_s=years * YEAR)
        else:
            file["events"] = records(columns)
            file.attrs.update(total_generated=generated, total_analysis_time=years * YEAR)
            file.attrs["searches"] = ["o3_gstlal", "o3_mbta"]


def release_columns(rows, layout):
    z, slope, _ = USUAL.at(rows["luminosity_distance"])
    columns = {f"mass{k}_source": rows[f"mass_{k}"] / (1 + z) for k in "12"}
    columns["z" if layout == "o4" else "redshift"] = z
    # In source masses, z, magnitudes and cosines.
    density = rows["prior"] * rows["weight"] * (1 + z) ** 2 * slope / (2 * 0.998) ** 2
    for k in "12":
        size, angle = rows[f"a_{k}"], np.arccos(rows[f"cos_tilt_{k}"])
        if layout == "polar":
            columns.update({f"spin{k}_magnitude": size, f"spin{k}_polar_angle": angle})
        else:
            parts = 0.6 * np.sin(angle), -0.8 * np.sin(angle), np.cos(angle)
            columns.update({f"spin{k}{x}": size * p for x, p in zip("xyz", parts, strict=True)})
        density = density * (np.sin(angle) if layout in ("polar", "o4") else size**-2)
        density = density / (1 if layout == "o4" else 2 * np.pi)
    # Each row is found by one search alone.
    odd = np.arange(len(z)) % 2 == 1
    fars = np.where(odd, rows["far"], np.inf), np.where(odd, 50, rows["far"])
    if layout == "o3":
        columns.update(ifar_gstlal=1 / fars[0], ifar_mbta=1 / fars[1], sampling_pdf=density)
        columns.update(mixture_weight=rows["weight"], optimal_snr_net=rows["snr"])
        return {**columns, "gps_time": rows["time"], "name": np.where(rows["early"], b"o2", b"o3")}
    columns.update(o3_gstlal_far=fars[0], o3_mbta_far=fars[1], weights=rows["weight"])
    columns.update(dluminosity_distance_dredshift=slope, time_geocenter=rows["time"])
    columns["semianalytic_observed_phase_maximized_snr_net"] = rows["snr"] * rows["early"]
    factors = {"polar": [POLAR], "cartesian": [CARTESIAN]}.get(layout) or [
        "lnpdraw_mass1_source", "lnpdraw_mass2_source_GIVEN_mass1_source", "lnpdraw_z",
        *(f"lnpdraw_spin{k}_{part}" for k in "12" for part in ("magnitude", "polar_angle")),
    ]  # fmt: skip
    return {**columns, **dict.fromkeys(factors, np.log(density) / len(factors))}
