#include "cli/model/incidents/from_journal.h"

#include "cli/journal/files.h"

#include <stdlib.h>
#include <string.h>

/* So far back is the start of a state looked for. */
#define LOOKBACK_S DAY_S
/* An end that follows the last sight of a state so soon is only the next read. */
#define LAST_READ_S 120

struct journal_search {
    struct period window;
    enum severity least;
    struct incidents *all;
    struct sightings sightings;
    struct incidents changes;  /* of state */
    struct incidents standing; /* the states of now.log, and of `device` records that are unwell */
    bool has_window;
};

static bool is_unwell(double state) {
    return state >= STATE_WARNING && state <= STATE_LOST;
}

/* An episode has none, and is a warning. */
static enum severity severity_of(const struct journal_record *record) {
    for (enum severity severity = 0; severity < SEVERITIES; severity++)
        if (strcmp(record->severity, severity_names[severity]) == 0)
            return severity;
    return SEVERITY_WARNING;
}

static void add_record(struct incidents *all, const struct journal_record *record) {
    bool is_incident = record->kind & JOURNAL_INCIDENTS;
    struct incident *it = incident_add(all, record->device,
                                       is_incident ? record->type : event_type_names[EVENT_STATE],
                                       (struct period){record->from, record->to});
    if (*record->backend)
        text_format(it->device, sizeof it->device, BACKEND_PREFIX "%s", record->backend);
    it->code = is_incident ? record->code : record->state;
    text_copy(it->writer, sizeof it->writer, record->writer);
    it->pid = record->pid;
    it->count = record->count;
    it->severity = severity_of(record);
    text_copy(it->uuid, sizeof it->uuid, record->uuid);
    text_copy(it->job, sizeof it->job, name_is_reserved(record->job) ? "" : record->job);
    text_copy(it->user, sizeof it->user, name_is_reserved(record->user) ? "" : record->user);
    text_copy(it->text, sizeof it->text, is_incident ? record->text : record->reason);
}

static void take_record(const struct journal_record *record, void *context) {
    struct journal_search *search = context;
    bool in_window = record->to >= search->window.from && record->from <= search->window.to;
    search->has_window |= in_window;
    if (record->kind != JOURNAL_STATE)
        sightings_add(&search->sightings, record);
    if (record->kind == JOURNAL_STATE || is_unwell(record->state))
        add_record(&search->standing, record);
    else if (record->kind == JOURNAL_EVENT &&
             strcmp(record->type, event_type_names[EVENT_STATE]) == 0)
        add_record(&search->changes, record);
    else if (record->kind & JOURNAL_INCIDENTS && in_window && severity_of(record) >= search->least)
        add_record(search->all, record);
}

/* A state may have begun before the days that were read. */
static void add_older_states(struct journal_search *search) {
    struct incidents *changes = &search->changes;
    const struct incident *first = NULL; /* of its device */
    for (size_t i = 0; i < search->standing.count; i++) {
        const struct incident *it = &search->standing.items[i];
        if (!is_unwell(it->code) || (first && incidents_are_alike(first, it)))
            continue;
        first = it;
        bool is_known = false;
        for (size_t j = 0; !is_known && j < changes->count; j++)
            is_known =
                incidents_are_alike(it, &changes->items[j]) && changes->items[j].from <= it->to;
        if (!is_known)
            *APPEND(changes->items, changes->count) = *it;
    }
}

/* A state lasts until the next one, at `next`, but only for as long as the device was seen in it.
 * A host that is switched off for a repair tells of the end when it is back. */
static void follow_state(const struct journal_search *search, struct incident *it, int64_t next) {
    int64_t last_seen = 0;
    for (size_t i = 0; i < search->standing.count; i++) {
        const struct incident *seen = &search->standing.items[i];
        if (seen->from >= next || seen->to < it->from || !(seen->code >= it->code) ||
            !incidents_are_alike(seen, it))
            continue;
        last_seen = later(last_seen, seen->to);
        if (!*it->text && seen->code == it->code)
            text_copy(it->text, sizeof it->text, seen->text);
    }
    if (next < FAR_FUTURE && (!last_seen || next <= last_seen + LAST_READ_S))
        it->to = next;
    else
        it->to = later(it->to, last_seen);
}

/* Turns the changes of state into the times spent in each. */
static void add_states(struct journal_search *search) {
    const struct incidents *changes = &search->changes;
    for (size_t i = 0; i < changes->count; i++) {
        struct incident it = changes->items[i];
        bool ends = i + 1 < changes->count && incidents_are_alike(&it, &changes->items[i + 1]);
        if (is_unwell(it.code))
            follow_state(search, &it, ends ? changes->items[i + 1].from : FAR_FUTURE);
        if (!is_unwell(it.code) || it.from > search->window.to || it.to < search->window.from)
            continue;
        it.severity = severity_of_state(state_of(it.code));
        if (!*it.text)
            text_copy(it.text, sizeof it.text, state_names[state_of(it.code)]);
        if (it.severity >= search->least)
            *APPEND(search->all->items, search->all->count) = it;
    }
}

/* Version 0.1.0 has the uuid only in `device` records. RRD files tell of no card. */
static void name_cards(struct incidents *all, const struct stays *stays) {
    for (size_t i = 0; i < all->count; i++) {
        struct incident *it = &all->items[i];
        const struct stay *stay =
            *it->uuid || it->step_s ? NULL : stays_find(stays, it->device, "", it->from);
        if (stay)
            text_copy(it->uuid, sizeof it->uuid, stay->texts[CARD_UUID]);
    }
}

bool incidents_read_journal(struct incidents *all, struct stays *stays, struct journals *journal,
                            const struct host *host, struct period window, enum severity least) {
    struct stays unwanted = {0};
    if (!stays)
        stays = &unwanted;
    struct journal_search search = {
        .window = window,
        .least = least,
        .all = all,
        .sightings = {.stays = stays, .host = host->name, .window = window}};
    journal_read(
        journal, host, window.from - LOOKBACK_S, window.to,
        (struct journal_query){JOURNAL_INCIDENTS | JOURNAL_DEVICE | JOURNAL_CARD | JOURNAL_STATE,
                               take_record, &search});
    sightings_end(&search.sightings);
    incidents_sort(&search.standing);
    add_older_states(&search);
    incidents_sort(&search.changes);
    add_states(&search);
    free(search.changes.items);
    free(search.standing.items);
    name_cards(all, stays);
    stays_free(&unwanted);
    incidents_join(all);
    for (size_t i = 0; i < all->count; i++)
        all->items[i].to = earlier(all->items[i].to, window.to);
    return search.has_window;
}
