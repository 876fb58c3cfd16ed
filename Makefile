SHELL := bash
WITH_ENV := . tools/env.sh &&
# Named for the sourced distribution, so that sourcing another one sets everything up again.
INSTALLED := build/venv/installed$(ROS_DISTRO:%=-%)
INTERFACES := $(wildcard msg/*.msg srv/*.srv)
NETWORKS := build/test-weights/exported build/test-weights/encoder.json

.PHONY: demo networks test lint setup bench clean

# Paths reach the shell in its environment, so that no character in them means anything to it or to make.
$(foreach name,SOURCE WEIGHTS ONLY FROM ENCODER_FROM TORCH_FROM,$(eval export override $(name) := $$(value $(name))))
# A variable as a command line option, if it is set.
option = $(if $($(1)),$(2)="$$$(1)")

demo: setup $(if $(SOURCE),networks)
	@$(WITH_ENV) har demo $(call option,SOURCE,--source) $(call option,WEIGHTS,--weights)

# The networks, unless SOURCE holds their output and so names the `nodes` that it needs. A failed download is
# left to the demo, which goes on without the encoder, and not without the others.
networks: setup
	@$(WITH_ENV) suited=$$(har play --describe -- "$$SOURCE") && { [[ $$suited = *'"nodes"'* ]] || \
	  har models download --missing $(call option,WEIGHTS,--weights) $(call option,ONLY,--only) \
	    $(call option,FROM,--from) $(call option,ENCODER_FROM,--encoder-from) \
	    $(call option,TORCH_FROM,--torch-from) || [ $$? = 2 ]; }

test: setup $(NETWORKS) lint
	@$(WITH_ENV) OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 python -m pytest $(ARGS)

lint: $(INSTALLED)-test
	@$(WITH_ENV) ruff check . && ruff format --check . && mypy && lint-imports --no-cache --no-logo

bench: setup $(NETWORKS) build/baseline-venv/installed $(if $(filter solver,$(or $(TOPICS),solver)),build/solver-venv/installed)
	@$(WITH_ENV) benchmarks/run.sh

setup: build/colcon/built

clean:
	rm -rf build

$(INSTALLED): setup.cfg tools/requirements-ros.txt
	@tools/clear_other_ros.sh
	@tools/check_system.sh
	@echo "Installing Python packages into build/venv ..."
	@tools/install.sh -e .
	@touch $@

$(INSTALLED)-test: $(INSTALLED) tools/requirements-test.txt
	@echo "Installing the test tools ..."
	@tools/install.sh -e . -r tools/requirements-test.txt
	@touch $@

build/colcon/built: $(INSTALLED) CMakeLists.txt package.xml $(INTERFACES) $(wildcard launch/*.py config/* resource/*)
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
	-@$(WITH_ENV) har models download --only encoder --force --weights $(@D)

# The peers get environments of their own, so that each is installed as its users would.
build/baseline-venv/installed: benchmarks/requirements-baseline.txt
	@echo "Installing stock YOLO into $(@D); with torch's CUDA build that is several GB ..."
	@VENV=$(@D) tools/install.sh -r $<
	@touch $@

build/solver-venv/installed: benchmarks/requirements-solver.txt
	@$(or $(PYTHON),python3) -m venv $(@D) && $(@D)/bin/python -m pip install -q -r $<
	@touch $@
