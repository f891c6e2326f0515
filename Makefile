PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KERNELS := $(shell find src -name '*_kernel.py' -o -name '*.pxd')

.PHONY: api demo docs docs-refresh test test-frameworks lint benchmark fuzz wheels clean

demo: $(VENV)/installed
	$(BIN)/snellen demo

PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# The second run is on a build that checks every index.
test: $(VENV)/installed $(VENV)/group-test $(VENV)/references
	$(PYTEST) --cov
	rm -rf build/checked/lib
	SNELLEN_BOUNDS_CHECKS=1 $(BIN)/python setup.py -q build --build-lib build/checked/lib
	SNELLEN_BOUNDS_CHECKS=1 PYTHONPATH=$(CURDIR)/build/checked/lib $(PYTEST) -m kernels

# Lightning, Transformers and MLflow are large, so they have an environment of their own.
FRAMEWORKS := build/frameworks
# Ultralytics stands apart, because its torchvision would stop Transformers from loading.
ULTRALYTICS := $(CURDIR)/$(FRAMEWORKS)/ultralytics
test-frameworks:
	$(MAKE) VENV=$(FRAMEWORKS) $(FRAMEWORKS)/installed $(FRAMEWORKS)/group-frameworks
	$(FRAMEWORKS)/bin/python -m pip install --quiet --no-deps --upgrade --target $(ULTRALYTICS) \
		ultralytics==8.4.190 ultralytics-thop torchvision==0.28.0
	$(FRAMEWORKS)/bin/pytest tests/frameworks --ignore tests/frameworks/test_ultralytics.py
	PATH="$(ULTRALYTICS)/bin:$$PATH" PYTHONPATH=$(ULTRALYTICS) \
		$(FRAMEWORKS)/bin/pytest tests/frameworks/test_ultralytics.py

lint: $(VENV)/installed $(VENV)/group-test $(VENV)/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/installed $(VENV)/group-benchmark $(VENV)/references
	$(BIN)/python -m benchmarks $(ONLY)

# Needs clang. The kernels are built with bounds checks, coverage and AddressSanitizer.
SECONDS ?= 600
fuzz: $(VENV)/installed $(VENV)/group-test $(VENV)/group-fuzz
	CC=clang CFLAGS=-fsanitize=address,fuzzer-no-link LDSHARED='clang -shared' SNELLEN_BUILD=fuzz \
		SNELLEN_BOUNDS_CHECKS=1 $(BIN)/python setup.py -q build --build-lib build/fuzz/lib
	for name in $(or $(ONLY),json rle polygons png); do \
		ASAN_OPTIONS=detect_leaks=0 PYTHONPATH=build/fuzz/lib \
		LD_PRELOAD=$$($(BIN)/python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so \
		$(BIN)/python -m tests.fuzz.harnesses $$name -max_total_time=$(SECONDS) || exit; done

# Installs from a wheel, a source archive and a git URL, each into a new environment.
wheels: $(VENV)/group-test
	$(BIN)/python -m tests.installing $(or $(ONLY),wheel sdist git) --python $(PYTHON)

# Builds the manual in build/site. A broken link or a page outside the nav is an error.
docs: $(VENV)/installed $(VENV)/group-docs
	$(BIN)/mkdocs build --strict

# Rewrites the output that the manual's examples show, and draws its figures again.
docs-refresh: $(VENV)/installed $(VENV)/group-test $(VENV)/references
	$(BIN)/python -m tests.manual.refresh
	$(BIN)/python -m tools.draw_metric_figures
	$(BIN)/python -m tools.draw_speed_chart

# Writes each task's api.py from its options.
api: $(VENV)/installed $(VENV)/group-lint
	$(BIN)/python -m tools.write_api

clean:
	rm -rf $(VENV) build src/*.egg-info
	find src -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet 'pip>=25.1'

$(VENV)/installed: pyproject.toml setup.py $(KERNELS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# These would replace the tests' torch or NumPy, so they come without their dependencies.
$(VENV)/references: Makefile | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-deps lpips==0.1.4 pysodmetrics==1.6.2
	rm -rf $@
	$(BIN)/python -m pip install --quiet --no-deps --target $@ torchvision==0.28.0 pytorch-fid==0.3.0 clean-fid==0.1.35
	$(BIN)/python -m pip install --quiet --no-deps --target $@ stardist==0.9.2 csbdeep==0.8.2 numba==0.68.1 \
		llvmlite==0.50.0 cellpose==4.2.1.1 fastremap==1.22.0 fill-voids==2.1.2
	$(BIN)/python -m pip install --quiet --no-deps --target $@ trackeval==1.3.0 tabulate==0.9.0 \
		motrics==0.3.0 boxmot==25.0.0

$(VENV)/group-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
