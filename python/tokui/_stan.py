"""A CmdStanPy fit with the BridgeStan model of its program, on Stan's unconstrained scale."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ._call import Floats, InputError
from ._sample import OVERRIDE, Sample, one_at_a_time


def _dotted(column: str) -> str:
    """CmdStanPy's "b[1,2]" as BridgeStan's "b.1.2"."""
    return column.replace("[", ".").replace(",", ".").replace("]", "")


def _program_of(model: Any) -> str | None:
    """The model does not hold its text, but BridgeStan builds name_model.so beside name.stan."""
    place = Path(str(model.lib_path).removesuffix("_model.so") + ".stan")
    return place.read_text("utf-8", errors="replace") if place.is_file() else None


def stan_sample(fit: Any, model: Any) -> Sample:
    if type(fit).__name__ != "CmdStanMCMC":
        raise TypeError(f"a BridgeStan model needs a CmdStanMCMC fit, not {type(fit).__name__}")
    columns = {_dotted(name): at for at, name in enumerate(fit.column_names)}
    if missing := [name for name in model.param_names() if name not in columns]:
        raise InputError(f"the fit has no draws of '{missing[0]}', so it is of another model")
    saved = fit.draws()[:, :, [columns[name] for name in model.param_names()]].swapaxes(0, 1)
    try:
        values = [[model.param_unconstrain(draw.copy()) for draw in chain] for chain in saved]
    except RuntimeError as cause:
        raise InputError(
            f"a draw breaks the model's constraints ({str(cause).strip()}). If it was rounded, "
            "sample with sig_figs=18"
        ) from None

    def unless_rejected(function: Any) -> Any:
        def at(point: Floats) -> Any:
            try:
                return function(point, propto=False, jacobian=True)
            except RuntimeError:
                return -np.inf

        return one_at_a_time(at)

    def make_pointwise(variable: str) -> Callable[[Floats], Floats]:
        everything = {"include_tp": True, "include_gq": True}
        names = model.param_names(**everything)
        places = [at for at, name in enumerate(names) if name.split(".")[0] == variable]
        if not places:
            raise InputError(f"the Stan program has no variable '{variable}'")
        stream = model.new_rng(1)

        def pointwise(point: Floats) -> Floats:
            try:
                return np.array(model.param_constrain(point, rng=stream, **everything)[places])
            except RuntimeError:
                return np.full(len(places), np.nan)

        return pointwise

    densities = [unless_rejected(model.log_density), unless_rejected(model.log_density_gradient)]
    program = _program_of(model)
    unchecked = (
        "the Stan file was not found beside the compiled model, so its priors were not checked. "
        + OVERRIDE
    )
    return Sample(
        values=np.array(values),
        density=lambda points, with_gradients: densities[with_gradients](points, with_gradients),
        name=model.name().removesuffix("_model"),
        parameter_names=model.param_unc_names(),
        stan_program=program,
        make_pointwise=make_pointwise,
        unnormalised=None if program else unchecked,
    )
