PYTHON ?= python3
BIN := .venv/bin
MARK ?=
# Each worker starts its own servers, and the tests of a file share their fixtures.
PARALLEL ?= --numprocesses 2 --dist loadfile
WEB := services/benthoscope_gateway/web
APP := services/benthoscope_gateway/static/index.html
NPM := PATH="$(CURDIR)/$(BIN):$$PATH" npm --prefix $(WEB) --silent

.PHONY: install demo test test-long lint servers browser stack conformance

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

# Programs from conda-forge. Without them, the tests that need them are skipped, except in CI.
TOOLS_servers := minio-server=2025.01.20.14.49.07 postgresql=18
TOOLS_manifests := docker-compose kubernetes-helm
TOOLS_long := kubernetes-server etcd rclone

servers: $(if $(CONDA),.tools/servers/.installed .tools/manifests/.installed)

.tools/%/.installed:
	rm -rf $(@D)
	$(CONDA) create --quiet --yes --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge $(TOOLS_$*)
	touch $@

stack: install servers
	PYTHONPATH=deploy $(BIN)/python -m stack

# The Chromium on PATH; else Debian's, where we may install it; else Playwright's own.
browser: install
	@command -v chromium >/dev/null || \
	if [ "$$(id -u)" = 0 ] && grep -qsx ID=debian /etc/os-release; \
	then apt-get update -qq && apt-get install -qq --yes --no-install-recommends chromium fonts-dejavu-core; \
	else $(BIN)/playwright install chromium; fi

test: install servers browser
	$(NPM) test
	$(BIN)/pytest $(PARALLEL) -m "$(if $(filter long,$(MARK)),long,$(if $(MARK),($(MARK)) and )not long)"

test-long: install servers browser $(if $(CONDA),.tools/long/.installed)
	$(BIN)/pytest $(PARALLEL) -m long

# Aims the model server's tests at ADDRESS, which sees the folder DIR under the same path.
conformance: install
	$(BIN)/pytest tests/conformance $(if $(ADDRESS),--serving-address="$$ADDRESS" --serving-dir="$$DIR")

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m benthoscope_gateway.app > $(WEB)/openapi.json
	$(NPM) run types
	$(NPM) run check
