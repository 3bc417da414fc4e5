#include "cli/data/incidents.h"

#include "cli/data/episodes.h"
#include "cli/data/journal.h"
#include "cli/data/match.h"
#include "cli/data/snapshot.h"

#include <stdlib.h>
#include <string.h>

/* So far back is a state's reason looked for, if it began before the window. */
#define LOOKBACK_S 86400
/* A series shows an event up to a read or two after the journal's time for it. */
#define SLACK_S 30

struct incident *incident_add(struct incidents *all, const char *device, const char *type,
                              struct stretch when) {
    struct incident *it = APPEND(all->items, all->count);
    *it = (struct incident){.from = when.from,
                            .to = when.to,
                            .step_s = when.step_s,
                            .severity = SEVERITY_WARNING,
                            .code = UNKNOWN,
                            .count = UNKNOWN,
                            .pid = UNKNOWN};
    text_copy(it->device, sizeof it->device, device);
    text_copy(it->type, sizeof it->type, type);
    return it;
}

/* What the journal's other records say of an incident. */
struct witness {
    bool settled; /* the journal's own event has said whose it is */
    bool covers_from, covers_to, shared;
};

struct host_search {
    struct incident_scope scope;
    struct device_tracks *devices;
    size_t device_count;
    struct incidents told;   /* the journal's events, and then its episodes */
    struct incidents states; /* of now.log */
    struct incidents found;  /* in the series, and then in both */
    struct witness *witnesses;
    bool journal_has_window;
};

static bool is_state(const struct incident *it) {
    return strcmp(it->type, event_type_names[EVENT_STATE]) == 0;
}

static bool same_kind(const struct incident *a, const struct incident *b) {
    return strcmp(a->device, b->device) == 0 && strcmp(a->type, b->type) == 0;
}

static void search_series(struct host_search *search, const struct folder *host,
                          struct incident_sources *sources) {
    struct names entries = folder_list(host, PLUGIN_DEVICE, "");
    for (size_t i = 0; i < entries.count; i++) {
        bool is_backend = is_of(entries.items[i], PLUGIN_BACKEND);
        if (!is_backend && !is_of(entries.items[i], PLUGIN_DEVICE))
            continue;
        struct device_tracks *it = APPEND(search->devices, search->device_count);
        it->from = search->scope.from;
        it->to = search->scope.to;
        text_format(it->name, sizeof it->name, "%s%s", is_backend ? "backend " : "",
                    strchr(entries.items[i], '-') + 1);
        text_printable(it->name, sizeof it->name, it->name);
        folder_open(&it->folder, host, PLUGIN_DEVICE, entries.items[i]);
        if (it->folder.fd < 0) {
            search->device_count--;
            continue;
        }
        episodes_of_state(&search->found, it);
        struct stretches states = track_rows(it, SERIES_STATE, RRD_MAX);
        if (states.count && states.items[states.count - 1].to > sources->series_until) {
            sources->series_until = states.items[states.count - 1].to;
            sources->step_s = states.items[states.count - 1].step_s;
        }
        if (is_backend)
            continue;
        episodes_of_faults(&search->found, it);
        episodes_of_pcie_width(&search->found, it);
    }
    episodes_of_stragglers(&search->found, search->devices, search->device_count);
    free(entries.items);
}

static void take_event(const struct journal_record *record, void *context) {
    struct host_search *search = context;
    bool is_now = record->kind == JOURNAL_STATE;
    search->journal_has_window |=
        record->to >= search->scope.from && record->from <= search->scope.to;
    const char *type = is_now ? event_type_names[EVENT_STATE] : record->type;
    bool of_state = strcmp(type, event_type_names[EVENT_STATE]) == 0;
    if (!of_state && (record->time < search->scope.from || record->time > search->scope.to))
        return;
    struct incident *it =
        incident_add(is_now ? &search->states : &search->told, record->device, type,
                     (struct stretch){.from = record->time, .to = record->time});
    const char *text = is_now ? record->reason : record->text;
    it->code = is_now ? record->state : record->code;
    it->pid = record->pid;
    it->count = record->count;
    for (enum severity severity = 0; severity < SEVERITIES; severity++)
        if (strcmp(record->severity, severity_names[severity]) == 0)
            it->severity = severity;
    text_copy(it->job, sizeof it->job, name_is_reserved(record->job) ? "" : record->job);
    text_copy(it->user, sizeof it->user, name_is_reserved(record->user) ? "" : record->user);
    if (!of_state) {
        text_copy(it->text, sizeof it->text, text);
        return;
    }
    it->severity = severity_of_state(state_of(it->code));
    text_copy(it->text, sizeof it->text, *text ? text : state_names[state_of(it->code)]);
}

