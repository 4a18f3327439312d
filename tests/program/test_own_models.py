"""Components in PyTorch, held to the built-in ones and to formulas."""

import shutil
import signal
from pathlib import Path

import components as own
import numpy as np
import pytest
import torch
from scipy import stats
from test_python import arrays_of, without_files

import ligeia as lg

GAUSSIAN = {"secondary": "gaussian_ratio"}
RATIO = {"mu_q": [0.6, 0.9], "sigma_q": [0.2, 0.3], "beta": None}
SPINS = {
    "mu_chi": [0.2, 0.4],
    "sigma_chi": 0.3,
    "xi_spin": [0.3, 0.6],
    "mu_tilt": 0.5,
    "sigma_tilt": 1,
}


def analysis_of(config, model, priors=None, direct=False, **arrays):
    given = {**config["priors"], **(priors or {})}
    return lg.Analysis(
        {
            **(without_files(config) if arrays else config),
            "model": {**config["model"], **model},
            "priors": {name: prior for name, prior in given.items() if prior is not None},
            "grids": {"refinement": 4 if direct else 0},
            "stability": {"rule": "none"},
        },
        **arrays,
    )


def values_and_slopes(analysis, point):
    tensors = {name: torch.tensor(value, requires_grad=True) for name, value in point.items()}
    value = analysis.log_likelihood(tensors)
    value.backward()
    return [value.item(), *(tensor.grad.item() for tensor in tensors.values())]


def assert_agree(ours, built_in, tolerance=1e-3):
    for row in built_in.prior.draw(2, seed=1):
        point = dict(zip(built_in.names, row, strict=True))
        expected = values_and_slopes(built_in, point)
        found = values_and_slopes(ours, point)
        assert found[0] == pytest.approx(expected[0], abs=tolerance)
        assert found[1:] == pytest.approx(expected[1:], rel=0.01, abs=tolerance)


def with_column(config, name, draw):
    random = np.random.default_rng(1)
    arrays = arrays_of(config)
    for table in (*arrays["events"].values(), arrays["injections"]):
        for key in name.split():
            table[key] = draw(random, len(table["prior"]))
    return arrays


@pytest.mark.parametrize("direct", [False, True])
@pytest.mark.parametrize(
    ("ours", "built_in", "priors"),
    [
        ({"mass": own.power_law_peak}, {}, {"alpha": [2, 4]}),
        ({"rate": own.rate}, {}, {"gamma": [0, 4]}),
        ({"cosmology": own.cosmology}, {"cosmology": "flat_wcdm"}, {"w0": [-1.5, -0.5]}),
        ({"propagation": own.propagation}, {"propagation": "xi0"}, {"Xi0": [0.7, 2], "n": 2}),
        ({"secondary": own.ratio}, GAUSSIAN, RATIO),
        ({"secondary": own.two_branches}, GAUSSIAN, RATIO),
        (
            {"mass": own.power_law_peak, "evolving": ["mu_g"]},
            {"evolving": ["mu_g"]},
            {"mu_g_z": [-3, 3]},
        ),
    ],
    ids=["mass", "rate", "cosmology", "propagation", "ratio", "branches", "evolving"],
)
def test_each_kind_restates_a_built_in_one(config, ours, built_in, priors, direct):
    assert_agree(*(analysis_of(config, model, priors, direct) for model in (ours, built_in)))


def test_spins_restate_the_built_in_ones(config):
    names = "a_1 a_2 cos_tilt_1 cos_tilt_2"
    arrays = with_column(config, names, lambda random, n: random.uniform(0, 0.9, n))
    assert_agree(*(analysis_of(config, {"spin": s}, SPINS, **arrays) for s in (own.spin, "gwtc4")))


def test_branches_with_their_own_primaries_share_a_subpopulation(config):
    config = {**config, "model": {"rate": "power_law"}, "priors": {"H0": [50, 90], "Om0": 0.3}}
    law = {"alpha": 2, "mmin": 4, "mmax": 90, "delta_m": 2, "mu_q": 0.8, "sigma_q": 0.3}
    priors = {f"{name}_{k}": k**0.2 * value for name, value in law.items() for k in (1, 2)}
    priors |= {"share_1": [0.2, 0.8], "gamma": 2}
    models = [
        {"subpopulations": 2 * [{"mass": "power_law", "secondary": secondary}]}
        for secondary in (own.two_branches, "gaussian_ratio")
    ]
    assert_agree(*(analysis_of(config, model, priors) for model in models))


