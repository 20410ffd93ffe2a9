"""Lists what the build offers to programs. Run as a script, it records that for this version.

A release's record is never changed afterwards.
"""

import functools
import gzip
import inspect
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.program import EXAMPLES, ROOT, run, run_json  # noqa: E402
from support.python import import_tokui  # noqa: E402

HERE = Path(__file__).resolve().parent
CARS, SCHOOLS = EXAMPLES / "cars.csv", EXAMPLES / "eight_schools.csv"
LINE = "polynomial(dist ~ speed, degree=1)"
PLAIN = "polynomial(dist ~ speed, degree=1, prior=watanabe)"
BRIEF = ["--warmup", 50, "--iterations", 50, "--chains", 2]
SHORT = [*BRIEF, "--budget", 50]
FULL = [*SHORT, "--pointwise"]
GROUPED = [EXAMPLES / "reactions.csv", "reaction ~ days + (1 | subject)"]
OUTSIDE = ["--truth", "polynomial(y ~ x, degree=2)", "polynomial(y ~ x, degree=1)"]

# Between them, these runs give every key of the JSON.
RUNS = [
    [
        "compare",
        SCHOOLS,
        "mixture(y, k=1:2)",
        "--test",
        SCHOOLS,
        "--kfold",
        2,
        "--pointwise",
        *SHORT,
    ],
    ["compare", CARS, PLAIN, "--optimize", "tau", "--by", "cv"],
    ["fit", CARS, LINE, "--temper", "--sampler", "nuts", "--predict", CARS, "--pointwise", *SHORT],
    ["fit", CARS, LINE, "--local", *SHORT],
    ["loo", "draws.csv", "--vs", "draws.csv", "--pointwise"],
    ["loo", "draws.csv", "--groups", "groups.txt", "--pointwise"],
    ["rlct", "(x^2 - y^3)^2"],
    ["rlct", "x^2*y^2"],
    ["rlct", "x^2", "--numeric", "--numeric-n", 1000],
    ["rlct", "--family", "network(hidden=1)"],
    ["rlct", "--family", "network(hidden=1:2)"],
    ["simulate", "--truth", "linear(y ~ x)", "--n", 20, "--repeats", 2],
    ["kl", "beta(2, 0.1)", "exponential(1) T[, 1]"],
    ["compare", CARS, "dist ~ speed", "dist ~ 1", "--check", "full", "--predict", CARS, *FULL],
    ["compare", CARS, "hmm(dist, states=2)", "--future", 40, *FULL],
    [
        "compare",
        *GROUPED[:1],
        "regression(reaction ~ days, family=student)",
        "--subsample",
        100,
        *SHORT,
    ],
    ["compare", EXAMPLES / "trees.csv", "volume ~ diameter + height", "--subsets", *FULL],
    ["compare", *GROUPED, "--group", "subject", "--kfold", 2, *FULL],
    ["compare", CARS, "poisson(dist ~ factor(speed))", "--refit", *FULL],
    ["fit", *GROUPED, *FULL],
    ["fit", "far.csv", "linear(y ~ x, prior_sd=2, noise_sd=0.5)"],
    ["fit", "gaps.csv", "mixture(., k=1)", *FULL],
    ["fit", CARS, "hmm(dist, states=2)", *FULL],
    ["fit", EXAMPLES / "scores.csv", "factor(., k=1)", *FULL],
    ["fit", "data.csv", "regression(rating ~ x, family=ordinal)", "--predict", "data.csv", *FULL],
    ["fit", "data.csv", "regression(1/sigma ~ x)", "--predict", "data.csv", *FULL],
    ["fit", CARS, "dist ~ speed", "--prior-only", *SHORT],
    ["predict", "fits/comparison.fit", "fits/comparison.csv"],
    ["rlct", "--model", EXAMPLES / "tanh.model", "--global"],
    ["simulate", *OUTSIDE, "--n", "20,30", "--repeats", 2, "--beta", 0.5],
    ["kl", "multi_normal([0, 0], [[1, 0], [0, 1]])", "multi_normal([1, 0], [[2, 0], [0, 1]])"],
]

