"""The free energies of regressions, against quadrature and published cases."""

import json

import pytest
from support.program import run_json, shared, warning_codes
from support.tables import assert_within_error
from support.trial import PROBLEMS, attempt, regression


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n in PROBLEMS if PROBLEMS[n].kind == regression.KIND])
def test_against_quadrature(tmp_path, name):
    energy, elpd = attempt(name, tmp_path, 0)[1]
    assert not energy.is_doubted and abs(energy.miss) < 4 * energy.error, energy
    assert elpd.is_doubted or abs(elpd.miss) < 4 * elpd.error, elpd


def spec_of(case):
    options = {key: case[key] for key in ("family", "trials", "event") if key in case}
    options |= {key: value for key, value in case["priors"].items() if key != "lkj"}
    if "shape" in options:
        options["priors"] = '"shape ~ gamma({}, {})"'.format(*options.pop("shape"))
    return (
        f"regression({case['formula']}, {', '.join(map('{0[0]}={0[1]}'.format, options.items()))})"
    )


PUBLISHED = "radon_mn radon_all radon_all_slopes verbagg cbpp sleepstudy sleepstudy_slopes insteval"


@pytest.mark.long
@pytest.mark.slow
@pytest.mark.parametrize("name", [*PUBLISHED.split(), "lung"])
def test_published_data(name):
    folder = shared("reference/mixed")
    case = json.loads((folder / "truth.json").read_text())["cases"][name]
    (model,) = run_json("compare", folder / case["data"], spec_of(case))["models"]
    assert warning_codes(model) <= ({"high_pareto_k"} if "sleepstudy" in name else set())
    assert model["mcse_free_energy"] < 0.1
    assert_within_error(model, "free_energy", case["F"], case["error"])
