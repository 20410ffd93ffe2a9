"""The headers of include/tokui as ctypes sees them. A test holds the two against each other."""

import ctypes
import os
import sys
from ctypes import CFUNCTYPE, POINTER, c_char, c_double, c_int, c_uint, c_uint64
from ctypes import c_char_p as text
from ctypes import c_size_t as size
from ctypes import c_ssize_t as stride
from ctypes import c_void_p as pointer
from pathlib import Path
from typing import Any

STRUCTS: dict[str, type[ctypes.Structure]] = {}
texts = POINTER(text)


def _struct(c_name: str, /, **fields: Any) -> type[ctypes.Structure]:
    members = {"_fields_": list(fields.items()), "__slots__": ()}
    STRUCTS[c_name] = type(c_name, (ctypes.Structure,), members)
    return STRUCTS[c_name]


OK, EINVAL, EDATA, EIO, ENOMEM, ENUMERIC, ECANCELLED = range(7)
FLOAT64, FLOAT32 = range(2)
LADDER_DEFAULT, LADDER_ON, LADDER_OFF = range(3)
RENDER_DETAILS = 1
RLCT_TEXT, RLCT_EXPLANATION, RLCT_JSON, RLCT_LATEX, RLCT_SVG, RLCT_HTML = range(6)

Progress = CFUNCTYPE(c_int, pointer, c_double)
Monitor = CFUNCTYPE(c_int, pointer, c_double, c_double, text, text)
Writer = CFUNCTYPE(c_int, pointer, pointer, size)
Density = CFUNCTYPE(c_int, pointer, pointer, POINTER(c_double), pointer)
Pointwise = CFUNCTYPE(c_int, pointer, pointer, pointer, size, pointer)
DensityOf = CFUNCTYPE(c_int, pointer, pointer, pointer, size, POINTER(c_double), pointer)
Outputs = CFUNCTYPE(c_int, pointer, pointer, pointer)
LogDensity = CFUNCTYPE(c_int, pointer, pointer, size, pointer, pointer)
NetworkLoss = CFUNCTYPE(c_int, pointer, pointer, size, c_int, POINTER(c_double))
Load = CFUNCTYPE(c_int, pointer, size)
DrawPrior = CFUNCTYPE(c_int, pointer, c_uint64, pointer)

