#include "cli/model/snapshot/from_journal.h"

#include "cli/journal/files.h"
#include "cli/match.h"
#include "cli/model/incidents/from_journal.h"
#include "plugin/schema/condition.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_INTERVAL_S 10
#define LONGEST_INTERVAL_S 1e9

struct now_log {
    struct snapshot *host;
    bool fresh;
    struct process_row *processes;
    size_t count;
};

/* Version 0.1.0 had neither a writer nor levels. RRD files keep an Xid for longer than an hour. */
static void take_level(struct accelerator *device, const struct journal_record *record,
                       enum series_id id, double value) {
    if (id == SERIES_TEMP_CORE && !device->has[id] && device->has[SERIES_TEMP_HOTSPOT])
        id = SERIES_TEMP_HOTSPOT;
    if (!isnan(value) || (*record->writer && id != SERIES_XID_LAST))
        device->values[id] = value;
    if (!isnan(value))
        device->has[id] = device->listed[id] = true;
}

static void take_levels(struct accelerator *device, const struct journal_record *record) {
#define TAKE_LEVEL(name, series) take_level(device, record, series, record->name);
    JOURNAL_LEVELS(TAKE_LEVEL)
    double percent = record->memory / record->memory_total * 100;
    if (device->has[SERIES_MEMORY_PERCENT] && isfinite(percent))
        device->values[SERIES_MEMORY_PERCENT] = percent;
    if (*record->writer)
        memset(device->flags, 0, sizeof device->flags);
    char flags[256];
    text_copy(flags, sizeof flags, record->flags);
    for (char *rest = flags; *rest;) {
        const char *name = text_cut(&rest, ',');
        for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
            device->flags[flag] |= strcmp(name, flag_sources[flag].name) == 0;
    }
}

/* Whether it has a better claim to the present than what the RRD files had at that time. */
static bool is_nearer(const struct snapshot *host, const struct journal_record *record,
                      int64_t updated) {
    return llabs(host->time - record->time) <= llabs(host->time - updated);
}

static void take_state(struct now_log *log, const struct journal_record *record) {
    struct snapshot *host = log->host;
    double interval = record->interval > 0 ? record->interval : USUAL_INTERVAL_S;
    int64_t step_s = (int64_t)ceil(fmin(interval, LONGEST_INTERVAL_S)),
            patience_s = patience_for(step_s);
    bool fresh = llabs(host->time - record->time) <= patience_s;
    if (*record->backend) {
        struct backend_state *backend = snapshot_add_backend(host, record->backend);
        if (!fresh && backend->updated && !is_nearer(host, record, backend->updated))
            return;
        backend->state = state_of(record->state);
        backend->updated = record->time;
        backend->stale = !fresh;
        text_copy(backend->reason, sizeof backend->reason, record->reason);
        return;
    }
    struct accelerator *device = snapshot_add_device(host, record->device);
    log->fresh |= fresh;
    bool stopped =
        state_of(record->state) != device->state && !state_answers(state_of(record->state));
    if (!device->step_s || (fresh && (device->stale || stopped))) {
        accelerator_forget_values(device);
        device->step_s = step_s;
        accelerator_set_time(device, record->time, host->time, patience_s);
        take_levels(device, record);
    } else if (fresh) {
        take_levels(device, record);
    } else if (llabs(record->time - device->updated) <= step_s) { /* so no cache is to blame */
        accelerator_set_time(device, device->updated, host->time, patience_s);
    }
    if (fresh || is_nearer(host, record, device->updated)) {
        device->state = state_of(record->state);
        device->values[SERIES_STATE] = record->state;
        device->state_time = record->time;
        device->state_is_fresh = fresh;
    }
    if (device->state == state_of(record->state))
        text_copy(device->reason, sizeof device->reason, record->reason);
}

static void take_process(struct now_log *log, const struct journal_record *record) {
    struct process_row *process = APPEND(log->processes, log->count);
    text_copy(process->device, NAME_SIZE, record->device);
    text_copy(process->user, sizeof process->user, record->user);
    text_copy(process->job, sizeof process->job, record->job);
    text_copy(process->command, NAME_SIZE, record->command);
    process->values[PROCESS_PID] = record->pid;
    process->values[PROCESS_NUMBER] = isnan(record->count) ? 1 : record->count;
    process->values[PROCESS_MEMORY] = record->memory;
    process->values[PROCESS_UTILIZATION] = process->values[PROCESS_POWER] = UNKNOWN;
}

static void take_pod(const struct journal_record *use, void *pods) {
    pods_note(pods, use->job, use->account, use->name);
}

static void take_record(const struct journal_record *record, void *context) {
    struct now_log *log = context;
    if (record->kind == JOURNAL_USE)
        take_pod(record, &log->host->pods);
    else if ((*record->device || *record->backend) && record->kind == JOURNAL_STATE)
        take_state(log, record);
    else if (*record->device)
        take_process(log, record);
}

