"""Making files of log-likelihood draws, and checking what `tokui loo` gives for them."""

import numpy as np
from scipy.signal import lfilter
from support import psis
from support.program import run_json


def log_lik(chains=4, draws=100, n=6, seed=0, memory=0.3, spread=0.2):
    """Normal data under autocorrelated draws of their mean: chain by draw by observation."""
    random = np.random.default_rng(seed)
    noise = random.normal(size=(chains, draws, 1)) * np.sqrt(1 - memory**2)
    means = spread * lfilter([1], [1, -memory], noise, axis=1)
    return -0.5 * (random.normal(size=n) - means) ** 2 - 0.9189385332046727


def save(path, array):
    np.save(path, array)
    return path


def rows(array, separator=","):
    return "".join(separator.join(map(repr, row)) + "\n" for row in np.asarray(array).tolist())


def stan_csv(chain, names=None, warmup=0, thin=1, model="m", settings=""):
    """One chain as CmdStan writes it. Saved warm-up rows hold NaN, so that their use shows."""
    names = names or [f"log_lik.{i + 1}" for i in range(chain.shape[1])]
    around = np.ones((len(chain), 1))
    return (
        f"# stan_version_major = 2\n# model = {model}\n# method = sample (Default)\n"
        f"#     num_samples = {len(chain) * thin}\n#     num_warmup = {warmup or 1000}\n"
        f"#     save_warmup = {int(warmup > 0)}\n#     thin = {thin}\n{settings}"
        f"lp__,{','.join(names)},log_lik_sum\n"
        + rows(np.full((-(-warmup // thin), len(names) + 2), np.nan))
        + "# Adaptation terminated\n# Step size = 0.5\n"
        + rows(np.hstack([-7 * around, chain, around]))
        + "# \n#  Elapsed Time: 0.1 seconds (Warm-up)\n"
    )


def generated_csv(chain, fitted_params, chains=1):
    """As CmdStan's generate_quantities writes it: a row for each of another run's, and no marks."""
    return (
        "# stan_version_major = 2\n# model = m\n# method = generate_quantities\n"
        f"#     fitted_params = {fitted_params}\n#     num_chains = {chains}\n# id = 1 (Default)\n"
        + ",".join(f"log_lik.{i + 1}" for i in range(chain.shape[1]))
        + "\n"
        + rows(chain)
    )


def stan_files(folder, chains, stem="fit", **options):
    paths = [folder / f"{stem}_{c + 1}.csv" for c in range(len(chains))]
    for path, chain in zip(paths, chains, strict=True):
        path.write_text(stan_csv(chain, **options))
    return paths


def loo(*arguments, **options):
    """The one model of a run, with its pointwise values."""
    (model,) = run_json("loo", *arguments, "--pointwise", **options)["models"]
    return model


def assert_same(got, want, tolerance=1e-9):
    """Null stands for any value that is not finite, which R writes as text."""
    got = np.atleast_1d(np.array(got, float))
    want = np.array([np.nan if w == "NA" else float(w) for w in np.atleast_1d(np.array(want, "O"))])
    assert got.shape == want.shape
    finite = np.isfinite(want)
    np.testing.assert_array_equal(np.isfinite(got), finite)
    scale = np.maximum(1, abs(want[finite]))
    np.testing.assert_allclose(got[finite] / scale, want[finite] / scale, rtol=0, atol=tolerance)


def assert_criteria_of(model, array, r_eff=None):
    want = psis.pointwise(array, r_eff)
    assert_same(model["elpd_tis"], want.pop("elpd_tis").sum())
    assert_same(model["elpd_loo"], want["elpd_loo"].sum())
    for key, values in want.items():
        assert_same(model["pointwise"][key], values)
