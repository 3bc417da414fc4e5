#include "cli/model/idle.h"

#include "cli/journal/files.h"
#include "cli/model/snapshot/processes.h"
#include "cli/model/use/use.h"
#include "plugin/schema/condition.h"

#include <stdlib.h>
#include <string.h>

struct idle_search {
    struct idle_holders *holders;
    const struct tree *tree;
    struct snapshot host;
    struct folder folder;     /* the host's RRD files */
    struct idle_holder place; /* what they say of the device or part at hand */
};

static bool is_recent(const struct snapshot *host, const struct accelerator *device) {
    return !device->stale || llabs(host->time - device->updated) <= CACHE_SPREAD_S;
}

/* Several commands of one user and job make one row. */
static void add_holder(struct idle_search *search, const char *user, const char *job,
                       const char *account) {
    struct idle_holders *holders = search->holders;
    struct idle_holder holder = search->place;
    text_copy(holder.host, sizeof holder.host, search->host.name);
    text_copy(holder.user, sizeof holder.user, user);
    text_copy(holder.job, sizeof holder.job, name_is_reserved(job) ? "" : job);
    text_copy(holder.account, sizeof holder.account, account);
    for (size_t i = holders->count; i-- > 0 && !strcmp(holders->items[i].host, holder.host);) {
        struct idle_holder *it = &holders->items[i];
        if (strcmp(it->device, holder.device) != 0 || strcmp(it->job, holder.job) != 0 ||
            (strcmp(it->user, holder.user) != 0 && !is_pod(job)))
            continue;
        if (name_is_reserved(it->user)) /* a pod has none before its first process */
            text_copy(it->user, sizeof it->user, user);
        return;
    }
    *APPEND(holders->items, holders->count) = holder;
}

static void take_idle_use(const struct journal_record *use, void *context) {
    struct idle_search *search = context;
    const struct accelerator *device = snapshot_device(&search->host, use->device);
    pods_note(&search->host.pods, use->job, use->account, use->name);
    if (!use->idle_since || !device || !is_recent(&search->host, device))
        return;
    search->place =
        (struct idle_holder){.since = use->idle_since, .allocated = use->allocated_ms > 0};
    device_and_part(search->place.device, sizeof search->place.device, use->device, use->part);
    add_holder(search, use->user, use->job, use->account);
}

/* The journal says who had a device at a past moment, though not whether it was idle. */
static void take_past_use(const struct journal_record *use, void *context) {
    struct idle_search *search = context;
    char place[sizeof search->place.device];
    device_and_part(place, sizeof place, use->device, use->part);
    pods_note(&search->host.pods, use->job, use->account, use->name);
    if (use->from < search->host.time && search->host.time <= use->to &&
        use->held_ms + use->allocated_ms > 0 && strcmp(place, search->place.device) == 0)
        add_holder(search, use->user, use->job, use->account);
}

static void add_allocated_jobs(struct idle_search *search, const struct accelerator *device) {
    const struct snapshot *host = &search->host;
    struct names jobs = folder_list(&search->folder, PLUGIN_JOB "-", "");
    for (size_t i = 0; i < jobs.count; i++) {
        struct folder job;
        if (*jobs.items[i] == '_' ||
            !folder_open(&job, &search->folder, PLUGIN_JOB "-", jobs.items[i]))
            continue;
        if (job_series_is_current(host, &job, "gauge-" JOB_DEVICE_PREFIX, device->name, device) &&
            job_series_is_current(host, &job, "", owner_series[OWNER_ALLOCATED].name, device)) {
            struct names users = folder_list(&job, "gauge-" JOB_USER_PREFIX, ".rrd");
            add_holder(search, users.count == 1 ? users.items[0] : "", jobs.items[i], "");
            free(users.items);
        }
        folder_close(&job);
    }
    free(jobs.items);
}

