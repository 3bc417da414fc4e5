/* Setting up the stand-ins of tests/sim in the scratch folder. */
#pragma once

#include "plugin/schema/vendor.h"
#include "tests/support/test.h"

/* Points the environment, and so every stand-in library, at this test's script. */
void stand_ins_attach(void);
/* "Library=/path ..." for the vendor's stand-ins, so that no test meets a real driver. */
char *stand_in_options(enum vendor_id vendor);

/* Replaces the script; tests/sim/script.h explains it. */
void script(const char *format, ...) PRINTF_LIKE(1);
/* The calls that the stand-ins have had, a line each: "PID DEVICE FUNCTION". */
char *calls(void);

/* Makes a captured /sys/class/drm the one under scratch("root"), as a copy that may be changed. */
void use_drm_capture(const char *path);
