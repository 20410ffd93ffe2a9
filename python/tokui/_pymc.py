"""A PyMC model as a tokui.Model."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np

from ._call import Floats, InputError
from ._model import Model, ValueAndGradient
from ._report import optional

# Distributions, by the start of their operation's name. CAR's draws do not follow its density, and
# LKJ's constant and support differ among PyMC's versions.
_DOUBTFUL_DRAWS = ("CAR", "LKJ")
# A user's density may lack its constant, and an angle's repeats along the whole line.
_DOUBTFUL_MASS = ("CustomDist", "VonMises")


class _Graph:
    """Compiles expressions of a model's free variables as functions of one flat vector."""

    def __init__(self, model: Any) -> None:
        self.pymc = optional("pymc", "from_pymc()")
        self.tensor = optional("pytensor.tensor", "from_pymc()")
        self.tools = optional("pytensor.graph", "from_pymc()")
        self.model = model
        point = model.initial_point(random_seed=0)
        self.point = {value.name: point[value.name] for value in model.value_vars}

    def flat(self, expressions: list[Any]) -> Any:
        return self.tensor.concatenate([each.ravel() for each in expressions]).astype("float64")

    def compile(self, build: Callable[[], list[Any]]) -> Callable[[Floats], Any]:
        tools = self.pymc.pytensorf
        outputs, w = tools.join_nonshared_inputs(self.point, build(), self.model.value_vars)
        function = self.function([w], outputs, on_unused_input="ignore")
        function.trust_input = True
        return lambda point: function(point.astype(w.dtype, copy=False))

    def function(self, inputs: list[Any], outputs: Any, **options: Any) -> Any:
        tools = self.pymc.pytensorf
        return (getattr(tools, "compile", None) or tools.compile_pymc)(inputs, outputs, **options)

    def density(self, terms: list[Any]) -> Callable[[Floats], ValueAndGradient]:
        def value_and_gradient() -> list[Any]:
            value = self.pymc.pytensorf.rewrite_pregrad(self.model.logp(terms))
            gradients = self.tensor.grad(value, self.model.value_vars, disconnected_inputs="ignore")
            return [value, self.flat(gradients)]

        return self.compile(value_and_gradient)

    def values(self, build: Callable[[], list[Any]]) -> Callable[[Floats], Any]:
        function = self.compile(lambda: [self.flat(build())])
        return lambda point: function(point)[0]

    def given_data(self, expressions: list[Any]) -> list[Any]:
        """With the data in place of each observed variable, as the prior's density has them."""
        data = {
            variable: variable.type.filter_variable(self.model.rvs_to_values[variable])
            for variable in self.model.observed_RVs
        }
        return list(self.tools.graph_replace(expressions, data, strict=False))

    def nodes_behind(self, expressions: list[Any]) -> Iterator[Any]:
        """Those within a distribution that is made of others too."""
        for variable in self.tools.ancestors(expressions, self.model.observed_RVs):
            if variable.owner and variable not in self.model.observed_RVs:
                yield variable.owner
                yield from self.nodes_behind(getattr(variable.owner.op, "inner_outputs", []))

    def prior_sampler(self) -> Callable[["np.random.Generator"], Any] | None:
        """None where PyMC cannot draw, so that the library samples the prior by its density."""
        drawn = []
        for variable in self.model.free_RVs:
            transform = self.model.rvs_to_transforms[variable]
            drawn.append(
                transform.forward(variable, *variable.owner.inputs) if transform else variable
            )
        function = self.function([], self.given_data([self.flat(drawn)])[0])
        streams = [
            shared
            for shared in function.get_shared()
            if isinstance(shared.get_value(borrow=True), np.random.Generator)
        ]

        def draw(generator: np.random.Generator) -> Any:
            self.pymc.pytensorf.reseed_rngs(streams, int(generator.integers(2**63)))
            return function()

        try:
            draw(np.random.default_rng(0))
        except NotImplementedError:
            return None
        return draw

    def outputs(self, start: Floats) -> tuple[Callable[[Floats], Any], list[str]]:
        """The free and deterministic variables as the user wrote them, and their entries' names."""
        variables = self.model.free_RVs + self.model.deterministics
        function = self.compile(lambda: self.model.replace_rvs_by_values(variables))
        names = []
        for variable, value in zip(variables, function(start), strict=True):
            names += self._names(variable.name, np.shape(value))
        return lambda point: np.concatenate([np.ravel(x) for x in function(point)]), names

    def _names(self, name: str, shape: tuple[int, ...]) -> list[str]:
        dims = self.model.named_vars_to_dims.get(name) or [None] * len(shape)
        axes = []
        for dim, length in zip(dims, shape, strict=True):
            labels = [str(label) for label in self.model.coords.get(dim) or []]
            axes.append(labels if len(set(labels)) == length else list(map(str, range(length))))
        places = (",".join(place) for place in itertools.product(*axes))
        return [f"{name}[{place}]" if shape else name for place in places]


