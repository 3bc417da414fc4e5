/* Times as people type them. */
#pragma once

#include "cli/common.h"

/* "now"; a time ago (90s, 1h30m, "2 days ago"); a date, month, weekday, "yesterday" or "last
 * month", with or without a time; a time of day; what date(1) and syslog print; or Unix time. What
 * is left open is the latest such moment. Local unless a zone follows. */
bool parse_time(const char *text, int64_t now, int64_t *time);

/* Where the latest such times of day make no window: at 08:48, 08:00 to 09:30 is today's, and
 * 08:00 to 07:00 began yesterday. */
void settle_window(const char *since_text, const char *until_text, int64_t now, int64_t *since,
                   int64_t *until);
