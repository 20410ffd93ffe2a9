"""Subsets beside R's lm, and formulas beside their model files, in CPU time on one thread.

python3 bench/regression.py
"""

import subprocess
import tempfile
from pathlib import Path
from statistics import median

from running import ROOT, tokui

SEEDS = (1, 2, 3, 4, 5)
LM = """
for (k in 1:50) lm(y ~ ., MASS::UScrime)
d <- MASS::UScrime
cat(sum(system.time(for (k in 1:1000) lm(y ~ ., d))[1:2]))
"""
# R's data, a formula, and the model file that says the same.
MIXED = {
    "VerbAgg": (
        "transform(lme4::VerbAgg, y = as.integer(r2 == 'Y'))",
        "regression(y ~ Anger + Gender + btype + situ + (1|id) + (1|item), family=bernoulli,"
        " prior_sd=2.5, group_sd=2)",
        """X = [1, Anger, Gender == "M", btype == "scold", btype == "shout", situ == "self"]
        param b[6] ~ normal(0, 2.5); param s, t ~ half_normal(2)
        param u[id] ~ normal(0, s); param v[item] ~ normal(0, t)
        y ~ bernoulli_logit(X * b + u[id] + v[item])""",
    ),
    "InstEval": (
        "lme4::InstEval",
        "regression(y ~ service + (1|s) + (1|d), prior_sd=5, group_sd=1, noise_scale=2)",
        """param a, b ~ normal(0, 5); param p, q ~ half_normal(1); param sigma ~ half_normal(2)
        param u[s] ~ normal(0, p); param v[d] ~ normal(0, q)
        y ~ normal(a + b * service + u[s] + v[d], sigma)""",
    ),
}


def r(code: str) -> str:
    return subprocess.check_output(["Rscript", "-e", code], text=True, cwd=ROOT)


def seconds(table: Path, *arguments: str) -> float:
    runs = [tokui("compare", table, *arguments, "--threads", 1, "--seed", seed) for seed in SEEDS]
    return median(run.seconds for run in runs)


def report(name: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{name:<10}{ours:7.3f} s  {peer} {theirs:.3f} s  ratio {ours / theirs:.2f} (target 1)")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "table.csv"
        r(f"write.csv(MASS::UScrime, '{table}', row.names = FALSE)")
        theirs = median(float(r(LM)) for _ in SEEDS)
        report("subsets", seconds(table, "y ~ .", "--subsets"), "1,000 lm", theirs)
        for name, (data, formula, text) in MIXED.items():
            r(f"write.csv({data}, '{table}', row.names = FALSE, quote = FALSE)")
            report(name, seconds(table, formula), "its model file", seconds(table, text))


if __name__ == "__main__":
    main()
