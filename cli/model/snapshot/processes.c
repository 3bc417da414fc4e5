#include "cli/model/snapshot/processes.h"

#include <stdlib.h>
#include <string.h>

static void load_process(struct snapshot *host, const struct folder *folder, const char *command,
                         const struct accelerator *device, struct process_row process) {
    double *values = process.values;
    struct file_value number =
        file_value(folder, process_series[PROCESS_NUMBER].name, command, until_of(host), false);
    /* Most of the files are of processes that ended long ago. */
    if (!(round(number.value) > 0) ||
        number.time < device->updated - number.patience_s - CACHE_SPREAD_S)
        return;
    process.lags = isnan(value_if_current(number, device)) ||
                   number.time < device->updated - patience_for(number.step_s);
    for (enum process_series_id id = 0; id < PROCESS_SERIES_COUNT; id++) {
        struct file_value seen =
            file_value(folder, process_series[id].name, command, until_of(host), id == PROCESS_PID);
        bool with_number = process.lags && seen.time >= number.time - CACHE_SPREAD_S;
        values[id] = with_number ? seen.value : value_if_current(seen, device);
    }
    values[PROCESS_NUMBER] = round(values[PROCESS_NUMBER]);
    text_printable(process.command, sizeof process.command, command);
    *APPEND(host->processes, host->process_count) = process;
}

static void load_processes(struct snapshot *host, const struct folder *parent, const char *entry) {
    char instance[FILE_NAME_SIZE], *user = instance;
    text_printable(instance, sizeof instance, strchr(entry, '-') + 1);
    const char *device_name = text_cut(&user, '-');
    const struct accelerator *device = snapshot_device(host, device_name);
    struct folder folder;
    if (!device || !folder_open(&folder, parent, PLUGIN_DEVICE, entry))
        return;
    struct process_row process = {.stale = device->stale};
    text_copy(process.device, sizeof process.device, device_name);
    text_copy(process.user, sizeof process.user, user);
    struct names commands = folder_list(&folder, process_series[PROCESS_NUMBER].name, ".rrd");
    for (size_t i = 0; i < commands.count; i++)
        load_process(host, &folder, commands.items[i], device, process);
    free(commands.items);
    folder_close(&folder);
}

/* A write cache flushes each file at its own time. So files that lag are of running processes if
 * the device counts more than the others account for. */
static bool has_ended(const struct snapshot *host, const struct process_row *process) {
    const struct accelerator *device = snapshot_device(host, process->device);
    double counted = 0;
    for (size_t i = 0; process->lags && i < host->process_count; i++)
        if (!host->processes[i].lags && snapshot_device(host, host->processes[i].device) == device)
            counted += host->processes[i].values[PROCESS_NUMBER];
    return process->lags && !(round(device->values[SERIES_PROCESSES]) > counted);
}

static void drop_ended(struct snapshot *host) {
    struct process_row *running = NULL;
    size_t count = 0;
    for (size_t i = 0; i < host->process_count; i++)
        if (!has_ended(host, &host->processes[i]))
            *APPEND(running, count) = host->processes[i];
    free(host->processes);
    host->processes = running;
    host->process_count = count;
}

bool job_series_is_current(const struct snapshot *host, const struct folder *job,
                           const char *prefix, const char *text, const struct accelerator *device) {
    struct file_value seen = file_value(job, prefix, text, until_of(host), false);
    return seen.value > 0 && seen.time >= device->updated - seen.patience_s - CACHE_SPREAD_S;
}

static void name_processes(struct snapshot *host, const char *device, const char *user,
                           const char *job) {
    for (size_t i = 0; i < host->process_count; i++) {
        struct process_row *process = &host->processes[i];
        if (strcmp(process->user, user) == 0 && strcmp(process->device, device) == 0)
            text_printable(process->job, sizeof process->job, *process->job ? NAME_UNKNOWN : job);
    }
}

/* A job's series say which devices and users it has. Where two jobs fit, neither is named. */
static void name_job(struct snapshot *host, const struct folder *parent, const char *entry) {
    static const char of_device[] = "gauge-" JOB_DEVICE_PREFIX,
                      of_user[] = "gauge-" JOB_USER_PREFIX;
    struct folder folder;
    if (!folder_open(&folder, parent, PLUGIN_DEVICE, entry))
        return;
    struct names devices = folder_list(&folder, of_device, ".rrd");
    for (size_t i = 0; i < devices.count; i++) {
        const struct accelerator *device = snapshot_device(host, devices.items[i]);
        if (!device || !job_series_is_current(host, &folder, of_device, devices.items[i], device))
            continue;
        struct names users = folder_list(&folder, of_user, ".rrd");
        for (size_t j = 0; j < users.count; j++)
            if (job_series_is_current(host, &folder, of_user, users.items[j], device))
                name_processes(host, devices.items[i], users.items[j], strchr(entry, '-') + 1);
        free(users.items);
    }
    free(devices.items);
    folder_close(&folder);
}

void snapshot_read_processes(struct snapshot *host, const struct folder *folder,
                             const struct names *entries) {
    for (size_t i = 0; i < entries->count; i++)
        if (is_of(entries->items[i], PLUGIN_PROCESS))
            load_processes(host, folder, entries->items[i]);
    drop_ended(host);
    for (size_t i = 0; host->process_count && i < entries->count; i++)
        if (is_of(entries->items[i], PLUGIN_JOB))
            name_job(host, folder, entries->items[i]);
}
