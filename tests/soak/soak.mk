# A real collectd under faults and churn. docs/checks.md says what is checked.

SOAK_PARTS := all stand-ins build/soak/soak build/soak/checker.so
SOAK_PACKAGES = $(BUILD_PACKAGES) libcmocka-dev procps valgrind

build/soak/soak: $(call objects,asan,tests/soak/soak.c tests/soak/world.c) build/asan/tested.a
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) $^ -o $@ -lcmocka -pthread -ldl $(TOP_LIBS)

build/soak/checker.so: $(call objects,sim-obj,tests/soak/checker.c $(SCHEMA))
	$(SIM_LIBRARY)

build/tsan-obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(COMPILE) -O1 -fsanitize=thread -fvisibility=hidden -c $< -o $@

build/tsan/accel.so: $(call objects,tsan-obj,$(PLUGIN) $(SCHEMA))
	@mkdir -p $(@D)
	@$(LINK) -fsanitize=thread -shared $^ -o $@ -pthread -ldl

build/tsan/accel-probe: $(call objects,tsan-obj,$(PROBE) $(SCHEMA))
	@mkdir -p $(@D)
	@$(LINK) -fsanitize=thread $^ -o $@ -pthread -ldl

.PHONY: soak
soak: ## 100,000 reads under faults, then fewer under tsan and valgrind; ONLY=plain picks one
	@$(NEED) $(SOAK_PACKAGES)
	@$(MAKE) --no-print-directory -s $(JOBS) $(SOAK_PARTS) build/tsan/accel.so build/tsan/accel-probe
	@CC='$(CC)' tests/soak/run $(or $(ONLY),plain tsan valgrind)
