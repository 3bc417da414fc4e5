/* The views that print once. Each gives the exit status. */
#pragma once

#include "cli/model.h"
#include "cli/options.h"

/* The hosts that --host matched, or without it the home host alone. */
static inline struct names hosts_chosen(const struct tree *tree,
                                        const struct arguments *arguments) {
    return arguments->host || arguments->view >= VIEW_USAGE
               ? tree->hosts
               : (struct names){tree->hosts.items + tree->home, 1};
}

/* The dashboard as text, CSV or JSON; also the JSON of `fleet`. */
int view_status(const struct tree *tree, const struct arguments *arguments);
int view_chart(const struct tree *tree, const struct arguments *arguments);
int view_usage(const struct tree *tree, const struct arguments *arguments);
int view_fleet(const struct tree *tree, const struct arguments *arguments);

/* Says why a host shows nothing. */
void complain_of_no_data(const struct snapshot *host);
