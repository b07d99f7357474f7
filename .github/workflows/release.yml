# Builds a wheel and an archive for each system, and keeps them as the run's artifacts. It publishes nothing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          args: --out dist
          manylinux: "2_28"
      - name: Put the wheel's binary in an archive
        run: python .ci/archive.py dist/*.whl
      - name: The wheel installs, and gives this repository's figures
        run: |
          python -m pip install dist/*.whl
          bench-report check
      - uses: actions/upload-artifact@v6
        with:
          name: bench-report-${{ matrix.runner }}
          path: dist
