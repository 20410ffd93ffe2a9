"""sBIC of normal mixtures, from the equations of Drton and Plummer (2017)."""

import numpy as np
import pytest
from support.program import EXAMPLES, run_json


def singular_bic(max_log_liks, n, phi):
    """Component i + 1 adds three parameters, but where it is spare only min(phi, 2)."""
    found = []
    for i, log_lik in enumerate(max_log_liks - max_log_liks[0]):
        rates = [(3 * j + 2 + (i - j) * min(phi, 2)) / 2 for j in range(i + 1)]
        *given_smaller, own = np.exp(log_lik - np.array(rates) * np.log(n))
        found.append(np.roots([1, sum(found) - own, -np.dot(given_smaller, found)]).max())
    return -np.log(found) - max_log_liks[0]


@pytest.mark.parametrize("option, phi", [("", 1), (", phi=1.5", 1.5)])
def test_phi_sets_the_cost_of_a_spare_component(option, phi):
    spec = f"mixture(velocity, k=1:4{option})"
    result = run_json("compare", EXAMPLES / "galaxies.csv", spec, "--criteria", "theory")
    max_log_liks = np.array([model["max_log_lik"] for model in result["models"]])
    want = singular_bic(max_log_liks, result["n"], phi)
    assert [model["sbic"] for model in result["models"]] == pytest.approx(want, abs=1e-6)
