PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: demo test lint wheel

demo: .venv/installed
	@exec $(BIN)/lensgrading demo --port $(PORT)

test: .venv/installed-dev
	@command -v chromium >/dev/null || $(BIN)/playwright install chromium
	$(BIN)/pytest $(TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel: .venv/installed-dev
	$(BIN)/python -m build --wheel

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e .
	@touch $@

.venv/installed-dev: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install -r requirements.txt
	@touch $@ .venv/installed
