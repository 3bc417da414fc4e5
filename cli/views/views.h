/* The views. Each gives the exit status. */
#pragma once

#include "cli/data/snapshot.h"
#include "cli/options.h"

/* The hosts that --host matched. Without it, all for usage and fleet, and else the home host. */
static inline struct names hosts_chosen(const struct tree *tree,
                                        const struct arguments *arguments) {
    return arguments->host || arguments->view >= VIEW_USAGE
               ? tree->hosts
               : (struct names){tree->hosts.items + tree->home, 1};
}

int view_live(const struct tree *tree, const struct arguments *arguments);
/* The dashboard as text, CSV or JSON; also the JSON of `fleet`. */
int view_status(const struct tree *tree, const struct arguments *arguments, struct names hosts);
int view_chart(const struct tree *tree, const struct arguments *arguments, struct names hosts);
int view_usage(const struct tree *tree, const struct arguments *arguments, struct names hosts);
int view_fleet(const struct tree *tree, const struct arguments *arguments, struct names hosts);

/* Says why a host shows nothing. */
void warn_of_no_data(const struct snapshot *host);
/* Says so if a window that ends now was read from files that lag by this much. */
void warn_of_lag(const struct arguments *arguments, int64_t lag_s);
/* The first line of a view, with --title. The time or the window follows `what`. */
void print_heading(const struct arguments *arguments, const char *what);
