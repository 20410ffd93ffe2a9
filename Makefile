# A front for CMake. `make demo` and `make test` also install what is missing.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# Debian's pytest belongs to Debian's Python, whichever comes first on the PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
# PyMC 6 and ArviZ 1 need Python 3.12; an older one gets the versions before them.
PEERS_PYTHON ?= $(PYTHON)
CMAKE_FLAGS ?= $(if $(CI),-DTOKUI_WERROR=ON)
PYTEST_FLAGS ?=
FUZZ_SECONDS ?= 600
MAKEFLAGS += --no-print-directory

.PHONY: all demo test long-tests calibration sanitize threads fuzz wheel packages platforms peers benchmarks site lint format clean

all:
	@scripts/install-packages build
	@cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $(BUILD) -j $(JOBS) --target tokui_cli tokui_shared

demo: all
	$(BUILD)/tokui compare examples/galaxies.csv 'mixture(velocity, k=1:6)'
	@echo
	$(BUILD)/tokui compare examples/sleepstudy.csv 'intercepts = Reaction ~ Days + (1 | Subject)' \
		'slopes = Reaction ~ Days + (Days || Subject)' \
		'robust = regression(Reaction ~ Days + (Days || Subject), family=student)'

test:
	@scripts/install-packages build test
	@cmake -S . -B $(BUILD) --log-level=WARNING -DTOKUI_TESTS=ON $(CMAKE_FLAGS)
	@cmake --build $(BUILD) -j $(JOBS)
	@TOKUI_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q -n $(JOBS) -m "not long" $(PYTEST_FLAGS)

# What `make test` leaves out, to keep CI short.
long-tests:
	@$(MAKE) test PYTEST_FLAGS='-m long $(PYTEST_FLAGS)'

# Whether the errors are honest, over many seeds. It is too long for CI.
calibration:
	@$(MAKE) test PYTEST_FLAGS='-rP tests/calibration $(PYTEST_FLAGS)'

sanitize:
	@$(MAKE) test BUILD=$(BUILD)/sanitize PYTEST_FLAGS='-m "not slow" $(PYTEST_FLAGS)' \
		CMAKE_FLAGS='$(CMAKE_FLAGS) -DTOKUI_SANITIZE=address,undefined'

# Every parser under libFuzzer, for FUZZ_SECONDS of processor time each.
fuzz:
	@scripts/install-packages build test clang fuzz
	@JOBS=$(JOBS) FUZZ_SECONDS=$(FUZZ_SECONDS) scripts/fuzz $(BUILD)/fuzz

# This is also the build with Clang. ThreadSanitizer cannot run where addresses are as random as
# recent kernels make them.
threads:
	@scripts/install-packages build test clang
	@CC=clang CXX=clang++ cmake -S . -B $(BUILD)/threads --log-level=WARNING -DTOKUI_TESTS=ON \
		-DTOKUI_SANITIZE=thread $(CMAKE_FLAGS)
	@cmake --build $(BUILD)/threads -j $(JOBS) --target tokui_cli base_test_pool house_test_callers
	@TOKUI_BUILD=$(abspath $(BUILD)/threads) $$(setarch -R true 2>/dev/null && echo setarch -R) \
		$(PYTHON) -m pytest -q -n $(JOBS) tests/base/test_pool.c tests/house/test_callers.c \
		tests/house/test_threads.py $(PYTEST_FLAGS)

wheel:
	@scripts/install-packages build packages
	@PYTHON=$(PYTHON) packaging/build-wheel $(BUILD)/wheel-tools dist

# Installs the wheel, the git URL, the R package and the C library outside the checkout.
packages: all
	@scripts/install-packages test packages
	@TOKUI_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q -n $(JOBS) --dist loadfile \
		tests/packages $(PYTEST_FLAGS)

# Builds for Windows and macOS, and with a recent GCC, and runs those that can run here.
platforms:
	@scripts/install-packages build test platforms
	@TOKUI_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q tests/platforms $(PYTEST_FLAGS)

# The Python package against PyMC, ArviZ, CmdStanPy, polars and JAX, and regressions against R's.
peers: all
	@scripts/install-packages peers
	@test -x $(BUILD)/peers/bin/pip || $(PEERS_PYTHON) -m venv $(BUILD)/peers
	@$(BUILD)/peers/bin/pip install -q -r tests/peers/requirements.txt
	@TOKUI_BUILD=$(abspath $(BUILD)) $(BUILD)/peers/bin/python -m pytest -q tests/peers $(PYTEST_FLAGS)

# Times tokui beside its peers, and writes docs/benchmarks.md. It takes an hour of one core.
benchmarks: all
	@TOKUI_BUILD=$(abspath $(BUILD)) bench/run --jobs $(JOBS)

# The manual, with search and the API references. It fails on any broken link.
site:
	@scripts/install-packages site
	@PYTHON=$(PYTHON) packaging/site/build $(BUILD)

lint:
	@scripts/install-packages build test lint
	@scripts/lint $(BUILD)

format:
	@scripts/lint $(BUILD) --fix

clean:
	rm -rf $(BUILD)
