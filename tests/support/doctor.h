/* accel-probe doctor on the node of daemon.h. */
#pragma once

#include "tests/support/daemon.h"

/* Lines for accel-top.conf, after those that say where the daemon's journal is. */
void doctor_configure_top(const char *lines);
/* Starts the daemon, with a kernel log and an accel-top.conf. */
void doctor_start_node(struct daemon *daemon);
/* All that it prints; `run_status` is its exit status. */
char *doctor_run(const char *options);
/* The line of one part: "ok TEXT" or "WRONG TEXT". It checks the exit status against all lines. */
char *doctor_says(const char *part);
