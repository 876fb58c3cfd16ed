SHELL := bash
WITH_ENV := . tools/env.sh &&
INSTALLED := build/venv/installed
INTERFACES := $(wildcard msg/*.msg srv/*.srv)
NETWORKS := build/test-weights/exported build/test-weights/encoder.json

.PHONY: demo test lint setup bench clean

demo: setup
	@$(WITH_ENV) har demo $(if $(SOURCE),--source "$(SOURCE)") $(if $(WEIGHTS),--weights "$(WEIGHTS)")

test: setup $(NETWORKS) lint
	@$(WITH_ENV) OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 python -m pytest $(ARGS)

lint: $(INSTALLED)-test
	@$(WITH_ENV) ruff check . && ruff format --check . && mypy && lint-imports --no-cache --no-logo

bench: setup $(NETWORKS) build/baseline-venv/installed build/solver-venv/installed
	@$(WITH_ENV) benchmarks/run.sh

setup: build/colcon/built

clean:
	rm -rf build

$(INSTALLED): setup.cfg tools/requirements-ros.txt
	@tools/check_system.sh
	@echo "Installing Python packages into build/venv ..."
	@tools/install.sh -e .
	@touch $@

$(INSTALLED)-test: $(INSTALLED) tools/requirements-test.txt
	@echo "Installing the test tools ..."
	@tools/install.sh -e . -r tools/requirements-test.txt
	@touch $@

build/colcon/built: $(INSTALLED) CMakeLists.txt package.xml $(INTERFACES) $(wildcard launch/*.py config/*)
	@echo "Building the package with colcon ..."
	@tools/build.sh
	@touch $@

build/test-weights/exported: har_nodes/perception/networks/export.py | $(INSTALLED)-test
	@echo "Fetching and exporting the test networks ..."
	@$(WITH_ENV) python tools/fetch_test_weights.py build/test-weights
	@$(WITH_ENV) har models import build/test-weights/*.pt --weights build/test-weights
	@touch $@

# Where Hugging Face is out of reach, the tests that need the encoder skip, and say so.
build/test-weights/encoder.json: har_nodes/perception/networks/siglip.py | $(INSTALLED)-test
	-@$(WITH_ENV) har models download --only encoder --weights $(@D)

# The peers get environments of their own, so that each is installed as its users would.
build/baseline-venv/installed: benchmarks/requirements-baseline.txt
	@echo "Installing stock YOLO into $(@D); with torch's CUDA build that is several GB ..."
	@VENV=$(@D) tools/install.sh -r $<
	@touch $@

build/solver-venv/installed: benchmarks/requirements-solver.txt
	@$(or $(PYTHON),python3) -m venv $(@D) && $(@D)/bin/python -m pip install -q -r $<
	@touch $@
