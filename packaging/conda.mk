# make conda        builds $(BUILD)/conda/hibis with conda-forge's compiler and libraries; needs no root
# make conda-test   runs the tests on those
# Both first create the environment CONDA_ENV from conda-packages.txt, with the program CONDA.

CONDA_ENV ?= .conda
CONDA     ?= $(firstword $(shell command -v micromamba || command -v mamba || command -v conda))

CONDA_BIN  := $(abspath $(CONDA_ENV))/bin
IN_CONDA   := PATH="$(CONDA_BIN):$$PATH" PROJ_DATA="$(CONDA_BIN)/../share/proj" \
              $(AGAIN) BUILD=$(BUILD)/conda CC=$(CONDA_BIN)/gcc

.PHONY: conda conda-test conda-environment

conda: conda-environment
	@$(IN_CONDA) all

conda-test: conda-environment
	@$(IN_CONDA) --output-sync check

# $(call conda_environment,FOLDER,LIST). The environment keeps a copy of the list that it was made from.
define conda_environment
@test -n "$(CONDA)" || { echo "This needs micromamba, mamba or conda." >&2; exit 1; }
@cmp -s $(2) "$(1)/hibis-packages.txt" || { \
    $(CONDA) $(if $(wildcard $(1)/conda-meta),install,create) --yes --quiet \
        --prefix "$(abspath $(1))" --override-channels --channel conda-forge --file $(2) && \
    cp $(2) "$(1)/hibis-packages.txt"; }
endef

conda-environment:
	$(call conda_environment,$(CONDA_ENV),packaging/conda-packages.txt)
