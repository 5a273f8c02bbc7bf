PYTHON ?= python3
NEWEST_PYTHON ?= python3.14
BIN := .venv/bin

.PHONY: run test test-newest test-system lint format bench generate lock

run: .venv/.run
	$(BIN)/scoreline serve

test: .venv/.dev
	$(BIN)/pytest -q -n 2 -m "not system"

test-newest: .venv/.newest
	.venv/newest/bin/pytest -q -n 2 -m "not system"

test-system: .venv/.dev .venv/.generators .venv/.spark
	$(BIN)/pytest -q -m system

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: .venv/.dev
	$(BIN)/python -m benchmarks

generate: .venv/.dev
	$(BIN)/scoreline openapi > openapi/openapi.json
	$(BIN)/python -m docs.metrics > docs/metrics.md

COMPILE := uv pip compile --quiet --universal --python-version 3.11 --no-header
LOCK := $(COMPILE) pyproject.toml

lock:
	$(LOCK) --extra postgres --output-file requirements/runtime.txt
	$(LOCK) --extra postgres --group dev --group bench --constraint requirements/runtime.txt \
		--output-file requirements/dev.txt
	$(COMPILE) --group spark --output-file requirements/spark.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml requirements/runtime.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements/runtime.txt --editable .
	touch $@

.venv/.dev: .venv/.run requirements/dev.txt
	$(BIN)/pip install --quiet --requirement requirements/dev.txt
	touch $@

# The client generators need an older httpx, so they have an environment of their own.
.venv/.generators: requirements/generators.txt | $(BIN)/pip
	$(PYTHON) -m venv .venv/generators
	.venv/generators/bin/pip install --quiet --requirement requirements/generators.txt
	touch $@

# From Python 3.14 on, JSON numbers take another parser.
.venv/.newest: pyproject.toml requirements/dev.txt | $(BIN)/pip
	$(NEWEST_PYTHON) -m venv .venv/newest
	.venv/newest/bin/pip install --quiet --requirement requirements/dev.txt --editable .
	touch $@

.venv/.spark: .venv/.dev requirements/spark.txt
	$(BIN)/pip install --quiet --requirement requirements/spark.txt
	touch $@
