#pragma once

#include <stdint.h>

/* Writes a process's folder under proc/, once. Nothing is copied whole: its files are made anew
 * from the few facts that backends use, with other names for its user and its command. */
void record_process(uint32_t pid);
