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
/* Lets the time pass that GPM needs between two samples. */
void nvidia_let_gpm_refresh(void);

/* Binds the stand-in's GPU to the kernel driver in sysfs, "active" or "suspended". */
void nvidia_set_power(int index, const char *status);
/* The calls since this was last asked. */
char *nvidia_take_calls(void);
