#include "cli/model/cards/stays.h"

#include "plugin/schema/name.h"

#include <stdlib.h>
#include <string.h>

/* A new card's first `device` record reaches back to before its `card` record. */
#define CARD_LEAD_S 120

struct sighting {
    struct period time;
    int64_t order;
    const char *writer, *texts[CARD_TEXTS];
    double amounts[CARD_AMOUNTS], state;
    bool is_span, open;
};

struct device_sightings {
    struct sighting *items; /* by `order` */
    size_t count;
    const char *writer, *uuid; /* of the latest record */
};

bool card_texts_agree(const char *a, const char *b) {
    return a == b || !*a || !*b || strcmp(a, b) == 0;
}

/* Nearly every record has the texts of the one before. */
static const char *keep_again(struct key_index *texts, const char **latest, const char *text) {
    if (strcmp(*latest, text) != 0)
        *latest = key_index_keep(texts, text);
    return *latest;
}

/* Only a `card` record has the uuid as the driver spells it. */
static void take_card(struct sighting *it, struct key_index *kept,
                      const struct journal_record *record) {
    char uuid[NAME_SIZE];
    name_field(uuid, "", record->uuid);
    const char *const texts[CARD_TEXTS] = {
        uuid, record->serial, record->model, record->firmware, record->driver, record->bus};
    for (enum card_text text = 0; text < CARD_TEXTS; text++)
        it->texts[text] = key_index_keep(kept, texts[text]);
    it->order -= CARD_LEAD_S;
}

/* Records come nearly in order, so the search starts at the end. */
static void put_in_order(struct device_sightings *all, const struct sighting *it,
                         const struct journal_record *record) {
    size_t at = all->count;
    while (at && all->items[at - 1].order > it->order)
        at--;
    for (size_t i = at; it->is_span && i-- > 0 && all->items[i].order == it->order;) {
        struct sighting *known = &all->items[i];
        if (!known->is_span || strcmp(known->writer, it->writer) != 0)
            continue;
        if (record_replaces(record, known->time.to, UNKNOWN, known->open))
            *known = *it;
        return;
    }
    all->items = array_extend(all->items, all->count, sizeof *it);
    memmove(all->items + at + 1, all->items + at, (all->count++ - at) * sizeof *it);
    all->items[at] = *it;
}

void sightings_add(struct sightings *sightings, const struct journal_record *record) {
    if (!*record->device || record->from > sightings->window.to)
        return;
    size_t count = sightings->devices.count;
    size_t number = key_index_add(&sightings->devices, record->device, strlen(record->device) + 1);
    if (number == count)
        *APPEND(sightings->of, count) = (struct device_sightings){.writer = "", .uuid = ""};
    struct device_sightings *all = &sightings->of[number];
    struct key_index *texts = &sightings->stays->texts;
    struct sighting it = {
        .time = {record->from, record->to},
        .order = record->from,
        .writer = keep_again(texts, &all->writer, record->writer),
        .texts = {keep_again(texts, &all->uuid, record->uuid), "", "", "", "", ""},
        .amounts = {record->seen_ms, record->unfit_ms, record->throttled_ms, record->ecc_corrected,
                    record->ecc_uncorrected},
        .state = record->state,
        .is_span = record->kind == JOURNAL_DEVICE,
        .open = record->open};
    if (record->kind == JOURNAL_CARD)
        take_card(&it, texts, record);
    put_in_order(all, &it, record);
}

static bool may_be_of(const struct sighting *it, const struct stay *stay) {
    for (enum card_text text = 0; text <= CARD_MODEL; text++)
        if (!card_texts_agree(it->texts[text], stay->texts[text]))
            return false;
    return true;
}

