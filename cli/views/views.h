/* The table of views, and what they share. A view is a row here and a file that defines view_NAME.
 */
#pragma once

#include "cli/model/snapshot/load.h"
#include "cli/options.h"

/* Name; its line of --help; the options that it takes, of those that not every view does; whether
 * it shows all hosts unless --host is given. */
// clang-format off
#define GIVEN_REPORT (GIVEN_TABLE | GIVEN_JOURNAL | GIVEN_OWNER | GIVEN_WINDOW)
#define VIEWS(X) \
    X(dashboard, "[OPTIONS]            dashboard; one frame if piped or --once", GIVEN_REPORT | GIVEN_HEIGHT, false) \
    X(chart,     "chart                one large chart of --device and --series", GIVEN_TABLE | GIVEN_WINDOW | GIVEN_HEIGHT | GIVEN_DEVICE | GIVEN_SERIES, false) \
    X(fleet,     "fleet                one row per host, worst first", GIVEN_TABLE | GIVEN_JOURNAL | GIVEN_UNTIL | GIVEN_OWNER_IN_JSON, true) \
    X(events,    "events               what went wrong, and when", GIVEN_REPORT | GIVEN_DEVICE, true) \
    X(check,     "check [--expect N]   one line and a status, for Nagios or Slurm", GIVEN_JOURNAL | GIVEN_UNTIL | GIVEN_EXPECT, false) \
    X(usage,     "usage --by WHAT      kWh, hours by user|job|account|host|day", GIVEN_REPORT | GIVEN_BY, true) \
    X(job,       "job JOB              its energy, efficiency, devices and events", GIVEN_REPORT, true) \
    X(idle,      "idle                 who has devices that do nothing", GIVEN_TABLE | GIVEN_JOURNAL | GIVEN_OWNER | GIVEN_UNTIL, true)
// clang-format on

/* Gives the exit status. */
typedef int view_function(const struct tree *tree, const struct arguments *arguments,
                          struct names hosts);
#define AS_VIEW_DECLARATION(name, ...) view_function view_##name;
VIEWS(AS_VIEW_DECLARATION)

/* Prints the line of `check`, and gives its exit status. */
int check_print(enum verdict verdict, const char *text);

/* Honours --flush for the FOLDER/SERIES that match an extended glob. Each file costs a round trip.
 */
void flush_first(const struct tree *tree, const struct arguments *arguments, struct names hosts,
                 const char *files);
/* Says why a host shows nothing. */
void warn_of_no_data(const struct snapshot *host);
/* Says so if a window that ends now was read from files that lag by this much. */
void warn_of_lag(const struct arguments *arguments, int64_t lag_s);
/* The program's name and --title, on the first line. Gives the column for what follows. */
int draw_title(const char *title, struct grid *grid, int stop);
void print_heading(const struct arguments *arguments, const char *what, const char *when);
