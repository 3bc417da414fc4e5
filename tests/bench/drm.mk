DRM_BENCH := tests/bench/drm.c backends/report.c backends/shared/sysfs.c backends/shared/timing.c backends/shared/pci.c \
    $(addprefix backends/process/,drm.c fdinfo.c holders.c pids.c proc.c)

build/bench/drm: $(call objects,obj,$(DRM_BENCH) $(SCHEMA))
	@mkdir -p $(@D)
	@$(LINK) $^ -o $@

.PHONY: bench-drm
bench-drm: build/bench/drm ## measure the search for DRM clients against a full scan
	@$<
