"""Fitting a latent variable model, and reading what it says of its rows."""

import numpy as np
from support.program import run_json


def fit_latent(folder, data, spec, *options):
    """The model's JSON, and the columns of its --latent file."""
    path = folder / "latent.csv"
    (model,) = run_json("fit", data, spec, "--latent", path, *options)["models"]
    return model, np.genfromtxt(path, delimiter=",", names=True, ndmin=1)


def numbered(columns, stem):
    """The columns stem1, stem2, ... as a matrix."""
    names = [name for name in columns.dtype.names if name.rstrip("0123456789") == stem]
    return np.column_stack([columns[name] for name in names])


def summaries(model, stem, key="mean"):
    return np.array([own[key] for own in model["parameters"] if own["name"].startswith(f"{stem}[")])
