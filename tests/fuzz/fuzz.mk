# libFuzzer targets: one for each parser. docs/checks.md says what they check.

FUZZ_PACKAGES = $(BUILD_PACKAGES) clang libclang-rt-dev llvm libcmocka-dev rrdtool
FUZZ_CC ?= clang
FUZZ_FLAGS := -g -O1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all \
    -fprofile-instr-generate=/dev/null -fcoverage-mapping
FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_CHOSEN = $(if $(ONLY),$(filter $(ONLY),$(FUZZ_TARGETS)),$(FUZZ_TARGETS))

FUZZ_RIG := $(addprefix tests/support/,rig.c fake_output.c test.c) \
    $(filter-out $(addprefix plugin/,accel.c output.c options.c self_check.c probes/% storage/store.c),$(PLUGIN))
build/fuzz/records build/fuzz/state: $(call objects,fuzz-obj,$(FUZZ_RIG))
build/fuzz/npu_smi: $(call objects,fuzz-obj,$(addprefix backends/ascend/smi_,table.c details.c text.c))
build/fuzz/gpu_metrics: $(call objects,fuzz-obj,backends/amd/gpu_metrics.c)
build/fuzz/fdinfo: $(call objects,fuzz-obj,backends/process/fdinfo.c)
build/fuzz/cgroup: $(call objects,fuzz-obj,$(addprefix backends/,process/cgroup.c process/proc.c process/subuid.c shared/sysfs.c shared/timing.c report.c))
build/fuzz/pmc: $(call objects,fuzz-obj,$(addprefix backends/amd_counters/plan/,pmc.c plan.c names.c lines.c pack.c arch.c))
build/fuzz/job_file build/fuzz/checkpoint: $(call objects,fuzz-obj,$(addprefix backends/allocation/,grant.c checkpoint.c))
build/fuzz/rrd: $(call objects,fuzz-obj,cli/rrd/file.c cli/common.c cli/unicode.c)
build/fuzz/journal: $(call objects,fuzz-obj,$(addprefix cli/,arena.c common.c folder.c host.c key_index.c match.c period.c price.c unicode.c model/pods.c model/spellings.c) \
    $(wildcard cli/journal/*.c cli/rrd/*.c cli/model/use/*.c))
build/fuzz/kernel_log: $(call objects,fuzz-obj,$(addprefix plugin/health/,kernel_text.c kernel_lines.c errors.c xid.c))

build/fuzz-obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "CC $< (for fuzzing)"
	@$(FUZZ_CC) $(LANGUAGE) -MMD -MP $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -c $< -o $@

$(FUZZ_TARGETS:%=build/fuzz/%): build/fuzz/%: build/fuzz-obj/tests/fuzz/%.o $(call objects,fuzz-obj,$(SCHEMA))
	@mkdir -p $(@D)
	@$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer $^ -o $@ -lcmocka -lm -lz -pthread

.PHONY: fuzz
fuzz: ## fuzz each parser briefly; SECONDS_EACH=N runs long, ONLY=NAMES picks some
	@$(NEED) $(FUZZ_PACKAGES)
	@$(MAKE) --no-print-directory $(JOBS) $(FUZZ_CHOSEN:%=build/fuzz/%)
	@CAPTURES='$(abspath $(CAPTURES))' SECONDS_EACH='$(SECONDS_EACH)' tests/fuzz/run $(FUZZ_CHOSEN)
