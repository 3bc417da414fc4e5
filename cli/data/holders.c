#include "cli/data/holders.h"

#include "cli/data/journal.h"
#include "cli/data/use.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* The rule of "held idle": under 5 % for a minute, and under 1 % now. */
#define QUIET_S 60
#define QUIET_PERCENT 5
#define QUIET_MEAN 0.01

struct idle_search {
    struct idle_holders *holders;
    const struct tree *tree;
    struct snapshot host;        /* from the RRD files alone */
    int64_t written, patience_s; /* of now.log */
};

static bool is_recent(const struct idle_search *search, const struct accelerator *device) {
    return !device->stale || search->host.time - device->updated <= CACHE_SPREAD_S;
}

static bool open_series(const struct idle_search *search, const char *folder_name,
                        const char *prefix, const char *series, struct rrd *rrd) {
    char parent[FILE_NAME_SIZE + 1];
    struct folder folder;
    text_format(parent, sizeof parent, "%s/", search->host.folder);
    if (!folder_open(&folder, &search->tree->root, parent, folder_name))
        return false;
    bool opened = folder_rrd(&folder, prefix, series, rrd);
    folder_close(&folder);
    return opened;
}

/* Since when the peaks of a series have been in this range; FAR_FUTURE if they are not now. */
static int64_t within_since(const struct idle_search *search, const char *folder,
                            const char *prefix, const char *series, double least, double below) {
    struct rrd rrd;
    int64_t since = FAR_FUTURE;
    if (!open_series(search, folder, prefix, series, &rrd))
        return since;
    struct stretches rows = rrd_stretches(&rrd, RRD_MAX, 0, search->host.time);
    int64_t reach = search->host.time - rrd_patience_s(&rrd) - CACHE_SPREAD_S;
    for (size_t i = rows.count; i-- > 0;) {
        const struct stretch *it = &rows.items[i];
        if (it->to < reach || it->value < least || it->value >= below)
            break;
        since = reach = it->from;
    }
    free(rows.items);
    rrd_release(&rrd);
    return since;
}

static int64_t positive_since(const struct idle_search *search, const char *folder,
                              const char *prefix, const char *series) {
    return within_since(search, folder, prefix, series, DBL_MIN, HUGE_VAL);
}

static int64_t quiet_since(const struct idle_search *search, const struct accelerator *device) {
    return within_since(search, device->folder, "", device_series[SERIES_UTILIZATION].name, 0,
                        QUIET_PERCENT);
}

/* Several commands of one user and job make one row. */
static void add_holder(const struct idle_search *search, struct idle_holder holder) {
    struct idle_holders *holders = search->holders;
    text_copy(holder.host, sizeof holder.host, search->host.name);
    if (holder.since > search->host.time - QUIET_S)
        return;
    if (name_is_reserved(holder.job))
        *holder.job = '\0';
    for (size_t i = holders->count; i-- > 0 && !strcmp(holders->items[i].host, holder.host);) {
        struct idle_holder *it = &holders->items[i];
        if (!strcmp(it->device, holder.device) && !strcmp(it->user, holder.user) &&
            !strcmp(it->job, holder.job)) {
            it->since = earlier(it->since, holder.since);
            return;
        }
    }
    *APPEND(holders->items, holders->count) = holder;
}

static struct idle_holder holder_of(const struct accelerator *device, int64_t since) {
    struct idle_holder holder = {.since = since,
                                 .allocated = device->values[SERIES_ALLOCATIONS] > 0};
    text_copy(holder.device, sizeof holder.device, device->name);
    return holder;
}

static bool add_processes(const struct idle_search *search, const struct accelerator *device,
                          int64_t quiet) {
    bool any = false;
    for (size_t i = 0; i < search->host.process_count; i++) {
        const struct process_row *it = &search->host.processes[i];
        char folder[3 * NAME_SIZE];
        if (snapshot_device(&search->host, it->device) != device)
            continue;
        text_format(folder, sizeof folder, PLUGIN_PROCESS "-%s-%s", it->device, it->user);
        int64_t began =
            positive_since(search, folder, process_series[PROCESS_NUMBER].name, it->command);
        struct idle_holder holder = holder_of(device, later(quiet, began));
        text_copy(holder.user, sizeof holder.user, it->user);
        text_copy(holder.job, sizeof holder.job, it->job);
        add_holder(search, holder);
        any = true;
    }
    return any;
}

