# Needs only Python 3.11 or newer. Everything is installed under .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

# Tests start hundreds of commands, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint test-models test-verl browser constraints

demo: .venv/.base
	VIVER_HOME=$${VIVER_HOME:-.demo} $(BIN)/viver demo --open $(ARGS)

test: browser
	$(BIN)/pytest --quiet --tb=short --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Downloads torch and small real models.
test-models: browser
	$(INSTALL) --editable '.[train]'
	$(BIN)/pytest --quiet -m real_model $(ARGS)

test-verl: .venv/.dev
	$(INSTALL) --editable '.[local]'
	$(PYTHON) -m venv .venv/verl
	.venv/verl/bin/pip install --quiet verl==0.9.1 'ray[default]' qwen-vl-utils torchvision
	VERL_PYTHON=$(CURDIR)/.venv/verl/bin/python $(BIN)/pytest --quiet -m real_model tests/training/test_verl.py $(ARGS)

# An installed Chromium, else Playwright's own, else Debian's where Playwright's host is out of reach.
browser: .venv/.dev
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
		|| $(BIN)/playwright install --only-shell chromium \
		|| (apt-get update -qq && apt-get install -qq -y chromium)

# Pins what `make` installs. Needs uv.
constraints:
	uv pip compile --quiet pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/.base
