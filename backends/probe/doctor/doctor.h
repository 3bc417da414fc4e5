/* accel-probe doctor: checks this node's set-up, and prints a line for each part. */
#pragma once

/* `config` is collectd's main file, or NULL to look for it. `timeout_s` is 0 for the default. Gives
 * the exit status. */
int doctor(const char *config, double timeout_s);
