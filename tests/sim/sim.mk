# The stand-ins: libraries and programs that play a vendor's part. Each other *.mk here adds
# its own to STAND_INS, and to SIM_TREES any source that tests link.

SIM_COMMON := $(call objects,sim-obj,tests/sim/script.c plugin/schema/text.c)
# -Bsymbolic, so that a stand-in loaded into a test keeps to its own copy of the common code.
SIM_LIBRARY = @mkdir -p $(@D) && $(CC) -shared -Wl,-Bsymbolic $^ -o $@ -lm

build/sim-obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(COMPILE) -c $< -o $@

build/sim-obj/%-old.o: %.c Makefile
	@mkdir -p $(@D)
	@$(COMPILE) -DOLD_DRIVER -c $< -o $@

STAND_INS += build/sim/libhung_disk.so
build/sim/libhung_disk.so: build/sim-obj/tests/sim/hung_disk.o
	$(SIM_LIBRARY)

STAND_INS += build/sim/libfrozen_clock.so
build/sim/libfrozen_clock.so: build/sim-obj/tests/sim/frozen_clock.o
	$(SIM_LIBRARY)
