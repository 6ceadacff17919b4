# Needs only Python 3.11 or newer. Everything is installed under .venv.
PYTHON ?= python3
BIN := .venv/bin
MODELS := .venv/models
VLLM := .venv/vllm
# Compiling every module takes longer than installing it, and most are never imported.
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check --no-compile --constraint constraints.txt
INSTALL := $(BIN)/python $(PIP_INSTALL)
PYTEST := -m pytest --quiet --tb=short
IN_PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
SITE_PACKAGES := -c 'import sysconfig; print(sysconfig.get_path("purelib"))'

# Tests start hundreds of commands, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo check test lint test-random-models test-models test-vllm test-gpu test-verl browser constraints

demo: .venv/.base
	VIVER_HOME=$${VIVER_HOME:-.demo} $(BIN)/viver demo --open $(ARGS)

# The linters and the quick tests. It needs no browser.
check: lint
	$(BIN)/python $(PYTEST) $(IN_PARALLEL) -m 'not slow and not real_model' $(ARGS)

# Every test that needs no torch.
test: browser
	$(BIN)/python $(PYTEST) $(IN_PARALLEL) $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The training engine and the local back ends, on tiny models with random weights. Downloads torch.
test-random-models: $(MODELS)/.installed
	HF_HUB_OFFLINE=1 OMP_NUM_THREADS=1 $(MODELS)/bin/python $(PYTEST) \
		-m random_model tests/inference tests/training $(ARGS)

# Every test that needs torch. Downloads small real models too.
test-models: browser $(MODELS)/.installed
	$(MODELS)/bin/python $(PYTEST) -m real_model $(ARGS)

# vLLM's own handling of our prompts, in training and in the back end. It needs no GPU.
test-vllm: $(VLLM)/.installed
	$(VLLM)/bin/python $(PYTEST) -m real_model \
		tests/training/test_vllm_prompts.py tests/inference/test_vllm_source.py $(ARGS)

# Every path that uses CUDA, on tiny models with random weights. It fails if there is no GPU.
test-gpu: $(VLLM)/.installed
	NEEDS_GPU=1 HF_HUB_OFFLINE=1 $(VLLM)/bin/python $(PYTEST) -m real_model tests/gpu $(ARGS)

test-verl: .venv/.dev
	$(INSTALL) --editable '.[local]'
	$(PYTHON) -m venv .venv/verl
	.venv/verl/bin/pip install --quiet verl==0.9.1 'ray[default]' qwen-vl-utils torchvision
	VERL_PYTHON=$(CURDIR)/.venv/verl/bin/python $(BIN)/pytest --quiet -m real_model tests/training/test_verl.py $(ARGS)

# An installed Chromium, else Playwright's own, else Debian's where Playwright's host is out of reach.
browser: .venv/.dev
	@command -v chromium-headless-shell >/dev/null \
		|| command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
		|| $(BIN)/playwright install --only-shell chromium \
		|| (apt-get update -qq && apt-get install -qq -y chromium-headless-shell)

# Pins what `make` installs. Needs uv.
constraints:
	uv pip compile --quiet pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt
	uv pip compile --quiet pyproject.toml --extra train --universal --python-version 3.11 \
		--no-header --no-annotate --constraint constraints.txt --output-file constraints-models.txt
	uv pip compile --quiet pyproject.toml --extra dev --extra train --extra vllm --python-platform linux \
		--python-version 3.11 --no-header --no-annotate --output-file constraints-vllm.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/.base

# torch has an environment of its own, so that the other tests run without it. A .pth file lends
# that environment the packages of .venv.
$(MODELS)/.installed: .venv/.dev constraints-models.txt
	$(PYTHON) -m venv --without-pip $(MODELS)
	$(BIN)/python $(SITE_PACKAGES) > "$$($(MODELS)/bin/python $(SITE_PACKAGES))/borrowed.pth"
	$(MODELS)/bin/python $(PIP_INSTALL) --constraint constraints-models.txt --editable '.[train]'
	touch $@

# vLLM needs older versions of several packages, so it has its own environment and pins.
$(VLLM)/.installed: pyproject.toml constraints-vllm.txt
	$(PYTHON) -m venv $(VLLM)
	$(VLLM)/bin/pip install --quiet --disable-pip-version-check --no-compile \
		--constraint constraints-vllm.txt --editable '.[dev,train,vllm]'
	touch $@
