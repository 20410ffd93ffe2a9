# A front for CMake. `make demo` and `make test` also install what is missing.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# Debian's pytest belongs to Debian's Python, whichever comes first on the PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
CMAKE_FLAGS ?= $(if $(CI),-DTOKUI_WERROR=ON)
PYTEST_FLAGS ?=
MAKEFLAGS += --no-print-directory

.PHONY: all demo test sanitize lint format clean

all:
	@scripts/install-packages build
	@cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $(BUILD) -j $(JOBS) --target tokui_cli tokui_shared

demo: all
	$(BUILD)/tokui compare examples/galaxies.csv 'mixture(velocity, k=1:6)'

test:
	@scripts/install-packages build test
	@cmake -S . -B $(BUILD) --log-level=WARNING -DTOKUI_TESTS=ON $(CMAKE_FLAGS)
	@cmake --build $(BUILD) -j $(JOBS)
	@TOKUI_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q -n $(JOBS) $(PYTEST_FLAGS)

sanitize:
	@$(MAKE) test BUILD=$(BUILD)/sanitize PYTEST_FLAGS='-m "not slow" $(PYTEST_FLAGS)' \
		CMAKE_FLAGS='$(CMAKE_FLAGS) -DTOKUI_SANITIZE=address,undefined'

lint:
	@scripts/install-packages build test lint
	@scripts/lint $(BUILD)

format:
	@scripts/lint $(BUILD) --fix

clean:
	rm -rf $(BUILD)
