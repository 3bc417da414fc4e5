.PHONY: bench-top
bench-top:
	@$(NEED) $(BUILD_PACKAGES) rrdtool
	@$(MAKE) --no-print-directory -s $(JOBS) build/accel-top build/sim/libfrozen_clock.so >/dev/null
	@tests/bench/top build/accel-top $(CURDIR)/build/sim/libfrozen_clock.so
