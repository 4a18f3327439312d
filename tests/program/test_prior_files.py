"""Priors from bilby's files and from tables."""

import random

import pytest

FILE = """\ufeffPriors for the mock\r
# H0 = Uniform(0, 1)\r
h0 = bilby.core.prior.Uniform(minimum=2 * 10, maximum=140, latex_label='$H_0, (=#)$')  # wide\r
\r
mmax = TruncatedGaussian(80, 4 ** 2, 50, 40 * np.pi - 5)\r
lam = LogUniform(name="lam", minimum=1e-2, maximum=.5, unit=None)\r
mpp=34\r
"""


def resolved_priors(ligeia, config):
    ligeia("fit", ligeia.write("config.json", config), "-o", "out", "--starts", 1)
    return ligeia.summary()["config"]["priors"]


def with_file(config, text, ligeia):
    for name in ("H0", "mmax", "lambda_peak", "mu_g"):
        config["priors"].pop(name, None)
    config["priors"]["file"] = str(ligeia.write("mock.prior", text))
    return config


def test_a_prior_file_as_users_type_it(ligeia, config):
    priors = resolved_priors(ligeia, with_file(config, FILE, ligeia))
    assert priors["H0"] == [20, 140] and priors["mu_g"] == 34
    assert priors["mmax"] == {"normal": [80, 16], "range": [50, pytest.approx(120.6637)]}
    assert priors["lambda_peak"] == {"log_uniform": [0.01, 0.5]}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("sigmag = 3", "did you mean 'sigma_g'?"),
        ("mu_g = 30", "mu_g is given twice"),
        ("x = os.environ", "cannot read"),
        ("beta = Uniform(0,\n1)", "line 8"),
    ],
)
def test_faults_in_a_prior_file(ligeia, config, line, expected):
    message = ligeia.run(with_file(config, FILE + line, ligeia), status=2)
    assert "mock.prior: " in message and expected in message


def test_mangled_prior_files_are_read_or_refused(ligeia, config):
    generator = random.Random(1)
    points = ligeia.write("points.json", [{"H0": 70, "mmax": 80, "lambda_peak": 0.1}])
    for _ in range(15):
        place = generator.randrange(len(FILE))
        junk = generator.choice(["", "'", "(", ")", "=", "**", "-" * 500, "\0", ","])
        config = with_file(config, FILE[:place] + junk + FILE[place + 1 :], ligeia)
        process = ligeia.start("eval", ligeia.write("config.json", config), "--points", points)
        messages = process.communicate()[1]
        assert (process.returncode, messages.count("\n")) in {(0, 0), (2, 1)}, messages


def test_a_tabulated_prior_and_one_that_reaches_up_to_another(ligeia, config):
    ligeia.write("h0.csv", "From the CMB\nP(H0);h0\n0;60\n\n2,5;70\n0;90\n")
    config["priors"].update(H0={"table": "h0.csv"}, mu_g=[20, "MMAX"])
    priors = resolved_priors(ligeia, config)
    assert priors["H0"] == {"table": [[60, 0], [70, 2.5], [90, 0]]}
    assert priors["mu_g"] == [20, "mmax"]
