"""The standing trial: every problem over many seeds. It prints the table of docs/reliability.md."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from support.trial import KEYS, PROBLEMS, attempt, is_confidently_wrong

SEEDS = range(1, 11)


def summary(scores):
    z = np.array([score.miss / score.error for score in scores if not score.is_doubted])
    return 1 - len(z) / len(scores), np.mean(abs(z) < 1.96), z.mean()


def test_undoubted_numbers_can_be_trusted(tmp_path):
    def run(name):
        folder = tmp_path / name
        folder.mkdir()
        return [score for seed in SEEDS for score in attempt(name, folder, seed)[1]]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        scores = dict(zip(PROBLEMS, pool.map(run, PROBLEMS), strict=True))

    def among(kind, key):
        names = [name for name in PROBLEMS if kind in ("all", PROBLEMS[name].kind)]
        return len(names), [score for name in names for score in scores[name] if score.key == key]

    for kind in [*dict.fromkeys(entry.kind for entry in PROBLEMS.values()), "all"]:
        cells = [kind, among(kind, KEYS[0])[0]]
        for key in KEYS:
            doubted, covered, mean = summary(among(kind, key)[1])
            cells += [f"{doubted:.0%}", f"{covered:.1%}", f"{mean:+.2f}"]
        print("|", " | ".join(map(str, cells)), "|")

    assert len(PROBLEMS) >= 60
    assert [name for name in PROBLEMS if any(map(is_confidently_wrong, scores[name]))] == []
    for key in KEYS:
        _, covered, mean = summary(among("all", key)[1])
        assert 0.93 <= covered <= 0.97 and abs(mean) < 0.15, key
        assert summary(among("ordinary", key)[1])[0] < 0.05, key
