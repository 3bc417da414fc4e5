# Tests, checks and the demo. Each installs the Debian packages it lacks.

TEST_PACKAGES := $(BUILD_PACKAGES) libcmocka-dev rrdtool graphite-carbon python3-whisper influxdb \
    prometheus-node-exporter libdrm-common curl jq procps tmux rrdcached rsync slurmd strace
LINT_PACKAGES := $(BUILD_PACKAGES) libcmocka-dev clang-format clang-tidy shellcheck

SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -O1
# What unit tests can link: everything but the programs' entry points and collectd's side.
TESTED := $(filter-out %/main.c plugin/accel.c plugin/output.c plugin/storage/store.c,$(SCHEMA) $(PLUGIN) $(PROBE) $(TOP))
SUPPORT := $(wildcard tests/support/*.c)
# ONLY=name picks the test programs whose path holds that text.
PROGRAMS := $(patsubst tests/%.c,build/tests/%,$(wildcard tests/e2e/test_*.c tests/unit/test_*.c))
CHOSEN := $(foreach program,$(PROGRAMS),$(if $(findstring $(ONLY),$(program))$(if $(ONLY),,all),$(program)))

include tests/sim/sim.mk $(filter-out %/sim.mk,$(wildcard tests/*/*.mk))

build/asan/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "CC $< (sanitized)"
	@$(COMPILE) $(SANITIZE) -c $< -o $@

build/asan/tested.a: $(call objects,asan,$(TESTED) $(SUPPORT) $(SIM_TREES))
	@rm -f $@
	@$(AR) qcs $@ $^

build/tests/%: build/asan/tests/%.o build/asan/tested.a
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) $^ -o $@ -lcmocka -pthread -ldl $(TOP_LIBS)

# The end-to-end tests of accel-top run it under the sanitizers.
build/asan/accel-top: $(call objects,asan,$(TOP) $(SCHEMA))
	@$(CC) $(SANITIZE) $^ -o $@ $(TOP_LIBS)

.PHONY: test test-programs test-abi lint format demo stand-ins

stand-ins: $(STAND_INS)
test-programs: all stand-ins build/asan/accel-top $(CHOSEN)

test: ## run the tests; CAPTURES=DIR adds those on real hardware output, ONLY=TEXT picks some
	@$(NEED) $(TEST_PACKAGES)
	@$(MAKE) --no-print-directory $(JOBS) test-programs
	@CAPTURES='$(abspath $(CAPTURES))' tests/scripts/run-tests $(CHOSEN)

test-abi: ## check our declarations against the vendors' headers
	@$(NEED) gcc libc6-dev
	@for check in tests/abi/*.sh; do CC='$(CC)' $$check || exit; done

SOURCES = $(shell find plugin backends cli tests -name '*.[ch]')
SCRIPTS = .ci/run $(shell grep -rlE '^\#!/(bin/|usr/bin/env )(ba)?sh' tests conf/health)

lint: ## check the format and the layout, and run clang-tidy and shellcheck
	@$(NEED) $(LINT_PACKAGES)
	@clang-format --dry-run --Werror $(SOURCES)
	tests/scripts/check-layout
	shellcheck $(SCRIPTS)
	@$(MAKE) --no-print-directory $(JOBS) -k \
	    $(patsubst %.c,build/tidy/%.ok,$(filter-out tests/abi/%,$(filter %.c,$(SOURCES))))

build/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(SOURCES))
	@mkdir -p $(@D)
	@echo "TIDY $<"
	@clang-tidy --quiet $< -- $(LANGUAGE) >$@.log 2>&1 || { cat $@.log; false; }
	@touch $@

format: ## rewrite the sources in the project's format
	@clang-format -i $(SOURCES)

demo: ## run a private collectd and show accel-top; SYSROOT=DIR reads that tree
	@$(NEED) $(BUILD_PACKAGES) librrd8 libdrm-common
	@$(MAKE) --no-print-directory -s $(JOBS) all stand-ins >/dev/null
	@tests/scripts/demo $(if $(SYSROOT),'$(SYSROOT)')
