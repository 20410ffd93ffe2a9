"""What Python offers after a fit or a comparison."""

import inspect
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from support.closed_forms import LINE, line_predictive
from support.program import EXAMPLES, ROOT, run, run_json
from support.python import import_tokui

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore::tokui.TokuiWarning")
X = np.linspace(-1, 2, 16)
DATA = {"x": X, "y": 1 + 0.5 * X + 0.5 * np.sin(40 * X)}
NEW = {"x": [0.0, 3.0]}


@pytest.fixture(scope="module")
def fit():
    return tokui.fit(DATA, LINE)


def test_coefficients_and_their_intervals(fit):
    draws = np.array([fit.posterior[name].ravel() for name in ("intercept", "x")])
    assert list(fit.coef()) == ["intercept", "x"] and fit.nobs == 16
    assert list(fit.coef().values()) == pytest.approx(draws.mean(1))
    assert fit.vcov() == pytest.approx(np.cov(draws))
    assert fit.confint(0.5).x == pytest.approx(np.quantile(draws[1], [0.25, 0.75]))


def test_predictions_fitted_values_and_replicates(fit, tmp_path):
    predictions, law = fit.predict(NEW, level=0.5), line_predictive(X, DATA["y"], NEW["x"])
    assert np.all(abs(predictions.mean - law.mean()) < 4 * predictions.mcse_mean)
    assert np.all(abs(predictions.upper - law.ppf(0.75)) < 4 * predictions.mcse_upper)
    assert list(predictions.to_pandas().row) == [1, 2]
    assert fit.fitted() == pytest.approx(fit.coef().intercept + fit.coef().x * X)
    assert fit.residuals() == pytest.approx(DATA["y"] - fit.fitted())
    assert fit.posterior_predict(NEW).shape == (4, 1000, 2)
    fit.update(replicates=tmp_path / "rep.csv")
    written = pd.read_csv(tmp_path / "rep.csv").to_numpy()
    assert np.allclose(fit.posterior_predict().reshape(4000, 16), written, rtol=1e-10, atol=1e-11)


def test_several_responses_have_the_last_axis():
    frame = pd.read_csv(EXAMPLES / "faithful.csv")
    fit = tokui.fit(frame, "mixture(., k=2)", iterations=50, budget=50)
    assert np.array_equal(fit.observed(), frame.to_numpy())
    assert fit.posterior_predict().shape == (4, 50, 272, 2)
    assert abs(fit.residuals().mean(0) / frame.std()).max() < 0.2


def test_group_effects_stand_apart():
    fit = tokui.fit(EXAMPLES / "reactions.csv", "reaction ~ days + (1 | subject)", iterations=50)
    assert list(fit.coef()) == ["(Intercept)", "days"] and len(fit.ranef()) == 40
    assert list(fit.update("reaction ~ 1", iterations=20).coef()) == ["(Intercept)"]


def test_a_comparison_hands_back_the_draws_that_it_ranked_by():
    result = tokui.compare(DATA, LINE, "y ~ 1", "regression(y ~ x, family=student)")
    for position in (0, 2):
        fit = result.fit(position)
        assert (fit.name, fit.elpd_loo) == (result[position].name, result[position].elpd_loo)
        assert np.log(np.exp(fit.log_lik()).mean((0, 1))).sum() == pytest.approx(fit.lppd)
    assert result.fit().name == result.best.prediction
    assert result.fit("y ~ 1").posterior["sigma"].shape == (4, 1000)
    with pytest.raises(tokui.InputError, match="keep"):
        tokui.compare(DATA, "y ~ 1", keep=False).fit()


def test_results_survive_a_pickle_and_a_file(fit, tmp_path):
    comparison = tokui.compare(DATA, LINE, "y ~ 1")
    for result in fit, comparison:
        result.save(tmp_path / "m.fit")
        want = result.predict(NEW).to_csv()
        thawed = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(result))))
        assert (
            thawed.predict(NEW).to_csv()
            == want
            == tokui.load(tmp_path / "m.fit").predict(NEW).to_csv()
        )
        assert (thawed.summary(), thawed.to_latex()) == (result.summary(), result.to_latex())
        assert (
            thawed.fit(0).coef()
            == result.fit(0).coef()
            == tokui.load(tmp_path / "m.fit").fit(0).coef()
        )
    thawed = pickle.loads(pickle.dumps(fit))
    assert np.array_equal(thawed.posterior_predict(), fit.posterior_predict())
    assert np.array_equal(thawed.log_lik(), fit.log_lik())
    assert thawed.update(data=DATA).coef() == fit.coef()
    pd.DataFrame(NEW).to_csv(tmp_path / "new.csv", index=False)
    assert (
        run("predict", tmp_path / "m.fit", tmp_path / "new.csv", "--format", "csv").stdout == want
    )


def test_every_verb_has_real_keywords_that_its_docstring_explains():
    for verb in tokui.compare, tokui.fit, tokui.show_model, tokui.simulate:
        kinds = {each.kind for each in inspect.signature(verb).parameters.values()}
        assert inspect.Parameter.VAR_KEYWORD not in kinds
    explained = set(re.findall(r"^ {8}(\w+):", tokui.compare.__doc__ + tokui.fit.__doc__, re.M))
    for verb in tokui.compare, tokui.fit:
        assert set(inspect.signature(verb).parameters) <= explained


def test_messages_spell_options_as_python_does():
    with pytest.raises(tokui.InputError, match="drop_missing=True"):
        tokui.fit({"x": [1, np.nan, 3, 4], "y": [1, 2, 4, 3]}, "y ~ x")
    with pytest.warns(tokui.TokuiWarning, match="Raise iterations") as caught:
        result = tokui.fit(
            EXAMPLES / "eight_schools.csv", EXAMPLES / "schools.model", iterations=20
        )
    assert caught[0].filename == __file__
    assert "--" not in str(result) + result.summary() + str(result.warnings) + str(result.reasons)
    assert "--" in str(
        run_json("fit", EXAMPLES / "cars.csv", "poisson(dist ~ 1)", "--iterations", 20)
    )
    with pytest.raises(tokui.InputError, match="'--refit'"):
        tokui.fit(DATA, "y ~ `--refit`")


def test_every_option_that_a_message_names_is_respelt():
    """But for those of the command's files, which Python has none of."""
    code = "".join(
        path.read_text("utf-8") for path in (ROOT / "src").rglob("*.c") if path.name != "respell.c"
    )
    texts = " ".join(
        re.findall(r'"((?:[^"\\\n]|\\.)*)"', re.sub(r"/\*.*?\*/", "", code, flags=re.S))
    )
    flags = set(re.findall(r" (--[a-z][a-z-]*[a-z])\b(?!-)", texts)) - {"--vs", "--group-column"}
    assert len(flags) > 30
    assert [flag for flag in flags if "--" in tokui._call.respell(f"Use {flag} here.")] == []
