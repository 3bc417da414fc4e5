.PHONY: bench-top
bench-top:
	@$(NEED) $(BUILD_PACKAGES) rrdtool
	@$(MAKE) --no-print-directory -s $(JOBS) build/accel-top >/dev/null
	@tests/bench/top build/accel-top
