# Builds into build/bin and build/lib. New source and test files are found by wildcard.
#   make           the programs and libcms       make test       the tests; test-full adds the slow ones
#   make run       a private stack to try        make lint       format and static checks
#   make install   under DESTDIR and PREFIX      make bench      the benchmark, with BENCH_FLAGS
#   make deb       Debian packages               make uninstall  takes back make install
#   make chaos     faults, with CHAOS_FLAGS      make soak       a search for leaks, with SOAK_FLAGS
#   make fuzz      the fuzzers                   make test-sanitize, test-threads: the tests under sanitizers
# B=DIR builds in another folder. V=1 shows whole commands.
VERSION := 0.1.0
ABI := 0
B ?= build
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory --no-builtin-rules

CFLAGS ?= -O2 -ftree-vectorize -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla -Werror
CLIENT_PACKAGES := libestr libconfig jansson libpcre2-8 libxxhash zlib
SERVER_PACKAGES := $(CLIENT_PACKAGES) libmariadb relp libdeflate libcurl libevent libevent_pthreads libevent_openssl openssl munge
TRACE_PACKAGES := babeltrace2 lttng-ctl
INCLUDES := -I. -Iapi -Iapi/include -I$(B)/gen \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I libmariadb 2>/dev/null))
DEFINES := -std=c11 -D_GNU_SOURCE -DCMS_VERSION='"$(VERSION)"'
COMPILE = $(CC) $(DEFINES) $(INCLUDES) $(WARNINGS) -pthread -fPIC -fno-semantic-interposition \
	-fstack-protector-strong -MMD -MP $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread -Wl,--as-needed,-z,relro $(CFLAGS) $(LDFLAGS)
LIBRARY_LDFLAGS := -Wl,-z,defs
CLIENT_LIBS = $(shell pkg-config --libs $(CLIENT_PACKAGES)) -lm
SERVER_LIBS = $(shell pkg-config --libs $(SERVER_PACKAGES)) -lm
UST_LIBS = $(shell pkg-config --libs lttng-ust)
TRACE_LIBS = $(shell pkg-config --libs $(TRACE_PACKAGES))

