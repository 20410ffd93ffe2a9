# Linux runs every check. macOS and Windows build a wheel, install it, and run tests/installed on it.
name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    steps:
      - run: apt-get update -qq && apt-get install -y -qq bzip2 ca-certificates curl git make python3
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
      - run: make wheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-linux
          path: dist/*.whl

  # Of the small libraries that Homebrew or MSYS2 lacks.
  sources:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq && apt-get install -y -qq dpkg-dev librandom123-dev
      - run: packaging/libraries/sources sources
      - uses: actions/upload-artifact@v4
        with:
          name: sources
          path: sources

  macos:
    needs: sources
    runs-on: macos-latest
    timeout-minutes: 30
    env:
      CMAKE_INCLUDE_PATH: ${{ github.workspace }}/build/sources/librandom123/include
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: sources
          path: build/sources
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: brew install eigen fast_float flint jansson libcsv liblbfgs netcdf sleef
      - name: Build the wheel
        run: |
          pip install build delocate
          # Homebrew's libraries are built for this version of macOS.
          MACOSX_DEPLOYMENT_TARGET=$(sw_vers -productVersion | cut -d. -f1).0
          export MACOSX_DEPLOYMENT_TARGET
          python -m build --wheel --outdir build/raw
          delocate-wheel --wheel-dir dist build/raw/*.whl
      - name: Test it
        run: |
          pip install dist/*.whl
          python -m unittest discover -v -s tests/installed
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-macos
          path: dist/*.whl

  windows:
    needs: sources
    runs-on: windows-latest
    timeout-minutes: 45
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: sources
          path: build/sources
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: msys2/setup-msys2@v2
        with:
          msystem: CLANG64
          path-type: inherit
          pacboy: >-
            toolchain:p cmake:p ninja:p eigen3:p fast_float:p flint:p jansson:p libiconv:p netcdf:p
            sleef:p zlib:p
      - name: Build the wheel
        shell: msys2 {0}
        env:
          CC: clang
          CXX: clang++
          CMAKE_GENERATOR: Ninja
        run: |
          prefix=$(cygpath -m "$MINGW_PREFIX")
          cmake -S packaging/libraries -B build/libraries -DSOURCES="$(cygpath -m "$PWD")/build/sources" \
            -DLIBRARIES='liblbfgs;libcsv;librandom123' -DCMAKE_INSTALL_PREFIX="$prefix"
          cmake --build build/libraries --target install
          # The wheel is for the usual Python, and not for MSYS2's own.
          # shellcheck disable=SC2154
          "$(cygpath "$pythonLocation")/python" -m pip wheel --no-deps --wheel-dir dist .
      # Outside MSYS2, so that a DLL missing from the wheel shows.
      - name: Test it
        shell: bash
        run: |
          pip install dist/*.whl
          python -m unittest discover -v -s tests/installed
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-windows
          path: dist/*.whl
