"""A NumPyro model, as a tokui.Model or with its samples, on the unconstrained scale."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from ._call import Floats, InputError
from ._model import Model
from ._report import optional
from ._sample import OVERRIDE, Sample

# JAX compiles once for each shape, so points go in batches of one size.
_BATCH = 64

Sites = dict[str, dict[str, Any]]


class _Program:
    """A model with its arguments, as functions of one flat vector."""

    def __init__(self, model: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        self.numpyro = optional("numpyro", "a NumPyro model")
        self.jax = optional("jax", "a NumPyro model")
        self.families = self.numpyro.distributions
        self.call = functools.partial(model, *args, **kwargs)
        self._survey()

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        compiled = self.jax.jit(function)
        return lambda *arguments: self.jax.tree_util.tree_map(np.asarray, compiled(*arguments))

    def _sites(self, value_of: Callable[[dict[str, Any]], Any], key: Any = 0) -> Sites:
        def substitute(site: dict[str, Any]) -> Any:
            return value_of(site) if site["type"] == "sample" and not site["is_observed"] else None

        handlers = self.numpyro.handlers
        model = handlers.substitute(handlers.seed(self.call, key), substitute_fn=substitute)
        return dict(handlers.trace(model).get_trace())

    def _bijection(self, site: dict[str, Any]) -> Any:
        return self.families.biject_to(site["fn"].support)

    def _survey(self) -> None:
        self.shapes: dict[str, tuple[int, ...]] = {}

        def origin(site: dict[str, Any]) -> Any:
            if site["fn"].support.is_discrete:
                raise InputError(f"the parameters must be continuous, so sum out '{site['name']}'")
            shape = tuple(site["kwargs"].get("sample_shape", ())) + site["fn"].shape()
            self.shapes[site["name"]] = self._bijection(site).inverse_shape(shape)
            return self._bijection(site)(self.jax.numpy.zeros(self.shapes[site["name"]]))

        self.sites = self._sites(origin)
        for name, site in self.sites.items():
            if site["type"] == "plate" and site["args"][1] not in (None, site["args"][0]):
                raise InputError(f"the plate '{name}' is subsampled; give it all the rows")
        samples = {name: site for name, site in self.sites.items() if site["type"] == "sample"}
        self.factors = [name for name in samples if self._is(name, self.families.Unit)]
        self.observed = [n for n in samples if n not in self.shapes and n not in self.factors]
        self.scaled = [name for name, site in samples.items() if site["scale"] is not None]
        if not self.shapes or not (self.observed or self.factors):
            raise InputError("the model needs both latent and observed sites; give it its data")
        self.dim = sum(map(math.prod, self.shapes.values()))

    def _layers(self, name: str) -> list[Any]:
        layers = [self.sites[name]["fn"]]
        while hasattr(layers[-1], "base_dist"):
            layers.append(layers[-1].base_dist)
        return layers

    def _is(self, name: str, family: type) -> bool:
        return any(isinstance(layer, family) for layer in self._layers(name))

    def _mask(self, name: str) -> Any:
        masks = [each._mask for each in self._layers(name) if hasattr(each, "_mask")]
        return functools.reduce(np.logical_and, masks, np.True_)

    def flat_prior(self) -> str | None:
        flat = self.families.ImproperUniform
        names = (n for n in self.shapes if self._is(n, flat) or not np.all(self._mask(n)))
        return next(names, None)

    def run(self, w: Any) -> tuple[Sites, Any]:
        """The sites at w, and the log of the Jacobian."""
        ends = np.cumsum([math.prod(shape) for shape in self.shapes.values()])
        pieces = dict(zip(self.shapes, self.jax.numpy.split(w, ends[:-1]), strict=True))
        jacobians = []

        def constrained(site: dict[str, Any]) -> Any:
            free = pieces[site["name"]].reshape(self.shapes[site["name"]])
            value = self._bijection(site)(free)
            jacobians.append(self._bijection(site).log_abs_det_jacobian(free, value).sum())
            return value

        return self._sites(constrained), sum(jacobians)

    def terms(self, site: dict[str, Any]) -> Any:
        terms = site["fn"].log_prob(site["value"])
        return terms if site["scale"] is None else site["scale"] * terms

    def log_density(self, names: Sequence[str], w: Any) -> Any:
        sites, jacobian = self.run(w)
        total = sum(self.terms(sites[name]).sum() for name in names)
        return total + jacobian if names[0] in self.shapes else total

    def pointwise(self, names: Sequence[str], w: Any) -> Any:
        sites, columns = self.run(w)[0], []
        for name in names:
            terms = self.terms(sites[name])
            kept = np.broadcast_to(self._mask(name), terms.shape)
            columns.append(terms.ravel()[np.flatnonzero(kept)])
        return self.jax.numpy.concatenate(columns)

    def unconstrained(self, values: Mapping[str, Any] | None, key: Any = 0) -> Any:
        """The w of the latent sites' values, or with None of a draw from their priors."""
        sites = self._sites(lambda site: None if values is None else values[site["name"]], key)
        free = [self._bijection(sites[name]).inv(sites[name]["value"]) for name in self.shapes]
        return self.jax.numpy.concatenate([piece.ravel() for piece in free])


