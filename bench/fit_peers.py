"""The models of fit.py for nutpie (through PyMC) and NumPyro, each timed after its compilation."""

import os
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"

# Each parameter as (chain, draw, element).
Draws = dict[str, NDArray[np.float64]]


@dataclass
class Settings:
    chains: int
    warmup: int
    draws: int
    seed: int


@dataclass
class Run:
    draws: Draws
    seconds: float
    steps: int  # leapfrog steps, warm-up included
    start: float  # CPU seconds from the model's text to being able to draw

    @property
    def per_step(self) -> float:
        return self.seconds / self.steps


def pymc_model(name: str, data: dict[str, Any]) -> Any:
    import pymc as pm

    with pm.Model() as model:
        if name == "network":
            a, b = (pm.Normal(label, 0, 1, shape=data["H"]) for label in "ab")
            pm.Normal("y", pm.math.tanh(data["x"][:, None] * b) @ a, 1, observed=data["y"])
        elif name == "mixture":
            w = pm.Dirichlet("w", np.ones(data["K"]))
            v = pm.InverseGamma("v", 3, 20, shape=data["K"])
            mu = pm.Normal("mu", 20, pm.math.sqrt(v / 0.1))
            pm.NormalMixture("y", w, mu, sigma=pm.math.sqrt(v), observed=data["y"])
        else:
            a, b = pm.Normal("a", 0, 10), pm.Normal("b", 0, 10, shape=data["P"])
            pm.Bernoulli("y", logit_p=a + data["X"] @ b, observed=data["y"])
    return model


def run_nutpie(name: str, data: dict[str, Any], settings: Settings) -> Run:
    import nutpie

    begun = time.process_time()
    compiled = nutpie.compile_pymc_model(pymc_model(name, data))
    options = {"cores": 1, "seed": settings.seed, "progress_bar": False}
    nutpie.sample(compiled, draws=5, tune=5, chains=1, **options)
    ready = time.process_time()
    trace = nutpie.sample(
        compiled, draws=settings.draws, tune=settings.warmup, chains=settings.chains, **options
    )
    seconds = time.process_time() - ready
    steps = sum(
        int(trace[part]["n_steps"].sum()) for part in ("warmup_sample_stats", "sample_stats")
    )
    draws = {str(label): values.values for label, values in trace["posterior"].data_vars.items()}
    return Run(draws, seconds, steps, ready - begun)


def numpyro_model(name: str, data: dict[str, Any]) -> None:
    import jax.numpy as jnp
    from numpyro import distributions as dist
    from numpyro import sample

    if name == "network":
        a, b = (sample(label, dist.Normal(0, 1).expand([data["H"]])) for label in "ab")
        sample("y", dist.Normal(jnp.tanh(data["x"][:, None] * b) @ a, 1), obs=data["y"])
    elif name == "mixture":
        w = sample("w", dist.Dirichlet(jnp.ones(data["K"])))
        v = sample("v", dist.InverseGamma(3, 20).expand([data["K"]]))
        mu = sample("mu", dist.Normal(20, jnp.sqrt(v / 0.1)))
        law = dist.MixtureSameFamily(dist.Categorical(w), dist.Normal(mu, jnp.sqrt(v)))
        sample("y", law, obs=data["y"])
    else:
        a, b = sample("a", dist.Normal(0, 10)), sample("b", dist.Normal(0, 10).expand([data["P"]]))
        sample("y", dist.Bernoulli(logits=a + data["X"] @ b), obs=data["y"])


def run_numpyro(name: str, data: dict[str, Any], settings: Settings) -> Run:
    """In double precision like the others, with a whole chain as one compiled loop."""
    import jax
    from numpyro.infer import NUTS

    jax.config.update("jax_enable_x64", True)
    begun = time.process_time()
    kernel = NUTS(lambda: numpyro_model(name, data))

    def step(state: Any, _: None) -> tuple[Any, Any]:
        state = kernel.sample(state, (), {})
        return state, (kernel.postprocess_fn((), {})(state.z), state.num_steps)

    def chain(state: Any) -> Any:
        return jax.lax.scan(step, state, length=settings.warmup + settings.draws)[1]

    keys = jax.random.split(jax.random.PRNGKey(settings.seed), settings.chains)
    starts = [kernel.init(key, settings.warmup, model_args=(), model_kwargs={}) for key in keys]
    compiled = jax.jit(chain).lower(starts[0]).compile()
    ready = time.process_time()
    chains = [jax.block_until_ready(compiled(start)) for start in starts]
    seconds = time.process_time() - ready
    draws = {
        label: np.stack([values[label][settings.warmup :] for values, _ in chains])
        for label in chains[0][0]
    }
    return Run(draws, seconds, sum(int(steps.sum()) for _, steps in chains), ready - begun)
