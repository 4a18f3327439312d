"""The simulator's SNRs beside bilby's, from the files that it writes for bilby."""

import bilby
import lal
import lalsimulation
import numpy as np
import pandas as pd
from likelihood import BENCH, BUILD
from parts import Array, Rows, ligeia

FOLDER = BUILD / "bench/forecast"
POPULATION = BENCH.parent / "examples/o5/population.json"
SOURCES = 500
SECONDS = 8
MAX_GAP, LEAST_SHARE = 0.1, 0.9
# LALSuite's curves, which the built-in ones are fitted to.
PUBLISHED = {
    "O3": {"H1": "aLIGOO3LowT1800545", "V1": "AdVO3LowT1800545"},
    "O4": {"H1": "aLIGO175MpcT1800545"},
    "O5": {
        "H1": "aLIGOAPlusDesignSensitivityT1800042",
        "V1": "AdVO4T1800545",
        "K1": "KAGRA80MpcT1800545",
    },
}


def peers_snrs(sources: pd.DataFrame, names: list[str]) -> Array:
    """By source and detector, with IMRPhenomXHM."""
    generator = bilby.gw.WaveformGenerator(
        duration=SECONDS,
        sampling_frequency=2048,
        frequency_domain_source_model=bilby.gw.source.lal_binary_black_hole,
        parameter_conversion=bilby.gw.conversion.convert_to_lal_binary_black_hole_parameters,
        waveform_arguments={"waveform_approximant": "IMRPhenomXHM", "minimum_frequency": 20},
    )
    detectors = bilby.gw.detector.InterferometerList(names)
    for one in detectors:
        file = str(FOLDER / f"snr/asd_{one.name}.txt")
        one.power_spectral_density = bilby.gw.detector.PowerSpectralDensity(asd_file=file)
    detectors.set_strain_data_from_zero_noise(2048, SECONDS)
    rows = []
    for source in sources.to_dict("records"):
        waves = generator.frequency_domain_strain(source)
        rows.append(
            [one.optimal_snr_squared(one.get_detector_response(waves, source)) for one in detectors]
        )
    return np.sqrt(np.real(rows))


def shape_gap(name: str, published: str) -> float:
    """The 90th percentile of the gap in amplitude from 20 to 1000 Hz, once the scales agree."""
    frequency, amplitude = np.loadtxt(FOLDER / f"snr/asd_{name}.txt", unpack=True)
    series = lal.CreateREAL8FrequencySeries("", 0, 0, 0.125, lal.DimensionlessUnit, 10_000)
    getattr(lalsimulation, f"SimNoisePSD{published}")(series, 10)
    theirs = np.interp(frequency, 0.125 * np.arange(10_000), np.sqrt(series.data.data))
    band = (frequency > 20) & (frequency < 1000)
    ratios = amplitude[band] / theirs[band]
    return float(np.quantile(abs(ratios / np.median(ratios) - 1), 0.9))


def measure_all() -> Rows:
    bilby.core.utils.setup_logger(log_level="ERROR")
    for run, curves in PUBLISHED.items():
        sizes = {"events": SOURCES, "samples": 1, "injections": 1}
        config = {"extends": str(POPULATION), "network": run, **sizes}
        ligeia("simulate", FOLDER / "snr.json", config, "-o", "snr", "--overwrite")
        sources = pd.read_csv(FOLDER / "snr/sources.dat", sep=" ")
        ours = sources.filter(regex="^snr_")
        theirs = peers_snrs(sources, [name[4:] for name in ours]) * (ours.to_numpy() > 0)
        ratios = np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)
        share = np.mean(abs(ratios - 1) < MAX_GAP)
        low, median, high = np.quantile(ratios, [0.05, 0.5, 0.95])
        text = (
            f"{share:.1%} within {MAX_GAP:.0%}; ratio {median:.3f}, 90% in {low:.3f} to {high:.3f}"
        )
        yield f"{run}: network SNR over IMRPhenomXHM's", text, share >= LEAST_SHARE
        gaps = ", ".join(f"{name} {shape_gap(name, curve):.1%}" for name, curve in curves.items())
        yield f"{run}: 90% of the noise's shape is within", gaps, True
