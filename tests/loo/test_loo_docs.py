import math
import re
import subprocess

import pytest
from scipy.special import i0
from support.program import BUILD, ROOT


@pytest.mark.slow
def test_the_c_example_builds_and_runs(tmp_path):
    (source,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs/loo.md").read_text(), re.DOTALL)
    program = tmp_path / "example"
    command = ["cc", "-Wall", "-Werror", "-x", "c", "-", "-o", program, f"-I{ROOT}/include"]
    command += [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-ltokui", "-lm"]
    subprocess.run(command, input=source, text=True, check=True)
    elpd = float(subprocess.check_output([program]).split()[1])
    # Over a whole turn, the mean of exp(a sin t) is the Bessel function I0(a).
    assert elpd == pytest.approx(-3 - 3 * math.log(i0(0.1)), abs=1e-3)
