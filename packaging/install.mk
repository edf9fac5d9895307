# make install [PREFIX=/usr/local] [DESTDIR=]     the program, manual page, completion, examples, docs
# make uninstall                                  with the same variables
# make package                                    $(BUILD)/hibis_VERSION_ARCHITECTURE.deb

PREFIX  ?= /usr/local
VERSION := $(shell sed -n 's/.*HB_VERSION "\(.*\)"/\1/p' src/base/version.h)
ROOT     = $(DESTDIR)$(PREFIX)

.PHONY: install uninstall package

install: all
	install -D -t "$(ROOT)/bin" $(BUILD)/hibis $(wildcard $(BUILD)/hibis-mpi)
	install -D -m 644 packaging/hibis.1 "$(ROOT)/share/man/man1/hibis.1"
	install -D -m 644 packaging/hibis.bash "$(ROOT)/share/bash-completion/completions/hibis"
	for file in README.md CHANGELOG.md docs/*.md plots/docs/* $(EXAMPLES:%=configs/%); do \
	    install -D -m 644 $$file "$(ROOT)/share/doc/hibis/$$file" || exit; \
	done

uninstall:
	$(RM) "$(ROOT)/bin/hibis" "$(ROOT)/bin/hibis-mpi" "$(ROOT)/share/man/man1/hibis.1" \
	    "$(ROOT)/share/bash-completion/completions/hibis"
	$(RM) -r "$(ROOT)/share/doc/hibis"

package:
	@tools/install-packages run package
	@$(AGAIN) all
	$(RM) -r $(BUILD)/package
	@$(AGAIN) install DESTDIR=$(BUILD)/package/debian/hibis PREFIX=/usr
	packaging/make-deb $(BUILD)/package $(VERSION)
