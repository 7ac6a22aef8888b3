# Each target sets up what it needs in $(VENV). docs/demo.md describes the variables.
PYTHON ?= python3
VENV ?= .venv
PORT ?= 8000
MARKS ?= not slow
BIN = $(VENV)/bin

.PHONY: help demo test lint bench messages

help:
	@echo "make demo    run the demo shop (PORT=8000, ORDERS=file.csv)"
	@echo "make test    run the quick tests (MARKS= for all, ARGS=options for pytest)"
	@echo "make lint    check style, types, imports and migrations"
	@echo "make bench   run the benchmarks (ARGS=their options)"
	@echo "make messages    update and compile the translations of what shoppers read"

demo: $(VENV)/.installed-demo
	@exec $(BIN)/python -m shop.demo --port "$(PORT)" $${ORDERS:+--orders "$$ORDERS"} $(ARGS)

# One BLAS thread, as pytest's workers fill the cores.
test: $(VENV)/.installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses=auto --dist=worksteal -m "$(MARKS)" $(ARGS)

# On the tests' settings, so that no database of yours is opened.
lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	ALSOBOUGHT_TEST_DATABASE=sqlite $(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks $(ARGS)

# Needs GNU gettext. Only these two files hold text that shoppers read.
messages:
	for catalogue in recommendations/locale/*/LC_MESSAGES/django.po; do \
		xgettext --keyword=gettext_noop --no-location --omit-header --output=- \
			recommendations/serving/shelves.py recommendations/serving/wording.py \
		| msgmerge --quiet --no-wrap --no-fuzzy-matching --output-file=$$catalogue $$catalogue - \
		&& msgfmt --check-format --output-file=$${catalogue%.po}.mo $$catalogue || exit; \
	done

$(VENV)/.installed-%: pyproject.toml | $(BIN)/pip
	@echo "Installing .[$*] into $(VENV)"
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11))" 2>/dev/null || { \
		echo "Python 3.11 or newer is needed; $(PYTHON) is $$($(PYTHON) --version 2>/dev/null || echo 'missing or too old')."; \
		echo "Name another: make $(MAKECMDGOALS) PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv $(VENV)
