# The unit tests and `sayline doctor` on each system. The whole suite needs Linux, and is .ci/run.
name: platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    env:
      PYTHONUTF8: "1"
      SAYLINE_CACHE_DIR: ~/models
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - uses: actions/cache@v4
        with:
          path: ~/models
          key: models-${{ matrix.os }}-${{ hashFiles('pipeline/engines/cache.py') }}
      - run: python -m pip install --editable ".[bench,redis,dev]"
      - run: sayline models pull --llm false
      - run: sayline doctor --llm false
      - run: python -m pytest --numprocesses auto tests/media tests/pipeline tests/signaling/calls tests/signaling/line tests/cli/test_platforms.py
