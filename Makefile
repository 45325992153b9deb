PYTHON ?= python3
BIN := .venv/bin
COMPILE := uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
IMAGE_EXTRAS := notify postgres s3 gcs azure

.PHONY: demo test lint bench pins

demo: .venv/installed
	@$(BIN)/python main.py --demo

test: .venv/installed-dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest tests/ -q -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: .venv/installed-dev
	$(BIN)/python testing/benchmark.py $(ARGS)

# Needs uv. The image's extras are resolved together first, so that any of them can be combined.
pins:
	$(COMPILE) -o requirements.txt
	$(COMPILE) --extra dev -c requirements.txt -o requirements-dev.txt
	$(COMPILE) $(IMAGE_EXTRAS:%=--extra %) -c requirements-dev.txt -o requirements-extras/all.txt
	for extra in $(IMAGE_EXTRAS); do \
		$(COMPILE) --extra $$extra -c requirements-extras/all.txt -o requirements-extras/$$extra.txt || exit; \
	done

.venv/installed: requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -r requirements.txt
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/python -m pip install -q -r requirements-dev.txt
	@touch $@
