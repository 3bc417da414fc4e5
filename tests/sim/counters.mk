ROCM_6 := build/sim/rocm-6.4
STAND_INS += build/sim/librocprofiler-sdk.so.1 $(ROCM_6)/librocprofiler-sdk.so.0 \
    build/sim/libhsa-runtime64.so.1 $(ROCM_6)/libhsa-runtime64.so.1
SIM_TREES += tests/sim/plan_check.c tests/sim/counters_reader.c
TEST_PACKAGES += util-linux

ROCPROFILER_COMMON := build/sim-obj/tests/sim/rocprofiler_metrics.o $(SIM_COMMON)

build/sim/librocprofiler-sdk.so.1: build/sim-obj/tests/sim/rocprofiler.o $(ROCPROFILER_COMMON)
	$(SIM_LIBRARY)

$(ROCM_6)/librocprofiler-sdk.so.0: build/sim-obj/tests/sim/rocprofiler-old.o $(ROCPROFILER_COMMON)
	$(SIM_LIBRARY)

build/sim/libhsa-runtime64.so.1 $(ROCM_6)/libhsa-runtime64.so.1: build/sim-obj/tests/sim/hsa.o $(SIM_COMMON)
	$(SIM_LIBRARY)
