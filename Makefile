PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

# An environment that was left half made, or whose Python has gone or is not supported, is made again.
SUPPORTED = import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Numerant needs Python 3.11 to 3.14: set PYTHON.")
REPAIR := $(shell $(BIN)/python -c 'import pip; $(SUPPORTED)' 2>/dev/null || echo venv)

.PHONY: run test lint bench constraints venv

run: $(VENV)/installed
	$(BIN)/numerant serve $(ARGS)

test: $(VENV)/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

# Pins whatever is installed now.
constraints: $(VENV)/installed-dev
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

venv:
	@$(PYTHON) -c '$(SUPPORTED)'
	$(PYTHON) -m venv $(if $(wildcard $(VENV)/pyvenv.cfg),--clear) $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt $(REPAIR)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt $(REPAIR)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ $(VENV)/installed
