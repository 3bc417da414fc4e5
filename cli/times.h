/* Times as people type them. */
#pragma once

#include "cli/common.h"

/* "now"; a time ago (90s, 1h30m, "2 days ago"); a date, today or yesterday, with or
 * without a time; a time of day (the latest such); or Unix time. Local unless a zone follows. */
bool parse_time(const char *text, int64_t now, int64_t *time);
