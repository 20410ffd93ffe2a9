"""tokui.llc beside devinterp on deep linear networks, whose learning coefficient has a formula."""

import math
import warnings
from typing import Any

from results import Results, Table, benchmark, figure, fixed, saving
from running import sized, timed

WIDTHS = [18, 58, 183]
ROWS, BATCH, NOISE = 20000, 256, 0.1
SHORT, LONG = 200, 3200  # steps
USUAL = {"lr": 1e-4, "localization": 1.0}


def problem(width: int) -> tuple[Any, tuple[Any, Any]]:
    import torch

    torch.manual_seed(width)
    layers = [torch.nn.Linear(width, width, bias=False) for _ in range(3)]
    network = torch.nn.Sequential(*layers)
    with torch.no_grad():
        for layer in layers:
            layer.weight.normal_(0, width**-0.5)
        layers[1].weight[width // 3 :] = 0
        x = torch.randn(ROWS, width)
        return network, (x, network(x) + NOISE * torch.randn(ROWS, width))


def by_devinterp(network: Any, data: tuple[Any, Any], steps: int, **settings: float) -> float:
    """Its batches are slices, so that its time has next to none of a loader's."""
    import torch
    from devinterp.slt.sampler import estimate_learning_coeff_with_summary
    from torch.nn.functional import mse_loss
    from torch.utils.data import DataLoader

    rows: Any = range(ROWS - ROWS % BATCH)
    loader = DataLoader(rows, BATCH, collate_fn=lambda at: [p[at[0] : at[-1] + 1] for p in data])
    settings.setdefault("nbeta", BATCH / float(torch.tensor(BATCH).log()))
    try:
        summary = estimate_learning_coeff_with_summary(
            network,
            loader,
            evaluate=lambda model, batch: mse_loss(model(batch[0]), batch[1]),
            optimizer_kwargs=settings,
            num_chains=1,
            num_burnin_steps=steps // 2,
            num_draws=steps // 2,
            init_loss=mse_loss(network(data[0]), data[1]).item(),
            seed=1,
            verbose=False,
        )
    except RuntimeError:  # as it reports a loss of NaN
        return float("nan")
    return float(summary["llc/mean"])


def trial(width: int) -> tuple[list[str], list[str]]:
    """A row of the estimates, and one of the cost of a step."""
    import tokui
    from torch.nn.functional import mse_loss

    network, data = problem(width)
    family = f"deep_linear(widths={width}x{width}x{width}x{width}, true_rank={width // 3})"
    formula = float(tokui.rlct(family=family).lambda_ or math.nan)
    ours, untuned = timed(lambda: tokui.llc(network, mse_loss, data, progress=False))
    chosen = {"lr": ours.step, "localization": ours.localization, "nbeta": ROWS * ours.beta}
    usual, usual_run = timed(lambda: by_devinterp(network, data, LONG, **USUAL))
    _, short_run = timed(lambda: by_devinterp(network, data, SHORT, **chosen))
    alike, long_run = timed(lambda: by_devinterp(network, data, LONG, **chosen))
    theirs = 1e3 * (long_run.seconds - short_run.seconds) / (LONG - SHORT)
    plain = {key: ours[key] for key in ("step", "beta", "localization")}
    plain |= {"batch": BATCH, "chains": 1, "warmup": SHORT, "quick": True, "progress": False}
    short, short_run = timed(lambda: tokui.llc(network, mse_loss, data, iterations=SHORT, **plain))
    long, long_run = timed(lambda: tokui.llc(network, mse_loss, data, iterations=LONG, **plain))
    mine = 1e3 * (long_run.seconds - short_run.seconds) / (long.gradients - short.gradients)

    def error(estimate: float) -> str:
        return (
            "diverged" if math.isnan(estimate) else f"{fixed(100 * (estimate / formula - 1), 1)}%"
        )

    weights = f"{ours.dim:,}"
    estimates = [weights, fixed(formula, 1), error(float(ours)), figure(untuned.seconds)]
    estimates += [error(usual), figure(usual_run.seconds), error(alike)]
    return estimates, [weights, figure(mine), figure(theirs), saving(theirs / mine)]


@benchmark(minutes=4)
def llc() -> Results:
    warnings.simplefilter("ignore")
    estimates, steps = zip(*map(trial, sized(WIDTHS, WIDTHS[:1])), strict=True)
    header = ["weights", "formula", "tokui's error", "seconds", "devinterp's error", "seconds"]
    yield Table([*header, "its error at tokui's settings"], estimates)
    yield Table(["ms an SGLD step, by weights", "tokui", "devinterp", "tokui's cost"], steps)