def test_a_spectrum_ends_at_its_knots_even_with_no_edges(config):
    unused = {"mu_g": None, "sigma_g": None, "lambda_peak": None, "mmax": 100, **RATIO}
    ours = analysis_of(
        config, {"mass": own.no_edges, **GAUSSIAN}, {**unused, "delta_m": None}, True
    )
    law = analysis_of(config, {"mass": "power_law", **GAUSSIAN}, {**unused, "delta_m": 0}, True)
    assert_agree(ours, law)


@pytest.mark.parametrize(
    ("ours", "built_in", "priors", "our_priors"),
    [
        ({"secondary": "flat_ratio", "joint": own.joint_ratio}, GAUSSIAN, RATIO, RATIO),
        ({"joint": own.boost}, {}, {"mmin": [3, 6]}, {"mmin": [3, 6], "gamma": 0.5, "boost": 1.5}),
    ],
)
def test_a_joint_factor_has_the_direct_value_and_the_smoothed_force(
    config, ours, built_in, priors, our_priors
):
    joint = analysis_of(config, ours, our_priors)
    assert_agree(joint, analysis_of(config, built_in, priors, direct=True))
    fused = analysis_of(config, built_in, priors)
    for point in fused.prior.draw(4, seed=2):
        found, expected = (one.problem.forces(point[None], 1, 0) for one in (joint, fused))
        assert found.smoothed_log_likelihood == pytest.approx(
            expected.smoothed_log_likelihood, abs=0.05
        )
        steps = np.diag(1e-5 * point)
        up, down = (joint.problem.forces(point + sign * steps, 1, 0) for sign in (1, -1))
        slopes = (up.smoothed_log_likelihood - down.smoothed_log_likelihood) / (2e-5 * point)
        assert found.force[0] == pytest.approx(slopes, rel=1e-3, abs=1e-5)


@pytest.mark.parametrize("direct", [False, True])
@pytest.mark.parametrize("model", [{"extra": own.eccentric}, {"joint": own.joint_eccentric}])
def test_a_further_column_multiplies_each_weight(config, model, direct):
    drawn = stats.beta(2, 2, 0.1, 0.5)
    arrays = with_column(config, "eccentricity", lambda random, n: drawn.rvs(n, random))
    tables = [*arrays["events"].values(), arrays["injections"]]
    for table in tables:
        table["Eccentricity_Prior"] = drawn.pdf(table["eccentricity"])
    # Poisson's likelihood depends on the normalisation too.
    poisson, rate = {"likelihood": "poisson"}, {"R0": 0.1}
    ours = analysis_of(config, model | poisson, {"scale": 0.2, **rate}, direct, **arrays)
    for table in tables:
        law = stats.truncexpon(0.5 / 0.2, 0.1, 0.2).pdf(table["eccentricity"])
        table["prior"] *= table["Eccentricity_Prior"] / law
    assert_agree(ours, analysis_of(config, poisson, rate, direct or "joint" in model, **arrays))


def test_a_joint_models_force_is_finite_wherever_its_value_is(config):
    priors = {"mmin": [2, 8], "delta_m": {"log_uniform": [1e-3, 10]}, "beta": [-4, 12], "boost": 1}
    analysis = analysis_of(config, {"joint": own.boost}, priors)
    for smoothing in (0.02, 1):
        found = analysis.problem.forces(analysis.prior.draw(25, seed=3), smoothing, 0)
        alive = np.isfinite(found.log_likelihood)
        assert alive.sum() > 10 and np.isfinite(found.force[alive]).all()


def test_a_mock_with_a_further_column_gives_back_its_law(ligeia, config, truth):
    model = {**config["model"], "extra": own.eccentric}
    sizes = {"events": 300, "samples": 200, "injections": 20_000}
    files = lg.simulate(
        {"model": model, "parameters": {**truth, "scale": 0.1}, **sizes}, ligeia.folder
    )
    analysis = analysis_of({**config, **files, "priors": truth}, model, {"scale": [0.02, 1]})
    scales = np.linspace(0.05, 0.3, 51)
    values = analysis.log_likelihood(scales[:, None])
    assert scales[values.argmax()] == pytest.approx(0.1, abs=0.025)


