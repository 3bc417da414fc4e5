STAND_INS += build/sim/libhlml.so

build/sim/libhlml.so: $(call objects,sim-obj,tests/sim/hlml.c) $(SIM_COMMON)
	$(SIM_LIBRARY)
