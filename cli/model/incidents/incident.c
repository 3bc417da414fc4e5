#include "cli/model/incidents/incident.h"

#include "cli/match.h"
#include "plugin/schema/condition.h"

#include <stdlib.h>
#include <string.h>

struct incident *incident_add(struct incidents *all, const char *device, const char *type,
                              struct period when) {
    struct incident *it = APPEND(all->items, all->count);
    *it = (struct incident){.from = when.from,
                            .to = when.to,
                            .severity = SEVERITY_WARNING,
                            .code = UNKNOWN,
                            .count = UNKNOWN,
                            .pid = UNKNOWN};
    text_copy(it->device, sizeof it->device, device);
    text_copy(it->type, sizeof it->type, type);
    return it;
}

bool incident_is(const struct incident *it, enum event_type type) {
    return strcmp(it->type, event_type_names[type]) == 0;
}

bool incident_is_state(const struct incident *it, enum state state) {
    return incident_is(it, EVENT_STATE) && it->code == state;
}

bool incident_lasts(const struct incident *it) {
    return incident_is(it, EVENT_STATE) || condition_of_type(it->type);
}

bool incident_may_be_a_programs(const struct incident *it) {
    return it->severity == SEVERITY_FAILURE && strstr(it->text, PERHAPS_THE_PROGRAMS);
}

bool incidents_are_alike(const struct incident *a, const struct incident *b) {
    return strcmp(a->device, b->device) == 0 && strcmp(a->type, b->type) == 0;
}

static int by_kind(const void *left, const void *right) {
    const struct incident *a = left, *b = right;
    const int orders[] = {strcmp(a->device, b->device),
                          strcmp(a->type, b->type),
                          (a->from > b->from) - (a->from < b->from),
                          (a->to < b->to) - (a->to > b->to),
                          descending(a->code, b->code),
                          descending(a->pid, b->pid),
                          descending(a->count, b->count),
                          strcmp(a->writer, b->writer)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

void incidents_sort(struct incidents *all) {
    size_t kept = 0;
    if (all->count)
        qsort(all->items, all->count, sizeof *all->items, by_kind);
    for (size_t i = 0; i < all->count; i++)
        if (!kept || by_kind(&all->items[kept - 1], &all->items[i]) != 0)
            all->items[kept++] = all->items[i];
    all->count = kept;
}

static int by_time(const void *left, const void *right) {
    const struct incident *a = left, *b = right;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    const int orders[] = {strverscmp(a->host, b->host), strverscmp(a->device, b->device),
                          incident_lasts(a) - incident_lasts(b), strcmp(b->type, a->type),
                          descending(b->code, a->code)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

void incidents_sort_by_time(struct incidents *all) {
    if (all->count)
        qsort(all->items, all->count, sizeof *all->items, by_time);
}

static bool continues(const struct incident *last, const struct incident *it) {
    if (!incidents_are_alike(last, it) || !incident_lasts(it))
        return false;
    if (incident_is(it, EVENT_STATE))
        return it->code == last->code && it->from <= last->to + 2 * last->step_s;
    return it->from <= last->to + SAME_EPISODE_S;
}

void incidents_join(struct incidents *all) {
    size_t kept = 0;
    incidents_sort(all);
    for (const struct incident *it = all->items; it < all->items + all->count; it++) {
        struct incident *last = kept ? &all->items[kept - 1] : NULL;
        if (!last || !continues(last, it)) {
            all->items[kept++] = *it;
            continue;
        }
        /* The journal's words are the better ones. */
        if (last->step_s && !it->step_s)
            text_copy(last->text, sizeof last->text, it->text);
        if (!*last->uuid)
            text_copy(last->uuid, sizeof last->uuid, it->uuid);
        if (strcmp(last->job, it->job) != 0 || !user_matches(last->user, it->user))
            *last->job = *last->user = '\0';
        last->to = later(last->to, it->to);
        last->step_s = later(last->step_s, it->step_s);
    }
    all->count = kept;
}
