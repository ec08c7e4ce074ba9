# The tests under sanitizers, and the fuzzers. The top Makefile includes this.
SANITIZER_CC ?= clang
# clang leaves the sanitizers' own symbols to the program, so libcms cannot resolve them.
# Loops over empty lists add 0 to NULL. gcc allows that, and clang with -fno-delete-null-pointer-checks.
sanitized = CC='$(SANITIZER_CC)' LIBRARY_LDFLAGS= \
	CFLAGS='-O1 -gline-tables-only -fno-omit-frame-pointer -fno-delete-null-pointer-checks $\
	-fsanitize=$(1) -fno-sanitize-recover=all -Wno-error'
# The fuzzers share this build: their coverage counters are idle in any other program.
MEMORY_CHECKS := address,undefined,fuzzer-no-link
WITH_MEMORY_CHECKS = B=$(B)/sanitize $(call sanitized,$(MEMORY_CHECKS))
WITH_THREAD_CHECKS = B=$(B)/threads $(call sanitized,thread)

# make test-sanitize ONLY='journal relay' runs the unit and end-to-end tests of those names.
chosen_units = $(patsubst tests/unit/%.c,$(1)/tests/%.t,$(wildcard $(ONLY:%=tests/unit/%.c)))
test-sanitize: ONLY := *
test-threads: ONLY := journal journal_faults follower http database ledger lib_sender lib_tail monitors_running \
	inputs files durability search tail retention relay mirrors jobs agent tokens trigger-live trigger-actions libcms

FUZZ_OBJECTS := $(filter-out %/libfuzzer.o,$(call objects,tests/fuzz))
# The monitors' tools are replaced by the fuzzer's input.
FUZZ_LINK = $(LINK) $^ -Wl,--wrap=subprocess_run $(SERVER_LIBS)
FUZZ_ARCHIVES := $(filter-out %/trace.a %/cli.a,$(TEST_ARCHIVES))
FUZZ_SECONDS := 20
FUZZ := $(notdir $(wildcard tests/fuzz/corpus/*))

.PHONY: test-sanitize test-threads fuzz

# $(call test_with,SETTINGS,FOLDER). The private copies of rsyslog, Slurm and LTTng are shared with make test.
define test_with
	@$(INSTALL_DEPS) build run test sanitize
	@mkdir -p $(2) && for copy in rsyslog slurm lttng; do test ! -d $(B)/$$copy || ln -sfn ../$$copy $(2)/$$copy; done
	+@tests/sanitize/run.sh $(MAKE) $(1) TEST_SECONDS=900 UNIT_TESTS='$(call chosen_units,$(2))' \
		TESTS='$(call chosen_units,$(2)) $(wildcard $(ONLY:%=tests/e2e/%.t))' test
endef

test-sanitize:
	$(call test_with,$(WITH_MEMORY_CHECKS),$(B)/sanitize)

test-threads:
	$(call test_with,$(WITH_THREAD_CHECKS),$(B)/threads)

$(B)/tests/fuzz_corpus.t: $(B)/obj/tests/unit/fuzz_corpus.o $(FUZZ_OBJECTS) $(FUZZ_ARCHIVES)
	$(call step,LINK) $(FUZZ_LINK) -lcmocka -o $@

$(B)/tests/fuzzer: $(B)/obj/tests/fuzz/libfuzzer.o $(FUZZ_OBJECTS) $(FUZZ_ARCHIVES)
	$(call step,LINK) $(FUZZ_LINK) -fsanitize=fuzzer -o $@

# make fuzz FUZZ='syslog block' FUZZ_SECONDS=600
fuzz:
	@$(INSTALL_DEPS) build sanitize
	@$(MAKE) $(PARALLEL) $(WITH_MEMORY_CHECKS) $(B)/sanitize/tests/fuzzer
	@tests/fuzz/run.sh $(B)/sanitize/tests/fuzzer $(B)/fuzz $(FUZZ_SECONDS) $(FUZZ)
