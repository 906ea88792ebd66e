PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: run install test lint bench docs constraints

run: $(INSTALLED)
	$(BIN)/freemind run data/sample_tweets.csv

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadgroup

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# About an hour, on an idle machine. `make bench EXPORT=my_export.csv` measures on your own file.
bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.pipeline $(EXPORT)
	$(BIN)/python -m benchmarks.llm $(EXPORT)
	$(BIN)/python -m benchmarks.cluster $(EXPORT)

# The reference pages that are generated from the code.
docs: $(INSTALLED)
	$(BIN)/python docs/generate.py

# Pins today's newest versions, for every supported Python and system. Needs uv.
constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --upgrade \
		--no-header --no-annotate --quiet -o constraints.txt

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@
