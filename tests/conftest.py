"""Runs each case of the C test programs as a pytest item, and prints the closing count."""

import os
import signal
import subprocess

import pytest
from support.program import BUILD, ROOT

# A shell starts background jobs with Ctrl-C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collect_file(parent, file_path):
    if file_path.suffix == ".c" and file_path.name.startswith("test_"):
        return CProgram.from_parent(parent, path=file_path)
    return None


class CProgram(pytest.File):
    def collect(self):
        name = "_".join(self.path.relative_to(ROOT / "tests").with_suffix("").parts)
        self.program = BUILD / "tests" / name
        for case in subprocess.check_output([self.program, "--list"], text=True).split():
            item = CCase.from_parent(self, name=case)
            if case.endswith("_slow"):
                item.add_marker("slow")
            # What these look for shows under the sanitizers, where CI runs them.
            if self.path.name == "test_allocation.c" or case.startswith("mutated_"):
                item.add_marker("long")
            yield item


class CCase(pytest.Item):
    def runtest(self):
        done = subprocess.run(
            [self.parent.program, self.name],
            capture_output=True,
            text=True,
            env={**os.environ, "TOKUI_MODULES": str(BUILD)},
        )
        if "[  SKIPPED ]" in done.stdout:
            pytest.skip(done.stdout)
        if done.returncode != 0 or "[       OK ]" not in done.stdout:
            pytest.fail(done.stdout + done.stderr, pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    passed, failed, errors, skipped = (
        len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")
    )
    if skipped:
        print(f"{skipped} skipped")
    print(f"{passed} passed, {failed + errors} failed")
