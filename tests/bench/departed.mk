.PHONY: bench-departed
bench-departed: ## measure a node that 600 users have used and left, against a fresh one
	@$(NEED) $(BUILD_PACKAGES) libcmocka-dev librrd8 procps
	@$(MAKE) --no-print-directory -s $(JOBS) all build/tests/bench/departed build/bench/bench.so \
	    build/bench/libnvidia-ml.so.1 >/dev/null
	@build/tests/bench/departed
