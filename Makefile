PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-cpus test-lowest lint

demo: .venv/installed
	$(BIN)/kentron cluster --example wine

# An editable install has no bytecode, and the tests start Kentron in dozens of processes.
test: .venv/installed-dev
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -n 2 --dist loadfile --ignore tests/engine/test_cpus.py

# The kernels compiled for other CPUs than this one, which takes minutes.
test-cpus: .venv/installed-dev
	$(BIN)/pytest -n 2 tests/engine/test_cpus.py

# The tests again, with each dependency at the lowest version that pyproject.toml allows.
# It has a cache of its own, and leaves out the GPU and the other CPUs.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	sed -nE 's/^[^#]*"([a-z0-9-]+)(\[.*\])?>=([0-9.]+).*/\1==\3/p' pyproject.toml > .venv-lowest/lowest.txt
	.venv-lowest/bin/python -m pip install --quiet --constraint .venv-lowest/lowest.txt --editable ".[dev]"
	NUMBA_CACHE_DIR=$(CURDIR)/.venv-lowest/cache .venv-lowest/bin/pytest -n 2 --dist loadfile \
		--ignore tests/gpu --ignore tests/engine/test_cpus.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev,dev-gpu]"
	touch $@
