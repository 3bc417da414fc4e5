/* What the writer and the reader of the state file's text share. */
#pragma once

#include "plugin/storage/state.h"

#define HEADING "accel-state 1"
#define NO_OWNER "." /* no name has a dot */

static const char *const row_records[ROW_KINDS] = {"user", "job", "account", "process"};

/* The amounts that have a place in the records of users, jobs and processes. */
#define PLACED_AMOUNTS AMOUNT_ALLOCATED_US
static const char *const amount_fields[AMOUNT_COUNT] = {"energy", "held", "busy", "allocated"};
