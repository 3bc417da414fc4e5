#include "plugin/blame.h"

#include <stdlib.h>
#include <string.h>

struct suspects *blame_suspects(struct usage *usage, const struct backend_read *backend) {
    const struct registry *registry = backend->registry;
    size_t count = 0;
    for (size_t at = 0; at < registry->count; at++)
        count += backend->reads[at].events.count;
    struct suspects *all = count ? calloc(count, sizeof *all) : NULL, *next = all;
    for (size_t at = 0; all && at < registry->count; at++) {
        const struct events *events = &backend->reads[at].events;
        for (size_t i = 0; i < events->count; i++, next++) {
            next->by_process = usage_owner(usage, registry, at, events->at[i].pid);
            next->jobs = usage_allocations(usage, registry, at, false, &next->by_allocation);
        }
    }
    return all;
}

static bool is_named(const struct event_owner *owner) {
    return *owner->user || *owner->job;
}

/* Where one job has followed another since the last read, either may have been hit. */
static struct event_owner only_allocation(struct usage *usage, const struct backend_read *backend,
                                          size_t at, const struct suspects *before) {
    struct event_owner now, nobody = {"", ""};
    size_t jobs =
        usage_allocations(usage, backend->registry, at, backend->reads[at].answered, &now);
    if (jobs > 1 || before->jobs > 1)
        return nobody;
    if (!before->jobs)
        return now;
    if (jobs && strcmp(now.job, before->by_allocation.job) != 0)
        return nobody;
    return before->by_allocation;
}

struct event_owner blame_owner(struct usage *usage, const struct backend_read *backend, size_t at,
                               const struct event *event, const struct suspects *before) {
    struct event_owner owner = {"", ""};
    if (event->backlog)
        return owner;
    owner = before->by_process;
    /* Without a PID, the processes that are left are just those that it did not end. */
    if (!is_named(&owner) && event->pid)
        owner = usage_owner(usage, backend->registry, at, event->pid);
    if (!is_named(&owner) && !event->unseen)
        owner = only_allocation(usage, backend, at, before);
    return owner;
}
