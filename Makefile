PYTHON ?= python3
BIN := .venv/bin
MARK ?= not long

.PHONY: install demo test test-long lint servers

install: .venv/.installed

# The install compiles proto/, so it is repeated when the contracts change.
.venv/.installed: pyproject.toml hatch_build.py $(wildcard proto/benthoscope/*/*.proto)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo/survey/truth.json: | install
	$(BIN)/benthoscope generate demo/survey

ifdef IMAGES
demo: install
	$(BIN)/benthoscope annotate "$$IMAGES"
else
demo: demo/survey/truth.json
	$(BIN)/benthoscope simulate demo/survey/images --truth demo/survey/truth.json --out demo/result --steps 300
endif

CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))

# MinIO and PostgreSQL for the tests. Without them, those tests are skipped, except in CI.
servers: $(if $(CONDA),.tools/.installed)

.tools/.installed:
	rm -rf .tools
	$(CONDA) create --quiet --yes --prefix $(CURDIR)/.tools --override-channels --channel conda-forge minio-server postgresql
	touch $@

test: install servers
	$(BIN)/pytest -m "$(MARK)"

test-long: install servers
	$(BIN)/pytest -m long

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
