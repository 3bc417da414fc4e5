# The stand-ins: libraries and programs that play a vendor's part.

SIM_COMMON := $(call objects,sim-obj,tests/sim/script.c plugin/schema/text.c)
# -Bsymbolic, so that a stand-in loaded into a test keeps to its own copy of the common code.
SIM_LIBRARY = @mkdir -p $(@D) && $(CC) -shared -Wl,-Bsymbolic $^ -o $@ -lm

build/sim-obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(COMPILE) -c $< -o $@

build/sim-obj/%-old.o: %.c Makefile
	@mkdir -p $(@D)
	@$(COMPILE) -DOLD_DRIVER -c $< -o $@

STAND_INS += build/sim/libnvidia-ml.so.1 build/sim/libnvidia-ml-old.so.1 build/sim/amdgpu-load

build/sim/libnvidia-ml.so.1: build/sim-obj/tests/sim/nvml.o $(SIM_COMMON)
	$(SIM_LIBRARY)

build/sim/libnvidia-ml-old.so.1: build/sim-obj/tests/sim/nvml-old.o $(SIM_COMMON)
	$(SIM_LIBRARY)

build/sim/amdgpu-load: $(call objects,sim-obj,tests/sim/amdgpu.c tests/sim/amdgpu_load.c) $(SIM_COMMON)
	@mkdir -p $(@D)
	@$(CC) $^ -o $@ -lm
