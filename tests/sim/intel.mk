STAND_INS += build/sim/libze_loader.so.1
ZE_STAND_IN := $(call objects,sim-obj,tests/sim/ze_device.c tests/sim/ze_components.c) $(SIM_COMMON)

build/sim/libze_loader.so.1: $(ZE_STAND_IN)
	$(SIM_LIBRARY)

# The same stand-in as a driver for the real loader. Only tests need it, and Intel's headers.
TEST_PACKAGES += libze1 libze-dev
LINT_PACKAGES += libze-dev
ZE_INCLUDE ?= /usr/include
test-programs: build/sim/libze_stand_in_driver.so

build/sim/libze_stand_in_driver.so: build/sim-obj/tests/sim/ze_driver.o build/sim-obj/ze_tables.o \
    $(ZE_STAND_IN)
	$(SIM_LIBRARY)

build/sim-obj/tests/sim/ze_driver.o: CPPFLAGS += -isystem $(ZE_INCLUDE)

# The loader refuses a driver that lacks any of some fifty table getters.
build/sim-obj/ze_tables.o: tests/sim/intel.mk
	@mkdir -p $(@D)
	@sed -n 's/^\(ze[a-z]*Get[A-Za-z]*ProcAddrTable\)(.*/__attribute__((weak)) int \1(void) { return 0; }/p' \
	    $(ZE_INCLUDE)/level_zero/ze*_ddi.h | $(CC) -fPIC -x c -c - -o $@
