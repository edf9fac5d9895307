# make scaling [SEED=1] [RESULTS=results]      mixing against N and the noise, with coarse data, with
#                                              counts, and under a non-linear map

SCALING := scaling-limits scaling-coarse scaling-counts scaling-diffusion

.PHONY: scaling $(SCALING)

scaling:
	@tools/install-packages run
	@echo "This takes about five minutes."
	@$(AGAIN) -s --output-sync $(SCALING)

$(SCALING): scaling-%: $(BUILD)/experiments/scaling/%
	$< "$(RESULTS)/scaling" seed=$(SEED)