def _check(model: Any, potentials: str | None) -> None:
    if not hasattr(model, "observed_RVs"):
        raise TypeError(f"from_pymc() takes a pymc.Model, not {type(model).__name__}")
    if discrete := [value.name for value in model.discrete_value_vars]:
        raise InputError(f"the sampler needs gradients, so sum out the discrete {discrete}")
    if not model.free_RVs or not model.observed_RVs:
        raise InputError("the model needs both free and observed variables")
    if potentials not in ("prior", None) or (model.potentials and potentials is None):
        raise InputError(
            f"the potentials {[each.name for each in model.potentials]} could belong to the prior "
            "or to the likelihood. Pass potentials='prior', or write a likelihood term as a "
            "pm.CustomDist with observed data"
        )


def _is_connected(adjacency: Any) -> bool:
    reached, frontier = {0}, [0]
    while frontier:
        new = set(map(int, np.flatnonzero(adjacency[frontier.pop()]))) - reached
        reached |= new
        frontier += new
    return len(reached) == len(adjacency)


def _is_improper(graph: _Graph) -> bool:
    """Whether the prior is flat in some direction."""
    pymc = graph.pymc
    # PyMC counts the whole density of a partly observed vector as likelihood.
    flat = (pymc.Flat, pymc.HalfFlat, pymc.distributions.distribution.PartialObservedRV)
    for node in graph.nodes_behind(graph.model.free_RVs):
        if isinstance(node.op, flat):
            return True
        if isinstance(node.op, pymc.ICAR):
            adjacency = node.inputs[-3].eval()  # before sigma and zero_sum_stdev
            if not _is_connected(adjacency.reshape(-1, *adjacency.shape[-2:])[0]):
                return True
    return False


def _has_prior(graph: _Graph, kinds: tuple[str, ...]) -> bool:
    names = (type(node.op).__name__ for node in graph.nodes_behind(graph.model.free_RVs))
    return any(name.lstrip("_").startswith(kinds) for name in names)


def _is_drawn_as_written(graph: _Graph) -> bool:
    """Whether forward draws follow the prior: a transform such as `ordered` truncates it."""
    default = graph.pymc.distributions.transforms._default_transform
    for variable in graph.model.free_RVs:
        transform = graph.model.rvs_to_transforms[variable]
        usual = default(variable.owner.op, variable)
        if transform is not usual and not (transform and usual and _same_kind(transform, usual)):
            return False
    return not graph.model.potentials and not _has_prior(graph, _DOUBTFUL_DRAWS)


def _same_kind(transform: Any, usual: Any) -> bool:
    """Bounded distributions make a transform for each variable, from one function of bounds."""
    if hasattr(usual, "zerosum_axes"):
        return type(transform) is type(usual) and transform.zerosum_axes == usual.zerosum_axes
    code = [getattr(getattr(t, "args_fn", None), "__code__", None) for t in (transform, usual)]
    return code[0] is not None and code[0] is code[1]


def from_pymc(
    model: Any, *, name: str | None = None, potentials: Literal["prior"] | None = None
) -> Model:
    """Compiles a PyMC model for compare and fit, which give it a free energy, WBIC and lambda.

    Each element of each observed variable is one observation; a multivariate distribution counts
    once for each vector.

    Args:
        model: a pymc.Model whose free variables are continuous.
        name: what results call it; by default the model's own name.
        potentials: "prior" says that the model's pm.Potential terms belong to the prior.
    """
    _check(model, potentials)
    graph = _Graph(model)
    improper = _is_improper(graph)
    draw_prior = graph.prior_sampler() if not improper and _is_drawn_as_written(graph) else None
    pointwise = graph.values(lambda: model.logp(model.observed_RVs, sum=False))
    start = np.concatenate([value.ravel() for value in graph.point.values()]).astype(np.float64)
    outputs, names = graph.outputs(start)
    return Model(
        name=name or model.name or None,
        dim=len(start),
        n=len(pointwise(start)),
        log_prior=graph.density(model.free_RVs + model.potentials),
        log_lik=graph.density(model.observed_RVs),
        pointwise=pointwise,
        draw_prior=draw_prior,
        start=start,
        improper=improper,
        unnormalised=draw_prior is None or _has_prior(graph, _DOUBTFUL_MASS),
        outputs=outputs,
        parameter_names=names,
    )
