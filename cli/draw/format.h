/* Numbers and times as people read them. */
#pragma once

#include "cli/common.h"
#include "cli/model/incidents/incident.h"
#include "plugin/schema/series.h"

/* Returned by value, so that `label(...).text` can be an argument. */
struct label {
    char text[128];
};

struct label label(const char *format, ...) PRINTF_LIKE(1);

/* "87%", "412 W", "56°C", "1980 MHz", "1.5 GiB"; "-" for an unknown value. The units are those of
 * the series table, "B/s", "/s", "kWh" and "h" without their names, and "#" for a whole number. */
struct label label_value(double value, const char *unit);
/* "errors" and "code" are whole numbers too, and each has a chart's panel to itself. */
bool is_whole_unit(const char *unit);
/* "41.2/80.0 GiB" */
struct label label_memory(double used, double total);
/* "45s", "5m", "2h30m", "7d" */
struct label label_duration(int64_t seconds);
/* "5m old", or for a negative age "3h in the future" */
struct label label_age(int64_t age_s);
/* Local time, as strftime would give it. */
struct label label_time(int64_t time, const char *pattern);
/* "2025-03-01 22:00:00 to 23:00:00" */
struct label label_window(int64_t from, int64_t to);
/* "lost", "xid 79". The other types have codes that their text gives. */
struct label label_incident(const struct incident *it);

/* What a series is shown in, and the factor that takes its rows there: energy becomes watts. */
struct scale {
    const char *unit;
    double factor;
    const char *stored_unit;
};

struct scale scale_of(enum series_id id);
struct scale scale_of_file(const char *series);
