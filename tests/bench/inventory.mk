.PHONY: bench-inventory
bench-inventory: ## measure accel-top inventory against usage on a month of 200 hosts
	@$(NEED) $(BUILD_PACKAGES) jq
	@$(MAKE) --no-print-directory -s $(JOBS) build/accel-top build/bench/month >/dev/null
	@tests/bench/inventory build/accel-top build/bench/month
