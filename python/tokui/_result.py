"""The findings of compare, fit and loo."""

import contextlib
import io
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _abi, _arviz
from ._abi import library
from ._arguments import FilePath, suggesting_names
from ._call import Handle, InputError, call, call_for_text, copy_of, respell
from ._model import Callbacks
from ._report import Record, Report, frame_of, optional, whole_file
from ._settings import Settings, write_through
from ._table import Data, table_of
from ._watch import ProgressOption, Watch

if TYPE_CHECKING:
    from ._fit import Fit

Table = Literal[
    "models",
    "pointwise",
    "parameters",
    "predictions",
    "ladder",
    "classes",
    "inclusion",
    "coefficients",
    "checks",
    "accuracy",
    "loo_predictions",
]

# What a Model's functions need for as long as the library may call them.
Functions = tuple[Watch, list[Callbacks]]

_FORMS = [(form, details) for form in ("text", "markdown", "latex") for details in (False, True)]
_FORMS += [("csv", False), ("methods", False)]

_SERIES = (
    "partner",
    *("elpd_loo", "mcse_elpd_loo", "p_loo", "pareto_k", "r_eff", "n_eff"),
    *("elpd_waic", "p_waic", "elpd_is", "elpd_kfold", "elpd_future", "influence_pareto_k"),
)


def _pointwise(handle: Handle, model: int, n: int) -> Record:
    series = Record()
    for key in _SERIES:
        if address := library.tokui_result_pointwise(handle, model, key.encode()):
            series[key] = copy_of(address, n)
    if library.tokui_result_label(handle, model, 0) is not None:
        series["label"] = [library.tokui_result_label(handle, model, i).decode() for i in range(n)]
    return series


class Text(str):
    """Shows as itself at a prompt."""

    def __repr__(self) -> str:
        return str(self)


