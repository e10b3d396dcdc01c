PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: setup system-packages demo test lint bench docs

setup: system-packages $(VENV)/installed

system-packages:
	@sh scripts/system-packages.sh $(PYTHON)

$(VENV)/installed: pyproject.toml constraints.txt | system-packages
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	sh scripts/tagger.sh $(BIN)/python
	touch $@

demo: setup
	$(BIN)/wordlock demo

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/pyright
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks $(ONLY)

docs: setup
	$(BIN)/python scripts/settings_page.py
