/* Each physical card, wherever it has been. */
#pragma once

#include "cli/model/cards/failures.h"
#include "cli/model/tree.h"

/* A stay, and the host's cards that it is among. */
struct card_place {
    const struct stay *stay;
    const struct host_cards *host;
    enum card_text known_by; /* its uuid, its serial number, or CARD_MODEL for neither */
};

struct physical_card {
    const struct card_place *places; /* the latest comes last */
    size_t place_count;
    const char *texts[CARD_TEXTS];
    double amounts[CARD_AMOUNTS];
    struct period time; /* of its records in the window */
    size_t failures, jobs_hit;
    const struct incident *last_failure; /* NULL if it has had none */
};

struct inventory {
    struct period window;
    struct physical_card *cards; /* those with a record in the window */
    size_t card_count;
    struct host_cards *hosts; /* one for each that was given */
    size_t host_count;
    struct card_place *places;
    size_t place_count;
};

/* How far back cards are followed, unless --since is given. */
#define INVENTORY_WINDOW_S (INT64_C(90) * DAY_S)

struct inventory inventory_load(const struct tree *tree, struct hosts hosts, struct period window);
void inventory_free(struct inventory *inventory);

/* Its serial number, its UUID, or that up to a dash, in any case. */
bool card_is_called(const struct physical_card *card, const char *name);
bool card_has_had(const struct physical_card *card, const struct incident *incident);
bool stay_is_in(const struct stay *stay, struct period window);
