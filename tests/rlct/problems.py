"""Problems with known answers, and disguises that keep the answers."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction

from support.program import FIXTURES, run_json

NAME = r"[a-z]\w*"


class Poly:
    """Just enough algebra to multiply a disguise out, so that the engine cannot read it off."""

    def __init__(self, terms):
        self.terms = {monomial: c for monomial, c in terms.items() if c}

    @staticmethod
    def of(value):
        if isinstance(value, Poly):
            return value
        return Poly({(value,): 1} if isinstance(value, str) else {(): value})

    def __add__(self, other):
        total = Counter(self.terms)
        total.update(Poly.of(other).terms)
        return Poly(total)

    def __mul__(self, other):
        product = Counter()
        for left, a in self.terms.items():
            for right, b in Poly.of(other).terms.items():
                product[tuple(sorted(left + right))] += a * b
        return Poly(product)

    def __sub__(self, other):
        return self + Poly.of(other) * -1

    def __pow__(self, exponent):
        return self if exponent == 1 else self * self ** (exponent - 1)

    __radd__ = __add__
    __rmul__ = __mul__

    def __str__(self):
        return "+".join(
            "*".join([str(c)] + [f"{name}^{k}" for name, k in Counter(monomial).items()])
            for monomial, c in self.terms.items()
        )


@dataclass
class Problem:
    name: str
    is_ideal: bool
    text: str
    prior: str = "1"
    answer: tuple = None

    @property
    def variables(self):
        return sorted(set(re.findall(NAME, self.text)))

    def solve(self, *options):
        subject = ["--ideal", "-"] if self.is_ideal else ["-"]
        return run_json("rlct", *subject, "--prior", self.prior, *options, input=self.text)


def answer_of(result):
    assert result["exact"], result
    return Fraction(result["lambda"]), result["multiplicity"]


def known_problems():
    with open(FIXTURES / "thresholds.tsv", encoding="utf-8") as file:
        return [
            Problem(
                row["id"],
                row["kind"] == "ideal",
                row["expression"],
                row["prior"],
                (Fraction(row["lambda"]), int(row["m"])),
            )
            for row in csv.DictReader(file, delimiter="\t")
        ]


def random_term(random, names, degree):
    term = Poly.of(random.choice([-3, -2, -1, 1, 2, 3]))
    for name in random.choices(names, k=degree):
        term = term * name
    return term


def random_coordinates(random, problem, moves):
    """Shears, linear and not, and multiples of a variable by a unit, one after another. A variable
    of the prior gets only the last, which multiplies the prior by a unit."""
    names = problem.variables
    images = {name: Poly.of(name) for name in names}
    for _ in range(moves):
        name = random.choice(names)
        others = [other for other in names if other != name]
        kind = random.random()
        if kind < 0.15 or not others or name in re.findall(NAME, problem.prior):
            images[name] = images[name] * (random_term(random, names, 1) + random.choice([1, -2]))
        elif kind < 0.65:
            images[name] = images[name] + images[random.choice(others)] * random.choice([-2, 1, 3])
        else:
            images[name] = images[name] + random_term(random, names, 2)
    return images


def disguise(random, problem, moves=3):
    images = random_coordinates(random, problem, moves)
    polys = list(eval(problem.text.replace("^", "**") + ",", {}, images))
    for i in range(len(polys)):
        if random.random() < 0.5:
            polys[i] = polys[i] * (random_term(random, problem.variables, 1) + 2)
    for _ in range(2 if len(polys) > 1 else 0):
        i, j = random.sample(range(len(polys)), 2)
        polys[i] = polys[i] + polys[j] * random_term(random, problem.variables, random.randrange(2))
    return replace(problem, text=", ".join(map(str, polys)))
