COST_PARTS := all stand-ins build/tests/bench/cost build/bench/bench.so build/bench/libnvidia-ml.so.1
COST_DRIVER := $(wildcard tests/sim/nvml*.c) tests/bench/cost_script.c plugin/schema/text.c

build/bench/bench.so: build/sim-obj/tests/bench/cost_plugin.o
	$(SIM_LIBRARY)

# In one piece, so that the script's constants fold away.
build/bench/libnvidia-ml.so.1: $(COST_DRIVER) $(wildcard tests/sim/*.h tests/bench/*.h backends/nvidia/*.h)
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) -O2 -flto -fno-math-errno -fPIC -fno-semantic-interposition -shared $(COST_DRIVER) -o $@ -lm

.PHONY: bench bench-cost
bench-cost: ## measure CPU, vendor calls and memory against a plugin of constants
	@$(NEED) $(BUILD_PACKAGES) libcmocka-dev procps
	@$(MAKE) --no-print-directory -s $(JOBS) $(COST_PARTS) >/dev/null
	@build/tests/bench/cost

# One after another, whatever -j says.
bench: ## run the benchmarks of cost, DRM search and accel-top; fails if a target is missed
	@$(MAKE) --no-print-directory -j1 -k bench-cost bench-departed bench-vendors bench-drm bench-top bench-usage bench-inventory