/* A record that names no card is of the one before. A card that returns is known by its uuid. */
static struct stay *stay_for(struct sightings *sightings, const char *device, struct stay *last,
                             const struct sighting *it) {
    struct stays *stays = sightings->stays;
    if (last && may_be_of(it, last))
        return last;
    for (size_t i = stays->count; last && i-- > 0 && stays->items[i].device == device;)
        if (*it->texts[CARD_UUID] && *stays->items[i].texts[CARD_UUID] &&
            may_be_of(it, &stays->items[i]))
            return &stays->items[i];
    struct stay *stay = APPEND(stays->items, stays->count);
    *stay = (struct stay){.host = sightings->host, .device = device};
    memcpy(stay->texts, it->texts, sizeof stay->texts);
    for (enum card_amount amount = 0; amount < CARD_AMOUNTS; amount++)
        stay->amounts[amount] = UNKNOWN;
    return stay;
}

static void add_period(struct periods *periods, struct period period) {
    struct period *last = periods->count ? &periods->items[periods->count - 1] : NULL;
    if (last && period.from <= last->to)
        *last = period_around(*last, period);
    else
        *APPEND(periods->items, periods->count) = period;
}

/* Of a record that lies partly in the window, times count in proportion and errors in full. */
static void add_span(struct stay *stay, const struct sighting *it, struct period window) {
    struct period answered = it->time;
    if (it->state >= STATE_UNRESPONSIVE && it->amounts[CARD_SEEN] > 0)
        answered.to = earlier(answered.to, answered.from + llround(it->amounts[CARD_SEEN] / 1000));
    if (it->amounts[CARD_SEEN] > 0)
        add_period(&stay->answered, answered);
    double share = (double)overlap_s(it->time, window) / (double)period_length(it->time);
    for (enum card_amount amount = 0; share > 0 && amount < CARD_AMOUNTS; amount++) {
        double weight = amount < CARD_ECC_CORRECTED ? share : 1;
        stay->amounts[amount] = add_known(stay->amounts[amount], it->amounts[amount] * weight);
    }
}

static void add_stays(struct sightings *sightings, const char *device,
                      const struct device_sightings *all) {
    struct stay *stay = NULL;
    for (const struct sighting *it = all->items; it < all->items + all->count; it++) {
        stay = stay_for(sightings, device, stay, it);
        for (enum card_text text = 0; text < CARD_TEXTS; text++)
            if (*it->texts[text])
                stay->texts[text] = it->texts[text];
        add_period(&stay->recorded, it->time);
        if (it->is_span)
            add_span(stay, it, sightings->window);
    }
}

void sightings_end(struct sightings *sightings) {
    for (size_t i = 0; i < sightings->devices.count; i++) {
        const char *device = sightings->devices.keys[i].bytes;
        add_stays(sightings, key_index_keep(&sightings->stays->texts, device), &sightings->of[i]);
        free(sightings->of[i].items);
    }
    free(sightings->of);
    key_index_free(&sightings->devices);
}

static int64_t distance_s(const struct periods *periods, int64_t time) {
    size_t next = FIRST_ENDING_AFTER(periods->items, periods->count, time);
    int64_t least_s = next ? time - periods->items[next - 1].to : FAR_FUTURE;
    if (next < periods->count)
        least_s = earlier(least_s, later(periods->items[next].from - time, 0));
    return least_s;
}

const struct stay *stays_find(const struct stays *stays, const char *device, const char *uuid,
                              int64_t time) {
    const struct stay *found = NULL;
    for (size_t i = 0; i < stays->count; i++) {
        const struct stay *it = &stays->items[i];
        if (strcmp(it->device, device) != 0 || !card_texts_agree(it->texts[CARD_UUID], uuid))
            continue;
        if (!found || distance_s(&it->recorded, time) <= distance_s(&found->recorded, time))
            found = it;
    }
    return found;
}

void stays_free(struct stays *stays) {
    for (size_t i = 0; i < stays->count; i++) {
        free(stays->items[i].recorded.items);
        free(stays->items[i].answered.items);
    }
    free(stays->items);
    key_index_free(&stays->texts);
}
