# Each target creates the environment in .venv, and installs what it needs, if that is missing.
PYTHON ?= python3 python3.15 python3.14
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test test-slow test-services test-ray lint benchmark gallery

run: $(VENV)/.compiled  ## the main job; pass settings with ARGS="data=iris"
	$(BIN)/foldpath $(ARGS)

test: $(VENV)/.compiled  ## the quick tests
	$(BIN)/pytest -q -n auto $(ARGS)

test-slow: $(VENV)/.compiled  ## the manual's commands, and whole comparisons of real tables
	$(BIN)/pytest -q -n auto -m slow $(ARGS)

test-services: $(VENV)/.has-services  ## needs PostgreSQL and Chromium
	$(BIN)/pytest -q -m "services and not ray" $(ARGS)

test-ray: $(VENV)/.has-test $(VENV)/.has-ray  ## needs Python 3.14 and unshare
	$(BIN)/pytest -q -m ray $(ARGS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.has-benchmark  ## two of the peers need R, with leaps and glmnet
	$(BIN)/python -m benchmarks $(ARGS)

gallery: $(VENV)/.has-test  ## redraw the figures in docs/
	$(BIN)/python docs/make_figures.py $(ARGS)

# The first of the given programs that is new enough. Each is also tried from outside the checkout,
# because in it pyenv refuses to start any Python unless it has the one in .python-version.
RECENT := import sys; sys.version_info >= (3, 14) or sys.exit(1); print(sys.executable)
recent = $(shell for folder in . /; do for python in $(1); do \
  (cd $$folder && $$python -c '$(RECENT)') 2>/dev/null && exit; done; done)
NEEDS := foldpath needs Python 3.14 or later

$(BIN)/python:
	"$(or $(call recent,$(PYTHON)),$(error $(NEEDS); install it, or name it with PYTHON=/path/to/python))" -m venv $(VENV)

$(VENV)/.compiled: $(VENV)/.has-test $(wildcard src/foldpath/solvers/*.py src/foldpath/solvers/*/*.py)
	@echo 'Compiling the solvers for this machine'
	@$(BIN)/python -m foldpath.runs.warm_up
	@touch $@

# uv is much quicker than pip, but does not read pip's settings, such as a company's own index.
$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(if $(call recent,$(BIN)/python),,$(error $(NEEDS), and $(VENV) has an older one; delete it))
	@echo 'Installing foldpath[$*] into $(VENV)'
	@$(BIN)/python -m pip install --quiet uv
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --editable ".[$*]" \
	  || $(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
