/* Prints what a backend sees, for a person. */
#pragma once

#include "plugin/schema/sample.h"

#include <stdio.h>

/* With its parts and processes. `before` is the device's previous sample, or NULL. */
void show_sample(FILE *out, const struct sample *sample, const struct sample *before);
/* Also names the vendor's devices on the PCI bus, with the drivers that hold them. */
void show_fault(FILE *out, const struct fault *fault);