# Saved fits: a name, the data and the models. Between them, these have every kind of coordinates.
FITS = {
    "comparison": (
        "cars.csv",
        "polynomial(dist ~ speed, degree=1:2)",
        "network(dist ~ speed, hidden=1)",
    ),
    "transformed": ("cars.csv", "log(dist) ~ poly(speed, 2)"),
    "smooth": ("cars.csv", "regression(dist ~ s(speed, k=4), family=student, weights=speed)"),
    "counts": ("plots.csv", "poisson(weeds ~ . - flooded)"),
    "survival": ("veteran.csv", "regression(Surv(time, status) ~ karno, family=weibull)"),
    "groups": ("reactions.csv", "reaction ~ days + (days | subject)"),
    "file": ("eight_schools.csv", "schools.model"),
    "one_column": ("galaxies.csv", "mixture(velocity, k=2)"),
    "clusters": ("faithful.csv", "mixture(., k=2)"),
    "classes": ("survey.csv", "latent_class(., k=2)"),
    "states": ("cars.csv", "hmm(dist, states=2)"),
    "factors": ("scores.csv", "factor(., k=1)"),
    "rank": ("trees.csv", "reduced_rank(volume + height ~ diameter, rank=1)"),
}

# Saved repeats, and the experiments that they belong to. Between them, these set every option that
# the checksum takes in.
JOURNALS = {
    "repeats.csv": [
        *("--truth", "polynomial(y ~ x, degree=1)", "--at", "sigma=0.5", "--inputs", "beta(2, 2)"),
        *("--n", "20,30", "--seed", 7, "polynomial(y ~ x, degree=1:2)"),
    ],
    "stopped.csv.partial": [
        *("--truth", "tanh.model", "--design", "data.csv", "--n", 20, "--lambda", "1/2", *BRIEF),
        *("--sampler", "nuts", "--acceptance", 0.9, "--precision", 1, "--test-rows", 20),
        "--no-ladder",
    ],
}


def keys_in(value, path):
    """Which keys are under `reasons` depends on the data."""
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item, path)}
    if not isinstance(value, dict) or path.endswith("reasons"):
        return {path}
    return {path}.union(*(keys_in(item, f"{path}.{key}") for key, item in value.items()))


def latest_stored():
    """Each release's inputs include those of the releases before it."""
    return max(HERE.glob("*/stored"), key=lambda p: list(map(int, p.parent.name.split("."))))


def results_of_functions():
    """What only Python and R can ask for."""
    tokui = import_tokui()
    draws = np.random.default_rng(1).normal(size=(2, 100, 2))
    brief = {"warmup": 100, "iterations": 100, "quick": True}
    rows = np.linspace(-1, 1, 40)
    points = [np.zeros(1), np.full(1, 0.1)]

    def loss(w, x):
        return np.mean((w[0] - x) ** 2) / 2, w - x.mean()

    with warnings.catch_warnings(action="ignore"):
        return [
            tokui.evidence(draws, lambda w: -(w @ w) / 2),
            tokui.llc(loss, None, rows, points[0], **brief),
            tokui.llc(loss, None, rows, points[0], checkpoints=points, **brief),
        ]


@functools.cache
def json_keys():
    keys = set()
    for arguments in RUNS:
        keys |= keys_in(run_json(*arguments, cwd=latest_stored()), arguments[0])
    for result in results_of_functions():
        record = result.to_dict()
        keys |= keys_in(record, record["command"])
    return {f"json {key}" for key in keys if "." in key}


def command_names():
    names = set()
    for command in re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.M):
        text = run(command, "--help").stdout
        names |= {f"flag {command} {flag}" for flag in re.findall(r"^  (--[a-z-]+)", text, re.M)}
    for family, rest in re.findall(r"^  (\w+)\((.*)", run("compare", "--help").stdout, re.M):
        names |= {f"flag spec {family}({option}=)" for option in re.findall(r"(\w+)=", rest)}
    return names


