# Each target creates the environment in .venv, and installs what it needs, if that is missing.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test test-slow test-services lint benchmark gallery

run: $(VENV)/.has-test  ## the main job; pass settings with ARGS="data=iris"
	$(BIN)/foldpath $(ARGS)

test: $(VENV)/.has-test  ## the quick tests
	$(BIN)/pytest -q -n auto $(ARGS)

test-slow: $(VENV)/.has-test  ## the manual's commands, and whole comparisons of real tables
	$(BIN)/pytest -q -n auto -m slow $(ARGS)

test-services: $(VENV)/.has-services  ## needs PostgreSQL, Chromium and unshare
	$(BIN)/pytest -q -m services $(ARGS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.has-benchmark  ## two of the peers need R, with leaps and glmnet
	$(BIN)/python -m benchmarks $(ARGS)

gallery: $(VENV)/.has-test  ## redraw the figures in docs/
	$(BIN)/python docs/make_figures.py $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
