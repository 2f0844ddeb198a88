PYTHON ?= python3
BIN := .venv/bin
VENVS := .venv
INSTALL := -m pip install --quiet --constraint constraints.txt --editable
# Euchre needs only kortti, which must come from this checkout and never from an index.
INSTALL_EUCHRE := -m pip install --quiet --no-deps --editable examples/euchre

.PHONY: train test lint bench bench-training FORCE

# Trains a Davoserjazz agent in seconds. Flags go in ARGS, as in ARGS="--seed 1".
train: .venv/has-train
	$(BIN)/kortti train quickstart $(ARGS)

test: .venv/has-dev
	$(BIN)/pytest --numprocesses 2 $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check --no-cache .
	$(BIN)/ruff format --no-cache --check .
	$(BIN)/mypy

bench: .venv/has-bench
	$(BIN)/python -m benchmarks.speed $(ARGS)

bench-training: .venv/has-bench
	$(BIN)/python -m benchmarks.training $(ARGS)

EXTRAS_train := train
EXTRAS_dev := train,web,dev,sb3,openspiel
EXTRAS_bench := train,bench

.venv/has-%: pyproject.toml constraints.txt examples/euchre/pyproject.toml .venv/pyvenv.cfg
	PYTHONWARNINGS=ignore $(BIN)/python $(INSTALL) ".[$(EXTRAS_$*)]"
	$(if $(filter dev,$*),$(BIN)/python $(INSTALL_EUCHRE))
	touch $@

include examples/compat.mk

# A venv that works is kept, whatever PYTHON is. One that is half made, or has the wrong Python,
# is made again, and the newer pyvenv.cfg has its packages installed again.
$(VENVS:=/pyvenv.cfg): %/pyvenv.cfg: FORCE
	@{ test -f $@ && $*/bin/python scripts/supported.py && \
	   { $*/bin/python -m pip --version || $*/bin/python -m ensurepip; }; } >/dev/null 2>&1 || \
	 { $(PYTHON) scripts/supported.py && echo "Making $*" && $(PYTHON) -m venv --clear $*; }
