/* Prints what a backend sees, for a person. */
#pragma once

#include "plugin/schema/sample.h"

#include <stdio.h>

void show_sample(FILE *out, const struct sample *sample);
/* Also names the vendor's devices on the PCI bus, with the drivers that hold them. */
void show_fault(FILE *out, const struct fault *fault);
