/* Puts prices on what was used. Each record has its cost, so that any grouping has the same sum. */
#pragma once

#include "cli/model/use/use.h"

/* The devices that could not be priced as usual, of all hosts. Zeroed, it is empty. */
struct cost_doubts {
    struct key_index messages;
    struct name_list *lists; /* one for each message */
};

/* It needs all the histories of the host, before any is filtered out. */
void costs_prepare(struct host_use *use, const struct prices *prices);
/* Sets the cost of each span in the window. */
void costs_set(struct host_use *use, const struct use_request *request, const char *host,
               struct cost_doubts *doubts);
/* Names the devices on standard error, and frees the doubts. */
void costs_warn(struct cost_doubts *doubts);
