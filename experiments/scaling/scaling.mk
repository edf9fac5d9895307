# make scaling [SEED=1] [RESULTS=results]      mixing against N and the noise, and with coarse data

SCALING := scaling-limits scaling-coarse

.PHONY: scaling $(SCALING)

scaling:
	@tools/install-packages run
	@echo "This takes about three minutes."
	@$(AGAIN) -s --output-sync $(SCALING)

$(SCALING): scaling-%: $(BUILD)/experiments/scaling/%
	$< "$(RESULTS)/scaling" seed=$(SEED)
