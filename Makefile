# Everything is set up in .venv. A sourced ROS 2 is used if there is one; otherwise rclpy comes from wheels.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
ROS := $(if $(AMENT_PREFIX_PATH),$(ROS_DISTRO),wheels)
CREATED := $(VENV)/.created-$(ROS)

ifneq ($(ROS),wheels)
VENV_OPTIONS := --system-site-packages
export LD_LIBRARY_PATH := $(abspath $(VENV))/lib:$(LD_LIBRARY_PATH)
endif

.PHONY: demo test test-library test-wheel test-training lint setup

demo: setup
	$(BIN)/vl3d demo

test: lint
	$(MAKE) --jobs=2 --output-sync test-library test-training test-wheel
	$(BIN)/python -m pytest test/ros test/browser

# These three share the cores. The nodes' tests have time-outs, so they run alone.
test-library:
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --ignore test/ros --ignore test/browser --ignore test/training

test-training:
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest test/training

test-wheel:
	$(BIN)/python tools/check_wheel.py

lint: setup $(VENV)/.dev-packages
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports

setup: $(VENV)/.interfaces

$(CREATED):
	@if ls $(VENV)/.created-* >/dev/null 2>&1; then \
	    echo "$(VENV) was set up for another ROS than '$(ROS)'. Source that one, or delete $(VENV)."; exit 1; fi
	@sh tools/install_system_packages.sh $(PYTHON)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV_OPTIONS) $(VENV)
	@touch $@

$(VENV)/.packages: $(CREATED) setup.py tools/install_python_packages.py
	@$(BIN)/python tools/install_python_packages.py
	@touch $@

$(VENV)/.dev-packages: $(VENV)/.packages
	@sh tools/install_system_packages.sh $(PYTHON) dev
	@$(BIN)/python tools/install_python_packages.py dev
	@touch $@

$(VENV)/.interfaces: tools/build_interfaces.py $(wildcard vl3d_interfaces/*.* vl3d_interfaces/*/*) | $(VENV)/.packages
	@$(BIN)/python tools/build_interfaces.py
	@touch $@
