"""Mock catalogues are self-consistent."""

import h5py
import numpy as np
import pytest


def test_the_score_vanishes_at_the_truth(ligeia, truth):
    """With events, samples and injections from one process, E[d ln L / dp] = 0 at the truth.

    Each of several catalogues gives one score, and their scatter gives the error of the mean.
    """
    free = ["H0", "Om0", "alpha", "beta", "gamma", "mu_g", "sigma_g", "lambda_peak", "delta_m"]
    scores = []
    for seed in range(12):
        config = ligeia.simulate(
            f"mock{seed}", truth, events=300, samples=400, injections=50_000, seed=seed
        )
        config["priors"].update({name: [0, 1] for name in free})
        points = [{name: truth[name] for name in free} | {"H0": truth["H0"] * f} for f in (1, 1.15)]
        at_truth, shifted = (r["gradient"] for r in ligeia.evaluate(config, points))
        scores.append([*(at_truth[name] for name in free), shifted["H0"]])
    sigmas = np.mean(scores, axis=0) / np.std(scores, axis=0, ddof=1) * np.sqrt(len(scores))
    assert np.abs(sigmas[:-1]).max() < 4
    # The same test sees an error of 15% in H0.
    assert sigmas[-1] < -4


def test_a_seed_fixes_the_catalogue_and_files_are_not_replaced_unasked(ligeia, truth):
    def read(folder):
        with h5py.File(ligeia.folder / folder / "events.h5") as file:
            assert len(file) == 3
            return file["event_00002/mass_1"][:]

    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        ligeia.simulate(folder, truth, events=3, samples=50, injections=100, seed=seed)
    assert np.array_equal(read("a"), read("b")) and not np.array_equal(read("a"), read("c"))
    assert "--overwrite" in ligeia("simulate", "population.json", "-o", "a", status=2)
    ligeia("simulate", "population.json", "-o", "c", "--seed", 1, "--overwrite")
    assert np.array_equal(read("a"), read("c"))


@pytest.mark.parametrize(
    ("change", "expected"), [({"mmin": 90}, "fit this population"), ({"H0": -1}, "parameters.H0")]
)
def test_an_impossible_population_is_refused(ligeia, truth, change, expected):
    model = {"mass": "power_law_peak", "rate": "power_law"}
    path = ligeia.write("population.json", {"model": model, "parameters": truth | change})
    assert expected in ligeia("simulate", path, "-o", "mock", status=2)
