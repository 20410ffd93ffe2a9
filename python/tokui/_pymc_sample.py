"""A PyMC model with its trace, on the unconstrained scale."""

from typing import Any

import numpy as np

from ._call import Floats, InputError
from ._pymc import _DOUBTFUL_MASS, _Graph, _has_prior, _is_drawn_as_written, _is_improper
from ._sample import OVERRIDE, Sample, one_at_a_time


def _unconstrained(graph: _Graph, trace: Any) -> Floats:
    """A transform's bounds may be other variables, so each draw is transformed whole."""
    posterior = getattr(trace, "posterior", trace)
    variables = graph.model.free_RVs
    saved = []
    for variable in variables:
        if variable.name not in posterior:
            raise InputError(f"the trace has no draws of '{variable.name}'")
        values = posterior[variable.name].transpose("chain", "draw", ...).values
        saved.append(np.asarray(values, variable.dtype))
    transforms = [graph.model.rvs_to_transforms[variable] for variable in variables]
    free = [
        transform.forward(variable, *variable.owner.inputs) if transform else variable
        for variable, transform in zip(variables, transforms, strict=True)
    ]
    function = graph.function(variables, graph.flat(free), on_unused_input="ignore")
    shape = saved[0].shape[:2]
    draws = [function(*(values[at] for values in saved)) for at in np.ndindex(shape)]
    return np.reshape(draws, (*shape, -1))


def pymc_sample(trace: Any, model: Any) -> Sample:
    if discrete := [value.name for value in model.discrete_value_vars]:
        raise InputError(f"the parameters must be continuous, so sum out the discrete {discrete}")
    graph = _Graph(model)
    values = _unconstrained(graph, trace)
    names = [
        f"{variable.name}[{at}]" if np.ndim(point) else variable.name
        for variable, point in zip(model.free_RVs, graph.point.values(), strict=True)
        for at in range(np.size(point))
    ]
    if values.shape[-1] != len(names):
        raise InputError(f"the trace has {values.shape[-1]} parameters, and the model {len(names)}")
    is_normalised = _is_drawn_as_written(graph) and not _has_prior(graph, _DOUBTFUL_MASS)
    improper = (
        "the model has a flat prior, which makes a Bayes factor arbitrary. Give it a proper one, "
        f"and sample again. {OVERRIDE}"
    )
    unnormalised = (
        "the model has a potential, a custom or ICAR prior, or a transform such as `ordered` that "
        f"truncates one. from_pymc() finds a prior's missing constant. {OVERRIDE}"
    )
    return Sample(
        values=values,
        density=one_at_a_time(graph.density(model.basic_RVs + model.potentials)),
        name=model.name or None,
        parameter_names=names,
        improper=improper if _is_improper(graph) else None,
        unnormalised=None if is_normalised else unnormalised,
        make_pointwise=lambda _: graph.values(lambda: model.logp(model.observed_RVs, sum=False)),
    )
