build/bench/month: build/obj/tests/bench/month.o $(call objects,obj,$(SCHEMA))
	@mkdir -p $(@D)
	@$(LINK) $^ -o $@

USAGE_PARTS := build/accel-top build/bench/month build/sim/libfrozen_clock.so

.PHONY: bench-usage
bench-usage: ## measure accel-top usage and job on generated journals
	@$(NEED) $(BUILD_PACKAGES) time
	@$(MAKE) --no-print-directory -s $(JOBS) $(USAGE_PARTS) >/dev/null
	@tests/bench/usage $(abspath $(USAGE_PARTS))