def signature_of(name, function):
    """Where an argument can be given by position, that counts too."""
    parameters = inspect.signature(function).parameters.values()
    return {
        f"{name}({p.name})" if p.kind == p.KEYWORD_ONLY else f"{name}({place}: {p.name})"
        for place, p in enumerate(parameters)
        if p.kind != p.VAR_KEYWORD
    }


def python_names():
    tokui = import_tokui()
    names = set(tokui.__all__) | signature_of("Model", tokui.Model)
    for name in tokui.__all__:
        item = getattr(tokui, name)
        if inspect.isfunction(item):
            names |= signature_of(name, item)
        for key, member in inspect.getmembers(item) if inspect.isclass(item) else []:
            if key[0] != "_" and inspect.isfunction(member):
                names |= signature_of(f"{name}.{key}", member)
            elif isinstance(member, property):
                names.add(f"{name}.{key}")
    return {f"python {name}" for name in names}


def r_names():
    """From the sources, so that it needs no R."""
    code = "".join(path.read_text() for path in sorted(ROOT.glob("r/R/*.R")))
    namespace = (ROOT / "r/NAMESPACE").read_text()
    names = {f"method {method}" for method in re.findall(r"S3method\((.*)\)", namespace)}
    for name in re.findall(r"\w+", re.search(r"export\((.*?)\)", namespace, re.S)[1]):
        arguments = re.search(rf"^{name} <- function\((.*?)\) {{", code, re.M | re.S)[1].split(",")
        names |= {f"{name}({place}: {text.split()[0]})" for place, text in enumerate(arguments)}
    for vector in re.findall(r"^\w+_options <- c\((.*?)\)", code, re.M | re.S):
        names |= {f"option {word}" for word in re.findall(r'"(\w+)"', vector)}
    return {f"r {name}" for name in names}


def declarations():
    text = "".join(header.read_text() for header in sorted(ROOT.glob("include/tokui/*.h")))
    return re.sub(r"\s+", " ", re.sub(r"/\*.*?\*/|^#.*?$", "", text, flags=re.S | re.M))


def structs():
    """Each struct's fields, as a name and a declaration."""
    found = {}
    for name, body in re.findall(r"struct (\w+) {(.*?)}", declarations()):
        found[name] = []
        for line in map(str.strip, body.split(";")[:-1]):
            if function := re.match(r"\w+ \(\*(\w+)\)", line):
                found[name].append((function[1], line))
                continue
            base, rest = re.match(r"((?:const )?\w+) (.*)", line).groups()
            for part in rest.split(", "):
                found[name].append((re.search(r"(\w+)(\[\d+\])?$", part)[1], f"{base} {part}"))
    return found


def evaluate(expressions):
    """What the compiler makes of whole-number expressions."""
    prints = "".join(f'printf("%ld ", (long)({expression}));' for expression in expressions)
    source = f'#include <stdio.h>\n#include "tokui/tokui.h"\nint main(void) {{ {prints} }}'
    with tempfile.TemporaryDirectory() as folder:
        command = ["cc", "-I", ROOT / "include", "-xc", "-", "-o", f"{folder}/values"]
        subprocess.run(command, input=source, text=True, check=True)
        return list(map(int, subprocess.check_output(f"{folder}/values").split()))


