/* Prints what a backend sees, for a person. */
#pragma once

#include "plugin/schema/sample.h"

#include <stdio.h>

#define NAME_BYTES 64

/* "nvidia0", or "nvidia0_mig3" for a part. */
void name_of(char name[NAME_BYTES], const struct sample *device, int32_t part);
/* The sample's watts, or else those of its energy counter since `before`, which may be NULL. */
struct reading power_of(const struct sample *now, const struct sample *before);
/* The same part in the device's previous sample, or NULL. */
const struct sample *part_before(const struct sample *now, const struct sample *before,
                                 size_t part);

/* With its parts and processes. `before` is the device's previous sample, or NULL. */
void show_sample(FILE *out, const struct sample *sample, const struct sample *before);
/* Also names the vendor's devices on the PCI bus, with the drivers that hold them. */
void show_fault(FILE *out, const struct fault *fault);
/* A true name that is safe on a terminal and in JSON: each byte that is not part of a printable
 * character in UTF-8 becomes '?'. */
void printable_name(char printable[TRUE_NAME_SIZE], const char *name);