def _names(shapes: Mapping[str, tuple[int, ...]]) -> list[str]:
    return [
        f"{name}[{','.join(map(str, place))}]" if shape else name
        for name, shape in shapes.items()
        for place in np.ndindex(shape)
    ]


def from_numpyro(
    model: Callable[..., Any],
    /,
    *args: Any,
    name: str | None = None,
    factors: Literal["prior", "likelihood"] | None = None,
    **kwargs: Any,
) -> Model:
    """Compiles a NumPyro model for compare and fit, which give it a free energy, WBIC and lambda.

    Each element of each observed site is one observation, unless it is masked; a multivariate
    distribution counts once for each vector.

    Args:
        model: a function whose latent sites are continuous. `args` and `kwargs` are passed to it,
            and must include the observed data.
        name: what results call it; by default the function's name.
        factors: whether the model's numpyro.factor terms belong to the "prior" or the "likelihood".
    """
    program = _Program(model, args, kwargs)
    if factors not in ("prior", "likelihood", None) or (program.factors and factors is None):
        raise InputError(
            f"the factors {program.factors} could belong to the prior or to the likelihood. Pass "
            "factors='prior' or factors='likelihood'"
        )
    prior = [*program.shapes, *(program.factors if factors == "prior" else [])]
    likelihood = program.observed + (program.factors if factors == "likelihood" else [])
    if not likelihood:
        raise InputError("the model has no observed site; give it its data")
    jax = program.jax
    shown = [
        *program.shapes,
        *(n for n, s in program.sites.items() if s["type"] == "deterministic"),
    ]

    def density(names: list[str]) -> Any:
        return program.compile(jax.value_and_grad(functools.partial(program.log_density, names)))

    def outputs(w: Any) -> Any:
        sites = program.run(w)[0]
        return jax.numpy.concatenate([jax.numpy.ravel(sites[each]["value"]) for each in shown])

    pointwise = program.compile(functools.partial(program.pointwise, likelihood))
    draw = program.compile(lambda seed: program.unconstrained(None, jax.random.PRNGKey(seed)))
    improper = program.flat_prior() is not None
    is_drawn_as_written = not (improper or set(prior) & {*program.factors, *program.scaled})
    return Model(
        name=name or getattr(model, "__name__", None),
        dim=program.dim,
        n=len(pointwise(np.zeros(program.dim))),
        log_prior=density(prior),
        log_lik=density(likelihood),
        pointwise=pointwise,
        draw_prior=(lambda rng: draw(rng.integers(2**31))) if is_drawn_as_written else None,
        improper=improper,
        unnormalised=not is_drawn_as_written,
        outputs=program.compile(outputs),
        parameter_names=_names({each: np.shape(program.sites[each]["value"]) for each in shown}),
    )


def _in_batches(function: Callable[[Floats], Any], points: Floats) -> list[Floats]:
    padded = np.resize(points, (-(-len(points) // _BATCH), _BATCH, points.shape[1]))
    parts = zip(*(function(batch) for batch in padded), strict=True)
    return [np.concatenate(part)[: len(points)] for part in parts]


def _draws_of(program: _Program, samples: Mapping[str, Any]) -> Floats:
    saved = {}
    for name in program.shapes:
        if name not in samples:
            raise InputError(f"the samples have no draws of '{name}'")
        values, shape = (
            np.asarray(samples[name], np.float64),
            np.shape(program.sites[name]["value"]),
        )
        runs = values.shape[: values.ndim - len(shape)]
        if len(runs) not in (1, 2) or runs + shape != values.shape:
            raise InputError(
                f"'{name}' has shape {shape} in the model, but its draws {values.shape}"
            )
        saved[name] = values.reshape(-1, *shape)
    free = program.compile(program.jax.vmap(program.unconstrained))(saved)
    return np.reshape(free, (-1, runs[-1], program.dim))


def numpyro_sample(
    samples: Any, model: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Sample:
    if hasattr(samples, "get_samples"):
        model = model or samples.sampler.model
        args, kwargs = (args, kwargs) if args or kwargs else (samples._args, samples._kwargs)
        samples = samples.get_samples(group_by_chain=True)
    program = _Program(model, args, kwargs)
    jax = program.jax
    joint = functools.partial(
        program.log_density, [*program.shapes, *program.observed, *program.factors]
    )
    functions = [
        program.compile(jax.vmap(function))
        for function in (lambda w: (joint(w),), jax.value_and_grad(joint))
    ]

    def density(points: Floats, with_gradients: bool) -> tuple[Floats, Floats]:
        found = _in_batches(functions[with_gradients], points)
        return found[0], found[-1]

    flat, odd = program.flat_prior(), program.factors + program.scaled
    return Sample(
        values=_draws_of(program, samples),
        density=density,
        name=getattr(model, "__name__", None),
        parameter_names=_names(program.shapes),
        make_pointwise=lambda _: program.compile(
            functools.partial(program.pointwise, program.observed or program.factors)
        ),
        improper=f"'{flat}' has a flat prior, which makes a Bayes factor arbitrary. Give it a "
        f"proper prior, and sample again. {OVERRIDE}"
        if flat
        else None,
        unnormalised=f"'{odd[0]}' is a factor or is scaled, which may leave the prior or the "
        f"likelihood without its constant. {OVERRIDE}"
        if odd
        else None,
    )
