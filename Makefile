ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
MARK ?=
# Each worker starts its own servers, and the tests of a file share their fixtures.
PARALLEL ?= --numprocesses 2 --dist loadfile
# The workers fill both cores, so the libraries' further threads would only spin while they wait.
ONE_THREAD := $(addsuffix =1,OPENBLAS_NUM_THREADS OMP_NUM_THREADS OPENCV_FOR_THREADS_NUM \
	TF_NUM_INTRAOP_THREADS TF_NUM_INTEROP_THREADS)
WEB := services/benthoscope_gateway/web
APP := services/benthoscope_gateway/static/index.html
NPM := PATH="$$PWD/$(BIN):$$PATH" npm --prefix $(WEB) --silent

.PHONY: install demo test test-long lint servers browser stack conformance

install: $(APP) .venv/.compiled

# pip leaves an editable install without bytecode. Where Python may not write any, each start would
# compile the sources again.
.venv/.compiled: .venv/.installed $(shell find shared services -name web -prune -o -name '*.py' ! -path '*/v1/*' -print)
	$(BIN)/python -m compileall -q -x '[/\\]web[/\\]' shared services
	touch $@

# The install compiles proto/ and fetches the app's libraries, so it is repeated when they change.
.venv/.installed: pyproject.toml hatch_build.py $(wildcard proto/benthoscope/*/*.proto) $(WEB)/package-lock.json
	test -x $(BIN)/python || { $(PYTHON) check_platform.py && $(PYTHON) -m venv .venv; }
	$(BIN)/python check_platform.py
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
# The programs that read what we export: R's vegan, and GDAL.
TOOLS_readers := r-vegan libgdal-core
# The oldest and the newest Python that the README names.
TOOLS_python-3.11 := python=3.11
TOOLS_python-3.14 := python=3.14 python-gil
CONDA_FOR_LONG := $(foreach tools,long readers python-3.11 python-3.14,.tools/$(tools)/.installed)

# TensorFlow's C++ library, in the version of each TensorFlow Serving image that the chart pins.
SERVING_VERSIONS := $(sort $(shell sed -n 's|.*tensorflow/serving:\([0-9.]*\).*|\1|p' deploy/helm/benthoscope/values.yaml))
LOADERS := $(SERVING_VERSIONS:%=.tools/loader-%/.installed)
LOADER_WHEEL := $(if $(filter x86_64,$(shell uname -m)),tensorflow-cpu,tensorflow)

servers: $(if $(CONDA),.tools/servers/.installed .tools/manifests/.installed)

# None of the wheel's Python is run, so it need not be for this Python.
.tools/loader-%/.installed: | .venv/.installed
	rm -rf $(@D)
	$(BIN)/python -m pip install --quiet --no-deps --no-compile --only-binary :all: --python-version 3.11 --target $(@D) $(LOADER_WHEEL)==$*
	touch $@

.tools/%/.installed:
	rm -rf $(@D)
	$(CONDA) create --quiet --yes --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge $(TOOLS_$*)
	touch $@

stack: install servers
	PYTHONPATH=deploy $(BIN)/python -m stack

# Debian's headless Chromium, where we may install it; else the Chromium on PATH; else Playwright's.
browser: install
	@command -v chromium-headless-shell >/dev/null || \
	if [ "$$(id -u)" = 0 ] && grep -qsx ID=debian /etc/os-release; \
	then apt-get update -qq && apt-get install -qq --yes --no-install-recommends chromium-headless-shell fonts-dejavu-core; \
	else command -v chromium >/dev/null || $(BIN)/playwright install chromium; fi

test: install servers browser
	$(NPM) test
	$(ONE_THREAD) $(BIN)/pytest $(PARALLEL) -m "$(if $(filter long,$(MARK)),long,$(if $(MARK),($(MARK)) and )not long)"

test-long: install servers browser $(LOADERS) $(if $(CONDA),$(CONDA_FOR_LONG))
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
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