def c_program():
    """It compiles and links only if every declaration, offset and constant still holds."""
    text = declarations()
    functions = re.findall(r"TOKUI_API (.*?;)", text)
    lines = [f'#include "tokui/{header.name}"' for header in sorted(ROOT.glob("include/tokui/*.h"))]
    lines += [
        "#define FIELD(s, name, offset, ...) _Static_assert(offsetof(s, name) == offset && "
        '__builtin_types_compatible_p(__typeof__(((s *)0)->name), __VA_ARGS__), #s "." #name);',
        "#define VALUE(name, value) _Static_assert(name == value, #name);",
        *re.findall(r"typedef \w+ \(\*.*?;", text),
        *functions,
    ]
    fields = [(struct, *field) for struct, own in structs().items() for field in own]
    offsets = evaluate(f"offsetof({struct}, {name})" for struct, name, _ in fields)
    for (struct, name, declared), offset in zip(fields, offsets, strict=True):
        kind = re.sub(rf"\b{name}\b", "", declared, count=1).strip()
        lines.append(f"FIELD({struct}, {name}, {offset}, {kind})")
    constants = ["sizeof(tokui_error)"]
    constants += re.findall(r"TOKUI_\w+", " ".join(re.findall(r"enum \w* ?{(.*?)}", text)))
    lines += [f"VALUE({c}, {v})" for c, v in zip(constants, evaluate(constants), strict=True)]
    headers = "".join(header.read_text() for header in sorted(ROOT.glob("include/tokui/*.h")))
    starts = re.findall(r"#define (\w+)_INIT", headers)
    lines += [f"{name.lower()} a_{name.lower()} = {name}_INIT;" for name in starts]
    names = (re.search(r"(\w+)\(", function)[1] for function in functions)
    lines += ["void *symbols[] = {", *(f"    {name}," for name in names), "};", "int main(void) {}"]
    return "\n".join(lines) + "\n"


def store_fits(folder):
    """Each with a few new rows, and what it predicted for them."""
    folder.mkdir(exist_ok=True)
    for name, (data, *specs) in FITS.items():
        new, saved = folder / f"{name}.csv", folder / f"{name}.fit"
        new.write_text("".join((EXAMPLES / data).read_text().splitlines(keepends=True)[:4]))
        command = "compare" if len(specs) > 1 else "fit"
        run(command, data, *specs, *SHORT, "--save", saved, cwd=EXAMPLES)
        found = run_json("predict", saved.name, new.name, cwd=folder)
        (folder / f"{name}.json").write_text(json.dumps(found) + "\n")


def store(folder):
    """Adds the files that this version writes to the inputs in `folder`."""
    schools = [SCHOOLS, "schools.model", "--warmup", 100, "--iterations", 20, "--budget", 20]
    run("fit", *schools, "--chains", 2, "--draws", "draws.csv", cwd=folder)
    for name, arguments in JOURNALS.items():
        (folder / name).unlink(missing_ok=True)
        run("simulate", *arguments, "--repeats", 2, "--csv", name, cwd=folder)
    with (folder / "stopped.csv.partial").open("a") as stopped:
        stopped.write("1,v")
    store_fits(folder / "fits")
    tokui = import_tokui()
    os.chdir(folder)
    brief = {"chains": 1, "warmup": 20, "iterations": 20, "budget": 20}
    results = [
        tokui.fit("data.csv", "linear(y ~ x)", **brief),
        tokui.rlct("x^2*y^2"),
        tokui.kl("normal(0, 1)", "normal(1, 1)"),
        tokui.simulate("linear(y ~ x)", n=20, repeats=2),
        tokui.compare("data.csv", "y ~ x", "y ~ x + (1 | school)", **brief),
        tokui.loo("draws.csv"),
        *results_of_functions(),
    ]
    kept = [(result, json.dumps(result.to_dict())) for result in results]
    (folder / "results.pickle.gz").write_bytes(gzip.compress(pickle.dumps(kept, 4), mtime=0))


def main():
    release = HERE / run("--version").stdout.split()[1]
    if not release.exists():
        shutil.copytree(latest_stored(), release / "stored")
    store(release / "stored")
    (release / "api.txt").write_text(c_program())
    names = command_names() | json_keys() | python_names() | r_names()
    (release / "names.txt").write_text("".join(f"{name}\n" for name in sorted(names)))


if __name__ == "__main__":
    main()
