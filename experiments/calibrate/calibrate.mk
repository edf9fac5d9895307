# make calibrate [SEED=1] [ROUNDS=1000] [RESULTS=results]      ranks of the truth, and a verdict

ROUNDS    ?= 1000
CALIBRATE := $(BUILD)/experiments/calibrate/calibrate

.PHONY: calibrate calibrate-slice

calibrate:
	@tools/install-packages run
	@$(AGAIN) -s $(CALIBRATE)
	$(CALIBRATE) $(SEED) $(ROUNDS) "$(RESULTS)/calibrate"

# The tests run a slice, and show its table only if it fails. Sanitizers need few rounds.
check: calibrate-slice

calibrate-slice: $(CALIBRATE)
	@$< 1 $(if $(findstring -fsanitize,$(CFLAGS)),2,50) > $<.log || { cat $<.log; exit 1; }
	@tail -n 1 $<.log
