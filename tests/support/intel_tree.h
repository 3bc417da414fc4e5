/* Reading the intel backend in tests, and building i915's and xe's sysfs under scratch("root"). */
#pragma once

#include "tests/support/probe.h"

/* The address of the stand-in library's first GPU. */
#define INTEL_BUS "0000:9a:00.0"
#define NO_LOADER "Library=/nonexistent/libze_loader.so.1"

/* A card that has nothing but its uevent. */
void intel_card(unsigned node, const char *driver, const char *bus);
/* Writes files under cardN from words such as "device/hwmon/hwmon2/name=xe". */
void intel_files(unsigned node, const char *folder, const char *words);

/* Reads the first GPU, with one in the stand-in, its counters at `clock_s`, and `words` added. */
const struct sample *intel_read_at(double clock_s, const char *words);
/* Opens the backend afresh, and reads at 100 s and at 110 s. */
const struct sample *intel_second_read(const char *words);
