# make install, uninstall and deb. The top Makefile includes this.
# Nothing is written under /etc or /var, so a site's configuration and logs are never touched.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
UNITDIR ?= $(PREFIX)/lib/systemd/system
DOCDIR ?= $(PREFIX)/share/doc/cms

SAMPLES := $(wildcard init/*.conf init/*.json doc/*.yaml)
UNITS := $(wildcard init/systemd/*.service)

define newline


endef

# Both targets run one list. $(call put,FILE,PATH[,MODE]) and $(call link,NAME,PATH) are its entries.
install: put = @install -D -m $(or $(3),644) $(1) "$(DESTDIR)$(2)"$(newline)
install: link = @ln -sf $(1) "$(DESTDIR)$(2)"$(newline)
uninstall: put = @rm -f "$(DESTDIR)$(2)"$(newline)
uninstall: link = $(put)
put_in = $(foreach file,$(1),$(call put,$(file),$(2)/$(notdir $(file)),$(3)))

define installed_files
$(call put_in,$(B)/bin/cms $(B)/bin/cms-trace,$(PREFIX)/bin,755)
$(call put_in,$(DAEMONS),$(PREFIX)/sbin,755)
$(call put_in,$(LIBRARY) $(TRACE_LIBRARY),$(LIBDIR))
$(foreach name,$(notdir $(LIBRARY_LINKS)),$(call link,$(notdir $(LIBRARY)),$(LIBDIR)/$(name)))
$(foreach name,$(notdir $(TRACE_LINKS)),$(call link,$(notdir $(TRACE_LIBRARY)),$(LIBDIR)/$(name)))
$(call put_in,$(PROBES),$(LIBDIR)/cms)
$(call put_in,$(wildcard api/include/cms/*.h),$(PREFIX)/include/cms)
$(call put,api/lib/cms.pc.in,$(LIBDIR)/pkgconfig/cms.pc)
$(call put,api/lib/trace/cms-trace.pc.in,$(LIBDIR)/pkgconfig/cms-trace.pc)
$(call put_in,$(UNITS),$(UNITDIR))
$(call put,init/systemd/cms.sysusers,$(PREFIX)/lib/sysusers.d/cms.conf)
$(call put,init/systemd/cms.tmpfiles,$(PREFIX)/lib/tmpfiles.d/cms.conf)
$(call put,init/completion.bash,$(PREFIX)/share/bash-completion/completions/cms)
$(call put_in,$(SAMPLES),$(PREFIX)/share/cms)
$(call put_in,$(wildcard triggers/rules/*.conf),$(PREFIX)/share/cms/rules)
$(foreach page,$(MAN_PAGES),$(call put_in,$(page),$(PREFIX)/share/man/man$(subst .,,$(suffix $(page)))))
$(call put_in,README.md,$(DOCDIR))
$(foreach page,$(wildcard doc/*.md doc/*.png doc/*/*.md doc/*/*.png),$(call put,$(page),$(DOCDIR)/$(page)))
endef

# systemd wants quotes around a path with spaces.
unit_quote = $(if $(word 2,$(PREFIX)),\")

.PHONY: install uninstall deb
install: all
	$(installed_files)
	@$(call write_pc,$(PREFIX),$(LIBDIR),$(PREFIX)/include,-i "$(DESTDIR)$(LIBDIR)"/pkgconfig/cms.pc \
		"$(DESTDIR)$(LIBDIR)"/pkgconfig/cms-trace.pc)
	@cd "$(DESTDIR)$(UNITDIR)" && \
		sed -Ei "s|=/usr(/sbin/cms-[a-z]+)|=$(unit_quote)$(PREFIX)\1$(unit_quote)|" $(notdir $(UNITS))
	@echo "Installed in $(DESTDIR)$(PREFIX). The next steps are in $(DOCDIR)/doc/install.md."

uninstall:
	$(installed_files)
	@for folder in "$(LIBDIR)/cms" "$(PREFIX)/include/cms" "$(PREFIX)/share/cms" "$(DOCDIR)"; do \
		test ! -d "$(DESTDIR)$$folder" || find "$(DESTDIR)$$folder" -type d -empty -delete || exit; \
	done

# The packages' objects have Debian's compiler flags, so they get a folder of their own, and stay for next time.
deb:
	@$(INSTALL_DEPS) build deb
	@MAKEFLAGS= CC='$(CC)' init/build-deb.sh $(B)/deb $(or $(DEB_VERSION),$(VERSION)) $(JOBS)