ErrorRecord = _struct("tokui_error", status=c_int, message=c_char * 1024)
TableOptions = _struct(
    "tokui_table_options", size=size, separator=c_char, decimal=c_char, encoding=text, missing=text
)
Options = _struct(
    "tokui_options",
    size=size,
    seed=c_uint64,
    threads=size,
    progress=Progress,
    user=pointer,
    drop_missing=c_int,
    sampler=text,
    metric=text,
    precision=c_double,
    chains=size,
    warmup=size,
    iterations=size,
    budget=size,
    max_depth=size,
    acceptance=c_double,
    test=pointer,
    refit=c_int,
    kfold=size,
    group=text,
    temper=c_int,
    beta=c_double,
    predict=pointer,
    local=c_int,
    localization=c_double,
    step=c_double,
    batch=size,
    optimize=text,
    by=text,
    figures=c_int,
    cluster=pointer,
    criteria=text,
    route=text,
    time_limit=c_double,
    partial_results=c_int,
    monitor=Monitor,
    latent=c_int,
    latent_for=pointer,
    subsets=c_int,
    reserved=c_int,
    check=text,
    repair=text,
    future=size,
    subsample=size,
    level=c_double,
    average=text,
    keep=c_int,
    prior_only=c_int,
    replicates=c_int,
    reserved_too=c_int,
    at=text,
)
Network = _struct(
    "tokui_network",
    size=size,
    dim=size,
    n=size,
    user=pointer,
    weights=pointer,
    gradient=pointer,
    is_double=size,
    loss=NetworkLoss,
    checkpoints=size,
    load=Load,
    labels=texts,
)
LlcOptions = _struct(
    "tokui_llc_options",
    size=size,
    seed=c_uint64,
    progress=Progress,
    user=pointer,
    sampler=text,
    beta=c_double,
    localization=c_double,
    step=c_double,
    batch=size,
    chains=size,
    warmup=size,
    iterations=size,
    precision=c_double,
    budget=size,
    quick=c_int,
    reserved=c_int,
)
Model = _struct(
    "tokui_model",
    size=size,
    name=text,
    dim=size,
    n=size,
    user=pointer,
    log_prior=Density,
    log_lik=Density,
    improper=c_int,
    parameter_names=texts,
    pointwise=Pointwise,
    log_lik_of=DensityOf,
    draw_prior=DrawPrior,
    start=pointer,
    output_count=size,
    outputs=Outputs,
    unnormalised=size,
)
LooOptions = _struct(
    "tokui_loo_options",
    size=size,
    threads=size,
    seed=c_uint64,
    r_eff=c_double,
    groups=texts,
    group_count=size,
    groups_file=text,
    groups_column=text,
    encoding=text,
    progress=Progress,
    user=pointer,
)
LogLik = _struct(
    "tokui_log_lik",
    size=size,
    values=pointer,
    type=c_int,
    chains=size,
    draws=size,
    observations=size,
    chain_stride=stride,
    draw_stride=stride,
    observation_stride=stride,
    labels=texts,
    r_eff=pointer,
    chain=size,
    dimensions=pointer,
    dimension_count=size,
    observed=pointer,
)
Dimension = _struct("tokui_dimension", name=text, length=size, coordinates=texts)
LooQuery = _struct(
    "tokui_loo_query",
    size=size,
    kind=text,
    values=pointer,
    probabilities=pointer,
    probability_count=size,
    **dict.fromkeys(["estimates", "mcse", "pareto_k", "n_eff"], pointer),
)
DrawsOptions = _struct(
    "tokui_draws_options",
    size=size,
    separator=c_char,
    decimal=c_char,
    variable=text,
    fitted_params=text,
)
Sample = _struct(
    "tokui_sample",
    size=size,
    name=text,
    chains=size,
    draws=size,
    dim=size,
    values=pointer,
    user=pointer,
    log_density=LogDensity,
    has_gradient=size,
    lower=pointer,
    upper=pointer,
    parameter_names=texts,
    n=size,
    improper=text,
    unnormalised=text,
    stan_program=text,
    stan_propto=size,
    stan_trusted=size,
    pointwise=Outputs,
)
EvidenceOptions = _struct(
    "tokui_evidence_options",
    size=size,
    seed=c_uint64,
    threads=size,
    precision=c_double,
    budget=size,
    progress=Progress,
    user=pointer,
)
RlctOptions = _struct(
    "tokui_rlct_options",
    size=size,
    polynomial=text,
    ideal=text,
    family=text,
    model=text,
    prior=text,
    at=text,
    time_limit=c_double,
    progress=Progress,
    user=pointer,
    numeric=c_int,
    numeric_n=c_double,
    radius=c_double,
    seed=c_uint64,
    threads=size,
    **{"global": c_int, "reserved": c_int},
)
KlOptions = _struct("tokui_kl_options", size=size, seed=c_uint64, progress=Progress, user=pointer)
Experiment = _struct(
    "tokui_experiment",
    size=size,
    preset=text,
    truth=text,
    at=text,
    inputs=text,
    design=pointer,
    models=texts,
    model_count=size,
    n=POINTER(size),
    n_count=size,
    repeats=size,
    test_rows=size,
    ladder=c_int,
    **{"lambda": c_double},
    multiplicity=size,
    csv=text,
    fixed_inputs=c_int,
    reserved=c_int,
)


def _fallible(*arguments: Any) -> tuple[Any, ...]:
    return (c_int, *arguments, POINTER(ErrorRecord))


