# make sensors [REPEATS=100]     error and variance against the number of sensors, for each method
# make patterns                  Poisson beside Ginibre points; a permanental sample beside a DPP's
# make outliers                  outliers, by the permanental process
# Each takes [SEED=1] [RESULTS=results]. docs/design-studies.md shows the figures.

REPEATS      ?= 100
DESIGNS       = $(RESULTS)/designs
DESIGNS_TOOLS = $(BUILD)/experiments/designs
SENSORS      := designs-signal designs-image

# $(call designs_choose,NAME) runs NAME.cfg into the folder NAME.
designs_choose = mkdir -p "$(DESIGNS)" && $(BUILD)/hibis design experiments/designs/$1.cfg \
    --quiet --force --set seed=$(SEED) --out "$(DESIGNS)/$1"

.PHONY: sensors patterns outliers designs-sensors designs-patterns designs-outliers $(SENSORS)

sensors patterns outliers:
	@tools/install-packages run
	@$(AGAIN) -s --output-sync designs-$@

designs-sensors: $(SENSORS)

$(SENSORS): designs-%: $(DESIGNS_TOOLS)/sensors
	$< experiments/designs/$*.cfg "$(DESIGNS)" $(SEED) $(REPEATS)

designs-patterns: $(BUILD)/hibis $(DESIGNS_TOOLS)/patterns
	$(call designs_choose,square)
	$(call designs_choose,lattice)
	$(DESIGNS_TOOLS)/patterns "$(DESIGNS)"

designs-outliers: $(BUILD)/hibis $(DESIGNS_TOOLS)/outliers
	$(call designs_choose,outliers)
	$(DESIGNS_TOOLS)/outliers "$(DESIGNS)" $(SEED)
