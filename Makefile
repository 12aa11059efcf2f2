PYTHON ?= python3
BIN := .venv/bin
MARK ?= not long
WEB := services/benthoscope_gateway/web
APP := services/benthoscope_gateway/static/index.html
NPM := PATH="$(CURDIR)/$(BIN):$$PATH" npm --prefix $(WEB) --silent

.PHONY: install demo test test-long lint servers browser

install: $(APP)

# The install compiles proto/ and fetches the app's libraries, so it is repeated when they change.
.venv/.installed: pyproject.toml hatch_build.py $(wildcard proto/benthoscope/*/*.proto) $(WEB)/package-lock.json
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

$(APP): .venv/.installed $(WEB)/index.html $(WEB)/vite.config.js $(shell find $(WEB)/src -type f ! -name '*.d.ts')
	$(NPM) run build

demo/survey/truth.json: | install
	$(BIN)/benthoscope generate demo/survey

ifdef IMAGES
demo: install
	$(BIN)/benthoscope annotate "$$IMAGES"
else
demo: install demo/survey/truth.json
	$(BIN)/benthoscope annotate demo/survey/images --data demo/data --steps 300
endif

CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))

# MinIO and PostgreSQL for the tests. Without them, those tests are skipped, except in CI.
servers: $(if $(CONDA),.tools/.installed)

.tools/.installed:
	rm -rf .tools
	$(CONDA) create --quiet --yes --prefix $(CURDIR)/.tools --override-channels --channel conda-forge minio-server postgresql
	touch $@

# The Chromium on PATH; else Debian's, where we may install it; else Playwright's own.
browser: install
	@command -v chromium >/dev/null || \
	if [ "$$(id -u)" = 0 ] && grep -qsx ID=debian /etc/os-release; \
	then apt-get update -qq && apt-get install -qq --yes --no-install-recommends chromium fonts-dejavu-core; \
	else $(BIN)/playwright install chromium; fi

test: install servers browser
	$(BIN)/pytest -m "$(MARK)"

test-long: install servers browser
	$(BIN)/pytest -m long

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m benthoscope_gateway.app > $(WEB)/openapi.json
	$(NPM) run types
	$(NPM) run check
