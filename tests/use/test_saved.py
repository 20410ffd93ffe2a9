"""--save and tokui predict, and predictions over several models."""

import json
import shutil
import zlib

import numpy as np
import pytest
from scipy import optimize, stats
from support.closed_forms import LINE, line_predictive
from support.program import EXAMPLES, refusal, run, run_json, warning_codes
from support.tables import assert_within_error, write

BRIEF = ["--iterations", 50, "--warmup", 50, "--budget", 50]
FITS = [
    ("cars.csv", "log(dist) ~ poly(speed, 2)"),
    ("cars.csv", "polynomial(dist ~ speed, degree=2)"),
    ("cars.csv", "network(dist ~ speed, hidden=1)"),
    ("cars.csv", "hmm(dist, states=2)"),
    ("cars.csv", "regression(dist ~ s(speed, k=4), family=student, weights=speed)"),
    ("plots.csv", "poisson(weeds ~ . - flooded)"),
    ("eight_schools.csv", "schools.model"),
    ("galaxies.csv", "mixture.model(k=2)"),
    ("faithful.csv", "mixture(., k=2)"),
    ("scores.csv", "factor(., k=1)"),
    ("survey.csv", "latent_class(., k=2)"),
    ("reactions.csv", "reaction ~ days + (days | subject)"),
]


def first_rows(path, to):
    to.write_text("".join(path.read_text().splitlines(keepends=True)[:5]))
    return to


@pytest.mark.parametrize("data, spec", FITS)
def test_a_saved_fit_predicts_the_same_bytes_alone(tmp_path, data, spec):
    work = shutil.copytree(EXAMPLES, tmp_path / "work")
    new, saved = first_rows(work / data, tmp_path / "new.csv"), tmp_path / "m.fit"
    shown = ["--format", "csv", "--level", 0.8]
    direct = run("fit", data, spec, *BRIEF, "--predict", new, "--save", saved, *shown, cwd=work)
    shutil.rmtree(work)
    assert direct.stdout.count("\n") >= 5
    assert run("predict", saved, new, *shown, cwd=tmp_path).stdout == direct.stdout


