"""The verbs that sample: compare and fit."""

import contextlib
import ctypes
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _abi
from ._arguments import FilePath, check_names, encode, encode_all, encode_path, filled
from ._call import Handle, InputError, call, call_for_text
from ._fit import Fit
from ._model import Callbacks, Model
from ._options import CompareOptions, FitOptions, StudyOptions
from ._report import write_whole
from ._result import Result
from ._table import Data, table_of
from ._watch import Watch

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Settings:
    """A tokui_options, and what it points to."""

    def __init__(self, options: Mapping[str, Any], for_callbacks: bool) -> None:
        self.watch = Watch(options.get("progress"))
        self.tables = {
            name: table_of(options[name], name, options)
            for name in ("test", "predict", "latent_for")
            if options.get(name) is not None
        }
        pointers = {name: table.pointer for name, table in self.tables.items()}
        given = {**options, **pointers, "progress": None, "monitor": self.watch.monitor}
        given["latent"] = options.get("latent") is not None
        if isinstance(criteria := options.get("criteria"), list | tuple):
            given["criteria"] = ",".join(criteria)
        struct = filled(_abi.Options, given)
        struct.figures = struct.partial_results = True
        # Python functions share the GIL, and many keep buffers of their own.
        struct.threads = struct.threads or int(for_callbacks)
        self._as_parameter_ = ctypes.byref(struct)


@contextlib.contextmanager
def _keeping_partial(found: Handle) -> Iterator[None]:
    """Gives an exception the results that were reached before it, as its `result`."""
    try:
        yield
    except BaseException as failure:
        vars(failure)["result"] = Result(found) if found.pointer else None
        raise


def _own_models(operands: Sequence[object]) -> list[Model]:
    """The operands if they are Models, and nothing if they are data and specs."""
    models = [operand for operand in operands if isinstance(operand, Model)]
    if any(hasattr(operand, "observed_RVs") for operand in operands):
        raise TypeError("wrap a PyMC model in tokui.from_pymc()")
    if 0 < len(models) < len(operands):
        raise TypeError("a tokui.Model holds its own data: give it with other Models only")
    if not models and len(operands) < 2:
        raise InputError("a model is missing, such as 'mixture(y, k=3)' or a model file")
    return models


def _specs_of(models: Sequence[object]) -> Iterator[object]:
    for model in models:
        if not isinstance(model, Mapping):
            yield model
            continue
        for name, spec in model.items():
            quoted = str(name).replace("`", "``")
            yield f"`{quoted}` = {encode(spec, 'a model').decode(errors='surrogateescape')}"


def compare(
    data: Data | Model,
    *models: FilePath | Model | Mapping[str, FilePath],
    **options: "Unpack[CompareOptions]",
) -> Result:
    """Fits candidate models and ranks them by prediction and by evidence.

    Args:
        data: a delimited text file, a dict of columns, or a pandas or polars DataFrame. Leave it
            out where the models are tokui.Model objects.
        models: formulas such as "y ~ x + (1 | g)", specs such as "mixture(velocity, k=1:6)", model
            files, or such files' text. A dict of them gives each a name.
        options: those of `tokui compare --help`, such as seed=2 or max_depth=12. `test` takes
            what `data` does. `progress` is True, False, or a function of the share done.

    If one candidate fails, or after Ctrl-C, the exception's `result` holds what was found.
    """
    check_names(options, CompareOptions.__annotations__, "compare")
    own = _own_models([data, *models])
    settings, found = _Settings(options, bool(own)), Handle("result")
    if isinstance(data, Model):
        callbacks = [Callbacks(model, settings.watch) for model in own]
        array = (ctypes.c_void_p * len(own))(*(ctypes.addressof(c.struct) for c in callbacks))
        with _keeping_partial(found), settings.watch:
            call("compare_models", array, len(own), settings, found.place)
    else:
        table, specs = table_of(data, "data", options), encode_all(_specs_of(models), "a model")
        with _keeping_partial(found), settings.watch:
            call("compare", table, specs, len(specs), settings, found.place)
    result = Result(found)
    result._warn()
    return result


def fit(data: Data | Model, model: FilePath | None = None, **options: "Unpack[FitOptions]") -> Fit:
    """Samples one posterior.

    Args:
        data: as for compare, or a tokui.Model.
        model: a formula, a spec such as "mixture(velocity, k=3)", or a model file or its text.
        options: those of `tokui fit --help`. temper=True adds the free energy, WBIC and lambda.
            local=True gives the local learning coefficient around a Model's `start`.
            `predict`, `test` and `latent_for` take what `data` does. `latent` names a file for
            what the result's latent() gives as arrays.
    """
    check_names(options, FitOptions.__annotations__, "fit")
    if (path := options.get("latent")) is not None:
        encode_path(path)
    elif options.get("latent_for") is not None:
        raise InputError("latent_for needs latent, the file to write; or call the fit's latent()")
    own = _own_models([data] if model is None else [data, model])
    settings, found, posterior = (
        _Settings(options, bool(own)),
        Handle("result"),
        Handle("posterior"),
    )
    callbacks = None
    operands: list[object]
    if isinstance(data, Model):
        callbacks = Callbacks(data, settings.watch)
        name, operands = "fit_model", [ctypes.byref(callbacks.struct)]
    else:
        name, operands = "fit", [table_of(data, "data", options), encode(model, "the model")]
    with _keeping_partial(found), settings.watch:
        call(name, *operands, settings, found.place, posterior.place)
    if path is not None:
        rows = Handle("latent")
        call("posterior_latent", posterior, settings.tables.get("latent_for"), rows.place)
        write_whole(Path(os.fsdecode(path)), call_for_text("latent_csv", rows))
    result = Fit(found, posterior, settings.watch, callbacks)
    result._warn()
    return result


def show_model(data: Data, model: str, **options: "Unpack[StudyOptions]") -> str:
    """A regression as the text of a model file, priors and all, to edit and then fit.

    Args:
        data: as for compare.
        model: a formula, or a spec such as "regression(y ~ x, family=poisson)".
        options: of these it heeds `drop_missing`, and those that say how to read a file.
    """
    check_names(options, StudyOptions.__annotations__, "show_model")
    table, spec = table_of(data, "data", options), encode(model, "the model")
    return call_for_text("show_model", table, spec, _Settings(options, False))
