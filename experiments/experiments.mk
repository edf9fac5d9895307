# Each folder here is a study or a benchmark, and adds its targets in a .mk file of its own.
# experiments/FOLDER/NAME.c becomes the program $(BUILD)/experiments/FOLDER/NAME, on libhibis;
# the files in experiments/common are linked into each.

RESULTS  ?= results
SEED     ?= 1

COMMON   := $(wildcard experiments/common/*.c)
PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(filter-out $(COMMON),$(wildcard experiments/*/*.c)))

$(BUILD)/experiments/%.o $(BUILD)/experiments/%.tidy: private LANGUAGE += -Iexperiments

$(PROGRAMS): %: %.o $(COMMON:%.c=$(BUILD)/%.o) $(BUILD)/libcommand.a $(BUILD)/libhibis.a
	@$(LINK) -o $@ $^ $(LDLIBS)

-include $(wildcard experiments/*/*.mk)
