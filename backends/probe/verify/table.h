/* The lines of verify's tables. */
#pragma once

#include "backends/probe/verify/compare.h"

void print_device_heading(FILE *out, const struct sample *sample, const char *tool);
void print_comparison(FILE *out, enum series_id id, const struct comparison *comparison);
void print_energy(FILE *out, const struct comparison *comparison, double seconds);
void print_slowest_calls(FILE *out);