objects = $(patsubst %.c,$(B)/obj/%.o,$(filter-out %/main.c,$(wildcard $(addsuffix /*.c,$(1)))))
COMMON := $(call objects,api/common)
CLIENT := $(call objects,api/lib)
SERVER := $(call objects,api/server)
CLI := $(call objects,api/cli api/cli/*)
TRACE := $(call objects,logmgr/trace logmgr/trace/*)
LOGMGR := $(filter-out $(TRACE),$(call objects,logmgr logmgr/*))
AGENT := $(call objects,stated/agent stated/agent/*)
STATED := $(filter-out $(AGENT),$(call objects,stated stated/*))
TRIGGERS := $(call objects,triggers triggers/*)

DAEMONS := $(B)/bin/cms-logmgrd $(B)/bin/cms-stated $(B)/bin/cms-triggerd $(B)/bin/cms-agent
LIBRARY := $(B)/lib/libcms.so.$(VERSION)
LIBRARY_LINKS := $(B)/lib/libcms.so.$(ABI) $(B)/lib/libcms.so
TRACE_LIBRARY := $(B)/lib/libcms-trace.so.$(VERSION)
TRACE_LINKS := $(B)/lib/libcms-trace.so.$(ABI) $(B)/lib/libcms-trace.so
PROBES := $(B)/lib/cms/libcms-probes.so
MIGRATIONS := $(sort $(wildcard sql/[0-9][0-9][0-9]-*.sql))
GENERATED := $(B)/gen/migrations.inc $(B)/gen/recognisers.inc
MAN_PAGES := $(wildcard doc/*.[1-8] doc/man/*.[1-8])

# $(call step,VERB) opens a recipe line: it makes the target's folder and prints one short line.
ifeq ($(V),1)
step = mkdir -p $(@D) &&
else ifneq ($(findstring s,$(firstword -$(MAKEFLAGS))),)
step = @mkdir -p $(@D) &&
else
step = @printf '  %-5s %s\n' $(1) $(or $(2),$@) && mkdir -p $(@D) &&
endif

# Targets that install packages build in a second make, which sees what has just been installed.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
INSTALL_DEPS := init/install-deps.sh --unpack-in $(B)

.PHONY: all run clean
.SECONDARY:
.DELETE_ON_ERROR:
all: $(B)/bin/cms $(B)/bin/cms-trace $(DAEMONS) $(LIBRARY_LINKS) $(B)/lib/pkgconfig/cms.pc \
	$(TRACE_LINKS) $(B)/lib/pkgconfig/cms-trace.pc $(PROBES)
	@:

$(B)/obj/%.o: %.c | $(B)/obj/libraries-found $(GENERATED)
	$(call step,CC,$<) $(COMPILE) -c $< -o $@

$(B)/obj/libraries-found:
	@pkg-config --print-errors --exists $(SERVER_PACKAGES) $(TRACE_PACKAGES) lttng-ust || \
		{ echo 'Packages are missing. On Debian, "init/install-deps.sh build" installs them.' >&2; exit 1; }
	@mkdir -p $(@D) && touch $@

# $(call c_chars,FILE) prints a file's bytes as C characters, each followed by a comma.
c_chars = od -An -v -tx1 $(1) | sed -E "s/ (..)/'\\\\x\1',/g"

$(B)/gen/recognisers.inc: init/recognisers.conf
	$(call step,GEN) $(call c_chars,$<) >$@

# One initialiser a migration: { number, "name", text }.
$(B)/gen/migrations.inc: $(MIGRATIONS) sql
	$(call step,GEN) for file in $(MIGRATIONS); do \
		basename $$file .sql | sed -E 's/^0*([0-9]+)-(.*)/{ \1, "\2", (const char[]){/' && \
		$(call c_chars,$$file) && echo '0 } },' || exit; \
	done >$@

$(B)/obj/common.a: $(COMMON)
$(B)/obj/client.a: $(CLIENT)
$(B)/obj/server.a: $(SERVER)
$(B)/obj/cli.a: $(CLI)
$(B)/obj/logmgr.a: $(LOGMGR)
$(B)/obj/trace.a: $(TRACE)
$(B)/obj/stated.a: $(STATED)
$(B)/obj/agent.a: $(AGENT)
$(B)/obj/triggers.a: $(TRIGGERS)
$(B)/obj/%.a:
	$(call step,AR) rm -f $@ && $(AR) rcs $@ $^

$(B)/bin/cms: $(B)/obj/api/cli/main.o $(addprefix $(B)/obj/,cli.a client.a common.a)
	$(call step,LINK) $(LINK) $^ $(CLIENT_LIBS) -o $@

# A program of its own, so that nothing else links libbabeltrace2.
$(B)/bin/cms-trace: $(B)/obj/logmgr/trace/main.o $(addprefix $(B)/obj/,trace.a cli.a server.a client.a common.a)
	$(call step,LINK) $(LINK) $^ $(CLIENT_LIBS) $(TRACE_LIBS) -o $@

$(B)/bin/cms-logmgrd: $(B)/obj/logmgr/main.o $(addprefix $(B)/obj/,logmgr.a server.a client.a common.a)
	$(call step,LINK) $(LINK) $^ $(SERVER_LIBS) -o $@

$(B)/bin/cms-stated: $(B)/obj/stated/main.o $(addprefix $(B)/obj/,stated.a server.a client.a common.a)
	$(call step,LINK) $(LINK) $^ $(SERVER_LIBS) -o $@

$(B)/bin/cms-agent: $(B)/obj/stated/agent/main.o $(addprefix $(B)/obj/,agent.a server.a client.a common.a)
	$(call step,LINK) $(LINK) $^ $(SERVER_LIBS) -o $@

$(B)/bin/cms-triggerd: $(B)/obj/triggers/main.o $(addprefix $(B)/obj/,triggers.a server.a client.a common.a)
	$(call step,LINK) $(LINK) $^ $(SERVER_LIBS) -o $@

$(LIBRARY): $(CLIENT) $(B)/obj/common.a api/lib/libcms.map
	$(call step,LINK) $(LINK) -shared -Wl,-soname,libcms.so.$(ABI),--version-script=api/lib/libcms.map \
		$(LIBRARY_LDFLAGS) $(filter-out %.map,$^) $(CLIENT_LIBS) -o $@

$(LIBRARY_LINKS): $(LIBRARY)
	$(call step,LN) ln -sf $(<F) $@

$(TRACE_LIBRARY): $(call objects,api/lib/trace) api/lib/trace/libcms-trace.map
	$(call step,LINK) $(LINK) -shared -Wl,-soname,libcms-trace.so.$(ABI),--version-script=$(filter %.map,$^) $(LIBRARY_LDFLAGS) \
		$(filter %.o,$^) $(UST_LIBS) -o $@

$(TRACE_LINKS): $(TRACE_LIBRARY)
	$(call step,LN) ln -sf $(<F) $@

# Only a daemon that is to be traced preloads this, and with it lttng-ust.
$(PROBES): $(call objects,api/server/probes)
	$(call step,LINK) $(LINK) -shared $(LIBRARY_LDFLAGS) $^ $(UST_LIBS) -o $@

# $(call write_pc,PREFIX,LIBDIR,INCLUDEDIR,TEMPLATE). pkg-config wants a backslash before each space.
write_pc = sed -e "s|@VERSION@|$(VERSION)|" -e "s|@PREFIX@|$(1)|" -e "s|@LIBDIR@|$(2)|" -e "s|@INCLUDEDIR@|$(3)|" \
	-e '/^[a-z]*=/s/ /\\ /g' $(4)

# These describe the build tree; make install writes its own.
$(B)/lib/pkgconfig/cms.pc: api/lib/cms.pc.in
$(B)/lib/pkgconfig/cms-trace.pc: api/lib/trace/cms-trace.pc.in
$(B)/lib/pkgconfig/%.pc: Makefile
	$(call step,GEN) $(call write_pc,$(abspath $(B)),$(abspath $(B))/lib,$(CURDIR)/api/include,$(filter %.in,$^)) >$@

run:
	@$(INSTALL_DEPS) build run
	@$(MAKE) $(PARALLEL) all
	@$(B)/bin/cms demo

clean:
	rm -rf $(B)

include init/install.mk tests/tests.mk tests/sanitize.mk tests/lint.mk api/web/web.mk
-include $(shell find $(B)/obj $(B)/lint -name '*.d' 2>/dev/null)
