/* Which model each of a host's devices was, and when. */
#pragma once

#include "cli/folder.h"
#include "cli/journal/record.h"
#include "cli/key_index.h"

struct model_sighting {
    int64_t time;
    const char *uuid, *model;
    double hour_price; /* this and what follows are set with prices */
    bool was_charged;
};

struct device_models {
    const char *device;
    struct model_sighting *items; /* once settled: at least one, oldest first, only the changes */
    size_t count;
    bool has_meter; /* set with prices */
};

/* Zeroed, it is empty. */
struct host_models {
    struct key_index names, texts;
    struct device_models *devices; /* one for each name */
    bool lacks_some;               /* a card is known only by its uuid */
};

/* Its number among `devices`, to which a new one is added. "" stands for all of them together. */
size_t models_add(struct host_models *models, const char *device);
/* Takes a `card` record, or a `device` record of version 0.1.0, which wrote no cards. */
void models_note(struct host_models *models, const struct journal_record *record);
/* Fills in what the journal does not say: from a card of the same uuid, or else from the host's RRD
 * files, if they name just one model since that time. What is left is _unknown. */
void models_settle(struct host_models *models, const struct folder *rrd, int64_t since);
/* That of a record which ends at this time. */
struct model_sighting *model_at(const struct device_models *device, int64_t time);
void models_free(struct host_models *models);