class Result(Report):
    """The criteria of one or more models.

    `result.best.prediction` and `result.best.evidence` name the winners. `result.models` has a
    Record for each model, in the order given; `result[name]` and `result[position]` pick one. A
    model's `pointwise` holds NumPy arrays. With one model, its keys are the result's too, as in
    `result.elpd_loo`.
    """

    __module__ = "tokui"

    # A pickle has the last two in place of the first two.
    _handle: Handle | None = None
    _functions: Functions | None = None
    _saved: bytes | None = None
    _rendered: dict[tuple[str, bool], str] | None = None

    def __init__(self, handle: Handle, functions: Functions | None = None) -> None:
        self._handle, self._functions = handle, functions
        super().__init__(
            call_for_text("result_json", handle, 0), call_for_text("result_text", handle), handle
        )
        self.models: list[Record] = self._record.models
        for position, model in enumerate(self.models):
            model["pointwise"] = _pointwise(handle, position, self._record.n)

    def _keys(self) -> Record:
        if len(self.models) > 1:
            return self._record
        model = self.models[0]
        return Record(model, **{**self._record, "warnings": self._record.warnings + model.warnings})

    def __len__(self) -> int:
        return len(self.models)

    def __getitem__(self, model: int | str) -> Record:
        if not isinstance(model, str):
            return self.models[model]
        for candidate in self.models:
            if candidate.name == model:
                return candidate
        raise KeyError(f"no model {model!r} among {[each.name for each in self.models]}")

    def to_pandas(
        self,
        table: Table = "models",
    ) -> Any:
        """One of the result's tables as a DataFrame.

        "models" has a row for each model. The others have the model as the outer level of their
        index where there are several. "inclusion" and "coefficients" are those of `subsets=True`.
        """
        if table == "models":
            return frame_of(self.models, "name")
        if table == "predictions" and "predictions" in self._record:
            return frame_of(self._record.predictions, None)
        if table in self._record.get("subsets", ()):
            return frame_of(self._record.subsets[table], "name")
        indices = {
            "pointwise": None,
            "parameters": "name",
            "predictions": None,
            "ladder": "beta",
            "classes": "class",
            "checks": "name",
            "accuracy": None,
            "loo_predictions": None,
        }
        present = [key for key in indices if any(model.get(key) for model in self.models)]
        if table not in present:
            raise InputError(f"there is no table {table!r} here, only {['models', *present]}")
        pandas = optional("pandas", "to_pandas()")
        frames = {
            model.name: pandas.DataFrame(model[table])
            if table == "pointwise"
            else frame_of(model[table], indices[table])
            for model in self.models
            if model.get(table)
        }
        if len(self.models) == 1:
            return frames[self.models[0].name]
        return pandas.concat(frames, names=["model"])

    def to_arviz(self) -> Any:
        """Leave-one-out as ArviZ's ELPDData, or with several models a dict of them by name, for
        `az.compare`."""
        converted = {model.name: _arviz.elpd_data(model) for model in self.models}
        return converted if len(converted) > 1 else converted[self.models[0].name]

    def _render(self, form: str, details: bool = False) -> str:
        if self._rendered is not None:
            return self._rendered[form, details]
        flags = _abi.RENDER_DETAILS if details else 0
        return call_for_text("result_render", self._live(), form.encode(), flags)

    def summary(self) -> Text:
        """Every table, with the checks of fit and the priors."""
        return Text(respell(self._render("text", details=True)).rstrip("\n"))

    def to_markdown(self, details: bool = False) -> str:
        """The tables that it prints, or with `details` those of summary(), as Markdown."""
        return self._render("markdown", details)

    def to_latex(self, details: bool = False) -> str:
        """The same for LaTeX, with the package booktabs."""
        return self._render("latex", details)

    def to_csv(self) -> str:
        """The predictions, or else a fit's parameters, or else the models, with all digits."""
        return self._render("csv")

    def methods(self) -> Text:
        """A paragraph for a paper on how the result was made, with its references."""
        return Text(self._render("methods").rstrip("\n"))

    def _live(self) -> Handle:
        if self._handle is None and self._saved is not None:
            handle = Handle("result")
            call("result_load", b"the pickle", self._saved, len(self._saved), handle.place)
            self._handle = handle
        if self._handle is None:
            raise InputError("this result was pickled without its models; run it again")
        return self._handle

    def _watch(self) -> Watch:
        return self._functions[0] if self._functions else Watch(False)

    @suggesting_names
    def fit(
        self,
        model: int | str | None = None,
        *,
        level: float | None = None,
        check: str | None = None,
    ) -> "Fit":
        """One of the models as tokui.fit() would give it, without sampling again.

        Args:
            model: its name or position; by default the one that predicts best.
            level: of the intervals; by default 0.9.
            check: against the data, "quick", "full" or "none".
        """
        from ._fit import Fit

        if model is None and len(self.models) > 1:
            model = self._record.best.prediction or self._record.best.evidence
            if model is None:
                raise InputError("no model is the best, so name one")
        chosen = self[model or 0]
        position = next(at for at, each in enumerate(self.models) if each is chosen)
        functions = self._functions and (self._functions[0], self._functions[1][position:][:1])
        fit = Fit(*self._hand_back(position, {"level": level, "check": check}), functions)
        fit._warn()
        return fit

    def _hand_back(self, position: int, options: dict[str, Any]) -> tuple[Handle, Handle]:
        found, posterior = Handle("result"), Handle("posterior")
        settings = Settings(
            {**options, "progress": False}, bool(self._functions and self._functions[1])
        )
        with self._watch(), settings.watch:
            call("result_fit", self._live(), position, settings, found.place, posterior.place)
        return found, posterior

    @suggesting_names
    def predict(
        self,
        data: Data | None = None,
        *,
        level: float | None = None,
        average: str | None = None,
        threads: int | None = None,
        progress: ProgressOption = None,
        encoding: str | None = None,
        missing: str | None = None,
        separator: str | None = None,
        decimal: str | None = None,
    ) -> "Predictions":
        """The predictive distribution of each row's responses, without sampling again.

        Args:
            data: new rows, as fit takes them; by default the fitted ones.
            level: of the intervals; by default 0.9.
            average: the weights of several models, "stacking" or "probability".

        The other arguments are those of compare.
        """
        options = dict(locals())
        predictions = self._predict(
            None if data is None else table_of(data, "data", options), options
        )
        predictions._warn()
        return predictions

    def _predict(self, table: Handle | None, options: dict[str, Any]) -> "Predictions":
        settings, found = Settings(options), Handle("result")
        with settings.watch:
            call("result_predict", self._live(), table, settings, found.place)
        return Predictions(found)

    def save(self, path: FilePath) -> None:
        """Writes the models, their draws and their columns, for tokui.load() or the command."""
        with whole_file(path) as file:
            write_through("result_save", self._live(), file)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if self._rendered is None and self._handle is not None:
            state["_rendered"] = {form: self._render(*form) for form in _FORMS}
            with contextlib.suppress(InputError), io.BytesIO() as file:
                write_through("result_save", self._handle, file)
                state["_saved"] = file.getvalue()
        return {**state, "_handle": None, "_functions": None}


class Predictions(Result):
    """What predict() gives. `row`, `mean`, `sd`, `lower`, `upper` and the other columns of its
    table are arrays, with an entry for each row and response."""

    __module__ = "tokui"

    def _keys(self) -> Record:
        rows = self._record.get("predictions", [])
        columns = {
            key: np.array([np.nan if row[key] is None else row[key] for row in rows])
            for key in (rows[0] if rows else ())
        }
        return Record(super()._keys(), **columns)

    def to_pandas(self, table: Table = "predictions") -> Any:
        """The predictions as a DataFrame."""
        return super().to_pandas(table)
