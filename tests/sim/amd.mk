STAND_INS += build/sim/amdgpu-load
SIM_TREES += tests/sim/amdgpu.c

build/sim/amdgpu-load: $(call objects,sim-obj,tests/sim/amdgpu.c tests/sim/amdgpu_load.c) $(SIM_COMMON)
	@mkdir -p $(@D)
	@$(CC) $^ -o $@ -lm
