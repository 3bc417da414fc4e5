TEST_PACKAGES += graphite-web

HOSTS ?= 100
DURATION ?= 180
SPREAD ?= 10

.PHONY: bench-fleet
bench-fleet: ## send 100 simulated hosts to a central collectd and InfluxDB; count what is lost
	@$(NEED) $(TEST_PACKAGES) libyajl2
	@$(MAKE) --no-print-directory -s $(JOBS) all stand-ins build/tests/bench/fleet >/dev/null
	@folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && trap 'exit 130' HUP INT TERM && \
	    TMPDIR=$$folder build/tests/bench/fleet '$(HOSTS)' '$(DURATION)' '$(SPREAD)'