@pytest.mark.long
def test_the_program_resumes_a_moved_model_but_not_a_changed_one(ligeia, config):
    ligeia.run(config, output="built_in")
    shutil.copy(Path(own.__file__), ligeia.folder / "Mine+1.py")
    config["model"] = {**config["model"], "rate": "Mine+1.py:rate"}
    process = ligeia.start("run", ligeia.write("config.json", config), "-o", "out")
    assert "Sampling" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130
    code = (ligeia.folder / "Mine+1.py").read_text()
    ligeia.write("Mine+1.py", code.replace("7 *", "z +"))
    assert "model/rate has changed" in ligeia.run(config, status=2)
    ligeia.write("moved.py", code)
    config["model"]["rate"] = "moved.py:rate"
    ligeia.run(config)
    found, expected = ligeia.summary(), ligeia.summary("built_in")
    assert found["config"]["model"]["rate"] == f"{ligeia.folder / 'moved.py'}:rate"
    assert found["log_evidence"] == pytest.approx(expected["log_evidence"], abs=0.05)
    assert found["R0"]["median"] == pytest.approx(expected["R0"]["median"], rel=0.2)


@pytest.mark.long
def test_a_joint_model_is_sampled(config, truth):
    config = {**config, "priors": {**truth, "gamma": 0, "boost": [-3, 7]}}
    arrays = arrays_of(config)
    arrays["events"] = dict([*arrays["events"].items()][:4])
    arrays["injections"] = {
        k: v[:400] if np.ndim(v) else v for k, v in arrays["injections"].items()
    }
    analysis = analysis_of(config, {"joint": own.boost}, **arrays)
    with pytest.warns(lg.NotConvergedWarning):
        result = analysis.run(
            sampler={"chains": 2, "warmup": 100, "max_transitions": 30, "jumps": 0}
        )
    assert "population" not in result and "R0" not in lg.summary(result)
    nodes = np.linspace(-3, 7, 21)
    weights = analysis.log_likelihood(nodes[:, None]).softmax(0).numpy()
    assert float(result["posterior"]["boost"].mean()) == pytest.approx(weights @ nodes, abs=1.5)


def test_own_models_meet_galaxies(ligeia):
    demo = Path(__file__).parents[2] / "examples/dark_demo"
    for file in demo.glob("*.json"):
        shutil.copy(file, ligeia.folder)
    lg.simulate(ligeia.folder / "universe.json", ligeia.folder / "mock")
    lg.galaxies(ligeia.folder / "galaxies.json", ligeia.folder / "galaxies")
    built_in = lg.Analysis(ligeia.folder / "analysis.json")
    config = built_in.config
    assert_agree(analysis_of(config, {"mass": own.power_law_peak, "rate": own.rate}), built_in)
    with pytest.raises(lg.InputError, match="any_cosmology"):
        analysis_of(config, {"cosmology": own.cosmology}, {"w0": -1})


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda p, z: z + 1 if p["gamma"] > 0 else z, "torch.where"),
        (lambda p, z: torch.from_numpy(np.exp(z.detach().numpy())), "out of PyTorch"),
        (lambda p, z: p["gama"], r"test_own_models.py, line \d+: KeyError.*gama"),
        (lambda p, z: None, "TypeError"),
    ],
)
def test_faults_in_a_function_are_named(config, function, words):
    with pytest.raises(lg.InputError, match=words):
        analysis_of(config, {"rate": lg.rate("gamma")(function)}).log_likelihood([70, 80])


def test_faults_in_names_and_columns_are_named(ligeia, config):
    wide = with_column(
        config, "eccentricity eccentricity_prior", lambda random, n: random.random(n)
    )
    bare = with_column(config, "eccentricity", lambda random, n: random.uniform(0.1, 0.6, n))
    for model, arrays, words in (
        ({"mass": own.rate}, {}, "another kind"),
        ({"rate": "absent.py:rate"}, {}, "cannot be loaded"),
        ({"rate": "components:torch"}, {}, "no component 'torch'"),
        ({"joint": "boost"}, {}, "FILE.py:NAME"),
        ({"extra": [own.eccentric, own.eccentric]}, {}, "two laws"),
        ({"extra": own.eccentric}, {}, "eccentricity"),
        ({"extra": own.eccentric}, wide, "widen"),
        ({"extra": own.eccentric}, bare, "drawn_uniformly"),
    ):
        with pytest.raises(lg.InputError, match=words):
            analysis_of(config, model, {"scale": 1} if "extra" in model else {}, **arrays)
    ligeia.write("broken.py", "import ligeia\nx = 1 / 0\n")
    broken = {**config, "model": {"mass": "broken.py:x"}}
    assert "line 2: ZeroDivisionError" in ligeia.run(broken, status=2)