/* Each kind in the order of time. What is equal here was written twice. */
static int by_kind(const void *left, const void *right) {
    const struct incident *a = left, *b = right;
    const int orders[] = {strcmp(a->device, b->device),
                          strcmp(a->type, b->type),
                          (a->from > b->from) - (a->from < b->from),
                          descending(a->code, b->code),
                          descending(a->pid, b->pid),
                          descending(a->count, b->count)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static const struct incident *state_now(const struct host_search *search,
                                        const struct incident *it) {
    for (size_t i = 0; i < search->states.count; i++)
        if (same_kind(&search->states.items[i], it))
            return &search->states.items[i];
    return NULL;
}

/* collectd writes no end for a state that it does not outlive, as at a reboot. So the series and
 * now.log have a say too. `next` is the time of the journal's next state, or 0. */
static int64_t end_of_state(struct host_search *search, const struct incident *it, int64_t next) {
    const struct incident *now = state_now(search, it);
    int64_t last_seen = now && now->code == it->code ? later(it->from, now->from) : it->from;
    int64_t end = next ? next : last_seen;
    for (size_t i = 0; i < search->device_count; i++) {
        if (strcmp(search->devices[i].name, it->device) != 0)
            continue;
        struct stretches rows = track_rows(&search->devices[i], SERIES_STATE, RRD_MAX);
        int64_t sick_until = it->from;
        for (const struct stretch *row = rows.items; row < rows.items + rows.count; row++) {
            if (row->to <= it->from + SLACK_S + row->step_s)
                continue;
            if (row->value <= STATE_PAUSED)
                return next && next <= sick_until + SLACK_S + 2 * row->step_s ? next : sick_until;
            sick_until = row->to;
        }
        if (!next)
            end = later(end, sick_until);
    }
    return end;
}

static bool is_sick(const struct incident *it) {
    return it->code >= STATE_WARNING && it->code <= STATE_LOST;
}

/* Drops what was written twice, and turns the changes of state into episodes. */
static void pair_states(struct host_search *search) {
    struct incidents *told = &search->told;
    size_t kept = 0;
    if (told->count)
        qsort(told->items, told->count, sizeof *told->items, by_kind);
    for (size_t i = 0, next; i < told->count; i = next) {
        struct incident it = told->items[i];
        for (next = i + 1; next < told->count && by_kind(&it, &told->items[next]) == 0;)
            next++;
        if (is_state(&it)) {
            bool ends = next < told->count && same_kind(&it, &told->items[next]);
            it.to = earlier(search->scope.to,
                            end_of_state(search, &it, ends ? told->items[next].from : 0));
            if (!is_sick(&it) || it.from > search->scope.to || it.to < search->scope.from)
                continue;
            /* A restarted collectd tells of a standing state again. */
            struct incident *last = kept ? &told->items[kept - 1] : NULL;
            if (last && same_kind(last, &it) && last->code == it.code && last->to >= it.from) {
                last->to = it.to;
                continue;
            }
        }
        told->items[kept++] = it;
    }
    told->count = kept;
}

static bool overlaps(const struct incident *seen, const struct incident *told) {
    int64_t slack_s = SLACK_S + earlier(seen->step_s, SAME_EPISODE_S);
    return same_kind(seen, told) && told->from <= seen->to + slack_s &&
           told->to >= seen->from - slack_s;
}

/* A state that began before the journal did, or long before the window, starts when the series
 * says. */
static bool is_told(struct host_search *search, const struct incident *seen) {
    struct incident *first = NULL;
    bool any = false;
    for (struct incident *it = search->told.items; it < search->told.items + search->told.count;
         it++) {
        if (!overlaps(seen, it))
            continue;
        any = true;
        if (!first && is_state(it) && it->code == seen->code)
            first = it;
    }
    int64_t doubt_s = SLACK_S + 2 * seen->step_s;
    if (!is_state(seen) || (any && seen->to - seen->from <= doubt_s))
        return any;
    if (first && first->from > seen->from + doubt_s) {
        first->from = seen->from;
        first->step_s = seen->step_s;
    }
    return first;
}

static void join_sources(struct host_search *search) {
    struct incidents *found = &search->found;
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        struct incident it = found->items[i];
        const struct incident *now = state_now(search, &it);
        if (now && now->code == it.code && now->from <= it.to + CACHE_SPREAD_S)
            text_copy(it.text, sizeof it.text, now->text);
        if (!is_told(search, &it))
            found->items[kept++] = it;
    }
    found->count = kept;
    for (size_t i = 0; i < search->told.count; i++)
        *APPEND(found->items, found->count) = search->told.items[i];
    /* A state that only now.log knows of is at least as old as that. */
    for (size_t i = 0; i < search->states.count; i++) {
        const struct incident *now = &search->states.items[i];
        bool known = false;
        for (size_t j = 0; j < found->count; j++)
            known |= same_kind(now, &found->items[j]) && found->items[j].code == now->code;
        if (!known && is_sick(now) && now->from >= search->scope.from &&
            now->from <= search->scope.to)
            *APPEND(found->items, found->count) = *now;
    }
}

/* An episode belongs to the job that was on the device, if there was only one. */
static void take_owner(struct incident *it, struct witness *witness,
                       const struct journal_record *use, struct incident_scope scope) {
    const char *job = name_is_reserved(use->job) ? "" : use->job;
    const char *user = name_is_reserved(use->user) ? "" : use->user;
    int64_t to = is_state(it) ? it->from + it->step_s : it->to;
    if (use->to < it->from || use->from > to || (!*job && !*user) ||
        !user_matches(scope.user, user) || !job_matches(scope.job, job))
        return;
    witness->shared |=
        (*it->job || *it->user) && (strcmp(it->job, job) != 0 || strcmp(it->user, user) != 0);
    text_copy(it->job, sizeof it->job, job);
    text_copy(it->user, sizeof it->user, user);
}

static void take_use(const struct journal_record *record, void *context) {
    struct host_search *search = context;
    search->journal_has_window |=
        record->to >= search->scope.from && record->from <= search->scope.to;
    for (size_t i = 0; i < search->found.count; i++) {
        struct incident *it = &search->found.items[i];
        struct witness *witness = &search->witnesses[i];
        if (witness->settled || strcmp(it->device, record->device) != 0)
            continue;
        if (record->kind == JOURNAL_USE) {
            take_owner(it, witness, record, search->scope);
            continue;
        }
        witness->covers_from |= record->from <= it->from && it->from <= record->to;
        witness->covers_to |= record->from <= it->to && it->to <= record->to;
    }
}

static void ask_witnesses(struct host_search *search, const struct tree *tree, const char *host) {
    bool any = !search->journal_has_window;
    search->witnesses = allocate(search->found.count, sizeof *search->witnesses);
    for (size_t i = 0; i < search->found.count; i++) {
        const struct incident *it = &search->found.items[i];
        search->witnesses[i].settled = *it->job || *it->user || (!it->step_s && !is_state(it));
        any |= !search->witnesses[i].settled;
    }
    if (any)
        journal_read(tree, host, search->scope.from, search->scope.to,
                     (struct journal_query){JOURNAL_USE | JOURNAL_DEVICE, take_use, search});
}

/* Totals also rise for Xids of the kernel log's past, which the journal has at their true times. */
static bool is_the_journals(const struct incident *it, struct witness witness) {
    bool journalled_type = false;
    for (enum event_type type = EVENT_STATE + 1; type < EVENT_TYPES; type++)
        journalled_type |= strcmp(it->type, event_type_names[type]) == 0;
    return it->step_s && journalled_type && witness.covers_from && witness.covers_to;
}

struct incident_sources incidents_find(struct incidents *all, const struct tree *tree,
                                       const char *host, struct incident_scope scope) {
    struct host_search search = {.scope = scope};
    struct incident_sources sources = {0};
    struct folder folder;
    if (folder_open(&folder, &tree->root, "", host)) {
        search_series(&search, &folder, &sources);
        folder_close(&folder);
    }
    journal_read(tree, host, scope.from - LOOKBACK_S, scope.to,
                 (struct journal_query){JOURNAL_EVENT | JOURNAL_STATE, take_event, &search});
    pair_states(&search);
    join_sources(&search);
    ask_witnesses(&search, tree, host);
    sources.journal = search.journal_has_window;
    for (size_t i = 0; i < search.found.count; i++) {
        struct incident it = search.found.items[i];
        bool chosen = user_matches(scope.user, it.user) && job_matches(scope.job, it.job);
        if (search.witnesses[i].shared)
            *it.job = *it.user = '\0';
        text_printable(it.host, sizeof it.host, host);
        if (chosen && !is_the_journals(&it, search.witnesses[i]))
            *APPEND(all->items, all->count) = it;
    }
    for (size_t i = 0; i < search.device_count; i++)
        tracks_free(&search.devices[i]);
    free(search.devices);
    free(search.told.items);
    free(search.states.items);
    free(search.found.items);
    free(search.witnesses);
    return sources;
}
