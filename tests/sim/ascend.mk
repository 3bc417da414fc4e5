STAND_INS += build/sim/libdcmi.so build/sim/libdcmi-old.so build/sim/npu-smi

build/sim/libdcmi.so: $(call objects,sim-obj,tests/sim/dcmi.c tests/sim/npu.c) $(SIM_COMMON)
	$(SIM_LIBRARY)

build/sim/libdcmi-old.so: $(call objects,sim-obj,tests/sim/dcmi-old.c tests/sim/npu.c) $(SIM_COMMON)
	$(SIM_LIBRARY)

build/sim/npu-smi: $(call objects,sim-obj,tests/sim/npu_smi.c tests/sim/npu.c) $(SIM_COMMON)
	@mkdir -p $(@D)
	@$(CC) $^ -o $@ -lm
