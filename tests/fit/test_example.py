"""The C example of the manual compiles against the shared library, and is right."""

import subprocess

import numpy as np
import pytest
from scipy import integrate, stats
from support.program import BUILD, EXAMPLES, ROOT


@pytest.mark.slow
def test_the_c_example(tmp_path):
    program = tmp_path / "own_model"
    command = ["cc", EXAMPLES / "own_model.c", f"-I{ROOT / 'include'}", "-o", program]
    subprocess.run([*command, f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-ltokui", "-lm"], check=True)
    words = subprocess.check_output([program], text=True).split()

    def joint(w):
        return (
            stats.norm.pdf(w, 0, 2) * stats.poisson.pmf([3, 1, 4, 1, 5, 9, 2, 6], np.exp(w)).prod()
        )

    truth = -np.log(integrate.quad(joint, -1, 3, epsabs=0)[0])
    assert abs(float(words[2]) - truth) < 4 * float(words[4])


@pytest.mark.slow
@pytest.mark.parametrize("library, flags", [("libtokui.so", "-D"), ("libtokui.a", "-g")])
def test_the_libraries_export_only_public_names(library, flags):
    listing = subprocess.check_output(["nm", flags, "--defined-only", BUILD / library], text=True)
    names = [line.split()[2] for line in listing.splitlines() if len(line.split()) == 3]
    assert "tokui_compare" in names
    assert [name for name in names if not name.startswith("tokui_")] == []
