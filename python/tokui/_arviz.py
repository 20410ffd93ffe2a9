"""Results in ArviZ's containers, for ArviZ 1 and the versions before it."""

import re
from typing import Any

import numpy as np

from ._call import Floats, InputError
from ._report import Record, optional


def _is_version_1(arviz: Any) -> bool:
    return not arviz.__version__.startswith("0.")


def _coordinate(labels: list[str]) -> list[int] | list[str]:
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in labels)
    return [int(label) for label in labels] if whole else labels


def tree(
    posterior: dict[str, Floats],
    axes: dict[str, list[list[str]]],
    statistics: dict[str, Floats],
    log_lik: Floats | None,
    responses: dict[str, tuple[Floats, Floats]],
    is_prior: bool,
) -> Any:
    """A DataTree or InferenceData of draws. Each response has its replicates, then its values."""
    arviz = optional("arviz", "to_arviz()")
    dims = {name: [f"{name}_dim_{a}" for a in range(len(axes[name]))] for name in posterior}
    coords = {
        dim: _coordinate(labels)
        for name in posterior
        for dim, labels in zip(dims[name], axes[name], strict=True)
    }
    sample_stats = {**statistics, "diverging": statistics["diverging"] == 1}
    groups: dict[str, Any] = {"prior": posterior}
    if not is_prior:
        groups = {"posterior": posterior, "sample_stats": sample_stats}
    if responses:
        kind = "prior_predictive" if is_prior else "posterior_predictive"
        groups[kind] = {name: pair[0] for name, pair in responses.items()}
        groups["observed_data"] = {name: pair[1] for name, pair in responses.items()}
        dims |= {name: ["observation"] for name in responses}
    if log_lik is not None:
        groups["log_likelihood"] = {"log_lik": log_lik}
        dims["log_lik"] = ["observation"]
    if _is_version_1(arviz):
        return arviz.from_dict(groups, coords=coords, dims=dims)
    return arviz.from_dict(**groups, coords=coords, dims=dims)


def _loo_fields(model: Record) -> dict[str, Any]:
    if model.get("elpd_loo") is None:
        raise InputError(f"{model.name} has no leave-one-out estimate")
    series, array = model.pointwise, optional("xarray", "to_arviz()").DataArray
    n = len(series.elpd_loo)
    coords = {"observation": series.get("label", range(n))}
    k = series.get("pareto_k")
    # az.compare pairs by position, so every model takes the first one's order.
    order = np.argsort(series.get("partner", range(n)))
    return {
        "elpd": model.elpd_loo,
        "se": model.se_elpd_loo,
        "p": model.p_loo,
        "n_samples": model.get("total_draws", 0),
        "n_data_points": n,
        "warning": any(warning.code == "high_pareto_k" for warning in model.warnings),
        "elpd_i": array(series.elpd_loo, coords, name="elpd_i")[order],
        "pareto_k": None if k is None else array(k, coords, name="pareto_k")[order],
        "scale": "log",
        "good_k": model.get("k_threshold", 0.7),
    }


def elpd_data(model: Record) -> Any:
    """One model's leave-one-out estimate as `az.loo(..., pointwise=True)` gives it."""
    arviz = optional("arviz", "to_arviz()")
    fields = _loo_fields(model)
    if not _is_version_1(arviz):
        older = {"elpd": "elpd_loo", "p": "p_loo", "elpd_i": "loo_i"}
        return arviz.ELPDData(list(fields.values()), [older.get(key, key) for key in fields])
    containers = optional("arviz_stats.utils", "to_arviz()")
    if hasattr(containers, "ELPDDataLOO"):
        return containers.ELPDDataLOO(**fields)
    return containers.ELPDData(kind="loo", **fields)
