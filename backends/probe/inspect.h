/* Reads each device twice, and has it printed. */
#pragma once

#include "backends/probe/isolate.h"

/* `before` is the device's previous sample, or NULL. */
typedef void sample_printer(FILE *out, const struct sample *sample, const struct sample *before);
typedef void fault_printer(FILE *out, const struct fault *fault);

/* The body of a task. `print_fault` is called if the backend sees nothing. */
void inspect(struct inspection *shared, FILE *out, sample_printer *print_sample,
             fault_printer *print_fault);
void inspect_accident(int32_t at, const char *text);

/* Prints what the backend sees now, for a person. */
extern const struct task inspect_task;
