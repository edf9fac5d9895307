# make bench [ONLY="gibbs exact"] [PYTHON=...] [CMDSTAN=...] [SURVEYS=...]

PYTHON ?= python3

.PHONY: bench

bench:
	@tools/install-packages run bench
	@$(AGAIN) -s all >&2
	@$(PYTHON) -B experiments/bench/bench.py --build "$(BUILD)" --cmdstan "$(CMDSTAN)" \
	    $(ONLY)
