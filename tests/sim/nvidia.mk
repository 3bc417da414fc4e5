STAND_INS += build/sim/libnvidia-ml.so.1 build/sim/libnvidia-ml-old.so.1

build/sim/libnvidia-ml.so.1: build/sim-obj/tests/sim/nvml.o $(SIM_COMMON)
	$(SIM_LIBRARY)

build/sim/libnvidia-ml-old.so.1: build/sim-obj/tests/sim/nvml-old.o $(SIM_COMMON)
	$(SIM_LIBRARY)
