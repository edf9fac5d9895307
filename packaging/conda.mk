# make conda        builds $(BUILD)/conda/hibis with conda-forge's compiler and libraries; needs no root
# make conda-test   runs the tests on those
# Both first create the environment CONDA_ENV from conda-packages.txt, with the program CONDA.

CONDA_ENV ?= .conda
CONDA     ?= $(firstword $(shell command -v micromamba || command -v mamba || command -v conda))

CONDA_LIST := packaging/conda-packages.txt
CONDA_BIN  := $(abspath $(CONDA_ENV))/bin
IN_CONDA   := PATH="$(CONDA_BIN):$$PATH" $(AGAIN) BUILD=$(BUILD)/conda CC=$(CONDA_BIN)/gcc

.PHONY: conda conda-test conda-environment

conda: conda-environment
	@$(IN_CONDA) all

conda-test: conda-environment
	@$(IN_CONDA) --output-sync check

# The environment keeps a copy of the list that it was made from.
conda-environment:
	@test -n "$(CONDA)" || { echo "This needs micromamba, mamba or conda." >&2; exit 1; }
	@cmp -s $(CONDA_LIST) "$(CONDA_ENV)/hibis-packages.txt" || { \
	    $(CONDA) $(if $(wildcard $(CONDA_ENV)/conda-meta),install,create) --yes --quiet \
	        --prefix "$(abspath $(CONDA_ENV))" --override-channels --channel conda-forge \
	        --file $(CONDA_LIST) && \
	    cp $(CONDA_LIST) "$(CONDA_ENV)/hibis-packages.txt"; }
