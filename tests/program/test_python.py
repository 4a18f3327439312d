"""The package, held to the program and to closed forms."""

import signal
import subprocess
import sys
import threading
import time

import h5py
import numpy as np
import pytest
import torch
from scipy import stats

import ligeia as lg

POINTS = [{"H0": 70, "mmax": 80}, {"H0": 45, "mmax": 110}]
ROWS = [[point["H0"], point["mmax"]] for point in POINTS]


def arrays_of(config):
    with h5py.File(config["events"]) as file:
        events = {name: {key: group[key][:] for key in group} for name, group in file.items()}
    with h5py.File(config["injections"]) as file:
        return {
            "events": events,
            "injections": {key: file[key][:] for key in file} | {**file.attrs},
        }


def without_files(config):
    return {key: value for key, value in config.items() if key not in ("events", "injections")}


def test_values_and_autograd_match_the_program(ligeia, config):
    expected = ligeia.evaluate(config, POINTS)
    from_arrays = lg.Analysis(without_files(config), **arrays_of(config))
    for analysis in (lg.Analysis(ligeia.folder / "config.json"), lg.Analysis(config), from_arrays):
        for call, key, slope in (
            (analysis.log_likelihood, "log_likelihood", "gradient"),
            (analysis.variance, "variance", "variance_gradient"),
        ):
            points = torch.tensor(ROWS, dtype=torch.float64, requires_grad=True)
            values = call(points)
            values.backward(torch.tensor([1.0, -2.0]))
            assert values.tolist() == pytest.approx([one[key] for one in expected], rel=1e-12)
            slopes = np.array([[*one[slope].values()] for one in expected]) * [[1], [-2]]
            assert points.grad.numpy() == pytest.approx(slopes, rel=1e-5, abs=1e-12)


def test_points_may_be_named_and_have_any_shape_in_any_mode(config):
    expected = lg.Analysis(config).log_likelihood(ROWS)
    for mode in (torch.no_grad, torch.inference_mode):
        analysis = lg.Analysis(config)
        with mode():
            grid = {"H0": torch.tensor([[70], [45]]), "mmax": torch.tensor([80, 110])}
            assert torch.equal(analysis.log_likelihood(grid).diagonal(), expected)
            assert np.isfinite(analysis.value_and_gradient(ROWS[0])[1]).all()
    assert analysis.log_likelihood(ROWS[0]).shape == ()
    assert analysis.log_likelihood(np.zeros((0, 2))).shape == (0,)


def test_threads_may_share_an_analysis(config):
    analysis = lg.Analysis(config, threads=2)
    points = analysis.prior.draw(200, seed=1)
    found = {}
    threads = [
        threading.Thread(target=lambda k=k: found.update({k: analysis.log_likelihood(points)}))
        for k in range(3)
    ]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    expected = lg.Analysis(config, threads=1).log_likelihood(points)
    assert all(torch.equal(found[k], expected) for k in range(3))


@pytest.mark.parametrize("unbounded", [False, True])
def test_the_plain_callable_is_the_posterior_and_its_slope(config, truth, unbounded):
    config["priors"] = {**truth, "H0": {"normal": [70, 20]}, "alpha": {"log_uniform": [1, 6]}}
    analysis = lg.Analysis(config)
    point = np.array([75, 2.8])
    prior = stats.truncnorm(-3.5, np.inf, 70, 20).logpdf(75) + stats.loguniform(1, 6).logpdf(2.8)
    likelihood = float(analysis.log_likelihood(point))
    assert analysis.log_posterior(point) == pytest.approx(likelihood + prior)
    if unbounded:
        point = analysis.prior.to_unbounded(point)
        prior = -point @ point / 2

    def at(place):
        return analysis.value_and_gradient(place, smoothing=None, unbounded=unbounded)

    assert at(point)[0] == pytest.approx(likelihood + prior)
    steps = np.diag(1e-3 * np.maximum(abs(point), 1))
    slopes = [(at(point + step)[0] - at(point - step)[0]) / (2 * step.sum()) for step in steps]
    assert at(point)[1] == pytest.approx(slopes, rel=0.03, abs=2e-3)


def test_the_callable_is_minus_infinity_beyond_the_prior_and_the_cut(config):
    assert lg.Analysis(config).log_posterior([10, 80]) == -np.inf
    strict = lg.Analysis({**config, "stability": {"max_variance": 1e-6}})
    assert strict.log_posterior(ROWS[0]) == strict.value_and_gradient(ROWS[0])[0] == -np.inf


def test_a_run_repeats_the_programs_draws(ligeia, config):
    ligeia.run(config)
    before = torch.get_num_threads()
    result = lg.Analysis({**config, "sampler": {"name": "hmc"}}).run(sampler=config["sampler"])
    assert torch.get_num_threads() == before
    assert result["posterior"].equals(lg.read_result(ligeia.folder / "out")["posterior"])
    assert lg.summary(result)["config"] == ligeia.summary()["config"]


