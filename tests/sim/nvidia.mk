STAND_INS += build/sim/libnvidia-ml.so.1 build/sim/libnvidia-ml-old.so.1 build/sim/libcuda.so.1

NVML_ALWAYS := $(addprefix build/sim-obj/tests/sim/nvml,.o _getters.o _fields.o _processes.o _events.o)
NVML_NEWER := $(addprefix build/sim-obj/tests/sim/nvml,_mig.o _gpm.o _health.o)

build/sim/libnvidia-ml.so.1: $(NVML_ALWAYS) $(NVML_NEWER) $(SIM_COMMON)
	$(SIM_LIBRARY)

build/sim/libnvidia-ml-old.so.1: $(NVML_ALWAYS:.o=-old.o) $(SIM_COMMON)
	$(SIM_LIBRARY)

build/sim/libcuda.so.1: build/sim-obj/tests/sim/cuda.o $(SIM_COMMON)
	$(SIM_LIBRARY)
