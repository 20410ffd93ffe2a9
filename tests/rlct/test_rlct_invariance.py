"""What must hold for every problem, on seeded random ones."""

import re
from dataclasses import replace
from fractions import Fraction
from random import Random

import pytest
from ideals import vandermonde
from problems import NAME, Poly, Problem, answer_of, disguise, known_problems, random_term

SMALL = [problem for problem in known_problems() if len(problem.variables) <= 9]


def is_consistent(result, answer):
    if result["exact"]:
        return answer_of(result) == answer
    return Fraction(result["lower"]) <= answer[0] <= Fraction(result["upper"])


def exact_share(rounds, seconds):
    random, exact = Random(rounds), []
    for problem in SMALL * rounds:
        hidden = disguise(random, problem, moves=4)
        result = hidden.solve("--time-limit", seconds)
        assert is_consistent(result, problem.answer), hidden
        exact.append(result["exact"])
    return sum(exact) / len(exact)


def test_disguises_never_change_an_answer():
    assert exact_share(rounds=1, seconds=0.2) > 0.5


@pytest.mark.long
@pytest.mark.slow
def test_nine_disguises_in_ten_stay_exact():
    assert exact_share(rounds=5, seconds=0.5) >= 0.9


def test_irrational_scalings_change_nothing():
    """With x^2 -> 2 x^2 and y^2 -> 3 y^2, rational tangencies and crossings become irrational."""
    random, lefts, rights = Random(2), ["X", "Y", "X*Y", "X+Y"], ["Z", "Z^2", "2*Z", "Y*Z"]
    for _ in range(25):
        walls = [f"({random.choice(lefts)}-{random.choice(rights)})" for _ in range(3)]
        powers = random.choices([1, 2, 3], k=3)
        text = f"{walls[0]}^{powers[0]}*{walls[1]}, {walls[2]}^{powers[1]}+Z^{powers[2] + 3}, Z^7"
        plain, scaled = (
            Problem("", True, text.replace("X", x).replace("Y", y).replace("Z", "(z^2)")).solve()
            for x, y in [("(x^2)", "(y^2)"), ("(2*x^2)", "(3*y^2)")]
        )
        assert answer_of(plain) == answer_of(scaled), text


def as_polynomial(problem, suffix=""):
    text = problem.text
    if problem.is_ideal:
        text = "+".join(f"({generator})^2" for generator in text.split(","))
    return [re.sub(NAME, rf"\g<0>{suffix}", part) for part in (text, problem.prior)]


def test_sums_and_products_in_disjoint_variables():
    """One linear change of coordinates ties the two parts together again."""
    random = Random(3)
    tiny = [problem for problem in SMALL if len(problem.variables) <= 3]
    for _ in range(20):
        a, b = random.choice([p for p in tiny if p.prior == "1"]), random.choice(tiny)
        (left, _), (right, prior) = as_polynomial(a), as_polynomial(b, "_")
        left = re.sub(rf"\b{a.variables[0]}\b", rf"(\g<0>+{b.variables[0]}_)", left)
        least = min(a.answer[0], b.answer[0])
        answers = {
            "+": (a.answer[0] + b.answer[0], a.answer[1] + b.answer[1] - 1),
            "*": (least, sum(m for value, m in (a.answer, b.answer) if value == least)),
        }
        for operator, answer in answers.items():
            # The parser keeps a sum apart only if it can see that both sides are nonnegative.
            power = 2 if operator == "+" else 1
            both = Problem("", False, f"({left})^{power}{operator}({right})^{power}", prior)
            assert answer_of(both.solve()) == (answer[0] / power, answer[1]), both


@pytest.mark.slow
def test_a_larger_k_or_a_smaller_prior_never_lowers_the_pair():
    random, names, raised = Random(4), ["x", "y", "z"], 0

    def generator():
        terms = (random_term(random, names, random.randint(2, 4)) for _ in range(3))
        return str(sum(terms, Poly.of("x") ** 5))

    for _ in range(20):
        base = Problem("", True, generator())
        value, m = answer_of(base.solve())
        for other in (replace(base, text=f"{base.text}, {generator()}"), replace(base, prior="x")):
            larger, order = answer_of(other.solve())
            assert (larger, -order) >= (value, -m), other
            raised += larger > value
    assert raised > 10


def test_a_spent_budget_only_widens_the_interval():
    """Nine tanh units have lambda = 3/2, and are beyond these limits."""
    for seconds in (1e-6, 0.02, 0.3):
        result = Problem("", True, vandermonde(9)).solve("--time-limit", seconds)
        assert (result["exact"], result["lambda"], result["multiplicity"]) == (False, None, None)
        assert 0 < Fraction(result["lower"]) <= Fraction(3, 2) <= Fraction(result["upper"])
        assert [warning["code"] for warning in result["warnings"]] == ["time_limit"]
