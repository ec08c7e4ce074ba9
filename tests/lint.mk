# make lint. The top Makefile includes this.
sources = $(sort $(shell find $(wildcard api logmgr stated triggers init tests .ci) -type f \( $(1) \)))
C_FILES := $(call sources,-name '*.[ch]')
SHELL_FILES = $(call sources,-name '*.sh' -o -name '*.t' -o -path .ci/run)
PYTHON_FILES = $(call sources,-name '*.py')
TYPED_PYTHON_FILES = $(filter-out tests/%,$(PYTHON_FILES)) $(filter tests/bench/% tests/chaos/%,$(PYTHON_FILES))

LINTERS := lint-format lint-shell lint-python lint-web lint-man lint-links lint-tidy
.PHONY: lint $(LINTERS)
lint:
	@$(INSTALL_DEPS) build lint
	@$(MAKE) $(PARALLEL) --keep-going --output-sync $(LINTERS)
	@echo 'lint: no findings'

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	@shellcheck --external-sources --source-path=SCRIPTDIR $(SHELL_FILES)

lint-python:
	@flake8 --max-line-length=110 $(PYTHON_FILES)
	@mypy --strict --no-error-summary --cache-dir=$(B)/lint/mypy $(TYPED_PYTHON_FILES)

# Only Debian's own build of Node.js finds Debian's modules by itself.
lint-web:
	@tsc --project api/web
	@NODE_PATH=/usr/share/nodejs eslint --format=unix --max-warnings=0 api/web

# groff succeeds whatever it warns about, so any output is a failure.
lint-man:
	@! for page in $(MAN_PAGES); do groff -t -k -mandoc -Tutf8 -ww -z $$page 2>&1; done | grep .

lint-links:
	@python3 tests/tools/check-links.py README.md doc/*.md

# How far the analyser follows each function. Its default, 225000, takes ten times as long: too long for CI.
TIDY_NODES := 15000

# A stamp for each file that passed, so that only what has changed is checked again.
lint-tidy: $(patsubst %.c,$(B)/lint/%.ok,$(filter %.c,$(C_FILES)))

$(B)/lint/%.ok: %.c .clang-tidy | $(GENERATED)
	$(call step,TIDY,$<) clang-tidy --quiet $< -- $(DEFINES) $(INCLUDES) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES)
	@$(CC) $(DEFINES) $(INCLUDES) -MM -MP -MT $@ -MF $(@:.ok=.d) $< && touch $@
