#include "cli/model/job_devices.h"

#include "cli/journal/files.h"
#include "plugin/schema/name.h"

#include <stdlib.h>
#include <string.h>

/* One host's devices. */
struct device_search {
    const char *job;
    struct job_device *items;
    size_t count;
    struct present_card {
        char uuid[NAME_SIZE];
        bool is_another; /* than the job had */
    } * cards;
};

/* Only now.log has a card's size, so that must be of the card which the job had. It is read first.
 */
static void take_card(struct job_device *device, struct present_card *card,
                      const struct journal_record *record) {
    if (record->kind == JOURNAL_STATE && !*device->part && !isnan(record->memory_total))
        device->memory_total = record->memory_total;
    if (!*record->uuid)
        return;
    if (record->open && !*card->uuid)
        text_copy(card->uuid, sizeof card->uuid, record->uuid);
    if (*card->uuid && overlap_s(device->figures.time, (struct period){record->from, record->to}))
        card->is_another |= strcmp(card->uuid, record->uuid) != 0;
}

static void take_use(struct job_device *device, const struct journal_record *use) {
    struct period time = {use->from, use->to};
    bool is_there = !*device->part || strcmp(device->part, use->part) == 0;
    if (is_there && use->busy_ms > 0)
        device->others_busy_ms += use->busy_ms * (double)overlap_s(time, device->figures.time) /
                                  (double)period_length(time);
}

static void take_record(const struct journal_record *record, void *context) {
    struct device_search *search = context;
    for (size_t i = 0; i < search->count; i++) {
        if (strcmp(search->items[i].device, record->device) != 0)
            continue;
        if (record->kind != JOURNAL_USE)
            take_card(&search->items[i], &search->cards[i], record);
        else if (strcmp(record->job, search->job) != 0)
            take_use(&search->items[i], record);
    }
}

static void look_around(struct device_search search, const struct tree *tree,
                        const struct host *host, struct period time) {
    search.cards = allocate(search.count, sizeof *search.cards);
    journal_read(
        tree->journal, host, time.from, time.to,
        (struct journal_query){JOURNAL_USE | JOURNAL_DEVICE | JOURNAL_STATE, take_record, &search});
    for (size_t i = 0; i < search.count; i++)
        if (search.cards[i].is_another)
            search.items[i].memory_total = UNKNOWN;
    free(search.cards);
}

/* A whole device comes before its parts. */
static void add_piece(struct job_devices *all, const struct job_piece *piece, const char *host) {
    struct job_device *last = all->count ? &all->items[all->count - 1] : NULL;
    struct job_figures figures = piece->figures;
    figures.time.from = piece->arrived;
    if (last && last->host == host && strcmp(last->device, piece->device) == 0 &&
        (!*last->part || strcmp(last->part, piece->part) == 0))
        job_figures_add(&last->figures, &figures);
    else
        *APPEND(all->items, all->count) =
            (struct job_device){host, piece->device, piece->part, figures, UNKNOWN, 0};
}

struct job_devices job_devices_load(const struct tree *tree, struct hosts hosts,
                                    const struct whole_job *job) {
    struct job_devices all = {0};
    for (size_t i = 0, first = 0; i < job->piece_count; i++) {
        const struct job_piece *piece = &job->pieces[i];
        const struct host *host = &hosts.items[piece->host];
        add_piece(&all, piece, host->name);
        if (i + 1 < job->piece_count && piece[1].host == piece->host)
            continue;
        look_around((struct device_search){job->job, all.items + first, all.count - first, NULL},
                    tree, host, job->figures.time);
        first = all.count;
    }
    return all;
}
