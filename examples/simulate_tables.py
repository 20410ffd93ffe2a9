"""Writes the simulated tables in this folder."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike


def write(name: str, **columns: ArrayLike) -> None:
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    lines = [",".join(columns), *(",".join(map(str, row)) for row in rows)]
    (Path(__file__).parent / name).write_text("\n".join(lines) + "\n")


random = np.random.default_rng(1)

height, soil = random.uniform(0, 10, 120).round(1), random.choice(["clay", "loam", "sand"], 120)
flooded = random.logistic(2 - 0.5 * height + 1.5 * (soil == "clay")) > 0
weeds = random.poisson(np.exp(1.5 - 0.1 * height + 0.6 * (soil == "loam")))
write("plots.csv", height=height, soil=soil, flooded=np.where(flooded, "yes", "no"), weeds=weeds)

chances = np.array([[0.1] * 6, [0.9] * 6, [0.1] * 3 + [0.9] * 3])[random.integers(3, size=200)]
answers = (random.uniform(size=(200, 6)) < chances).astype(int)
write("survey.csv", **{f"q{j + 1}": column for j, column in enumerate(answers.T)})

causes = random.normal(size=(150, 3)).round(2)
abilities = causes @ [[0.9, 0], [0.3, 0.4], [0, 0.9]] + random.normal(0, 0.2, (150, 2))
scores = random.normal(abilities @ [[1, 0.9, 0.8, 0.2, 0, 0], [0, 0, 0.2, 0.8, 0.9, 1]], 0.6)
tests = {f"t{j + 1}": column for j, column in enumerate((50 + 10 * scores).round(1).T)}
write("scores.csv", **tests, reading=causes[:, 0], sleep=causes[:, 1], practice=causes[:, 2])

days, subject = np.tile(np.arange(10), 40), np.repeat(np.arange(40), 10)
intercepts, slopes = random.multivariate_normal([250, 10], [[625, 30], [30, 36]], 40)[subject].T
reaction = random.normal(intercepts + slopes * days, 25).round(1)
write("reactions.csv", subject=[f"s{s + 1:02}" for s in subject], days=days, reaction=reaction)