def test_a_fit_is_the_programs(ligeia, config):
    ligeia("fit", ligeia.write("config.json", config), "-o", "out", "--starts", 4)
    assert lg.Analysis(config).fit(starts=4)["best"] == ligeia.summary()["best"]


def test_an_unconverged_run_warns(config):
    with pytest.warns(lg.NotConvergedWarning):
        lg.Analysis(config).run(sampler={"warmup": 100, "max_transitions": 30, "jumps": 0})


def test_ctrl_c_leaves_a_checkpoint_while_other_threads_run(ligeia, config):
    script = f"""
import threading, time, ligeia
def beat():
    time.sleep(1)
    print("alive", flush=True)
analysis = ligeia.Analysis({config!r})
threading.Thread(target=beat).start()
try:
    analysis.run("out", sampler={{"min_ess": 1e6, "max_transitions": 10**6}}, progress=False)
except KeyboardInterrupt:
    print("stopped")
"""
    pipes = {"stdout": subprocess.PIPE, "text": True, "cwd": ligeia.folder}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            assert process.stdout.readline() == "alive\n"
            while process.poll() is None and not (ligeia.folder / "out").exists():
                time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == "stopped\n"
        finally:
            process.kill()
    assert (ligeia.folder / "out/checkpoint.bin").exists()


@pytest.mark.parametrize(
    "sampler",
    [{"name": "nuts", "jumps": 0}, {"name": "nested", "min_ess": 2000, "live_points": 500}],
)
def test_samplers_take_any_log_density(sampler):
    normal = torch.distributions.Normal
    priors = {"y": {"normal": [0, 2]}, "shift": 1, "x": [-10, 10]}
    result = lg.sample(
        lambda x: normal(x[:, 1], 1).log_prob(x[:, 0]) + normal(3, 0.5).log_prob(x[:, 2]),
        priors,
        sampler=sampler,
        seed=1,
    )
    assert float(result["posterior"]["y"].mean()) == pytest.approx(0.8, abs=0.15)
    assert float(result["posterior"]["x"].std()) == pytest.approx(0.5, abs=0.06)
    evidence = stats.norm(0, np.sqrt(5)).logpdf(1) - np.log(20)
    assert lg.summary(result)["log_evidence"] == pytest.approx(evidence, abs=0.05)


def test_a_log_densitys_own_exception_comes_through():
    with pytest.raises(ZeroDivisionError):
        lg.sample(lambda x: 1 / 0, {"x": [0, 1]})


def test_faults_are_named(config):
    arrays = arrays_of(config)
    arrays["events"]["event_00003"]["mass_1"][5] = -1
    for call, words in (
        (lambda: lg.Analysis({**config, "modle": {}}), "did you mean"),
        (lambda: lg.Analysis({**config, "seed": 1, "SEED": 2}), "twice"),
        (lambda: lg.Analysis({**config, "seed": float("nan")}), "config"),
        (lambda: lg.Analysis({**config, "seed": {1}}), "cannot hold"),
        (lambda: lg.Analysis(config, threads=0), "threads"),
        (lambda: lg.Analysis(config, **arrays), "names no files"),
        (lambda: lg.Analysis(without_files(config), **arrays), "event_00003.*row 5"),
        (lambda: lg.Analysis(config).log_likelihood([1, 2, 3]), "mmax"),
        (lambda: lg.Analysis(config).log_likelihood({"H0": 70}), "mmax"),
        (lambda: lg.Analysis(config).log_posterior([70]), "each free parameter"),
        (lambda: lg.sample(lambda x: x, {"x": [0, 1]}), r"\[B\]"),
    ):
        with pytest.raises(ValueError, match=words):
            call()


def test_the_bilby_adapter_carries_the_rest_of_the_prior(config, truth):
    pytest.importorskip("bilby")
    from ligeia.bilby import Likelihood

    priors = {"H0": {"normal": [70, 9]}, "mmin": [2, 8], "delta_m": [1, "mmin"]}
    priors |= {"alpha": {"log_uniform": [1, 6]}, "beta": {"table": [[0, 1], [3, 2]]}}
    analysis = lg.Analysis({**config, "priors": truth | priors})
    likelihood = Likelihood(analysis)
    point = {name: truth[name] for name in analysis.names}
    total = likelihood.log_likelihood(point) + likelihood.priors.ln_prob(point)
    assert total == pytest.approx(analysis.log_posterior([*point.values()]), abs=1e-6)
    assert likelihood.log_likelihood({**point, "delta_m": 6}) == -np.inf
