#include "cli/model/incidents/find.h"

#include "cli/journal/files.h"
#include "cli/match.h"
#include "cli/model/incidents/from_journal.h"
#include "cli/model/incidents/from_rrd.h"
#include "cli/model/pods.h"

#include <stdlib.h>
#include <string.h>

/* A state or an episode that names nobody is looked up in the `use` records of its device. */
struct owner_search {
    struct incident_scope scope;
    struct incidents found;
    struct pods pods;
    enum ownership { OWNER_GIVEN, OWNER_WANTED, OWNER_SHARED } * owners; /* one for each */
};

static void take_use(const struct journal_record *use, void *context) {
    struct owner_search *search = context;
    const char *job = name_is_reserved(use->job) ? "" : use->job;
    const char *user = name_is_reserved(use->user) ? "" : use->user;
    pods_note(&search->pods, job, use->account, use->name);
    if ((!*job && !*user) || !user_matches(search->scope.user, user) ||
        !pods_match(&search->pods, search->scope.job, job))
        return;
    for (size_t i = 0; i < search->found.count; i++) {
        struct incident *it = &search->found.items[i];
        if (search->owners[i] == OWNER_GIVEN || use->to < it->from || use->from > it->to ||
            (use->from > it->from && incident_is(it, EVENT_STATE)) ||
            strcmp(it->device, use->device) != 0)
            continue;
        bool is_same = strcmp(it->job, job) == 0 && (is_pod(job) || user_matches(it->user, user));
        if ((*it->job || *it->user) && !is_same)
            search->owners[i] = OWNER_SHARED;
        text_copy(it->job, sizeof it->job, job);
        if (*user || !is_same)
            text_copy(it->user, sizeof it->user, user);
    }
}

static void find_owners(struct owner_search *search, const struct tree *tree,
                        const struct host *host) {
    bool any = false;
    search->owners = allocate(search->found.count, sizeof *search->owners);
    for (size_t i = 0; i < search->found.count; i++) {
        const struct incident *it = &search->found.items[i];
        any |= is_pod(it->job);
        if (incident_lasts(it) && !*it->job && !*it->user) {
            search->owners[i] = OWNER_WANTED;
            any = true;
        }
    }
    if (any)
        journal_read(tree->journal, host, search->scope.from, search->scope.to,
                     (struct journal_query){JOURNAL_USE, take_use, search});
}

struct incident_sources incidents_find(struct incidents *all, const struct tree *tree,
                                       const struct host *host, struct incident_scope scope) {
    struct owner_search search = {.scope = scope};
    struct incident_sources sources = {0};
    struct period window = {scope.from, scope.to};
    const char *const folders[] = {host->rrd, host->old_rrd};
    struct folder folder;
    for (size_t i = 0; i < COUNT_OF(folders) && folder_open(&folder, &tree->root, "", folders[i]);
         i++) {
        struct stretch newest =
            incidents_read_rrd(&search.found, &folder, window, journal_start(tree->journal, host));
        if (newest.to > sources.series_until)
            sources = (struct incident_sources){false, newest.to, newest.step_s};
        folder_close(&folder);
    }
    sources.journal =
        incidents_read_journal(&search.found, NULL, tree->journal, host, window, scope.least);
    find_owners(&search, tree, host);
    for (size_t i = 0; i < search.found.count; i++) {
        struct incident it = search.found.items[i];
        bool chosen = it.severity >= scope.least && user_matches(scope.user, it.user) &&
                      pods_match(&search.pods, scope.job, it.job);
        if (search.owners[i] == OWNER_SHARED)
            *it.job = *it.user = '\0';
        text_copy(it.job_title, sizeof it.job_title, pods_title(&search.pods, it.job));
        text_copy(it.host, sizeof it.host, host->name);
        if (chosen)
            *APPEND(all->items, all->count) = it;
    }
    free(search.found.items);
    free(search.owners);
    pods_free(&search.pods);
    return sources;
}
