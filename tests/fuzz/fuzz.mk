# make fuzz        runs each harness in this folder for SECONDS, under ASan and UBSan
# make fuzz-NAME   runs tests/fuzz/NAME.c alone
# make races       looks for data races, with ThreadSanitizer and libomp's Archer
# An input that fails is kept in $(BUILD)/fuzz/found; give it to the harness to see it fail again.

SECONDS ?= 600

FUZZ      := $(BUILD)/fuzz
HARNESSES := $(basename $(notdir $(wildcard tests/fuzz/*.c)))

.PHONY: fuzz fuzzers races

fuzz: $(HARNESSES:%=fuzz-%)

# GLib leaks its table of interned strings whenever that grows.
fuzz-config: KNOWN_LEAKS := ASAN_OPTIONS=detect_leaks=0

fuzz-%: fuzzers
	@mkdir -p $(FUZZ)/found $(FUZZ)/work/$*
	cd $(FUZZ)/work/$* && $(KNOWN_LEAKS) ../../tests/fuzz/$* ../../corpus/$* \
	    -dict=../../corpus/$*.dict -artifact_prefix=../../found/$*- \
	    -max_total_time=$(SECONDS) -timeout=10 -print_final_stats=1

fuzzers: $(BUILD)/hibis
	@tools/install-packages run fuzz
	@$(AGAIN) BUILD=$(FUZZ) CC=clang $(HARNESSES:%=$(FUZZ)/tests/fuzz/%) \
	    CFLAGS="-O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
	tests/fuzz/seed $< $(FUZZ)/corpus

$(HARNESSES:%=$(BUILD)/tests/fuzz/%): %: %.o $(BUILD)/libhibis.a
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

races:
	@tools/install-packages run fuzz
	@$(AGAIN) all BUILD=$(BUILD)/races CC=clang CFLAGS="-O1 -g -fsanitize=thread"
	OMP_TOOL_LIBRARIES=$$(clang -print-resource-dir)/../../libarcher.so \
	    tests/fuzz/races $(BUILD)/races/hibis $(BUILD)/races/runs
