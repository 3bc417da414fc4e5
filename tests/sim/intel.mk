STAND_INS += build/sim/libze_loader.so.1
ZE_STAND_IN := $(call objects,sim-obj,tests/sim/ze_device.c tests/sim/ze_components.c) $(SIM_COMMON)

build/sim/libze_loader.so.1: $(ZE_STAND_IN)
	$(SIM_LIBRARY)
