build/bench/month: build/obj/tests/bench/month.o $(call objects,obj,$(SCHEMA))
	@mkdir -p $(@D)
	@$(LINK) $^ -o $@

.PHONY: bench-usage
bench-usage: ## time accel-top usage on a month's journal of 100 nodes
	@$(NEED) $(BUILD_PACKAGES) time
	@$(MAKE) --no-print-directory -s $(JOBS) build/accel-top build/bench/month >/dev/null
	@tests/bench/usage build/accel-top build/bench/month
