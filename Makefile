# Needs only make and Python 3.11 or later: everything else is installed into .venv and the user's cache.
PYTHON ?= python3
BOOK ?= samples/the-last-ferry.epub
TO ?= de

BIN := .venv/bin
UV := $(BIN)/uv
INSTALL := $(UV) pip install --quiet --compile-bytecode --python $(BIN)/python --constraint requirements.txt
# Each service is a process of its own, and with PYTHONDONTWRITEBYTECODE every start would compile it anew.
COMPILE := $(BIN)/python -m compileall -q cli libs services
UNITS := tests/unit tests/simulation tests/monitoring
# How many of the slow tests each half of `make test` runs. The commit chooses which.
SLOW_SHARE ?= 2
BENCHES := $(filter-out __init__ peer soak,$(basename $(notdir $(shell grep -ls __main__ bench/*.py))))

.PHONY: help demo up setup lint test test-units test-stacks test-compose bench soak lock

help:  ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1:/p' Makefile | awk -F: '{ printf "make %-14s %s\n", $$1, $$2 }'

# The local workspace's credit is free. Against a real service (OCTAVO_URL) the command still asks first.
# With TIER, a book that was translated in another tier gets a second translation, so that the two can be compared.
demo: .venv/runnable  ## Translate the sample book into out/, or your own with BOOK=x.epub TO=fr TIER=publish
	@$(COMPILE)
	$(BIN)/octavo translate "$(BOOK)" --to "$(TO)"$(if $(FROM), --from "$(FROM)")$(if $(TIER), --tier "$(TIER)" --new-copy) --output out/$(if $(OCTAVO_URL),, --yes)
ifeq ($(OCTAVO_URL)$(OCTAVO_LLM_URL)$(OCTAVO_RUNPOD_URL)$(OCTAVO_CATALOGUE),)
	@echo
	@echo 'That was the small model, which is for trying things out, and free credit. Next:'
	@echo '  make demo BOOK=yours.epub TO=fr   a book of your own'
	@echo '  make up                           the web console, to read and correct this one'
	@echo '  docs/engines.md                   a model that is fit for real books'
endif

up: .venv/runnable  ## Run the whole service on this machine
	@$(COMPILE)
	$(BIN)/octavo up

setup: .venv/installed  ## Install Octavo and its development tools into .venv
	@$(COMPILE)

lint: setup  ## Check style, types and the rules about imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: setup  ## Run the checks and the tests, on real Kafka and PostgreSQL
	@$(MAKE) --no-print-directory --jobs 3 lint test-units test-stacks

test-units:
	$(BIN)/pytest -q --slow-share $(SLOW_SHARE) $(UNITS)

# Three stacks side by side, since a crash test spends most of its time waiting.
test-stacks:
	$(BIN)/pytest -q --slow-share $(SLOW_SHARE) $(addprefix --ignore ,$(UNITS)) --numprocesses 3 --dist loadgroup --no-loadscope-reorder

test-compose: setup  ## Run the end-to-end tests against the Compose stack (needs Docker)
	OCTAVO_TEST_STACK=compose $(BIN)/pytest tests/e2e

bench: | $(UV)  ## Measure speed and memory
	$(INSTALL) --editable '.[dev,bench]'
	@failed=; for name in $(BENCHES); do echo "== $$name"; $(BIN)/python -m bench.$$name || failed=1; done; test -z "$$failed"

soak: setup  ## Run the slow tests, 100,000 simulations, and 200 books under chaos
	$(BIN)/pytest -q -m slow
	OCTAVO_FUZZ_EXAMPLES=25 $(BIN)/pytest -q tests/api/test_conformance.py
	$(BIN)/python -m bench.soak

lock: | $(UV)  ## Write requirements.txt again from pyproject.toml
	$(UV) pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate --no-header pyproject.toml -o requirements.txt

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Octavo needs Python 3.11 or later: make PYTHON=/path/to/python3.11")'
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/runnable: requirements.txt pyproject.toml | $(UV)
	@echo 'Installing Octavo into .venv (first use only)'
	@$(INSTALL) --editable .
	@touch $@

.venv/installed: requirements.txt pyproject.toml | $(UV)
	@echo 'Installing Octavo and its development tools into .venv'
	@$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/runnable
