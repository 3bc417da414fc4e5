/* The table of views, and what they share. A view is a row here and a file that defines view_NAME.
 */
#pragma once

#include "cli/arguments.h"
#include "cli/model/snapshot/load.h"
#include "cli/period.h"

/* Name; its line of --help; whether it shows all hosts unless --host is given; whether it also
 * shows those of --host that have no data. */
// clang-format off
#define VIEWS(X) \
    X(dashboard, "[OPTIONS]            dashboard; one frame if piped or --once",  false, false) \
    X(chart,     "chart                one large chart of --device and --series", false, false) \
    X(fleet,     "fleet                one row per host, worst first",            true,  true) \
    X(events,    "events               what went wrong, and when",                true,  false) \
    X(inventory, "inventory            one row per physical card, worst first",   true,  false) \
    X(check,     "check [--expect N]   one line and a status, for Nagios or Slurm", false, true) \
    X(usage,     "usage --by KEYS      kWh, hours and cost by user, account, ...", true,  false) \
    X(job,       "job JOB              its figures and events; what was wrong",  true, false) \
    X(idle,      "idle                 who has devices that do nothing",          true,  false)
// clang-format on

/* What a view gives, before it prints anything, if the tree is outdated. */
#define VIEW_AGAIN (-2)

/* Gives the exit status. */
typedef int view_function(const struct tree *tree, const struct arguments *arguments,
                          struct hosts hosts);
#define AS_VIEW_DECLARATION(name, ...) view_function view_##name;
VIEWS(AS_VIEW_DECLARATION)

/* Prints the line of `check`, and gives its exit status. */
int check_print(enum verdict verdict, const char *text, const char *perfdata);

/* Honours --flush for the FOLDER/SERIES that match an extended glob. Each file costs a round trip.
 */
void flush_first(const struct tree *tree, const struct arguments *arguments, struct hosts hosts,
                 const char *files);
/* The hosts' RRD folders that were written after that time, or are in use. The caller frees
 * `items`.
 */
struct names rrd_folders_of(const struct tree *tree, struct hosts hosts, int64_t since);
/* The window, which is that long unless --since or --month is given. */
struct period window_or_last(const struct arguments *arguments, int64_t usual_s);
/* Says why a host shows nothing. */
void warn_of_no_rrd(const char *what);
void warn_of_no_data(const struct snapshot *host);
/* Says so if a window that ends now was read from files that lag by this much. */
void warn_of_lag(const struct arguments *arguments, int64_t lag_s);
/* The program's name and --title, on the first line. Gives the column for what follows. */
int draw_title(const char *title, struct grid *grid, int stop);
void print_heading(const struct arguments *arguments, const char *what, const char *when);
