# make install [PREFIX=/usr/local] [DESTDIR=]     the program, library, manual page, completion, docs
# make uninstall                                  with the same variables
# make check-install                              installs in $(BUILD), and tries the library there
# make package                                    $(BUILD)/hibis_VERSION_ARCHITECTURE.deb

PREFIX  ?= /usr/local
LIBDIR  ?= $(PREFIX)/lib
VERSION := $(shell sed -n 's/.*HB_VERSION "\(.*\)"/\1/p' src/base/version.h)
ROOT     = $(DESTDIR)$(PREFIX)
LIB      = $(DESTDIR)$(LIBDIR)

.PHONY: install uninstall check-install package

install: all library
	install -D -t "$(ROOT)/bin" $(BUILD)/hibis $(wildcard $(BUILD)/hibis-mpi)
	install -D -m 644 -t "$(ROOT)/include" include/hibis.h
	install -D -m 644 -t "$(LIB)" $(BUILD)/$(SONAME)
	ln -sf $(SONAME) "$(LIB)/libhibis.so"
	sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' packaging/hibis.pc.in | \
	    install -D -m 644 /dev/stdin "$(LIB)/pkgconfig/hibis.pc"
	install -D -m 644 packaging/hibis.1 "$(ROOT)/share/man/man1/hibis.1"
	install -D -m 644 packaging/hibis.bash "$(ROOT)/share/bash-completion/completions/hibis"
	for file in README.md CHANGELOG.md docs/*.md plots/docs/* examples/*/* $(EXAMPLES:%=configs/%); do \
	    install -D -m 644 $$file "$(ROOT)/share/doc/hibis/$$file" || exit; \
	done

uninstall:
	$(RM) "$(ROOT)/bin/hibis" "$(ROOT)/bin/hibis-mpi" "$(ROOT)/share/man/man1/hibis.1" \
	    "$(ROOT)/share/bash-completion/completions/hibis" "$(ROOT)/include/hibis.h" \
	    "$(LIB)/$(SONAME)" "$(LIB)/libhibis.so" "$(LIB)/pkgconfig/hibis.pc"
	$(RM) -r "$(ROOT)/share/doc/hibis"

check-install: all library
	@$(RM) -r $(BUILD)/installed
	@$(MAKE) --silent install DESTDIR= PREFIX=$(abspath $(BUILD))/installed
	CC="$(CC)" tools/check-install $(BUILD)/installed

package:
	@tools/install-packages run package
	@$(AGAIN) all library
	$(RM) -r $(BUILD)/package
	@$(AGAIN) install DESTDIR=$(BUILD)/package/debian/hibis PREFIX=/usr
	packaging/make-deb $(BUILD)/package $(VERSION)
