# Every target sets up .venv by itself. Choose an interpreter with `make PYTHON=/path/to/python3 ...`.

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$p $(RECENT) 2>/dev/null && echo $$p && exit; done; echo python3)

.PHONY: help setup demo serve test test-cluster lint bench

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile

setup: .venv/.tools ## Install Bryony and its test and lint tools in .venv

demo: .venv/.runtime ## Have bots play a night and print its accounts (ARGS=--exit to stop after)
	$(BIN)/bryony demo $(ARGS)

serve: .venv/.runtime ## Serve your own house (ARGS="--port 8080")
	$(BIN)/bryony serve $(ARGS)

test: .venv/.tools ## Run the tests (ARGS="-k roulette" for some)
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

test-cluster: .venv/.tools ## Fail over under Patroni, and run on Citus (see docs/operator/scaling.md)
	BRYONY_TEST_CLUSTER=1 $(BIN)/pytest --capture=no tests/cluster $(ARGS)

lint: .venv/.tools ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench ## Run the benchmarks (ARGS=--help for options)
	$(BIN)/python -m tests.bench $(ARGS)

# Each mark is made last, so that a step which was interrupted is taken again.
.venv/.bench: .venv/.tools
	@$(INSTALL) --editable '.[bench]'
	@touch $@

.venv/.tools: .venv/.runtime
	@echo "Installing the test and lint tools..."
	@$(INSTALL) --editable '.[test,lint]'
	@touch $@

.venv/.runtime: .venv/.pip pyproject.toml constraints.txt
	@echo "Installing Bryony in .venv..."
	@$(INSTALL) --editable .
	@touch $@

# Debian packs ensurepip apart from Python. Without it, the system's pip can fill the environment instead.
.venv/.pip:
	@"$(PYTHON)" $(RECENT) 2>/dev/null || { \
		echo "Bryony needs Python 3.11 or later, and $(PYTHON) is: $$("$(PYTHON)" --version 2>&1)." >&2; \
		echo "Install a newer Python, or name one: make PYTHON=/path/to/python3 $(MAKECMDGOALS)" >&2; exit 1; }
	@test -x $(BIN)/python || "$(PYTHON)" -m venv --without-pip .venv
	@$(BIN)/python -m ensurepip --default-pip >/dev/null 2>&1 \
		|| "$(PYTHON)" -m pip --python $(BIN)/python install --quiet pip 2>/dev/null || { \
		echo "Could not put pip in .venv: this Python has no ensurepip, and no pip that could stand in." >&2; \
		echo "On Debian or Ubuntu: sudo apt install python3-venv" >&2; exit 1; }
	@touch $@
