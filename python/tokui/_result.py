"""The findings of compare, fit and loo."""

from typing import Any, Literal

from . import _arviz
from ._abi import library
from ._call import Handle, InputError, call_for_text, copy_of
from ._report import Record, Report, frame_of, optional

Table = Literal[
    "models",
    "pointwise",
    "parameters",
    "predictions",
    "ladder",
    "classes",
    "inclusion",
    "coefficients",
]

_SERIES = (
    *("elpd_loo", "mcse_elpd_loo", "p_loo", "pareto_k", "r_eff", "n_eff"),
    *("elpd_waic", "p_waic", "elpd_is", "elpd_kfold"),
)


def _pointwise(handle: Handle, model: int, n: int) -> Record:
    series = Record()
    for key in _SERIES:
        if address := library.tokui_result_pointwise(handle, model, key.encode()):
            series[key] = copy_of(address, n)
    if library.tokui_result_label(handle, model, 0) is not None:
        series["label"] = [library.tokui_result_label(handle, model, i).decode() for i in range(n)]
    return series


class Result(Report):
    """The criteria of one or more models.

    `result.best.prediction` and `result.best.evidence` name the winners. `result.models` has a
    Record for each model, in the order given; `result[name]` and `result[position]` pick one. A
    model's `pointwise` holds NumPy arrays. With one model, its keys are the result's too, as in
    `result.elpd_loo`.
    """

    __module__ = "tokui"

    def __init__(self, handle: Handle) -> None:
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
        if table in self._record.get("subsets", ()):
            return frame_of(self._record.subsets[table], "name")
        indices = {
            "pointwise": None,
            "parameters": "name",
            "predictions": None,
            "ladder": "beta",
            "classes": "class",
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
