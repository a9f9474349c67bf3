PYTHON ?= python3
BIN := .venv/bin

# On Linux, PyTorch's usual build brings gigabytes of CUDA libraries. Without a GPU the CPU build goes in first,
# unless pip has been given package sources of its own.
CPU_TORCH = [ "$$(uname)" != Linux ] || command -v nvidia-smi >/dev/null || \
	$(BIN)/pip install -c constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/suggest-app demo

test: .venv/installed-dev
	$(BIN)/pytest -n 2

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	-$(BIN)/pip config list | grep -qE 'index-url|find-links' || $(CPU_TORCH)
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -c constraints.txt -e ".[dev]"
	touch $@
