TOP_LIBS += -lncursesw -ltinfo
BUILD_PACKAGES += libncurses-dev
TEST_PACKAGES += libncurses-dev tmux rrdcached
LINT_PACKAGES += libncurses-dev

# The end-to-end tests of accel-top run it under the sanitizers.
test-programs: build/asan/accel-top
build/asan/accel-top: $(call objects,asan,$(TOP) $(SCHEMA))
	@$(CC) $(SANITIZE) $^ -o $@ $(TOP_LIBS)

.PHONY: bench-top
bench-top:
	@$(NEED) $(BUILD_PACKAGES) rrdtool
	@$(MAKE) --no-print-directory -s $(JOBS) build/accel-top >/dev/null
	@tests/bench/top build/accel-top
