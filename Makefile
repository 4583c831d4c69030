PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo quick test lint pins

install: $(INSTALLED)

demo: $(INSTALLED)
	$(BIN)/sitecensus demo

# The test processes already fill the cores, so more threads for linear algebra would only spin.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --dist loadfile

quick: $(INSTALLED)-dev
	$(PYTEST) --numprocesses 2 -m quick

# Three on two cores, since many tests wait for a server. By default the files with the fewest
# tests would go last, and those take longest.
test: $(INSTALLED)-dev
	$(PYTEST) --numprocesses 3 --no-loadscope-reorder

lint: $(INSTALLED)-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	@echo "Installing the pinned dependencies; this takes a few minutes the first time."
	$(BIN)/pip install --quiet --no-deps --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	$(BIN)/python -m sitecensus.pipeline.store.binaries
	touch $@

$(INSTALLED)-dev: $(INSTALLED) requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps --requirement requirements-dev.txt
	touch $@

# Needs uv. Run it after changing the dependencies in pyproject.toml.
PIN := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
pins:
	$(PIN) --output-file requirements.txt
	$(PIN) --extra dev --constraint requirements.txt --output-file requirements-dev.txt