/* bool-idle turns 1 only once the idleness has lasted its time. */
static int64_t idle_since(const struct idle_search *search, const struct accelerator *place) {
    int64_t since = place->updated;
    struct folder folder;
    struct rrd rrd;
    if (folder_open(&folder, &search->folder, "", place->folder) &&
        folder_rrd(&folder, "", device_series[SERIES_IDLE].name, &rrd)) {
        struct stretches rows = rrd_stretches(&rrd, RRD_MIN, 0, place->updated);
        for (size_t i = rows.count; i-- > 0 && rows.items[i].value >= 0.5;) {
            if (rows.items[i].to < since - conditions[CONDITION_idle].onset_s - 2 * rrd.step_s)
                break;
            since = rows.items[i].from;
        }
        free(rows.items);
        rrd_release(&rrd);
    }
    folder_close(&folder);
    return since - conditions[CONDITION_idle].onset_s;
}

/* `place` is the device, or one of its parts. The series do not say who is in which part. */
static void add_from_rrd(struct idle_search *search, const struct accelerator *device,
                         const struct accelerator *place) {
    const struct snapshot *host = &search->host;
    size_t before = search->holders->count;
    search->place = (struct idle_holder){.since = idle_since(search, place),
                                         .allocated = device->values[SERIES_ALLOCATIONS] > 0};
    text_copy(search->place.device, sizeof search->place.device, place->name);
    if (host->past)
        journal_read(search->tree->journal, host->of, host->time, host->time,
                     (struct journal_query){JOURNAL_USE, take_past_use, search});
    if (search->holders->count == before && place == device) {
        for (size_t i = 0; i < host->process_count; i++)
            if (snapshot_device(host, host->processes[i].device) == device)
                add_holder(search, host->processes[i].user, host->processes[i].job, "");
        if (search->place.allocated)
            add_allocated_jobs(search, device);
    }
    if (search->holders->count == before)
        add_holder(search, "", "", "");
}

static void add_device(struct idle_search *search, const struct accelerator *device) {
    size_t before = search->holders->count;
    for (size_t i = 0; i < device->part_count; i++)
        if (device->parts[i].flags[FLAG_IDLE])
            add_from_rrd(search, device, &device->parts[i]);
    if (device->flags[FLAG_IDLE] && search->holders->count == before)
        add_from_rrd(search, device, device);
}

bool holders_find(struct idle_holders *holders, const struct tree *tree, const struct host *host,
                  int64_t until) {
    struct idle_search search = {.holders = holders, .tree = tree};
    size_t first = holders->count;
    snapshot_load(&search.host, tree, host, (struct snapshot_scope){until, .depth = DEPTH_STATES});
    bool from_journal = search.host.from_journal;
    if (from_journal) {
        journal_read_now(tree->journal, host,
                         (struct journal_query){JOURNAL_USE, take_idle_use, &search});
    } else {
        snapshot_free(&search.host);
        snapshot_load(&search.host, tree, host, (struct snapshot_scope){.until = until});
    }
    folder_open(&search.folder, &tree->root, "", search.host.folder);
    int64_t lag_s = FAR_FUTURE;
    for (size_t i = 0; i < search.host.device_count; i++) {
        const struct accelerator *device = &search.host.devices[i];
        if (!is_recent(&search.host, device) ||
            (!from_journal && isnan(device->values[SERIES_IDLE])))
            continue;
        lag_s = earlier(lag_s, device->stale ? device->age_s : 0);
        if (!from_journal)
            add_device(&search, device);
    }
    for (size_t i = first; i < holders->count; i++)
        text_copy(holders->items[i].job_title, SHOWN_NAME_SIZE,
                  pods_title(&search.host.pods, holders->items[i].job));
    if (lag_s < FAR_FUTURE)
        holders->lag_s = holders->fresh_hosts++ ? earlier(holders->lag_s, lag_s) : lag_s;
    folder_close(&search.folder);
    snapshot_free(&search.host);
    return lag_s < FAR_FUTURE;
}
