"""The whole default compare of hierarchical models, in CPU time on one thread, beside the peers.

bench/install-peers
~/.cache/tokui-peers/bin/python bench/mixed.py [lme4] [stan] [fits] [scaling]
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from fit import PEERS, compile_stan, timed
from running import ROOT, Array, Outcome, tokui

MODELS = ROOT / "bench" / "mixed-models"
SEEDS = (1, 2, 3)


def typical(command: str, data: Path | dict[str, Array], model: str) -> Outcome:
    """The run of median time."""
    path = MODELS / f"{model}.model"
    runs = [tokui(command, data, path, "--threads", 1, "--seed", seed) for seed in SEEDS]
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def report(name: str, ours: Outcome, peer: str, seconds: float, target: float) -> None:
    (model,) = ours.models
    print(
        f"{name:<10}{ours.seconds:6.2f} s {ours.megabytes:4.0f} MB"
        f"  F {model['free_energy']:.3f} ± {model['mcse_free_energy']:.3f}"
        f"  {peer} {seconds:.2f} s  ratio {ours.seconds / seconds:.3g} (target {target:g})",
        *(warning["code"] for warning in model["warnings"]),
    )


def lme4() -> None:
    for name, peer, target in (("verbagg", "glmer", 1), ("insteval", "lmer", 3)):
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder) / "table.csv"
            command = (PEERS / "bin" / "Rscript", ROOT / "bench" / "lme4.R", name, table)
            seconds = np.median([float(timed(*command)[1]) for _ in SEEDS])
            report(name, typical("compare", table, name), peer, float(seconds), target)


def grouped(groups: int, rows: int) -> dict[str, Array]:
    random = np.random.default_rng(groups)
    g, x = np.repeat(np.arange(groups), rows), random.normal(size=groups * rows)
    intercepts, slopes = random.normal([1, -0.5], [0.8, 0.3], (groups, 2)).T
    return {"y": random.normal(intercepts[g] + slopes[g] * x), "x": x, "g": g + 1.0}


def stan() -> None:
    """On the radon of all states if a folder `shared` beside the checkout has it."""
    radon = ROOT.parent / "shared" / "reference" / "mixed" / "radon_all.csv"
    if radon.exists():
        columns = np.loadtxt(radon, delimiter=",", skiprows=1)
        table: dict[str, Array] = {name: columns[:, j] for j, name in enumerate("yxg")}
    else:
        print("radon: simulated data, for want of the table")
        table = grouped(386, 33)
    g = np.unique(table["g"], return_inverse=True)[1] + 1
    values = table | {"g": g, "N": len(g), "G": g.max()}
    program, _ = compile_stan("slopes")
    with tempfile.TemporaryDirectory() as folder:
        data, draws = Path(folder) / "data.json", Path(folder) / "draws.csv"
        data.write_text(json.dumps({k: np.asarray(v).tolist() for k, v in values.items()}))
        files = ("data", f"file={data}", "output", f"file={draws}", "refresh=0")
        seconds = timed(program, "sample", "num_chains=4", "random", "seed=1", *files)[0]
    report("radon", typical("compare", table, "slopes"), "CmdStan, 4 chains", seconds, 0.02)


def fits() -> None:
    random = np.random.default_rng(1)
    exposure = random.uniform(0.5, 4, 300)
    counts = random.poisson(exposure * random.gamma(3, 1 / 1.5, 300))
    person, item = np.divmod(np.arange(500 * 20), 20)
    gaps = random.normal(size=500)[person] - random.normal(size=20)[item]
    answers = random.logistic(random.lognormal(0, 0.4, 20)[item] * gaps) > 0
    tables: dict[str, dict[str, Array]] = {
        "rates": {"y": 1.0 * counts, "exposure": exposure, "g": np.arange(300.0)},
        "items": {"y": 1.0 * answers, "person": 1.0 * person, "item": 1.0 * item},
    }
    for name, table in tables.items():
        report(name, typical("compare", table, name), "fit", typical("fit", table, name).seconds, 5)


def scaling() -> None:
    sizes = (100, 1000, 10_000)
    for name in ("slopes", "binary"):
        seconds = []
        for groups in sizes:
            table = grouped(groups, 8)
            if name == "binary":
                table["y"] = 1.0 * (table["y"] > 1)
            seconds.append(typical("compare", table, name).seconds)
        power = np.log(seconds[-1] / seconds[0]) / np.log(sizes[-1] / sizes[0])
        times = (f"{time:.2f} s for {size}," for size, time in zip(sizes, seconds, strict=True))
        print(f"{name:<10}", *times, f"the power {power:.2f} of the groups (target 1.2)")


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    parts = {part.__name__: part for part in (lme4, stan, fits, scaling)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
