VENDORS_PARTS := all build/tests/bench/vendors build/bench/crowd build/bench/bench.so \
    build/bench/libnvidia-ml.so.1

build/bench/crowd: build/sim-obj/tests/bench/crowd.o
	@mkdir -p $(@D)
	@$(CC) $^ -o $@

.PHONY: bench-vendors
bench-vendors: ## measure AMD against NVIDIA on a crowded host, and count absent vendors' probes
	@$(NEED) $(BUILD_PACKAGES) libcmocka-dev procps
	@$(MAKE) --no-print-directory -s $(JOBS) $(VENDORS_PARTS) >/dev/null
	@build/tests/bench/vendors
