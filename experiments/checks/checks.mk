# make checks [SEED=1] [FITS=40] [RESULTS=results]      false alarms and power of the checks of the fit

FITS ?= 40

.PHONY: checks

checks:
	@tools/install-packages run
	@$(AGAIN) -s $(BUILD)/experiments/checks/alarms
	$(BUILD)/experiments/checks/alarms $(SEED) $(FITS) "$(RESULTS)/checks"
