"""Sampling the models of fit-models/ by CmdStan, nutpie and NumPyro, timed after compilation."""

import fcntl
import hashlib
import json
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from running import PEERS, ROOT, measure, sized

MODELS = ROOT / "bench" / "fit-models"
DEFAULT_CHAINS, DEFAULT_DRAWS = 4, 1000
DEFAULT_WARMUP = {"CmdStan": 1000, "nutpie": 400, "NumPyro": 1000}

# Each parameter as (chain, draw, element).
Draws = dict[str, NDArray[np.float64]]


@dataclass
class Settings:
    chains: int
    warmup: int
    draws: int
    seed: int = 1
    recompile: bool = False


@dataclass
class Run:
    draws: Draws
    seconds: float
    steps: int  # leapfrog steps, warm-up included
    start: float  # CPU seconds from the model's text to being able to draw

    @property
    def per_step(self) -> float:
        return self.seconds / self.steps


def read_stan_csv(path: Path) -> Draws:
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    stems = np.array([name.split(".")[0] for name in lines[0].split(",")])
    values = np.loadtxt(lines[1:], delimiter=",")
    return {stem: values[:, stems == stem] for stem in set(stems) - {"log_lik"}}


def stack_chains(paths: list[Path], settings: Settings) -> Draws:
    chains = [read_stan_csv(path) for path in paths]
    return {
        name: np.concatenate([chain[name] for chain in chains]).reshape(
            settings.chains, -1, chains[0][name].shape[-1]
        )
        for name in chains[0]
    }


def compile_stan(name: str, recompile: bool) -> tuple[Path, float]:
    """The program, which is kept for later runs, and the CPU seconds spent on it now."""
    source = MODELS / f"{name}.stan"
    folder = PEERS / "stan-programs" / hashlib.sha256(source.read_bytes()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / name
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if program.exists() and not recompile:
            return program, 0
        shutil.copy(source, folder)
        make = ["micromamba", "run", "-p", PEERS, "make", "-s", "-C", PEERS / "bin" / "cmdstan"]
        return program, measure(*make, program).seconds


def run_cmdstan(name: str, data: dict[str, Any], settings: Settings) -> Run:
    program, compilation = compile_stan(name, settings.recompile)
    with tempfile.TemporaryDirectory() as folder:
        inputs = Path(folder) / "data.json"
        inputs.write_text(json.dumps({k: np.asarray(v).tolist() for k, v in data.items()}))
        paths = [Path(folder) / f"{chain}.csv" for chain in range(settings.chains)]
        lengths = f"num_warmup={settings.warmup}", f"num_samples={settings.draws}"
        seconds = sum(
            measure(
                *(program, "sample", *lengths, "save_warmup=true"),
                *(f"id={chain + 1}", "random", f"seed={settings.seed}"),
                *("data", f"file={inputs}", "output", f"file={path}", "refresh=0"),
            ).seconds
            for chain, path in enumerate(paths)
        )
        draws = stack_chains(paths, settings)
    kept = {label: values[:, settings.warmup :] for label, values in draws.items()}
    return Run(kept, seconds, int(draws["n_leapfrog__"].sum()), compilation)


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
        elif name == "slopes":
            a, b = (pm.Normal(label, 0, 10) for label in "ab")
            a_sd, b_sd, noise = (pm.HalfNormal(label, 1) for label in ("a_sd", "b_sd", "noise"))
            u, v = (pm.Normal(label, 0, 1, shape=data["G"]) for label in "uv")
            mean = (a + a_sd * u)[data["g"] - 1] + (b + b_sd * v)[data["g"] - 1] * data["x"]
            pm.Normal("y", mean, noise, observed=data["y"])
        elif name == "reduced_rank":
            a, b = (pm.Normal(label, 0, 10, shape=(5, 5)) for label in "AB")
            pm.Normal("Y", data["X"] @ (a @ b), 1, observed=data["Y"])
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
        mixture = dist.MixtureSameFamily(dist.Categorical(w), dist.Normal(mu, jnp.sqrt(v)))
        sample("y", mixture, obs=data["y"])
    elif name == "slopes":
        a, b = (sample(label, dist.Normal(0, 10)) for label in "ab")
        a_sd, b_sd, noise = (
            sample(label, dist.HalfNormal()) for label in ("a_sd", "b_sd", "noise")
        )
        u, v = (sample(label, dist.Normal(0, 1).expand([data["G"]])) for label in "uv")
        mean = (a + a_sd * u)[data["g"] - 1] + (b + b_sd * v)[data["g"] - 1] * data["x"]
        sample("y", dist.Normal(mean, noise), obs=data["y"])
    elif name == "reduced_rank":
        a, b = (sample(label, dist.Normal(0, 10).expand([5, 5])) for label in "AB")
        sample("Y", dist.Normal(data["X"] @ (a @ b), 1), obs=data["Y"])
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


SAMPLERS = {"CmdStan": run_cmdstan, "nutpie": run_nutpie, "NumPyro": run_numpyro}


def at_defaults(peer: str, name: str, data: dict[str, Any], chains: int) -> Run:
    """So many chains of the peer's default length, with the seconds that four of them take."""
    settings = sized(
        Settings(chains, DEFAULT_WARMUP[peer], DEFAULT_DRAWS), Settings(chains, 30, 50)
    )
    run = SAMPLERS[peer](name, data, settings)
    run.seconds *= DEFAULT_CHAINS / chains
    return run
