# make wheel          $(BUILD)/wheel/hibis-*.whl
# make check-python   lints the package and the benchmarks, installs that wheel, and tests it
# Both work in the environment PYTHON_ENV: conda-forge's if there is a CONDA, and else one over
# Debian's packages, among which are neither ArviZ nor ruff.

PYTHON_ENV ?= $(BUILD)/python-env
PYTHON_BIN := $(abspath $(PYTHON_ENV))/bin
WITH_ARVIZ := $(if $(CONDA),yes)
PIP        := $(PYTHON_BIN)/python -m pip --quiet --disable-pip-version-check

.PHONY: wheel python-environment check-python

# Compiling every module ahead of its use would double the time.
python-environment: export MAMBA_COMPILE_PYC = false
python-environment:
ifdef WITH_ARVIZ
	$(call conda_environment,$(PYTHON_ENV),packaging/python-packages.txt)
else
	@tools/install-packages python
	@/usr/bin/python3 -m venv --system-site-packages --without-pip $(PYTHON_ENV)
endif

wheel: library python-environment
	@$(RM) -r $(BUILD)/wheel $(BUILD)/python
	BUILD=$(BUILD) MAKEFLAGS= $(PIP) wheel --no-index --no-deps --no-build-isolation \
	    --wheel-dir $(BUILD)/wheel .

check-python: all wheel
ifdef WITH_ARVIZ
	$(PYTHON_BIN)/ruff check --quiet python setup.py experiments/bench
	$(PYTHON_BIN)/ruff format --quiet --diff python setup.py experiments/bench
	cd experiments/bench && $(PYTHON_BIN)/python -m mypy
else
	@echo "There is no micromamba, mamba or conda, so what needs ruff or ArviZ is skipped." >&2
endif
	$(PYTHON_BIN)/python -m mypy
	$(PIP) install --no-index --no-deps --force-reinstall --root-user-action ignore $(BUILD)/wheel/*.whl
	HIBIS=$(abspath $(BUILD)/hibis) $(PYTHON_BIN)/python -m unittest discover -s python/tests
