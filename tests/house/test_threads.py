"""Each way of sharing work gives the same bytes on one thread and on many. `make threads` runs
these under ThreadSanitizer."""

import numpy as np
import pytest
from support.program import EXAMPLES, run
from support.tables import write

BRIEF = ["--warmup", 20, "--iterations", 40, "--budget", 40, "--max-depth", 3]
SCHOOLS = [EXAMPLES / "eight_schools.csv", EXAMPLES / "schools.model"]
MIXED = ["mixture(y, k=1:2)", "hmm(y, states=2)", "network(y ~ x, hidden=1)", "linear(y ~ x)"]
MODELS = {
    "crossed": "param s ~ gamma(2, 2)\nparam u[g], v[h] ~ normal(0, s)\nx ~ normal(u[g] + v[h], 1)",
    "counts": "param s ~ half_normal(1)\nparam u[g] ~ normal(0, s)\nx ~ poisson(exp(u[g]))",
    "roots": "param a ~ normal(0.2, 1)\nx ~ normal(a^2, 0.3)",
    "funnel": "param s ~ half_normal(1)\nparam u[h] ~ logistic(0, s)\nx ~ normal(u[h], 9)",
    "edge": "param b ~ pareto(1, 1)\nrow ~ uniform(0, b)",
    "rates": "param a ~ exponential(1)\nparam r[g] ~ gamma(a, 1)\nx ~ poisson(r[g])",
}
COMMANDS = {
    "families": ["compare", "few.csv", *MIXED, *BRIEF, "--test", "few.csv", "--report", "r.html"],
    "columns": ["compare", "few.csv", "factor(x + y, k=1)", "mixture(x + y, k=2)", *BRIEF],
    "classes": ["fit", EXAMPLES / "faithful.csv", "mixture(., k=3)", *BRIEF, "--temper"],
    "one labelling": ["fit", EXAMPLES / "faithful.csv", "hmm(eruptions, states=2)", *BRIEF],
    "refits": [
        "compare",
        "few.csv",
        "reduced_rank(y ~ x, rank=0:1)",
        *BRIEF,
        "--kfold",
        3,
        "--refit",
    ],
    "optimize": [
        "compare",
        "few.csv",
        "linear(y ~ x, noise_sd=1)",
        "--optimize",
        "prior_sd",
        *BRIEF,
    ],
    "many rows": ["compare", "many.csv", "linear(y ~ x, noise_sd=1)", "mixture(y, k=1)", *BRIEF],
    "fit": ["fit", *SCHOOLS, *BRIEF, "--temper", "--predict", SCHOOLS[0], "--draws", "d_{}.csv"],
    "checks and repairs": [
        *("compare", "groups.csv", "poisson(x ~ 1)", "counts.model", "--criteria", "prediction"),
        *("--check", "full", "--predict", "groups.csv", "--save", "both.fit", "--iterations", 100),
    ],
    "far rows": ["fit", "far.csv", "linear(y ~ 1, noise_sd=1)", "--iterations", 100, "--future", 9],
    "subsample": ["fit", "many.csv", "linear(y ~ x, noise_sd=1)", *BRIEF, "--subsample", 500],
    "integrated effects": ["compare", "groups.csv", "crossed.model", "counts.model", *BRIEF],
    "groups left out": ["compare", "groups.csv", "counts.model", *BRIEF, "--group", "g"],
    "fitted reference": ["compare", "groups.csv", "rates.model", *BRIEF, "--route", "reference"],
    "modes": [
        "compare",
        "groups.csv",
        "roots.model",
        "funnel.model",
        *BRIEF,
        "--route",
        "reference",
    ],
    "edge": ["compare", "groups.csv", "edge.model", *BRIEF],
    "proposals": ["compare", "many.csv", "linear(y ~ x)", *BRIEF, "--route", "reference"],
    "local": ["fit", "many.csv", "linear(y ~ x)", *BRIEF, "--local", "--batch", 100],
    "sampled subsets": ["compare", "few.csv", "regression(y ~ x, noise_sd=1)", "--subsets", *BRIEF],
    "subset chains": ["compare", "wide.csv", "x0 ~ .", "--subsets", "--budget", 40],
    "loo": ["loo", "draws.npy", "draws.csv", "--pointwise"],
    "loo of groups": ["loo", "draws.csv", "--groups", "groups.txt"],
    "simulate": ["simulate", "--preset", "polynomial", "--repeats", 8, "--csv", "repeats.csv"],
    "sampled simulate": ["simulate", "--truth", "mixture(y, k=1)", "--n", 30, "--repeats", 4],
    "rlct": ["rlct", "x^2*y^2", "--numeric", "--numeric-n", 100],
}


@pytest.mark.parametrize("command", COMMANDS)
def test_threads_do_not_change_the_result(tmp_path, command):
    printed = []
    for threads in (1, 5):
        folder = tmp_path / str(threads)
        folder.mkdir()
        random = np.random.default_rng(1)
        x, noise = random.normal(size=(2, 1000))
        write(folder / "many.csv", x=x, y=x + noise)
        write(folder / "few.csv", x=x[:30], y=(x + noise)[:30])
        write(folder / "far.csv", y=np.r_[noise[:12], 20, -20])
        rows = np.arange(280)
        write(
            folder / "groups.csv", x=random.poisson(1 + rows % 4), g=rows % 70, h=rows % 9, row=rows
        )
        for name, text in MODELS.items():
            (folder / f"{name}.model").write_text(text)
        draws = random.normal(-1, 0.2, size=(400, 300))
        write(folder / "wide.csv", **{f"x{j}": draws[:, j] for j in range(24)})
        np.save(folder / "draws.npy", draws)
        np.savetxt(folder / "draws.csv", draws[::-1] * 1.1, fmt="%.6f", delimiter=",")
        (folder / "groups.txt").write_text("".join(f"g{i % 60}\n" for i in range(300)))
        printed.append(run(*COMMANDS[command], "--json", "--threads", threads, cwd=folder).stdout)
    assert printed[0] == printed[1]
