/* The times at which the cards of one host failed, and the jobs that had them then. */
#pragma once

#include "cli/journal/sources.h"
#include "cli/model/cards/stays.h"
#include "cli/model/incidents/incident.h"

/* A burst of incidents that the plugin called failures. */
struct card_failure {
    const struct stay *stay;
    struct period time;
    struct incident cause; /* the first that is the card's own */
    struct key_index jobs;
    bool is_absence; /* it was missing when the host came back, and so may have been taken out */
};

struct host_cards {
    struct stays stays;
    struct card_failure *failures; /* those that began in the window */
    size_t failure_count;
};

struct host_cards host_cards_read(struct journals *journal, const struct host *host,
                                  struct period window);
void host_cards_free(struct host_cards *cards);
