"""The whole default compare of hierarchical models, beside lme4 and other samplers."""

import tempfile
from pathlib import Path

import numpy as np
from fit_peers import at_defaults
from results import Headline, Results, Table, benchmark, codes, fastest, figure, saving
from running import ROOT, SHARED, Columns, Usage, sized, typical, typical_in_r

MODELS = ROOT / "bench" / "mixed-models"
# lme4's name for the data, its function, and the formula that says the same as the model file.
CROSSED = {
    "VerbAgg": (
        "glmer",
        "regression(y ~ Anger + Gender + btype + situ + (1|id) + (1|item), family=bernoulli,"
        " prior_sd=2.5, group_sd=2)",
    ),
    "InstEval": (
        "lmer",
        "regression(y ~ service + (1|s) + (1|d), prior_sd=5, group_sd=1, noise_scale=2)",
    ),
}
RADON_CHAINS = {"CmdStan": 1, "nutpie": 4, "NumPyro": 2}
OURS = ["tokui's seconds", "MB", "error of F", "warnings"]


def cells(ours: Usage) -> list[str]:
    error = ours.models[0]["mcse_free_energy"]
    return [*map(figure, (ours.seconds, ours.megabytes, error)), codes(ours.warnings)]


@benchmark(minutes=1.4)
def lme4() -> Results:
    rows = []
    for name, (peer, formula) in CROSSED.items():
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder) / "table.csv"
            theirs = typical_in_r(ROOT / "bench" / "lme4.R", name.lower(), table)
            from_file = typical("compare", table, MODELS / f"{name.lower()}.model")
            from_formula = typical("compare", table, formula)
        for form, ours in ("model file", from_file), ("formula", from_formula):
            against = [f"`{peer}`, {figure(theirs)}", saving(theirs / ours.seconds)]
            rows.append([f"{name}, {form}", *cells(ours), *against])
        outcome = saving(theirs / from_formula.seconds)
        work = f"evidence and LOO of a mixed model: {name}"
        yield Headline(work, f"`{peer}`'s point estimate", outcome)
    yield Table(["", *OURS, "lme4's seconds", "tokui's cost"], rows)


def grouped(groups: int, rows: int) -> Columns:
    random = np.random.default_rng(groups)
    g, x = np.repeat(np.arange(groups), rows), random.normal(size=groups * rows)
    intercepts, slopes = random.normal([1, -0.5], [0.8, 0.3], (groups, 2)).T
    return {"y": random.normal(intercepts[g] + slopes[g] * x), "x": x, "g": g + 1.0}


@benchmark(minutes=2.2)
def radon() -> Results:
    path = SHARED / "reference" / "mixed" / "radon_all.csv"
    if path.exists():
        name, values = "radon", np.loadtxt(path, delimiter=",", skiprows=1)
        table: Columns = {label: values[:, j] for j, label in enumerate("yxg")}
    else:
        name, table = "simulated radon", grouped(386, 33)
    g = np.unique(table["g"], return_inverse=True)[1] + 1
    data = table | {"g": g, "N": len(g), "G": int(g.max())}
    ours = typical("compare", table, MODELS / "slopes.model")
    theirs = {
        peer: at_defaults(peer, "slopes", data, sized(chains, 1)).seconds
        for peer, chains in RADON_CHAINS.items()
    }
    yield Table(["", *OURS], [[f"{name}, {len(g):,} rows", *cells(ours)]])
    yield Table(
        ["sampler", "chains run", "seconds for four", "tokui's cost"],
        [[p, RADON_CHAINS[p], figure(s), saving(s / ours.seconds)] for p, s in theirs.items()],
    )
    peer = fastest(theirs)
    work = f"evidence and LOO of a mixed model: {name} with slopes"
    yield Headline(work, f"{peer}'s sampling alone", saving(theirs[peer] / ours.seconds))


@benchmark(minutes=1.3)
def hierarchies() -> Results:
    random = np.random.default_rng(1)
    units, people = sized((300, 500), (30, 20))
    exposure = random.uniform(0.5, 4, units)
    counts = random.poisson(exposure * random.gamma(3, 1 / 1.5, units))
    person, item = np.divmod(np.arange(people * 20), 20)
    gaps = random.normal(size=people)[person] - random.normal(size=20)[item]
    answers = random.logistic(random.lognormal(0, 0.4, 20)[item] * gaps) > 0
    rates: Columns = {"y": 1.0 * counts, "exposure": exposure, "g": 1.0 * np.arange(units)}
    items: Columns = {"y": 1.0 * answers, "person": 1.0 * person, "item": 1.0 * item}
    rows = []
    for label, model, table in (
        (f"{units} gamma rates", "rates", rates),
        (f"two-parameter item response, {people} people and 20 items", "items", items),
    ):
        ours, plain = (typical(c, table, MODELS / f"{model}.model") for c in ("compare", "fit"))
        rows.append(
            [label, *cells(ours), figure(plain.seconds), saving(plain.seconds / ours.seconds)]
        )
    yield Table(["", *OURS, "`fit`'s seconds", "`compare`'s cost"], rows)


@benchmark(minutes=0.7)
def groups() -> Results:
    sizes, rows = sized([100, 1000, 10_000], [20, 40]), []
    for model, label in ("slopes", "normal, with slopes"), ("binary", "binary"):
        seconds = []
        for size in sizes:
            table = grouped(size, 8)
            if model == "binary":
                table["y"] = 1.0 * (table["y"] > 1)
            seconds.append(typical("compare", table, MODELS / f"{model}.model").seconds)
        power = np.log(seconds[-1] / seconds[0]) / np.log(sizes[-1] / sizes[0])
        rows.append([label, *map(figure, seconds), f"{power:.2f}"])
    yield Table(["seconds, by groups", *(f"{size:,}" for size in sizes), "power"], rows)
