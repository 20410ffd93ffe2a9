"""The free energy of another sampler's posterior, and comparisons of such results."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from . import _abi
from ._arguments import encode_all, filled, suggesting_names
from ._call import Floats, Handle, call
from ._numpyro import numpyro_sample
from ._pymc_sample import pymc_sample
from ._result import Result
from ._sample import Sample, SampleStruct, array_sample
from ._stan import stan_sample
from ._watch import ProgressOption, Watch


def _is_model(value: Any) -> bool:
    return callable(value) or hasattr(value, "observed_RVs") or hasattr(value, "param_unc_names")


def _sample_of(
    draws: Any,
    log_density: Any,
    model: Any,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    vectorized: bool,
) -> Sample:
    """A model may also take the function's place, or come first."""
    if model is not None and log_density is not None:
        raise TypeError("give log_density or model, not both")
    source = log_density if model is None else model
    if _is_model(draws) and source is not None:
        draws, source = source, draws
    if hasattr(source, "observed_RVs"):
        return pymc_sample(draws, source)
    if hasattr(source, "param_unc_names"):
        return stan_sample(draws, source)
    if hasattr(draws, "get_samples") or (callable(source) and isinstance(draws, Mapping)):
        return numpyro_sample(draws, source, args, kwargs)
    if not callable(source):
        raise TypeError(
            "draws need their log_density, or their model: of PyMC, NumPyro or BridgeStan"
        )
    return array_sample(draws, lambda point: source(point, *args, **kwargs), vectorized)


@suggesting_names
def evidence(
    draws: Any,
    log_density: Callable[[Floats], Any] | None = None,
    *,
    model: Any = None,
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    vectorized: bool = False,
    name: str | None = None,
    n: int | None = None,
    normalised: bool = False,
    precision: float | None = None,
    budget: int | None = None,
    seed: int = 1,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Result:
    """The free energy, or minus the log marginal likelihood, from draws that you already have.

    The result has `free_energy` and `mcse_free_energy`, and compare() ranks several.

    Args:
        draws: an array of shape (chain, draw, dim) or (draw, dim), a PyMC trace, a NumPyro MCMC
            object or its samples, or a CmdStanPy fit.
        log_density: for an array, a function from one point to the log of prior times likelihood
            with every constant, or to that and its gradient. -inf marks a point outside the
            support.
        model: for the others, the PyMC, NumPyro or BridgeStan model. An MCMC object has its own.
        args: further arguments of the function or of the NumPyro model, as are `kwargs`.
        lower: for an array, each parameter's bound, or -inf; `upper` likewise.
        vectorized: the function takes many points, one a row, and gives arrays.
        name: what results call the model.
        n: the number of observations, so that a comparison can check it.
        normalised: vouch for the model's constants, where they are put in doubt.
        precision: the error of the free energy to run until; by default 0.1.
        budget: the evaluations of the density to stop at; by default 500,000.
        seed: the same seed gives the same result.
        threads: by default one for each core. The density is called on this thread alone.
        progress: True for a bar, False for none, or a function of the share done.
    """
    sample = _sample_of(draws, log_density, model, args, kwargs or {}, vectorized)
    for field, value in {"lower": lower, "upper": upper, "name": name, "n": n}.items():
        if value is not None:
            setattr(sample, field, value)
    if normalised:
        sample.improper = sample.unnormalised = None
        sample.stan_trusted = True
    watch, handle = Watch(progress), Handle("result")
    given = {"precision": precision, "budget": budget, "seed": seed, "threads": threads}
    options = filled(_abi.EvidenceOptions, {**given, "progress": watch.progress})
    with watch:
        call("evidence", SampleStruct(sample, watch), ctypes.byref(options), handle.place)
    result = Result(handle)
    result._warn()
    return result


@suggesting_names
def sampled(
    draws: Any,
    log_density: Callable[[Floats], Any] | None = None,
    pointwise: Callable[[Floats], ArrayLike] | None = None,
    *,
    model: Any = None,
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
) -> Sample:
    """Draws with their density, for loo(), which then repairs high Pareto k by moment matching.

    With an array of draws, `pointwise` gives each observation's log-likelihood at one point. The
    other arguments are those of evidence(), but here the density needs no constants.
    """
    keywords = kwargs or {}
    sample = _sample_of(draws, log_density, model, args, keywords, vectorized=False)
    sample.lower, sample.upper = lower, upper
    if pointwise is not None:
        sample.make_pointwise = lambda _: lambda point: pointwise(point, *args, **keywords)
    return sample


def results_among(operands: Sequence[object]) -> list[tuple[str | None, Result]]:
    """The operands with any names if they are Results or dicts of them, and else nothing."""
    named: list[tuple[str | None, object]] = []
    for operand in operands:
        named += operand.items() if isinstance(operand, dict) else [(None, operand)]
    results = [(name, each) for name, each in named if isinstance(each, Result)]
    if 0 < len(results) < len(named):
        raise TypeError("results can be compared with other results only")
    return results


def compare_results(results: Sequence[tuple[str | None, Result]]) -> Result:
    texts = encode_all((result._json for _, result in results), "a result")
    names = encode_all((name for name, _ in results), "a model's name", missing=True)
    handle = Handle("result")
    call("evidence_compare", texts, names, len(results), handle.place)
    result = Result(handle)
    result._warn()
    return result
