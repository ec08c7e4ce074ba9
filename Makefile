# Builds into build/bin and build/lib. New source and test files are found by wildcard.
VERSION := 0.1.0
B ?= build

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla -Werror
CLIENT_PACKAGES := libestr libconfig jansson libpcre2-8 libxxhash zlib
SERVER_PACKAGES := $(CLIENT_PACKAGES) libmariadb relp libdeflate libevent libevent_pthreads libevent_openssl openssl
INCLUDES = -I. -Iapi -Iapi/include -I$(B)/gen \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I libmariadb 2>/dev/null))
DEFINES := -std=c11 -D_GNU_SOURCE -DCMS_VERSION='"$(VERSION)"'
COMPILE = $(CC) $(DEFINES) $(INCLUDES) $(WARNINGS) -pthread -fPIC -fno-semantic-interposition \
	-fstack-protector-strong -MMD -MP $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread -Wl,--as-needed,-z,relro $(CFLAGS) $(LDFLAGS)
CLIENT_LIBS = $(shell pkg-config --libs $(CLIENT_PACKAGES)) -lm
SERVER_LIBS = $(shell pkg-config --libs $(SERVER_PACKAGES)) -lm

objects = $(patsubst %.c,$(B)/obj/%.o,$(filter-out %/main.c,$(wildcard $(addsuffix /*.c,$(1)))))
COMMON := $(call objects,api/common)
CLIENT := $(call objects,api/lib)
SERVER := $(call objects,api/server)
CLI := $(call objects,api/cli api/cli/*)
LOGMGR := $(call objects,logmgr logmgr/*)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(B)/tests/%.t,$(wildcard tests/unit/*.c))

.PHONY: all clean
.SECONDARY:
all: $(B)/bin/cms $(B)/bin/cms-logmgrd

$(B)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(B)/obj/common.a: $(COMMON)
$(B)/obj/client.a: $(CLIENT)
$(B)/obj/server.a: $(SERVER)
$(B)/obj/cli.a: $(CLI)
$(B)/obj/logmgr.a: $(LOGMGR)
$(B)/obj/%.a:
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

$(B)/bin/cms: $(B)/obj/api/cli/main.o $(addprefix $(B)/obj/,cli.a client.a common.a)
	@mkdir -p $(@D)
	$(LINK) $^ $(CLIENT_LIBS) -o $@

$(B)/bin/cms-logmgrd: $(B)/obj/logmgr/main.o $(addprefix $(B)/obj/,logmgr.a server.a client.a common.a)
	@mkdir -p $(@D)
	$(LINK) $^ $(SERVER_LIBS) -o $@

$(B)/tests/%.t: $(B)/obj/tests/unit/%.o $(addprefix $(B)/obj/,logmgr.a cli.a server.a client.a common.a)
	@mkdir -p $(@D)
	$(LINK) $^ $(SERVER_LIBS) -lcmocka -o $@

clean:
	rm -rf $(B)

-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)
