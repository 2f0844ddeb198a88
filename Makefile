PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --constraint constraints.txt --editable
INPUTS := pyproject.toml constraints.txt

.PHONY: train test lint bench bench-training

# Trains a Davoserjazz agent in two minutes. Flags go in ARGS, as in ARGS="--seed 1".
train: .venv/has-train
	$(BIN)/kortti train quickstart $(ARGS)

test: .venv/has-dev
	$(BIN)/pytest --numprocesses 2 $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/has-bench
	$(BIN)/python -m benchmarks.speed $(ARGS)

bench-training: .venv/has-bench
	$(BIN)/python -m benchmarks.training $(ARGS)

EXTRAS_train := train
EXTRAS_dev := train,dev,sb3,openspiel
EXTRAS_bench := train,bench

.venv/has-%: $(INPUTS) | $(BIN)/python
	PYTHONWARNINGS=ignore $(BIN)/python $(INSTALL) ".[$(EXTRAS_$*)]"
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

include examples/compat.mk
