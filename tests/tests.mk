# The tests and the benchmark. The top Makefile includes this.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(B)/tests/%.t,$(wildcard tests/unit/*.c))
TEST_TOOLS := $(patsubst %.c,$(B)/%,$(wildcard tests/tools/*.c))
BENCH_TOOLS := $(patsubst %.c,$(B)/%,$(wildcard tests/bench/*.c))
FAULTY_DISK := $(B)/tests/chaos/faulty-disk.so
TEST_ARCHIVES := $(addprefix $(B)/obj/,trace.a logmgr.a stated.a agent.a triggers.a cli.a server.a client.a common.a)

# make test TESTS='tests/e2e/stack.t build/tests/text.t' runs only those.
TESTS := $(wildcard tests/e2e/*.t) $(UNIT_TESTS)
test-full: TESTS := $(wildcard tests/e2e/full/*.t) $(TESTS)
# For each file, so that a test that hangs is a failure with a name.
TEST_SECONDS := 300
test-full: TEST_SECONDS := 3600

.PHONY: test test-full test-programs bench bench-programs
test-programs: all $(FAULTY_DISK) $(UNIT_TESTS) $(TEST_TOOLS) $(BENCH_TOOLS)
	@:
bench-programs: all $(TEST_TOOLS) $(BENCH_TOOLS)
	@:

$(B)/tests/%.t: $(B)/obj/tests/unit/%.o $(TEST_ARCHIVES)
	$(call step,LINK) $(LINK) $^ $(SERVER_LIBS) $(TRACE_LIBS) -lcmocka -o $@

$(TEST_TOOLS) $(BENCH_TOOLS): $(B)/%: $(B)/obj/%.o $(B)/obj/client.a $(B)/obj/common.a
	$(call step,LINK) $(LINK) $^ $(SERVER_LIBS) -o $@

# End-to-end tests mostly wait, so more of them run than there are cores.
test test-full:
	@$(INSTALL_DEPS) build run test $(if $(filter test-full,$@),bench)
	@$(MAKE) $(PARALLEL) test-programs
	@CMS_BUILD="$(abspath $(B))" CMOCKA_MESSAGE_OUTPUT=TAP \
		prove --jobs $$(($(JOBS) + 1)) --exec 'tests/run-one.sh $(TEST_SECONDS)' \
		--failures $(PROVE_FLAGS) $(TESTS) </dev/null

bench:
	@$(INSTALL_DEPS) build run bench
	@$(MAKE) $(PARALLEL) bench-programs
	@python3 -B tests/bench/bench.py --build $(B) $(BENCH_FLAGS)

# Without CFLAGS: MariaDB loads it too, and has no sanitizer's runtime.
$(FAULTY_DISK): tests/chaos/faulty-disk.c
	$(call step,CC,$<) $(CC) $(DEFINES) $(WARNINGS) -O2 -fPIC -shared $< -o $@

.PHONY: chaos soak
chaos soak:
	@$(INSTALL_DEPS) build run test
	@$(MAKE) $(PARALLEL) all $(FAULTY_DISK)
	@python3 -B tests/chaos/$@.py --build $(B) $(if $(filter chaos,$@),$(CHAOS_FLAGS),$(SOAK_FLAGS))
