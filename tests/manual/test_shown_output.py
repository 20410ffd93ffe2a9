"""The tutorial, the ideas and the worked analyses: their output, and the numbers in their prose.

A `within` is about four Monte Carlo errors. The tutorial's R is in tests/packages, and the pages
on brms and on networks are in tests/peers.
"""

import csv
import re
import shlex
from math import exp

import pytest
from support.manual import Page, assert_agrees, assert_repeats_tutorial, in_python, in_shell, row
from support.program import EXAMPLES, ROOT, run, run_json
from support.python import import_tokui

pytestmark = pytest.mark.slow

# The columns of compare's table, of its table of evidence under --details, and of fit's.
ELPD, SE, F = 0, 1, 2
ENERGY, LAMBDA, SBIC, BIC = 0, 3, 4, 5
MEAN, LOW, HIGH = 0, 2, 4


def summary(numbers):
    return numbers[MEAN], numbers[LOW], numbers[HIGH]


def test_the_tutorial(tmp_path):
    page = Page("tutorial.md")
    _, first, powers, informed, predicted = page.follow("sh", in_shell(tmp_path))
    loss, error = -row(first, "no_height")[ELPD], row(first, "no_height")[SE]
    page.says("is {} behind with a standard error of {}", loss, error)
    page.says("cost {} in elpd (standard error {})", loss, error)
    page.says("is only {} behind", -row(first, "powers")[ELPD])
    page.says("F differs by {} between", row(first, "powers")[F] - row(first, "cone")[F])
    diameter, height = row(powers, "log(diameter)"), row(powers, "log(height)")
    page.says("come out at {} and {},", diameter[MEAN], height[MEAN], within=0.01)
    assert diameter[LOW] < 2 < diameter[HIGH] and height[LOW] < 1 < height[HIGH]
    factor = exp(row(informed, "powers")[F] - row(informed, "cone")[F])
    page.says("from nearly 2,000 to about {}.", factor, within=4)
    page.says("by about {} under normal priors", factor, within=4)
    tree = row(predicted, "volume, row 2")
    page.says("about {} cubic feet, and between {} and {}", *summary(tree), within=0.7)
    assert "<svg" in (tmp_path / "trees.html").read_text(encoding="utf-8")


def test_the_tutorial_in_python(tmp_path, monkeypatch):
    import_tokui()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(EXAMPLES)
    names = {}
    outputs = Page("tutorial.md").follow("python", in_python(names))
    assert_repeats_tutorial(outputs)
    assert outputs[1].startswith("cone -11.9\n") and (tmp_path / "trees.html").exists()
    for key in "aic", "bic":
        ranked = sorted(names["result"].models, key=lambda model, key=key: model[key])
        assert [model.name for model in ranked] == ["cone", "powers", "no_height", "additive"]


def test_the_ideas(tmp_path):
    page = Page("ideas.md")
    _, simulated = page.follow("sh", in_shell(tmp_path))
    picks = row(simulated[simulated.index("Picks, in %") :], "n=300, degree=1")
    page.says("picks the line in {}% of the data sets", picks[5], within=5)
    page.says("cross-validation in only {}%", picks[2], within=16)
    regular = run_json("rlct", "--model", EXAMPLES / "tanh.model", "--at", "a=1, b=1", "--global")
    page.says("it finds λ = {}. So", int(regular["lambda"]))


def test_the_thresholds_in_the_tables_of_the_ideas():
    claims = re.findall(r"`tokui (rlct .*?)` \|.* finds (\d+(?:/\d+)?)", Page("ideas.md").text)
    assert len(claims) > 5
    for command, value in claims:
        assert run_json(*shlex.split(command), cwd=ROOT)["lambda"] == value, command


def test_the_further_topics_of_the_ideas():
    commands = re.findall(r"`tokui (\w+ examples/.*?)`", Page("ideas.md").text)
    assert len(commands) > 3
    for command in commands:
        assert "observations of examples/" in run(*shlex.split(command), cwd=ROOT).stdout


def test_the_mixed_models(tmp_path):
    page = Page("analyses/mixed.md")
    normal, student, fitted = page.follow("sh", in_shell(tmp_path))
    assert "some responses lie too far out (heavy tails)" in " ".join(normal.split())
    assert "slopes passes the checks" in student
    intercepts, slopes = row(normal, "intercepts"), row(normal, "slopes")
    page.says("lowers the free energy by {}.", intercepts[F] - slopes[F], within=0.06)
    page.says("a factor of about {}.", exp(row(normal, "correlated")[F] - slopes[F]), within=0.6)
    page.says("though it is {} behind", -intercepts[ELPD], within=0.8)
    page.says("gain {} in elpd", -row(student, "normal")[ELPD], within=0.8)
    page.says(
        "slows by {} ms a day, with a 90% interval from {} to {}.",
        *summary(row(fitted, "Days")),
        within=0.3,
    )
    page.says("between people is {} ms", row(fitted, "sd_Days|Subject")[MEAN], within=0.15)


def test_the_clusters(tmp_path):
    page = Page("analyses/clusters.md")
    mixtures, fitted, series = page.follow("sh", in_shell(tmp_path))
    evidence = mixtures[mixtures.index("Evidence (") :]
    one, two, three, four = (row(evidence, f"k={k}") for k in range(1, 5))
    page.says("a Bayes factor of about {},", exp(two[ENERGY] - three[ENERGY]), within=3)
    page.says("adds only about {},", three[LAMBDA] - two[LAMBDA], within=0.8)
    assert two[BIC] < min(one[BIC], three[BIC], four[BIC]) and three[SBIC] < two[SBIC]
    short, between, long = row(fitted, "mean of eruptions")
    page.says("of about {} minutes and long ones of about {}.", short, long, within=0.02)
    page.says("only about {}% of the rows", 100 * row(fitted, "class 2")[1], within=2)
    assert short < between < long
    mixture = row(series, "mixture(eruptions + waiting, k=3)")[ENERGY]
    chain = row(series, "hmm(eruptions + waiting, states=3)")[ENERGY]
    page.says("lowers the free energy by {},", mixture - chain, within=0.2)
    assert len((tmp_path / "classes.csv").read_text().splitlines()) == 1 + 272


def test_the_survival_times(tmp_path):
    page = Page("analyses/survival.md")
    _, fitted, effects = page.follow("sh", in_shell(tmp_path))
    with (EXAMPLES / "veteran.csv").open() as table:
        assert [man["status"] for man in csv.DictReader(table)].count("0") == 9
    page.says("multiply the time by {}.", exp(10 * row(fitted, "karno")[MEAN]), within=0.005)
    ratios = map(exp, summary(row(fitted, "factor(trt)2")))
    page.says("multiplies it by {}, with a 90% interval from {} to {}.", *ratios, within=0.035)

    def factors_against(name):
        for family in "(family=loglogistic)", "(family=lognormal)":
            yield exp(row(effects, name + family)[ENERGY] - row(effects, "none" + family)[ENERGY])

    page.says("is {} under the log-logistic and {} under", *factors_against("any"), within=1.5)
    page.says("it is only {} and {}.", *factors_against("modest"), within=0.1)


@pytest.mark.parametrize(
    "printed", ["b wins 10.00 ± 0.01 5.0", "a wins 10.20 ± 0.01 5.0", "a wins 10.00 ± 0.01 5.5"]
)
def test_output_that_has_changed_is_noticed(printed):
    assert_agrees("a wins 10.00 ± 0.01 5.0", "a wins  10.03 ± 0.02  5.1")
    with pytest.raises(AssertionError):
        assert_agrees("a wins 10.00 ± 0.01 5.0", printed)
