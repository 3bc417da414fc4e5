#include "cli/data/now_log.h"

#include "cli/data/journal.h"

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

/* One that has no RRD file. */
static struct accelerator *add_device(struct snapshot *host, const char *name) {
    struct accelerator *device = APPEND(host->devices, host->device_count);
    text_copy(device->name, sizeof device->name, name);
    text_join(device->folder, sizeof device->folder, PLUGIN_DEVICE, '-', name);
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        device->values[id] = device->errors[id] = UNKNOWN;
    return device;
}

static void take_state(struct now_log *log, const struct journal_record *record) {
    struct snapshot *host = log->host;
    double interval = record->interval > 0 ? record->interval : USUAL_INTERVAL_S;
    int64_t step_s = (int64_t)ceil(fmin(interval, LONGEST_INTERVAL_S));
    int64_t age_s = later(0, host->time - record->time);
    bool fresh = age_s <= 3 * step_s + 2;
    struct accelerator *device = snapshot_device(host, record->device);
    log->fresh |= fresh;
    if (!device || strcmp(device->name, record->device) != 0) {
        device = add_device(host, record->device);
        device->step_s = step_s;
        device->updated = record->time;
        device->age_s = age_s;
        device->stale = !fresh;
    }
    if (record->time >= device->updated) {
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
    const char *part = record->part;
    if (*part && !text_starts(part, record->device))
        text_join(process->device, NAME_SIZE, record->device, '_', part);
    else
        text_copy(process->device, NAME_SIZE, *part ? part : record->device);
    text_copy(process->user, NAME_SIZE, record->user);
    text_copy(process->job, NAME_SIZE, record->job);
    text_copy(process->command, NAME_SIZE, record->command);
    process->values[PROCESS_PID] = record->pid;
    process->values[PROCESS_NUMBER] = isnan(record->count) ? 1 : record->count;
    process->values[PROCESS_MEMORY] = record->memory;
    process->values[PROCESS_UTILIZATION] = process->values[PROCESS_POWER] = UNKNOWN;
}

static void take_record(const struct journal_record *record, void *log) {
    if (*record->device && record->kind == JOURNAL_STATE)
        take_state(log, record);
    else if (*record->device)
        take_process(log, record);
}

/* Whether the row from RRD files sums this process of the journal. */
static bool is_summed_in(const struct process_row *process, const struct process_row *row) {
    char command[NAME_SIZE];
    if (strcmp(process->device, row->device) != 0 ||
        (*process->user && strcmp(process->user, row->user) != 0))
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
    text_copy(match->user, NAME_SIZE, row->user);
}

static int by_name(const void *a, const void *b) {
    return strverscmp(((const struct accelerator *)a)->name, ((const struct accelerator *)b)->name);
}

void now_log_add(struct snapshot *host, const struct tree *tree, bool processes) {
    struct now_log log = {.host = host};
    size_t known = host->device_count;
    unsigned kinds = JOURNAL_STATE | (processes ? JOURNAL_PROCESS : 0);
    journal_read_now(tree, host->folder, (struct journal_query){kinds, take_record, &log});
    if (host->device_count > known)
        qsort(host->devices, host->device_count, sizeof *host->devices, by_name);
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
