# make         builds build/hibis and never installs a package
# make library builds build/libhibis.so
# make run     installs what is missing, builds, and runs the reference problem
# make test    installs what is missing, builds, and runs the tests
# make ci      the tests with warnings as errors, an installation, the sanitizers and the linters
# packaging/ adds installing, Python, and building on conda-forge's libraries; experiments/, the studies.

MAKEFLAGS += --no-builtin-rules

BUILD  ?= build
CFLAGS ?= -O2 -g
JOBS   := $(shell nproc)
AGAIN  := $(MAKE) --no-print-directory -j$(JOBS)

# pkg-config answers for none if it lacks one, so it is asked only for those that it knows.
LIBRARIES := glib-2.0 libconfig muparser fftw3 openblas jansson netcdf libpng zlib
KNOWN     := $(shell for name in $(LIBRARIES); do pkg-config --exists $$name && echo $$name; done 2>/dev/null)
UNKNOWN   := $(filter-out $(KNOWN),$(LIBRARIES))
flags_of   = $(if $(2),$(patsubst -I%,-isystem %,$(shell pkg-config $(1) $(2))))
INCLUDES  := $(call flags_of,--cflags,$(KNOWN))
# ISO C keeps the compiler from fusing multiply-adds on its own.
LANGUAGE   = -std=c11 -D_GNU_SOURCE -fopenmp -fno-math-errno -Iinclude -Isrc -I$(BUILD) $(INCLUDES) \
             -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68
WARNINGS  := -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
             -Wno-missing-field-initializers
# GSL's pkg-config file would bring a slow BLAS, and the next three have none on some systems.
LDLIBS    := -lgsl -lcholmod -llapacke -lfftw3_threads $(call flags_of,--libs,$(KNOWN)) \
             $(addprefix -l,$(UNKNOWN:lib%=%)) -ldl -lm
LINK       = $(CC) -fopenmp -Wl,--as-needed $(CFLAGS) $(LDFLAGS)

# Whatever prints, exits, forks or handles signals is the command's, and not the library's.
COMMAND := $(filter-out src/cli/main.c,$(wildcard src/sweep/*.c src/cli/*.c))
SOURCES := $(filter-out src/sweep/% src/cli/%,$(wildcard src/*/*.c))
SUPPORT := $(wildcard tests/support/*.c)
TESTS   := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/test_*.c))
C_FILES := $(wildcard src/*/*.[ch] tests/*/*.[ch] experiments/*/*.[ch] include/*.h examples/*/*.c)

.PHONY: all library libraries run test check sanitize check-sanitized lint check-style tidy format ci clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/hibis

$(BUILD)/hibis: $(BUILD)/src/cli/main.o $(BUILD)/libcommand.a $(BUILD)/libhibis.a
	@$(LINK) -o $@ $^ $(LDLIBS)

# The number rises when a program that was built on an older hibis.h would break.
SONAME := libhibis.so.0

library: $(BUILD)/libhibis.so

$(BUILD)/libhibis.so: $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

# It stays loaded, as OpenMP's threads outlive a call. A private copy of LAPACKE, where there is
# an archive of it, reports to our LAPACKE_xerbla and leaves the host's alone.
$(BUILD)/$(SONAME): $(SOURCES:%.c=$(BUILD)/%.o) packaging/hibis.map
	@$(LINK) -shared -Wl,-soname,$(SONAME),--version-script,packaging/hibis.map,-z,defs,-z,nodelete \
	    -o $@ $(filter %.o,$^) $(wildcard $(shell $(CC) -print-file-name=liblapacke.a)) $(LDLIBS)

# Where Open MPI is installed, hibis gets a helper that lets sweeps run under mpirun.
ifeq ($(shell pkg-config --exists ompi-c 2>/dev/null && echo found),found)
C_FILES += src/sweep/mpi/relay.c
$(BUILD)/hibis: | $(BUILD)/hibis-mpi
$(BUILD)/src/sweep/mpi/%: INCLUDES += $(call flags_of,--cflags,ompi-c)
$(BUILD)/hibis-mpi: $(BUILD)/src/sweep/mpi/relay.o
	@$(LINK) -o $@ $^ $(shell pkg-config --libs ompi-c)
endif

$(BUILD)/libhibis.a: $(SOURCES:%.c=$(BUILD)/%.o)
$(BUILD)/libcommand.a: $(COMMAND:%.c=$(BUILD)/%.o)
$(BUILD)/libhibis.a $(BUILD)/libcommand.a: Makefile
	@$(RM) $@
	@$(AR) rcs $@ $(filter %.o,$^)