@pytest.fixture(scope="module")
def cars(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "cars.fit"
    run("fit", EXAMPLES / "cars.csv", "dist ~ speed", *BRIEF, "--save", path)
    return path


def resealed(body, number=1):
    numbers = np.array([number, len(body), zlib.crc32(body)], "<u8")
    return b"tokui saved fit\n" + numbers.tobytes() + body


DAMAGE = {
    "empty": (lambda data: b"", "not a saved fit"),
    "a table": (lambda data: b"x,y\n" + b"1,2\n" * 50, "not a saved fit"),
    "cut in the header": (lambda data: data[:30], "damaged"),
    "cut": (lambda data: data[:-1], "shorter"),
    "extended": (lambda data: data + b"\n", "longer"),
    "changed": (lambda data: data[:-99] + bytes([data[-99] ^ 1]) + data[-98:], "checksum"),
    "newer": (lambda data: resealed(data[40:], 2), "update tokui"),
    "another model": (
        lambda data: resealed(
            data[40:].replace(b"regression(dist ~ speed)", b"regression(speed ~ dist)")
        ),
        "fit it again",
    ),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_or_newer_file_is_refused(tmp_path, cars, name):
    damage, cause = DAMAGE[name]
    (tmp_path / "bad.fit").write_bytes(damage(cars.read_bytes()))
    message = refusal("predict", tmp_path / "bad.fit", EXAMPLES / "cars.csv")
    assert "bad.fit" in message and cause in message


def test_a_failed_fit_leaves_the_old_file(tmp_path, cars):
    path = shutil.copy(cars, tmp_path / "m.fit")
    refusal("fit", EXAMPLES / "cars.csv", "dist ~ sped", "--save", path)
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("m.fit", cars.read_bytes())]
    assert "overwrite" in refusal("fit", path, "y ~ x", "--save", path, status=2)


def test_only_the_columns_that_are_read_are_saved(tmp_path):
    data = write(tmp_path / "d.csv", y=[1, 3, 2, 5], x=[1, 2, 3, 4], name=["secret"] * 4)
    run("compare", data, "y ~ x", "--save", tmp_path / "m.fit")
    assert b"secret" not in (tmp_path / "m.fit").read_bytes()


def test_warnings_and_new_groups_reach_the_predictions(tmp_path):
    arguments = [EXAMPLES / "reactions.csv", "reaction ~ days + (1 | subject)", *BRIEF]
    fitted = run_json("fit", *arguments, "--save", tmp_path / "m.fit")["models"][0]
    new = write(tmp_path / "new.csv", days=[3], subject=["nobody"])
    (model,) = run_json("predict", tmp_path / "m.fit", new)["models"]
    assert warning_codes(model) == warning_codes(fitted) | {"new_levels"} != {"new_levels"}


X, NEW = np.linspace(-1, 2, 12), np.array([-3.0, 0.5, 4.0])
Y, NEW_Y = 0.3 * X + 0.5 * np.sin(40 * X), np.array([0.0, 0.3, 1.0])


@pytest.mark.parametrize(
    "by, key", [("stacking", "stacking_weight"), ("probability", "probability")]
)
def test_predictions_are_averaged_by_their_weights(tmp_path, by, key):
    data, new = write(tmp_path / "d.csv", x=X, z=X**2, y=Y), tmp_path / "new.csv"
    write(new, x=NEW, z=NEW**2, y=NEW_Y)
    options = ["--average", by, "--level", 0.5]
    saved = tmp_path / "both.fit"
    result = run_json(
        "compare", data, LINE, LINE.replace("x", "z"), "--predict", new, "--save", saved, *options
    )
    weights = np.array([model[key] for model in result["models"]])
    assert weights.min() > 0.05 or by == "stacking"
    laws = [line_predictive(X**power, Y, NEW**power) for power in (1, 2)]
    for i, row in enumerate(result["predictions"]):
        assert_within_error(row, "mean", weights @ [law.mean()[i] for law in laws])
        assert_within_error(
            row, "log_density", np.log(weights @ [law.pdf(NEW_Y)[i] for law in laws])
        )
        for end, share in [("lower", 0.25), ("upper", 0.75)]:

            def excess(value, i=i, share=share):
                return weights @ [law.cdf(value)[i] for law in laws] - share

            assert_within_error(row, end, optimize.brentq(excess, -50, 50))
    again = run_json("predict", saved, new, *options)
    assert json.dumps(again["predictions"]) == json.dumps(result["predictions"])
    for i, row in enumerate(run_json("predict", saved, new, "--model", 2)["predictions"]):
        assert_within_error(row, "mean", laws[1].mean()[i])
    assert "from 1 to 2" in refusal("predict", saved, new, "--model", 3)


def test_a_closed_form_gives_exact_draws(tmp_path):
    """Under a flat prior on the coefficients and the precision, a new row is Student's t."""
    data, new = write(tmp_path / "d.csv", x=X, y=Y), write(tmp_path / "new.csv", x=NEW)
    spec = "polynomial(y ~ x, degree=1, prior=watanabe, tau=1e-12, r=1)"
    design, ahead = (np.column_stack([np.ones(len(x)), x]) for x in (X, NEW))
    coefficients, (squares,), *_ = np.linalg.lstsq(design, Y, rcond=None)
    leverage = np.sum(ahead @ np.linalg.inv(design.T @ design) * ahead, axis=1)
    law = stats.t(12, ahead @ coefficients, np.sqrt(squares / 12 * (1 + leverage)))
    for i, row in enumerate(run_json("compare", data, spec, "--predict", new)["predictions"]):
        assert_within_error(row, "mean", law.mean()[i])
        assert_within_error(row, "upper", law.ppf(0.95)[i])