# Each function without its prefix: what it returns, then what it takes.
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "version": (text,),
    "text_free": (None, pointer),
    "respell": _fallible(text, text, pointer),
    "table_read": _fallible(text, pointer, pointer),
    "table_new": _fallible(text, size, pointer),
    "table_add_numbers": _fallible(pointer, text, pointer),
    "table_add_logicals": _fallible(pointer, text, pointer),
    "table_add_text": _fallible(pointer, text, texts),
    "table_add_strings": _fallible(pointer, text, texts),
    "table_add_levels": _fallible(pointer, text, pointer, texts, size),
    "table_rows": (size, pointer),
    "table_free": (None, pointer),
    "show_model": _fallible(pointer, text, pointer, pointer),
    "compare": _fallible(pointer, texts, size, pointer, pointer),
    "compare_models": _fallible(pointer, size, pointer, pointer),
    "fit": _fallible(pointer, text, pointer, pointer, pointer),
    "fit_model": _fallible(pointer, pointer, pointer, pointer),
    "llc": _fallible(pointer, pointer, pointer),
    "llc_json": _fallible(pointer, pointer),
    "llc_text": _fallible(pointer, pointer),
    "llc_report": _fallible(pointer, text, pointer),
    "llc_free": (None, pointer),
    "posterior_chains": (size, pointer),
    "posterior_draws": (size, pointer),
    "posterior_name": (text, pointer, size),
    "posterior_values": (pointer, pointer, size),
    "posterior_statistic": _fallible(pointer, text, pointer),
    "posterior_log_lik": _fallible(pointer, size, size, pointer),
    "posterior_response": (text, pointer, size),
    "posterior_observed": _fallible(pointer, pointer),
    "posterior_replicates": _fallible(pointer, pointer, pointer),
    "posterior_write_replicates": _fallible(pointer, Writer, pointer),
    "posterior_free": (None, pointer),
    "posterior_latent": _fallible(pointer, pointer, pointer),
    "latent_rows": (size, pointer),
    "latent_name": (text, pointer, size),
    "latent_values": (pointer, pointer, size),
    "latent_csv": _fallible(pointer, pointer),
    "latent_free": (None, pointer),
    "loo_new": _fallible(pointer, pointer),
    "loo_begin_model": _fallible(pointer, text),
    "loo_set_beta": _fallible(pointer, c_double),
    "loo_add_observations": _fallible(pointer, pointer),
    "loo_add_file": _fallible(pointer, text, pointer),
    "loo_add_sample": _fallible(pointer, pointer),
    "loo_finish": _fallible(pointer, pointer),
    "loo_free": (None, pointer),
    "loo_expect": _fallible(pointer, pointer, pointer, pointer),
    "result_pointwise": (pointer, pointer, size, text),
    "result_label": (text, pointer, size, size),
    "result_json": _fallible(pointer, c_uint, pointer),
    "result_text": _fallible(pointer, pointer),
    "result_render": _fallible(pointer, text, c_uint, pointer),
    "result_fit": _fallible(pointer, size, pointer, pointer, pointer),
    "result_predict": _fallible(pointer, pointer, pointer, pointer),
    "result_save": _fallible(pointer, Writer, pointer),
    "result_read": _fallible(text, pointer),
    "result_load": _fallible(text, text, size, pointer),
    "result_free": (None, pointer),
    "evidence": _fallible(pointer, pointer, pointer),
    "evidence_compare": _fallible(texts, texts, size, pointer),
    "rlct": _fallible(pointer, pointer),
    "rlct_render": _fallible(pointer, c_int, pointer),
    "rlct_free": (None, pointer),
    "kl": _fallible(text, text, pointer, pointer),
    "kl_number": _fallible(pointer, text, pointer, pointer),
    "kl_json": _fallible(pointer, pointer),
    "kl_text": _fallible(pointer, pointer),
    "kl_free": (None, pointer),
    "simulate": _fallible(pointer, pointer, pointer),
    "simulation_json": _fallible(pointer, pointer),
    "simulation_text": _fallible(pointer, pointer),
    "simulation_csv": _fallible(pointer, pointer),
    "simulation_data": _fallible(pointer, pointer),
    "simulation_free": (None, pointer),
    "result_report": _fallible(pointer, text, pointer),
    "simulation_report": _fallible(pointer, text, pointer),
    "report_html": (text, pointer),
    "report_figure": (text, pointer, size, texts),
    "report_free": (None, pointer),
}


def _load() -> ctypes.CDLL:
    name = "libtokui.dll" if sys.platform == "win32" else "libtokui.so"
    # An editable installation has the library in the second of two folders.
    places = [Path(folder, "lib", name) for folder in sys.modules["tokui"].__path__]
    installed = next(filter(Path.exists, places), places[0])
    path = os.environ.get("TOKUI_LIBRARY") or installed
    try:
        loaded = ctypes.CDLL(str(path))
    except OSError as cause:
        raise ImportError(
            f"cannot load libtokui ({cause}); install the package with pip, or point "
            f"TOKUI_LIBRARY to a build's {name}"
        ) from None
    for name, (result, *arguments) in FUNCTIONS.items():
        function = getattr(loaded, f"tokui_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()