libraries:
	$(foreach name,$(UNKNOWN),$(warning pkg-config finds no $(name).pc, so $(name) is looked for \
	    on the compiler's own paths; see docs/install.md))

$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The program and the shared library are linked from the same objects.
$(SOURCES:%.c=$(BUILD)/%.o): LANGUAGE += -fPIC -fno-semantic-interposition

# The inner loops of sampling fuse multiply-adds.
$(addprefix $(BUILD)/src/,base/random.o edges/single_site.o kernel/lanes.o linalg/banded.o solver/conditionals.o solver/pass.o): LANGUAGE += -ffp-contract=fast

# Without this, gcc does not vectorise a loop that chooses between two numbers.
$(addprefix $(BUILD)/src/,edges/single_site.o prior/scale_mixture.o): LANGUAGE += -fno-trapping-math

# The gnuplot scripts and the examples are compiled in.
EXAMPLES := $(patsubst configs/%,%,$(sort $(wildcard configs/*.cfg configs/data/*)))

$(BUILD)/src/plot/plot.o: $(BUILD)/plots.inc
$(BUILD)/src/cli/example.o: $(BUILD)/examples.inc

$(BUILD)/plots.inc: $(wildcard plots/*.gp)
	@mkdir -p $(@D)
	@tools/embed plots $(^F) > $@

$(BUILD)/examples.inc: configs $(EXAMPLES:%=configs/%)
	@mkdir -p $(@D)
	@tools/embed configs $(EXAMPLES) > $@

run:
	@tools/install-packages run
	@$(AGAIN) all
	$(BUILD)/hibis run configs/reference.cfg

# Tests: each tests/FOLDER/test_NAME.c is a program; `make build/tests/FOLDER/test_NAME.run` runs one.

TESTING = check-python check $(WITH_ARVIZ:%=PYTHON=$(PYTHON_BIN)/python)

test:
	@tools/install-packages run test
	@$(AGAIN) --output-sync $(TESTING)

check: $(TESTS:=.run)

$(BUILD)/tests/%.o: LANGUAGE += -Itests

$(TESTS): %: %.o $(SUPPORT:%.c=$(BUILD)/%.o) $(BUILD)/libcommand.a $(BUILD)/libhibis.a
	@$(LINK) -o $@ $(filter-out %.a,$^) $(filter %.a,$^) $(LDLIBS) $(shell pkg-config --libs check) \
	    -Wl,-rpath,$(abspath $(BUILD))

$(filter $(BUILD)/tests/api/%,$(TESTS)): $(BUILD)/$(SONAME)

KNOWN_LEAKS := LSAN_OPTIONS=suppressions=$(abspath tests/support/leaks.supp):print_suppressions=0
# With ASan's own quarantine of 256 MB, a test spends much of its time on fresh pages.
QUARANTINE  := ASAN_OPTIONS=quarantine_size_mb=16

# Tests share the cores, so a thread that waits must not spin.
$(BUILD)/tests/%.run: $(BUILD)/tests/% $(BUILD)/hibis
	@HIBIS=$(abspath $(BUILD)/hibis) OMP_WAIT_POLICY=passive $(KNOWN_LEAKS) $(QUARANTINE) $<

# The manual's Python needs the wheel installed.
$(BUILD)/tests/cli/test_docs.run: | $(filter check-python,$(MAKECMDGOALS))

sanitize:
	@$(AGAIN) --output-sync check-sanitized

check-sanitized:
	@$(MAKE) check BUILD=$(BUILD)/sanitize \
	    CFLAGS="-O1 -g1 -Werror -fsanitize=address,undefined -fno-sanitize-recover=all"

lint:
	@tools/install-packages run test lint
	@$(AGAIN) --output-sync check-style

check-style: $(BUILD)/libhibis.a tidy
	@clang-format --dry-run --Werror $(C_FILES)
	tools/check-layers
	tools/check-library $(BUILD)/libhibis.a

tidy: $(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(C_FILES)))

$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@echo "TIDY $<"
	@clang-tidy --quiet $< -- $(LANGUAGE) -Itests $(CPPFLAGS) 2>/dev/null
	@touch $@

format:
	clang-format -i $(C_FILES)

# One make does every stage, so that no core waits for a stage to end. gold links in a third of
# the time.
ci:
	@tools/install-packages run test docs lint
	@$(AGAIN) --output-sync --keep-going $(TESTING) check-install $(PROGRAMS) check-sanitized \
	    check-style CFLAGS="-O2 -Werror" LDFLAGS=-fuse-ld=gold RSCRIPT=Rscript

clean:
	$(RM) -r $(BUILD)

include packaging/install.mk packaging/conda.mk packaging/python.mk experiments/experiments.mk
include tests/fuzz/fuzz.mk
-include $(patsubst %.c,$(BUILD)/%.d,$(filter %.c,$(C_FILES)))
