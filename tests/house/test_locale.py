"""A host program's locale changes nothing that the library reads or writes."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.program import BUILD, ROOT
from support.python import ENVIRONMENT, import_tokui

# What reads LC_NUMERIC, LC_CTYPE, LC_TIME, LC_COLLATE or LC_MESSAGES, as the linker names it.
LOCALISED = re.compile(
    r"_*(isoc\d+_)?(v?(s|sn|as|f)?printf|v?[sf]scanf|strto(d|f|ld)|atof|str[fp]time|strerror(_r)?"
    r"|strn?casecmp|strcasestr|strcoll|to(lower|upper)|ctype_\w+_loc|is(alnum|alpha|blank|cntrl"
    r"|graph|lower|print|punct|space|upper)|regcomp|fnmatch|setlocale|localeconv)(_chk)?"
)

HOST = r"""
import json, locale, pathlib, sys, warnings
import tokui

warnings.simplefilter("ignore")
locale.setlocale(locale.LC_ALL, sys.argv[1])
found = {"point": locale.localeconv()["decimal_point"]}
brief = {"chains": 1, "warmup": 30, "iterations": 30, "threads": 2}
table = pathlib.Path("d.csv")
rows = (f"{i % 4},{i / 8},{i + 1} APRIL 2024,{'İIçé'[i % 4]}\n" for i in range(12))
table.write_text("count,PRICE,day,größe\n" + "".join(rows), encoding="utf-8")
fit = tokui.fit(table, "poisson(count ~ price + day + größe)", replicates="drawn.csv", **brief)
found["fit"] = [fit.to_dict(), str(fit), fit._repr_html_()]
found["model"] = str(tokui.show_model(table, "regression(count ~ PRICE, family=POISSON)"))
curves = tokui.simulate("polynomial(y ~ x, degree=1)", n=[9], repeats=2, csv="runs.csv", **brief)
found["simulation"] = [curves.to_dict(), str(curves)]
for name, data, spec in ("cell", table, "poisson(PRICE ~ day)"), ("file", "no.csv", "y ~ x"):
    try:
        tokui.fit(data, spec)
    except (tokui.InputError, OSError) as error:
        found[name] = str(error)
found["files"] = [pathlib.Path(name).read_text("utf-8") for name in ("drawn.csv", "runs.csv")]
found["point afterwards"] = locale.localeconv()["decimal_point"]
print(json.dumps(found))
"""


def run_host(name, folder, **variables):
    folder.mkdir()
    command = [sys.executable, "-X", "utf8", "-c", HOST, name]
    done = subprocess.run(command, capture_output=True, cwd=folder, env=ENVIRONMENT | variables)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    found = json.loads(done.stdout)
    return (found.pop("point"), found.pop("point afterwards")), found


@pytest.mark.parametrize("language, encoding", [("de_DE", "UTF-8"), ("tr_TR", "ISO-8859-9")])
def test_results_are_those_of_the_c_locale(tmp_path, language, encoding):
    """Turkish has decimal commas too, and there the lower case of I is not i."""
    import_tokui()
    if not Path("/usr/share/i18n/locales", language).exists():
        pytest.skip("the sources of the locales are not installed")
    name = f"{language}.{encoding}"
    subprocess.run(["localedef", "-i", language, "-f", encoding, tmp_path / name], check=True)
    _, want = run_host("C", tmp_path / "plain")
    points, got = run_host(name, tmp_path / "local", LOCPATH=str(tmp_path))
    assert points == (",", ",")
    assert got == want and {"cell", "file"} <= set(got)


def test_only_one_file_calls_what_depends_on_the_locale():
    sources = (path.relative_to(ROOT) for path in (ROOT / "src").rglob("*.c*"))
    commands = {"tokui_cli.dir", "tokui_mpi.dir"}  # which never leave the C locale
    targets = [path for path in BUILD.glob("CMakeFiles/tokui_*.dir") if path.name not in commands]
    objects = [target / f"{source}.o" for source in sources for target in targets]
    listing = subprocess.check_output(["nm", "-Au", *filter(Path.exists, objects)], text=True)
    uses = [(Path(line.split(":")[0]).name, line.split()[-1]) for line in listing.splitlines()]
    found = [use for use in uses if LOCALISED.fullmatch(use[1])]
    assert {name for name, _ in found} == {"c_locale.c.o"}, found
