"""Regressions against R's own packages, on their example data."""

import json
import subprocess

import numpy as np
import pytest
from support import formulas
from support.program import run_json
from support.python import import_tokui

tokui = import_tokui()
pytestmark = pytest.mark.filterwarnings("ignore::tokui.TokuiWarning")


def test_many_random_formulas_give_the_model_matrix(tmp_path):
    random = np.random.default_rng(2)
    formulas.table(tmp_path / "d.csv")
    texts = [formulas.random_formula(random) for _ in range(1000)]
    assert formulas.count_agreements(tokui, tmp_path, texts, "model.matrix(f, d)") > 850


LME4 = """
suppressMessages(library(lme4))
nobars <- lme4::nobars
columns <- function(f, d) {
  checks <- lmerControl(check.nobs.vs.nRE = "ignore", check.rankX = "ignore",
                        check.scaleX = "ignore")
  parts <- lFormula(f, d, control = checks)
  blocks <- Map(function(group, effects, transposed) {
    name_of <- function(effect, level) sprintf("%s[%s,%s]", group, level, effect)
    names <- outer(effects, unique(rownames(transposed)), name_of)
    structure(t(as.matrix(transposed)), dimnames = list(NULL, c(names)))
  }, names(parts$reTrms$cnms), parts$reTrms$cnms, parts$reTrms$Ztlist)
  do.call(cbind, c(list(parts$X), unname(blocks)))
}"""


def test_random_group_effects_give_the_matrices_of_lme4(tmp_path):
    random = np.random.default_rng(3)
    formulas.table(tmp_path / "d.csv")
    effects = ["1 |", "x |", "0 + x |", "x ||", "x + z ||", "b |", "0 + b |", "x * z |", "log(w) |"]
    groups = [["g"], ["h"], ["g", "h"], ["a/h"], ["g:b"], ["a/b", "g"]]
    texts = [
        f"y ~ {formulas.random_terms(random, 1)} + "
        + " + ".join(f"({random.choice(effects)} {group})" for group in groups[k % len(groups)])
        for k in range(200)
    ]
    assert formulas.count_agreements(tokui, tmp_path, texts, "columns(f, d)", LME4) > 170


