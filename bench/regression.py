"""The search over subsets beside R's lm."""

import tempfile
from pathlib import Path

from results import Results, Table, benchmark, figure, saving
from running import table_from_r, typical, typical_in_r

LM = (
    "d <- MASS::UScrime; for (k in 1:50) lm(y ~ ., d);"
    "cat(sum(system.time(for (k in 1:1000) lm(y ~ ., d))[1:2]))"
)


@benchmark(minutes=0.1)
def subsets() -> Results:
    with tempfile.TemporaryDirectory() as folder:
        table = table_from_r("MASS::UScrime", Path(folder) / "table.csv")
        ours = typical("compare", table, "y ~ .", "--subsets").seconds
    theirs = typical_in_r("-e", LM)
    yield Table(
        ["tokui's seconds for 32,768 subsets", "`lm`'s for 1,000 fits", "tokui's cost"],
        [[figure(ours), figure(theirs), saving(theirs / ours)]],
    )
