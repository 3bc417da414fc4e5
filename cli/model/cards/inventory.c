#include "cli/model/cards/inventory.h"

#include <stdlib.h>
#include <string.h>

static const struct period always = {0, FAR_FUTURE};

static const char *key_of(const struct card_place *place) {
    return place->known_by < CARD_MODEL ? place->stay->texts[place->known_by] : "";
}

/* A card that has left a host stays lost there for days, which says nothing of where it is. */
static int64_t last_there(const struct stay *stay) {
    if (!stay->answered.count)
        return stay->recorded.items->from;
    return stay->answered.items[stay->answered.count - 1].to;
}

static int by_card(const void *left, const void *right) {
    const struct card_place *a = left, *b = right;
    int order = (int)a->known_by - (int)b->known_by;
    if (!order)
        order = strcmp(key_of(a), key_of(b));
    return order ? order : descending((double)last_there(b->stay), (double)last_there(a->stay));
}

/* How many places from `first` on have its key. */
static size_t count_alike(const struct inventory *inventory, const struct card_place *first) {
    const struct card_place *it = first + 1, *end = inventory->places + inventory->place_count;
    while (*key_of(first) && it < end && it->known_by == first->known_by &&
           strcmp(key_of(it), key_of(first)) == 0)
        it++;
    return (size_t)(it - first);
}

static int64_t shared_s(const struct periods *a, const struct periods *b, struct period window) {
    int64_t sum = 0;
    for (size_t i = 0; i < a->count; i++) {
        struct period part = period_shared(a->items[i], window);
        sum += period_length(part) ? periods_overlap_s(b, part) : 0;
    }
    return sum;
}

/* Records tell only to within an hour when a card answered. */
static bool are_two_cards(const struct stay *a, const struct stay *b) {
    int64_t shorter_s =
        earlier(periods_overlap_s(&a->answered, always), periods_overlap_s(&b->answered, always));
    return !card_texts_agree(a->texts[CARD_SERIAL], b->texts[CARD_SERIAL]) ||
           shared_s(&a->answered, &b->answered, always) > earlier(HOUR_S, shorter_s / 2);
}

static bool are_several_cards(const struct card_place *places, size_t count) {
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < a; b++)
            if (are_two_cards(places[a].stay, places[b].stay))
                return true;
    return false;
}

/* Some drivers make a uuid from the slot's address, which every host of a kind has, and the chips
 * of one board share its serial number. Such a text names no card, and the next has to. */
static void group_places(struct inventory *inventory) {
    struct card_place *end = inventory->places + inventory->place_count;
    for (enum card_text text = CARD_UUID; text <= CARD_SERIAL; text++) {
        qsort(inventory->places, inventory->place_count, sizeof *end, by_card);
        for (struct card_place *first = inventory->places; first < end;) {
            size_t count = count_alike(inventory, first);
            bool is_no_name =
                first->known_by == text && (!*key_of(first) || are_several_cards(first, count));
            for (; count; count--)
                (first++)->known_by += is_no_name;
        }
    }
    qsort(inventory->places, inventory->place_count, sizeof *end, by_card);
}

static int64_t answered_elsewhere_s(const struct physical_card *card, const struct stay *stay,
                                    const struct periods *times, struct period window) {
    int64_t sum = 0;
    for (size_t i = 0; i < card->place_count; i++)
        if (card->places[i].stay != stay)
            sum += shared_s(times, &card->places[i].stay->answered, window);
    return sum;
}

static bool was_only_moved(const struct physical_card *card, const struct card_failure *failure) {
    const struct periods *here = &failure->stay->answered;
    size_t next = FIRST_ENDING_AFTER(here->items, here->count, failure->time.from);
    struct period away = {next ? here->items[next - 1].to : 0,
                          next < here->count ? here->items[next].to : FAR_FUTURE};
    return failure->is_absence &&
           answered_elsewhere_s(card, failure->stay, &(struct periods){&away, 1}, always);
}

static void add_failures(struct physical_card *card, const struct card_place *place,
                         struct key_index *jobs) {
    for (size_t i = 0; i < place->host->failure_count; i++) {
        const struct card_failure *it = &place->host->failures[i];
        if (it->stay != place->stay || was_only_moved(card, it))
            continue;
        card->failures++;
        if (!card->last_failure || it->cause.from > card->last_failure->from)
            card->last_failure = &it->cause;
        for (size_t job = 0; job < it->jobs.count; job++)
            key_index_keep(jobs, it->jobs.keys[job].bytes);
    }
}