def from_r(folder, data, code):
    """Saves the data, and returns the list `want` that the code sets."""
    script = f"""invisible(Sys.setlocale("LC_COLLATE", "C"))
        d <- {data}; write.csv(d, "d.csv", row.names = FALSE); d <- read.csv("d.csv")
        table_of <- function(b, v)
          list(b = as.list(b), se = as.list(sqrt(diag(as.matrix(v)))[seq_along(b)]))
        {code}; cat(jsonlite::toJSON(want, auto_unbox = TRUE, digits = NA))"""
    done = subprocess.run(["Rscript", "-e", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


USUAL = "table_of(coef(m), vcov(m))"
MIXED = "table_of(lme4::fixef(m), vcov(m))"
# This likelihood is skewed, which puts a posterior mean half a standard error from the maximum.
# So the means come from importance sampling about zeroinfl's estimate, in R.
ZEROS = """{
  set.seed(1)
  zeros <- model.matrix(m, "zero")
  counts <- model.matrix(m, "count")
  z <- matrix(rt(6 * 20000, 5), 6)
  w <- coef(m) + t(chol(vcov(m))) %*% z
  logs <- apply(w, 2, function(b) {
    zero <- plogis(zeros %*% b[5:6])
    counted <- dpois(d$art, exp(counts %*% b[1:4]))
    sum(log(zero * (d$art == 0) + (1 - zero) * counted))
  }) - colSums(dt(z, 5, log = TRUE))
  means <- apply(w, 1, weighted.mean, exp(logs - max(logs)))
  table_of(setNames(means, sub("count_", "", names(coef(m)))), vcov(m))
}"""
LUNG = "na.omit(survival::lung[c('time', 'status', 'age', 'sex')])"
HOUSING = "MASS::housing"
# The data, the formula, our options, their fit of the formula f, and its table.
FITS = {
    "lm": ("mtcars", "mpg ~ wt * factor(cyl) + log(hp)", "", "lm(f, d)", USUAL),
    "poisson": (
        "warpbreaks",
        "breaks ~ wool * tension",
        "family=poisson",
        "glm(f, poisson, d)",
        USUAL,
    ),
    "offset": (
        "MASS::Insurance",
        "Claims ~ factor(District) + Age + offset(log(Holders))",
        "family=poisson",
        "glm(f, poisson, d)",
        USUAL,
    ),
    "probit": (
        "MASS::menarche",
        "cbind(Menarche, Total - Menarche) ~ Age",
        "family=binomial, link=probit",
        "glm(f, binomial('probit'), d)",
        USUAL,
    ),
    "glm.nb": (
        "MASS::quine",
        "Days ~ Eth + Sex * Lrn",
        "family=negative_binomial",
        "MASS::glm.nb(f, d)",
        USUAL,
    ),
    "lmer": (
        "lme4::sleepstudy",
        "Reaction ~ Days + (Days | Subject)",
        "",
        "lme4::lmer(f, d)",
        MIXED,
    ),
    "crossed": (
        "lme4::Penicillin",
        "diameter ~ (1 | plate) + (1 | sample)",
        "",
        "lme4::lmer(f, d)",
        MIXED,
    ),
    "nested": ("lme4::Pastes", "strength ~ (1 | batch/cask)", "", "lme4::lmer(f, d)", MIXED),
    "glmer": (
        "lme4::cbpp",
        "cbind(incidence, size - incidence) ~ factor(period) + (1 | herd)",
        "family=binomial",
        "lme4::glmer(f, d, binomial)",
        MIXED,
    ),
    "polr": (
        HOUSING,
        "Sat ~ Infl + Type + Cont",
        "family=ordinal, weights=Freq",
        "MASS::polr(f, transform(d, Sat = MASS::housing$Sat), Freq, Hess = TRUE)",
        "table_of(c(coef(m), m$zeta), vcov(m))",
    ),
    "multinom": (
        HOUSING,
        "Sat ~ Infl + Cont",
        "family=categorical, weights=Freq",
        "nnet::multinom(f, d, Freq, trace = FALSE, Hess = TRUE, reltol = 1e-12)",
        "table_of(setNames(c(t(coef(m))), rownames(vcov(m))), vcov(m))",
    ),
    "zeroinfl": (
        "pscl::bioChemists",
        "art ~ fem + kid5 + ment | ment",
        "family=zero_inflated_poisson",
        "pscl::zeroinfl(f, d)",
        ZEROS,
    ),
    "survreg": (
        LUNG,
        "Surv(time, status) ~ age + sex",
        "family=weibull",
        "{Surv <- survival::Surv; survival::survreg(f, d)}",
        USUAL,
    ),
    "loglogistic": (
        LUNG,
        "Surv(time, status) ~ age + sex",
        "family=loglogistic",
        "{Surv <- survival::Surv; survival::survreg(f, d, dist = 'loglogistic')}",
        USUAL,
    ),
}


@pytest.mark.parametrize("name", FITS)
def test_estimates_under_wide_priors(tmp_path, name):
    """A posterior mean and a maximum differ by O(1/n): a small part of a standard error."""
    data, formula, options, call, table = FITS[name]
    code = f"f <- {formula}; m <- {call}; want <- c({table}, top = c(logLik(m)))"
    want = from_r(tmp_path, data, code)
    spec = f"regression({formula}, prior_sd=1000{', ' * bool(options)}{options})"
    (model,) = run_json("fit", tmp_path / "d.csv", spec)["models"]
    ours = {parameter["name"]: parameter for parameter in model["parameters"]}
    for (key, estimate), error in zip(want["b"].items(), want["se"].values(), strict=True):
        assert abs(ours[key]["mean"] - estimate) < 0.3 * error + 4 * ours[key]["mcse_mean"], key
        # The peers take variances as known, and so give smaller errors where groups are few.
        assert 0.9 < ours[key]["sd"] / error < (1.4 if table == MIXED else 1.15), key
    if table != MIXED:
        (compared,) = run_json("compare", tmp_path / "d.csv", spec)["models"]
        assert compared["max_log_lik"] == pytest.approx(want["top"], abs=1e-3)


def test_a_spline_follows_mgcv(tmp_path):
    code = """m <- mgcv::gam(accel ~ s(times, bs = "cr", k = 20), data = d, method = "REML")
        want <- lapply(predict(m, se.fit = TRUE), as.vector)"""
    want = from_r(tmp_path, "MASS::mcycle", code)
    data = tmp_path / "d.csv"
    (model,) = run_json("fit", data, "accel ~ s(times, k=20)", "--predict", data)["models"]
    for row, mean, error in zip(model["predictions"], want["fit"], want["se.fit"], strict=True):
        assert abs(row["mean"] - mean) < 0.3 * error + 4 * row["mcse_mean"]
