"""Writing small tables, and checking estimates against their own errors."""

import numpy as np


def write(path, **columns):
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    lines = [",".join(columns), *(",".join(map(str, row)) for row in rows)]
    path.write_text("\n".join(lines) + "\n")
    return path


def read_draws(path):
    """The columns of a Stan CSV file, by name."""
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    values = np.array([line.split(",") for line in lines[1:]], dtype=float)
    return dict(zip(lines[0].split(","), values.T, strict=True))


def assert_within_error(model, key, truth, truth_error=0.0):
    """Four standard errors, which a sound estimate misses once in 16,000 tries."""
    error = np.hypot(model[f"mcse_{key}"], truth_error)
    assert abs(model[key] - truth) <= 4 * error + 1e-9, (key, model[key], error, truth)
