.PHONY: bench-top
bench-top: ## measure accel-top's other views on up to 1,000 hosts
	@$(NEED) $(BUILD_PACKAGES) rrdtool strace
	@$(MAKE) --no-print-directory -s $(JOBS) build/accel-top build/sim/libfrozen_clock.so >/dev/null
	@tests/bench/top build/accel-top $(CURDIR)/build/sim/libfrozen_clock.so
