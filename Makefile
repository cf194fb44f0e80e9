# Needs Python 3.11 or later and make. Each target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv
ARGS ?=

BIN := $(VENV)/bin
LOCK := requirements.lock
INSTALL := -m pip install --quiet --disable-pip-version-check --no-compile --constraint $(LOCK)
PYTEST := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1 $(BIN)/python -m pytest

# Modules are compiled when first imported. Were that not kept, every start would take seconds longer.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help run test setup lint format migration wheel test-wheel test-lowest lock
.NOTPARALLEL:

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-11s %s\n", $$1, $$2 }' Makefile

run: $(VENV)/.run ## Serve on http://127.0.0.1:8000; ARGS="--port 9000" passes flags
	$(BIN)/voxgate serve $(ARGS)

test: lint ## Lint, then run the tests; ARGS="tests/models -x" passes arguments
	$(PYTEST) -n 2 $(ARGS)

setup: $(VENV)/.dev ## Install the project and its development tools

lint: setup ## Run ruff on all code, and strict mypy and import-linter on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: setup ## Format the code and sort its imports
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .

migration: setup ## Draft a migration from the changes to storage/tables.py; NAME="Add the watchlist"
	$(if $(NAME),,$(error Name it: make migration NAME="Add the watchlist"))
	$(BIN)/python migrations/draft.py "$(NAME)"
	$(BIN)/ruff format --quiet migrations

wheel: $(BIN)/pip ## Build the wheel into dist/
	rm -f dist/voxgate-*.whl
	$(BIN)/python -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist .

test-wheel: setup wheel ## Install the wheel apart, with no extras, and use it from another folder
	$(BIN)/python -m venv --clear build/installed
	build/installed/bin/python $(INSTALL) dist/voxgate-*.whl
	VOXGATE_TEST_INSTALLED=build/installed $(PYTEST) tests/packaging/check_installed.py

test-lowest: $(BIN)/pip ## Run the tests on the lowest versions that pyproject.toml allows
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip compile pyproject.toml --quiet --extra neural --resolution lowest-direct --python build/lowest \
		--output-file build/lowest/pins.txt
	$(BIN)/uv pip install --quiet --python build/lowest --constraint build/lowest/pins.txt --editable '.[neural,dev]'
	$(subst $(BIN)/,build/lowest/bin/,$(PYTEST)) $(ARGS)

lock: $(BIN)/pip ## Pin what pyproject.toml asks for; ARGS=--upgrade moves existing pins too
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip compile pyproject.toml --quiet --extra neural --extra dev --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --output-file $(LOCK) $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "voxgate needs Python 3.11 or later. Name one: make $(MAKECMDGOALS) PYTHON=python3.13" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml $(LOCK) | $(BIN)/pip
	@echo "Installing voxgate into $(VENV). The first time takes a minute or two."
	$(BIN)/python $(INSTALL) --only-binary onnx,onnxruntime --editable '.[neural]' || \
		{ echo "Trying without ONNX Runtime, which has no build for some machines. voxgate then uses its built-in encoder."; \
		$(BIN)/python $(INSTALL) --editable .; }
	@touch $@

$(VENV)/.dev: pyproject.toml $(LOCK) | $(BIN)/pip
	@echo "Installing voxgate and its development tools into $(VENV). The first time takes a minute or two."
	$(BIN)/python $(INSTALL) --editable '.[neural,dev]'
	@touch $@ $(VENV)/.run