/* Whether the row from RRD files sums this process of the journal. */
static bool is_summed_in(const struct process_row *process, const struct process_row *row) {
    char command[NAME_SIZE];
    if (strcmp(process->device, row->device) != 0 ||
        (*process->user && !user_matches(process->user, row->user)))
        return false;
    name_field(command, "", process->command);
    return strcmp(command, row->command) == 0 ||
           process->values[PROCESS_PID] == row->values[PROCESS_PID];
}

/* Only RRD files have load and power. They are a process's own if its row sums no other. */
static void take_loads(struct now_log *log, const struct process_row *row) {
    struct process_row *match = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < log->count; i++)
        if (is_summed_in(&log->processes[i], row)) {
            match = &log->processes[i];
            matches++;
        }
    if (matches != 1 || row->stale || match->values[PROCESS_NUMBER] != row->values[PROCESS_NUMBER])
        return;
    match->values[PROCESS_UTILIZATION] = row->values[PROCESS_UTILIZATION];
    match->values[PROCESS_POWER] = row->values[PROCESS_POWER];
    if (!*match->user)
        text_copy(match->user, sizeof match->user, row->user);
}

void snapshot_read_now(struct snapshot *host, const struct tree *tree, bool processes) {
    struct now_log log = {.host = host};
    unsigned kinds = JOURNAL_STATE | (processes ? JOURNAL_PROCESS | JOURNAL_USE : 0);
    journal_read_now(tree->journal, host->of, (struct journal_query){kinds, take_record, &log});
    if (log.fresh) {
        for (size_t i = 0; i < host->process_count; i++)
            take_loads(&log, &host->processes[i]);
        free(host->processes);
        host->processes = NULL;
        host->process_count = 0;
        for (size_t i = 0; i < log.count; i++)
            if (snapshot_device(host, log.processes[i].device))
                *APPEND(host->processes, host->process_count) = log.processes[i];
    }
    free(log.processes);
}

static struct accelerator *past_device(struct snapshot *host, const char *name) {
    struct accelerator *device = snapshot_add_device(host, name);
    if (!device->step_s || device->stale) {
        accelerator_forget_values(device);
        device->step_s = USUAL_INTERVAL_S;
        accelerator_set_time(device, host->time, host->time, 0);
    }
    device->state_time = host->time;
    device->state_is_fresh = true;
    return device;
}

/* A device that was read was well, unless an incident says otherwise. */
static void take_span(const struct journal_record *record, void *context) {
    struct snapshot *host = context;
    if (record->from > host->time || record->to < host->time)
        return;
    struct accelerator *device = past_device(host, record->device);
    if (device->state >= STATE_WARNING)
        device->values[SERIES_STATE] = device->state = STATE_OK;
}

static void take_episode(struct accelerator *device, const struct incident *it) {
    const struct condition *condition = condition_of_type(it->type);
    for (enum flag flag = 0; condition && flag < FLAG_COUNT; flag++) {
        const struct flag_source *source = &flag_sources[flag];
        if (condition->series[1] == NO_SERIES)
            device->flags[flag] |= source->series == condition->series[0];
        else
            device->flags[flag] |= strstr(it->text, source->words) != NULL;
    }
    if (incident_is(it, EVENT_PCIE_WIDTH))
        device->values[SERIES_PCIE_WIDTH] = it->code;
}

static void take_incident(struct snapshot *host, const struct incident *it) {
    bool lasts = it->to >= host->time, is_state = incident_is(it, EVENT_STATE);
    if (text_starts(it->device, BACKEND_PREFIX)) {
        if (!lasts)
            return;
        struct backend_state *backend =
            snapshot_add_backend(host, it->device + strlen(BACKEND_PREFIX));
        backend->state = state_of(it->code);
        backend->updated = host->time;
        backend->stale = false;
        text_copy(backend->reason, sizeof backend->reason, it->text);
        return;
    }
    struct accelerator *device =
        is_state && lasts ? past_device(host, it->device) : snapshot_device(host, it->device);
    if (!device)
        return;
    device->flags[FLAG_RESET] |= incident_is(it, EVENT_RESET);
    if (incident_is(it, EVENT_XID)) {
        device->flags[FLAG_XID] = true;
        device->values[SERIES_XID_LAST] = it->code;
    } else if (is_state && lasts) {
        device->values[SERIES_STATE] = device->state = state_of(it->code);
        text_copy(device->reason, sizeof device->reason, it->text);
    } else if (lasts) {
        take_episode(device, it);
    }
}

void snapshot_read_past(struct snapshot *host, const struct tree *tree) {
    struct incidents found = {0};
    journal_read(tree->journal, host->of, host->time, host->time,
                 (struct journal_query){JOURNAL_DEVICE, take_span, host});
    if (host->process_count)
        journal_read(tree->journal, host->of, host->time, host->time,
                     (struct journal_query){JOURNAL_USE, take_pod, &host->pods});
    incidents_read_journal(&found, NULL, tree->journal, host->of,
                           (struct period){host->time - FLAGGED_FOR_S, host->time}, SEVERITY_OKAY);
    for (size_t i = 0; i < found.count; i++)
        take_incident(host, &found.items[i]);
    free(found.items);
}
