"""The likelihood of the real GWTC-3 catalogue, against values computed independently."""

import json
from pathlib import Path

import numpy as np
import pytest

REFERENCE = Path(__file__).resolve().parents[3] / "shared" / "reference"
NAMES = "plp bpl multi_peak spl2g plp_pairing 3spl 4spl 3spl_w0wa 3spl_xi0 3spl_cm".split()
NAMES += ["bp2p_pairing", "fullpop4"]

pytestmark = [
    pytest.mark.skipif(not REFERENCE.is_dir(), reason=f"no reference data at {REFERENCE}"),
    pytest.mark.parametrize("name", NAMES),
]


@pytest.mark.parametrize(("flags", "tolerance"), [([], 0.01), (["--direct"], 0.001)])
def test_value_and_variance(ligeia, name, flags, tolerance):
    expected = json.loads((REFERENCE / "likelihood_values.json").read_text())[name]
    [result] = ligeia.evaluate(REFERENCE / "configs" / f"{name}.json", [expected["point"]], *flags)
    assert result["log_likelihood"] == pytest.approx(expected["log_likelihood"], abs=tolerance)
    assert result["variance"] == pytest.approx(expected["variance"], rel=0.01)
    assert result["gradient"].keys() == expected["point"].keys()


def draw_points(priors, count):
    random = np.random.default_rng(1)
    ranges = {
        name: prior["log_uniform"] if isinstance(prior, dict) else prior
        for name, prior in priors.items()
        if isinstance(prior, list | dict)
    }
    shares = [name for name in ("lambda_1", "lambda_2", "lambda_3") if name in ranges]
    while count > 0:
        point = {name: random.uniform(*ends) for name, ends in ranges.items()}
        if sum(point[name] for name in shares) < 1 and point.get("w0", -1) + point.get("wa", 0) < 0:
            count -= 1
            yield point


@pytest.mark.long
def test_paths_agree_over_the_prior(ligeia, name):
    config = REFERENCE / "configs" / f"{name}.json"
    points = list(draw_points(json.loads(config.read_text())["priors"], 400))
    results, stable = [], []
    while len(stable) < 10 and len(results) < len(points):
        results += ligeia.evaluate(config, points[len(results) :][:100])
        finite = [i for i, result in enumerate(results) if result["log_likelihood"] is not None]
        stable = [i for i in finite if results[i]["variance"] < 1][:10]
    assert all(None not in results[i]["gradient"].values() for i in finite)
    assert len(stable) >= 5
    direct = ligeia.evaluate(config, [points[i] for i in stable], "--direct")
    errors = [
        abs(results[i]["log_likelihood"] - exact["log_likelihood"])
        for i, exact in zip(stable, direct, strict=True)
    ]
    assert np.median(errors) < 0.01
    assert np.quantile(errors, 0.95) < 0.1
