/* Which physical card was behind each device's name of one host, and when. */
#pragma once

#include "cli/journal/record.h"
#include "cli/key_index.h"
#include "cli/period.h"

/* The first three tell one card from another. */
enum card_text {
    CARD_UUID,
    CARD_SERIAL,
    CARD_MODEL,
    CARD_FIRMWARE,
    CARD_DRIVER,
    CARD_BUS,
    CARD_TEXTS
};

/* Milliseconds, and numbers of errors. */
enum card_amount {
    CARD_SEEN,
    CARD_UNFIT,
    CARD_THROTTLED,
    CARD_ECC_CORRECTED,
    CARD_ECC_UNCORRECTED,
    CARD_AMOUNTS
};

/* One card as one device of one host. */
struct stay {
    const char *host, *device;
    const char *texts[CARD_TEXTS]; /* the newest of each, or "" */
    double amounts[CARD_AMOUNTS];  /* in the window; NaN if no record has it */
    struct periods recorded;       /* a lost card has records too; never empty */
    struct periods answered;
};

/* Zeroed, it is empty. */
struct stays {
    struct stay *items;
    size_t count;
    struct key_index texts;
};

/* What a host's records say, until all are read. Zeroed but for the first three, it is empty. */
struct sightings {
    struct stays *stays;
    const char *host;
    struct period window;
    struct key_index devices;
    struct device_sightings *of; /* one for each of the devices */
};

/* Takes any record that has a device and may have a uuid. */
void sightings_add(struct sightings *sightings, const struct journal_record *record);
/* Adds the stays, and frees the rest. */
void sightings_end(struct sightings *sightings);

/* The stay of this device that is nearest to the time, or NULL. `uuid` may be "". */
const struct stay *stays_find(const struct stays *stays, const char *device, const char *uuid,
                              int64_t time);
void stays_free(struct stays *stays);

/* False only if both are known, and differ. */
bool card_texts_agree(const char *a, const char *b);
