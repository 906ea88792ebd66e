PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
UV ?= uv
LOWEST ?= .cache/lowest
# With it, each process that a test or a benchmark starts would compile the project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run install test test-fast test-lowest lint bench docs constraints

run: $(INSTALLED)
	$(BIN)/freemind run data/sample_tweets.csv

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadgroup

# About three minutes on two cores, with no browser and no server.
test-fast: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile -q -m "not slow"

# The tests on Python 3.11, with each dependency at its lower bound. Needs uv. `TESTS=tests/ingest` runs a part.
# The bounds are also given as pins, since uv would pass over one that can't be installed.
test-lowest:
	$(UV) venv --quiet --clear --python 3.11 $(LOWEST)
	sed -nE 's/.*"([a-z0-9-]+)[][a-z]*>=([0-9.]+).*/\1==\2/p' pyproject.toml | grep -v ^hatchling > $(LOWEST)/bounds.txt
	$(UV) pip install --quiet --python $(LOWEST) --resolution lowest-direct -c $(LOWEST)/bounds.txt \
		-e '.[dask,mlflow,postgres]' $$(grep -E '^(build|hatchling|hypothesis|playwright|pypdf|pytest.*)==' constraints.txt)
	$(LOWEST)/bin/pytest $(or $(TESTS),-n 2 --dist loadgroup)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# About an hour, on an idle machine. `make bench EXPORT=my_export.csv` measures on your own file.
bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.pipeline $(EXPORT)
	$(BIN)/python -m benchmarks.daily $(EXPORT)
	$(BIN)/python -m benchmarks.replay $(EXPORT)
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
	$(BIN)/python -m compileall -q freemind_dagster
	touch $@