static void add_stay(struct physical_card *card, const struct stay *stay, struct period window) {
    double amounts[CARD_AMOUNTS];
    memcpy(amounts, stay->amounts, sizeof amounts);
    double gone_ms = 1000 * (double)answered_elsewhere_s(card, stay, &stay->recorded, window);
    amounts[CARD_UNFIT] -= fmin(gone_ms, amounts[CARD_UNFIT]);
    for (enum card_amount amount = 0; amount < CARD_AMOUNTS; amount++)
        card->amounts[amount] = add_known(card->amounts[amount], amounts[amount]);
    for (enum card_text text = 0; text < CARD_TEXTS; text++)
        if (*stay->texts[text])
            card->texts[text] = stay->texts[text];
    for (size_t i = 0; i < stay->recorded.count; i++) {
        struct period part = period_shared(stay->recorded.items[i], window);
        if (part.from <= part.to)
            card->time = period_around(card->time, part);
    }
}

static void add_card(struct inventory *inventory, const struct card_place *places, size_t count) {
    struct physical_card card = {places, count, .time = NO_PERIOD};
    struct key_index jobs = {0};
    for (enum card_text text = 0; text < CARD_TEXTS; text++)
        card.texts[text] = "";
    for (enum card_amount amount = 0; amount < CARD_AMOUNTS; amount++)
        card.amounts[amount] = UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        add_stay(&card, places[i].stay, inventory->window);
        add_failures(&card, &places[i], &jobs);
    }
    card.jobs_hit = jobs.count;
    key_index_free(&jobs);
    if (card.time.to > inventory->window.from && card.time.from < inventory->window.to)
        *APPEND(inventory->cards, inventory->card_count) = card;
}

struct inventory inventory_load(const struct tree *tree, struct hosts hosts, struct period window) {
    struct inventory inventory = {.window = window,
                                  .hosts = allocate(hosts.count, sizeof *inventory.hosts),
                                  .host_count = hosts.count};
    for (size_t i = 0; i < hosts.count; i++) {
        struct host_cards *host = &inventory.hosts[i];
        *host = host_cards_read(tree->journal, &hosts.items[i], window);
        for (size_t stay = 0; stay < host->stays.count; stay++)
            *APPEND(inventory.places, inventory.place_count) =
                (struct card_place){&host->stays.items[stay], host, CARD_UUID};
    }
    if (inventory.place_count)
        group_places(&inventory);
    for (size_t first = 0, count; first < inventory.place_count; first += count) {
        count = count_alike(&inventory, &inventory.places[first]);
        add_card(&inventory, &inventory.places[first], count);
    }
    return inventory;
}

void inventory_free(struct inventory *inventory) {
    for (size_t i = 0; i < inventory->host_count; i++)
        host_cards_free(&inventory->hosts[i]);
    free(inventory->hosts);
    free(inventory->places);
    free(inventory->cards);
}

bool card_is_called(const struct physical_card *card, const char *name) {
    const char *uuid = card->texts[CARD_UUID];
    size_t length = strlen(name);
    bool starts_uuid = strncasecmp(uuid, name, length) == 0 && strchr("-", uuid[length]);
    return length && (starts_uuid || strcasecmp(card->texts[CARD_SERIAL], name) == 0);
}

bool card_has_had(const struct physical_card *card, const struct incident *incident) {
    bool is_from_rrd = incident->step_s && !*incident->uuid;
    for (size_t i = 0; !is_from_rrd && i < card->place_count; i++) {
        const struct card_place *it = &card->places[i];
        if (strcmp(it->stay->host, incident->host) == 0 &&
            stays_find(&it->host->stays, incident->device, incident->uuid, incident->from) ==
                it->stay)
            return true;
    }
    return false;
}

bool stay_is_in(const struct stay *stay, struct period window) {
    const struct periods *times = &stay->recorded;
    size_t next = FIRST_ENDING_AFTER(times->items, times->count, window.from);
    return next < times->count && times->items[next].from < window.to;
}
