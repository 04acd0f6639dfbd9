PYTHON ?= python3
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
INSTALL := -m pip install --quiet --disable-pip-version-check
PYTEST := -m pytest --numprocesses=2 --dist=loadfile

.PHONY: run test stress test-newest test-installer test-explain lint bench chapter wheel

run: .venv/for-qt
	$(BIN)/python -m orangecontrib.lrt.demo

test: .venv/for-qt,dev
	$(BIN)/python $(PYTEST)

# The long random runs, then the same tables with numba checking every index.
stress: .venv/for-qt,dev
	LRT_STRESS=1 $(BIN)/python -m pytest --numprocesses=2 tests/stress
	rm -rf build/checked-kernels
	LRT_STRESS=1 NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=build/checked-kernels \
		$(BIN)/python -m pytest tests/stress/test_models.py -k "not viewer"

# In an environment of its own, as that add-on loads numba when Orange starts.
test-explain: | .venv/pyvenv.cfg
	$(PYTHON) -m venv .venv/explain
	.venv/explain/$(SCRIPTS)/python $(INSTALL) --constraint constraints.txt \
		--editable ".[qt,dev]" Orange3-Explain
	.venv/explain/$(SCRIPTS)/python -m pytest tests/widgets/test_rest_of_orange.py -k explain

# Without constraints.txt, and in a new environment, as pip keeps any version that is installed.
test-newest: | .venv/pyvenv.cfg
	$(PYTHON) -m venv --clear .venv/newest
	.venv/newest/$(SCRIPTS)/python $(INSTALL) --editable ".[qt,dev]"
	.venv/newest/$(SCRIPTS)/python $(PYTEST)

test-installer:
	bash .ci/installer-environment
	.venv/installer/bin/python $(PYTEST)

lint: .venv/for-qt,dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/for-qt,bench .venv/linear-tree/installed
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.coverage
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.methods
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.shortcuts
	$(BIN)/python -m benchmarks.predict
	$(BIN)/python -m benchmarks.start_up
	$(BIN)/python -m benchmarks.export
	$(BIN)/python -m benchmarks.viewer
	$(BIN)/python -m benchmarks.variable_roles
	$(BIN)/python -m benchmarks.guide_files
	$(BIN)/python -m benchmarks.compare
	$(BIN)/python -m benchmarks.comparison_inference
	$(BIN)/python -m benchmarks.ordinary
	$(BIN)/python -m benchmarks.forest
	$(BIN)/python -m benchmarks.selection_bias

chapter: .venv/for-qt,dev
	$(BIN)/python -m chapter $(if $(DATA),"$(DATA)")

wheel: .venv/for-qt,dev
	$(BIN)/python -m build

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

# The name after "for-" lists the extras to install.
.venv/for-%: pyproject.toml setup.py constraints.txt | .venv/pyvenv.cfg
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable ".[$*]"
	touch $@

# A peer of the benchmarks, which needs an older scikit-learn. If it fails, they go on without it.
.venv/linear-tree/installed: | .venv/pyvenv.cfg
	$(PYTHON) -m venv $(@D)
	-$(@D)/$(SCRIPTS)/python $(INSTALL) \
		--only-binary=scikit-learn linear-tree==0.3.5 scikit-learn==1.5.2 && touch $@
