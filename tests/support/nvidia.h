/* What the tests of the nvidia backend share. */
#pragma once

#include "tests/support/probe.h"

#define MIB 1048576.0
#define WITH_PROFILE (DEFAULT_GROUPS | GROUP_BIT(GROUP_PROFILE))

/* Options for probe_open. */
char *nvidia_old_driver(void);
char *nvidia_without_nvml(void);

/* Starts the backend on one GPU with this script, and reads it. */
const struct sample *nvidia_first(const char *options, const char *words);
/* Reads it again with another script. */
const struct sample *nvidia_next(const char *words);
/* The same as nvidia_first, at an interval so short that no later read is due for slow readings. */
const struct sample *nvidia_first_of_many(const char *words);
/* The same as nvidia_next, as the plugin asks after an event. */
const struct sample *nvidia_refresh(const char *words);
/* Lets the time pass that GPM needs between two samples. */
void nvidia_let_gpm_refresh(void);

/* Binds the stand-in's GPU to the kernel driver in sysfs, "active" or "suspended". */
void nvidia_set_power(int index, const char *status);
/* The calls since this was last asked. */
char *nvidia_take_calls(void);

/* What a read asks of the driver, for 8 H100s with a process each and an interval of 10 s. */
struct nvidia_demand {
    double calls, field_entries, process_lists;
};
extern const struct nvidia_demand nvidia_demand_limit;
/* The mean over the next minute. The first call starts the backend, and leaves out its first read.
 */
struct nvidia_demand nvidia_next_minute(bool first);

/* The value of a key in a capture of nvidia-smi; "" if it has none. */
char *nvidia_captured(const char *captured, const char *key);
/* The script with which the stand-in plays the GPU of that capture. */
char *nvidia_replay(const char *captured);
