#include "cli/model/snapshot/load.h"

#include "cli/match.h"
#include "cli/model/snapshot/from_journal.h"
#include "cli/model/snapshot/from_rrd.h"

static bool is_held(const struct snapshot *host, const struct accelerator *device) {
    for (size_t i = 0; i < host->process_count; i++)
        if (snapshot_device(host, host->processes[i].device) == device)
            return true;
    return device->values[SERIES_PROCESSES] > 0;
}

static void choose_processes(struct snapshot *host, struct snapshot_scope scope) {
    size_t kept = 0;
    for (size_t i = 0; i < host->process_count; i++) {
        struct process_row process = host->processes[i];
        process.held_idle = snapshot_device(host, process.device)->held_idle;
        if (name_is_reserved(process.job))
            *process.job = '\0';
        if (user_matches(scope.user, process.user) &&
            pods_match(&host->pods, scope.job, process.job)) {
            text_copy(process.job, sizeof process.job, pods_title(&host->pods, process.job));
            host->processes[kept++] = process;
        }
    }
    host->process_count = kept;
}

/* An old now.log is often a copy that is gathered now and then, beside RRD files that are live. */
static void warn_of_old_journal(const struct snapshot *host) {
    if (host->device_count && host->devices->stale && *host->folder)
        warn_once("a now.log is not fresh; with --journal none, the RRD files are read instead");
}

static struct snapshot snapshot_new(const struct host *of, const char *folder, int64_t until) {
    return (struct snapshot){.of = of,
                             .name = of->name,
                             .folder = folder,
                             .time = until ? until : time(NULL),
                             .past = until};
}

static void read_rrd(struct snapshot *host, const struct tree *tree, enum snapshot_depth depth) {
    struct folder folder;
    if (folder_open(&folder, &tree->root, "", host->folder))
        snapshot_read_rrd(host, &folder, depth);
    folder_close(&folder);
}

void snapshot_load(struct snapshot *host, const struct tree *tree, const struct host *of,
                   struct snapshot_scope scope) {
    *host = snapshot_new(of, of->rrd, scope.until);
    if (!host->past && scope.depth != DEPTH_ALL)
        snapshot_read_now(host, tree, false);
    host->from_journal = host->device_count || host->backend_count;
    if (host->from_journal)
        warn_of_old_journal(host);
    else
        read_rrd(host, tree, scope.depth);
    if (host->past && *of->old_rrd && !snapshot_has_data(host)) {
        snapshot_free(host);
        *host = snapshot_new(of, of->old_rrd, scope.until);
        read_rrd(host, tree, scope.depth);
    }
    if (host->past)
        snapshot_read_past(host, tree);
    else if (scope.depth == DEPTH_ALL)
        snapshot_read_now(host, tree, true);
    for (size_t i = 0; i < host->device_count; i++) {
        struct accelerator *device = &host->devices[i];
        device->held_idle = device->flags[FLAG_IDLE] && is_held(host, device);
        device->flags[FLAG_POWER_CAP] &= !device->stale && scope.depth == DEPTH_ALL;
        /* A link that is down with no state is down for its peer's sake. */
        device->flags[FLAG_LINK] &= device->state >= STATE_WARNING || scope.depth == DEPTH_ALL;
    }
    choose_processes(host, scope);
}