/* False unless this job has the device, and allocated time that grows. */
static bool add_allocated_job(const struct idle_search *search, const struct folder *host,
                              const char *job, const struct accelerator *device, int64_t quiet) {
    char name[FILE_NAME_SIZE + NAME_SIZE];
    struct folder folder;
    text_format(name, sizeof name, PLUGIN_JOB "-%s", job);
    if (*job == '_' ||
        positive_since(search, name, "gauge-" JOB_DEVICE_PREFIX, device->name) == FAR_FUTURE)
        return false;
    int64_t began = positive_since(search, name, "", owner_series[OWNER_ALLOCATED].name);
    if (began == FAR_FUTURE || !folder_open(&folder, host, "", name))
        return false;
    struct names users = folder_list(&folder, "gauge-" JOB_USER_PREFIX, ".rrd");
    struct idle_holder holder = holder_of(device, later(quiet, began));
    text_printable(holder.user, sizeof holder.user, users.count == 1 ? users.items[0] : "");
    text_printable(holder.job, sizeof holder.job, job);
    add_holder(search, holder);
    free(users.items);
    folder_close(&folder);
    return true;
}

static bool add_allocated_jobs(const struct idle_search *search, const struct accelerator *device,
                               int64_t quiet) {
    struct folder host;
    bool any = false;
    if (!folder_open(&host, &search->tree->root, "", search->host.folder))
        return false;
    struct names jobs = folder_list(&host, PLUGIN_JOB "-", "");
    for (size_t i = 0; i < jobs.count; i++)
        any |= add_allocated_job(search, &host, jobs.items[i], device, quiet);
    free(jobs.items);
    folder_close(&host);
    return any;
}

static void add_from_rrd(const struct idle_search *search, const struct accelerator *device) {
    int64_t quiet = quiet_since(search, device);
    bool allocated = device->values[SERIES_ALLOCATIONS] > 0;
    bool named = add_processes(search, device, quiet);
    if (allocated)
        named |= add_allocated_jobs(search, device, quiet);
    if (named)
        return;
    const char *series = device_series[allocated ? SERIES_ALLOCATIONS : SERIES_PROCESSES].name;
    add_holder(search,
               holder_of(device, later(quiet, positive_since(search, device->folder, "", series))));
}

static double taken_ms(const struct use_span *span) {
    return fmax(span->amounts.of[USED_HELD], span->amounts.of[USED_ALLOCATED]);
}

/* The record by which it holds or has a device at that moment, or NULL. */
static const struct use_span *present_span(const struct idle_search *search,
                                           const struct use_history *history) {
    int64_t time = search->host.time;
    for (size_t i = history->span_count; !history->of_device && i-- > 0;) {
        const struct use_span *span = &history->spans[i];
        bool present = search->host.past
                           ? span->time.from < time && time <= span->time.to
                           : span->open && span->time.to >= search->written - search->patience_s;
        if (present && taken_ms(span) > 0)
            return span;
    }
    return NULL;
}

/* Without a process nothing ran. With one, an unknown load is no proof of idleness. */
static bool is_quiet(const struct use_span *span) {
    return !(span->amounts.of[USED_HELD] > 0) ||
           span->amounts.of[USED_BUSY] < QUIET_MEAN * taken_ms(span);
}

/* Where the row of records begins that ends with `span`. A restart does not break it. */
static int64_t records_since(const struct use_history *history, const struct use_span *span,
                             bool only_quiet) {
    int64_t since = FAR_FUTURE, reach = span->time.to;
    for (size_t i = (size_t)(span - history->spans) + 1; i-- > 0;) {
        const struct use_span *it = &history->spans[i];
        if (it->time.to < reach - QUIET_S || (only_quiet && !is_quiet(it)))
            break;
        since = reach = it->time.from;
    }
    return since;
}

/* The device, if its RRD files can say whether it is idle. They cannot for one of its parts. */
static const struct accelerator *judged_device(const struct idle_search *search,
                                               const struct use_history *history) {
    const struct accelerator *device = snapshot_device(&search->host, history->device);
    if (!device || *history->part || !is_recent(search, device))
        return NULL;
    bool is_taken = device->values[SERIES_PROCESSES] > 0 || device->values[SERIES_ALLOCATIONS] > 0;
    double load = device->values[SERIES_UTILIZATION];
    return device->idle || load >= QUIET_PERCENT || (is_taken && !isnan(load)) ? device : NULL;
}

static bool has_idle_since(const struct idle_search *search, const struct use_history *history) {
    return history->idle_since && !search->host.past;
}

