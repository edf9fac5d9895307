# make figures [SEED=1] [RESULTS=results]      figures 4.6 to 4.10 of Agapiou's thesis

THESIS       = $(RESULTS)/thesis
THESIS_TOOLS = $(BUILD)/experiments/thesis

# $(call thesis_sweep,FOLDER,OPTIONS). Poor mixing is the subject here, so the warnings of it
# go to a log, which is shown only if the run fails.
thesis_sweep = $(BUILD)/hibis run experiments/thesis/thesis.cfg --quiet --force \
    --set seed=$(SEED) --out "$(THESIS)/$1" $2 2> "$(THESIS)/$1.log" || \
    { cat "$(THESIS)/$1.log" >&2; exit 1; }

.PHONY: figures thesis

figures:
	@tools/install-packages run
	@$(AGAIN) -s thesis

# The field's runs repeat the finest chains, less their first 1000 iterations.
thesis: $(BUILD)/hibis $(THESIS_TOOLS)/draw $(THESIS_TOOLS)/findings
	mkdir -p "$(THESIS)"
	$(call thesis_sweep,chains)
	$(call thesis_sweep,field,--set domain.points=8192 \
	    --set sampler.burn_in=1000 --set sampler.draws=9000)
	$(call thesis_sweep,small-noise,--set domain.points=512 --set data.sigma=65536)
	$(THESIS_TOOLS)/draw "$(THESIS)"
	$(THESIS_TOOLS)/findings "$(THESIS)"
