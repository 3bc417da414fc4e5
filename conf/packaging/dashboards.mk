SCRIPTS += conf/grafana/source/generate
TEST_PACKAGES += prometheus libmicrohttpd12 libprotobuf-c1

.PHONY: dashboards

dashboards: ## write the dashboards and Prometheus's recording rules from conf/grafana/source
	@$(NEED) jq
	@conf/grafana/source/generate conf