/* FAR_FUTURE if it is not idle. */
static int64_t idle_since(const struct idle_search *search, const struct use_history *history,
                          const struct use_span *span) {
    const struct accelerator *device = judged_device(search, history);
    if (device && !device->idle)
        return FAR_FUTURE;
    if (has_idle_since(search, history))
        return history->idle_since;
    if (device)
        return later(quiet_since(search, device), records_since(history, span, false));
    return records_since(history, span, true);
}

/* A device on which another job works is not idle. */
static bool all_are_idle(const struct idle_search *search, const struct host_use *use,
                         const struct use_history *history) {
    for (const struct use_history *it = use->histories; it < use->histories + use->count; it++) {
        bool shares = !strcmp(it->device, history->device) &&
                      (!*history->part || !strcmp(it->part, history->part));
        const struct use_span *span = shares ? present_span(search, it) : NULL;
        if (span && idle_since(search, it, span) == FAR_FUTURE)
            return false;
    }
    return true;
}

/* Gives the earliest time that was found by going back through records. */
static int64_t add_from_records(const struct idle_search *search, const struct host_use *use) {
    int64_t earliest = FAR_FUTURE;
    for (size_t i = 0; i < use->count; i++) {
        const struct use_history *it = &use->histories[i];
        const struct use_span *span = present_span(search, it);
        if (!span || !all_are_idle(search, use, it))
            continue;
        struct idle_holder holder = {.since = idle_since(search, it, span),
                                     .allocated = span->amounts.of[USED_ALLOCATED] > 0};
        device_and_part(holder.device, sizeof holder.device, it->device, it->part);
        text_copy(holder.user, sizeof holder.user, it->user);
        text_copy(holder.job, sizeof holder.job, it->job);
        text_copy(holder.account, sizeof holder.account, it->account);
        add_holder(search, holder);
        if (has_idle_since(search, it))
            continue;
        earliest = earlier(earliest, holder.since);
        search->holders->by_means |= !judged_device(search, it) && span->amounts.of[USED_HELD] > 0;
    }
    return earliest;
}

/* False if the journal does not cover a moment in the past. Older days are read only while an idle
 * time reaches back to the oldest that was read. */
static bool add_from_journal(const struct idle_search *search) {
    int64_t time = search->host.time;
    struct period moment = {time - 1, time}, window = moment;
    for (;;) {
        struct host_use use = {0};
        use_read_journal(&use, search->tree, search->host.folder,
                         &(struct use_request){.periods = {&window, 1}});
        bool covered = !search->host.past || periods_overlap_s(&use.covered, moment);
        int64_t earliest = add_from_records(search, &use);
        host_use_free(&use);
        if (earliest > window.from)
            return covered;
        window.from = earliest - later(time - earliest, DAY_S);
    }
}

static void note_written(const struct journal_record *record, void *context) {
    struct idle_search *search = context;
    search->written = later(search->written, record->to);
    if (record->interval > 0)
        search->patience_s = later(search->patience_s, (int64_t)(3 * fmin(record->interval, 1e6)));
}

static void note_fresh(struct idle_holders *holders, int64_t lag_s) {
    holders->lag_s = holders->fresh_hosts++ ? earlier(holders->lag_s, lag_s) : lag_s;
}

static bool search_host(struct idle_search *search) {
    const struct snapshot *host = &search->host;
    int64_t age_s = host->past ? 0 : host->time - search->written, lag_s = FAR_FUTURE;
    if (age_s <= search->patience_s + CACHE_SPREAD_S && add_from_journal(search)) {
        note_fresh(search->holders, age_s > search->patience_s ? age_s : 0);
        return true;
    }
    for (size_t i = 0; i < host->device_count; i++) {
        const struct accelerator *device = &host->devices[i];
        if (!is_recent(search, device) || !snapshot_has_data(host))
            continue;
        lag_s = earlier(lag_s, device->stale ? device->age_s : 0);
        if (device->idle)
            add_from_rrd(search, device);
    }
    if (lag_s < FAR_FUTURE)
        note_fresh(search->holders, lag_s);
    return lag_s < FAR_FUTURE;
}

bool holders_find(struct idle_holders *holders, const struct tree *tree, const char *host,
                  int64_t until) {
    struct idle_search search = {.holders = holders, .tree = tree, .patience_s = 30};
    snapshot_load(&search.host, &tree->root, host, (struct snapshot_scope){.until = until});
    journal_read_now(tree, host,
                     (struct journal_query){JOURNAL_STATE | JOURNAL_USE | JOURNAL_DEVICE,
                                            note_written, &search});
    bool fresh = search_host(&search);
    snapshot_free(&search.host);
    return fresh;
}
