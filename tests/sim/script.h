/* What the stand-in libraries share: a script that a test can change while they run.
 *
 * The file that SIM_SCRIPT names holds words of the form KEY=VALUE or DEVICE.KEY=VALUE; the second
 * wins for that device, and the last wins among equals. A key is a reading that the stand-in
 * documents, or the name of a function, or * for every function that takes a device. A function's
 * value is a result code or one of
 *   hang       never return, with every signal blocked
 *   abort, segv
 *   slow:MS    take that long
 *   leak-memory, leak-fds     64 MB, or 64 descriptors, a call
 *   ones       succeed, with all-ones markers for values
 * Each call is added to the file that SIM_CALLS names. */
#pragma once

#include <stdbool.h>

#define NO_DEVICE (-1)

/* Reads the script again. A stand-in does so at the start of each round of calls. */
void script_load(void);
/* NULL if the script does not have the key. Valid until the next load. */
const char *script_text(int device, const char *key);
/* The same for a key that ends in a number, such as field83. */
const char *script_numbered(int device, const char *kind, unsigned number);
double script_number(int device, const char *key, double fallback);

/* Logs the call and does what the script says. Gives the code to fail with, or 0. */
long script_enter(int device, const char *function);
/* Whether the call last entered is to give markers. */
bool script_wants_ones(void);

/* The load of a simulated device, from 0 to 1: `load` in the script, else 0.5; under `lively=1`
 * a wave of its own. */
double script_load_level(int device);
/* Monotonic seconds. */
double script_time(void);
/* Joules since boot of a device that draws idle_w + load * (full_w - idle_w). */
double script_joules(int device, double idle_w, double full_w);
