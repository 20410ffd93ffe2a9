"""tokui's evidence() beside bridgesampling, in R, on the same draws of posteriors with known F."""

import numpy as np
from results import Headline, Results, Table, benchmark, figure, fixed, saving
from running import ROOT, RSCRIPT, measure, sized

# The tools as evidence.R names them, in the order of its arguments.
TOOLS = {"gradient": "tokui with a gradient", "bridgesampling": "bridgesampling", "value": "tokui"}
# Each tool's runs. A dense posterior without a gradient takes minutes a run from 400 dimensions.
RUNS = {
    ("hierarchy", 10): (40, 20, 40),
    ("hierarchy", 50): (40, 20, 40),
    ("hierarchy", 100): (40, 30, 40),
    ("hierarchy", 200): (20, 10, 20),
    ("hierarchy", 400): (10, 3, 10),
    ("hierarchy", 800): (10, 2, 10),
    ("regression", 10): (40, 20, 40),
    ("regression", 50): (40, 20, 40),
    ("regression", 100): (40, 30, 40),
    ("regression", 200): (20, 10, 3),
    ("regression", 400): (8, 3, 0),
    ("regression", 800): (3, 1, 0),
}
HEADLINE_DIM = 100


def trial(model: str, dim: int, runs: tuple[int, ...]) -> tuple[list[list[object]], list[float]]:
    """The table's rows, and bridgesampling's squared error times CPU time over each of tokui's."""
    output = measure(RSCRIPT, ROOT / "bench" / "evidence.R", model, dim, *runs).output
    lines = [line.replace("NA", "nan").split(",") for line in output.splitlines()]
    rows: list[list[object]] = []
    costs: list[float] = []
    for tool in ("bridgesampling", "value", "gradient"):
        if not (own := [line[1:] for line in lines if line[0] == tool]):
            continue
        error, stated, seconds = np.array(own, float).T
        squared, nulls = np.nanmean(error**2), np.isnan(error).sum()
        costs.append(float(squared * seconds.mean()))
        rows.append(
            [
                *(("", "") if rows else (model, dim)),
                TOOLS[tool],
                fixed(float(np.nanmean(error)), 3),
                figure(squared**0.5),
                f"{np.sum(abs(error) < 1.96 * stated)} of {len(error)}"
                + (f" ({nulls} null)" if nulls else ""),
                figure(seconds.mean()),
                saving(costs[0] / costs[-1]) if rows else "",
            ]
        )
    return rows, [costs[0] / cost for cost in costs[1:]]


@benchmark(minutes=11)
def evidence() -> Results:
    rows, headline = [], []
    quick = {case: (1, 1, 1) for case in RUNS if case[1] == HEADLINE_DIM}
    for (model, dim), runs in sized(RUNS, quick).items():
        own, ratios = trial(model, dim, runs)
        rows += own
        headline += ratios if dim == HEADLINE_DIM else []
    header = [
        "model",
        "parameters",
        "tool",
        "bias",
        "RMS error",
        "covered",
        "seconds",
        "tokui's cost",
    ]
    yield Table(header, rows)
    work = f"the free energy of an existing fit of {HEADLINE_DIM} parameters, to the same error"
    yield Headline(work, "bridgesampling", saving(*headline))
