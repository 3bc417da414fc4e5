#include "cli/data/snapshot.h"

#include "cli/data/flags.h"
#include "cli/data/match.h"
#include "cli/data/now_log.h"

#include <stdlib.h>
#include <string.h>

/* collectd deletes nothing, so a device this far behind its neighbours is taken to be retired. */
#define RETIRED_S 86400
#define IDLE_FOR_S 60

/* What one file says at one moment. */
struct file_value {
    bool found;
    double value; /* a total's rate */
    int64_t time, step_s;
    int64_t patience_s; /* how old a healthy value can be */
};

/* Rows blend neighbouring samples, which turns states and PIDs into other states and PIDs. Only a
 * value that two rows agree on was really there. */
static double steady_value(struct rrd *rrd, int64_t time) {
    int64_t step_s = rrd_step_at(rrd, time - 1);
    struct bucket rows[3];
    rrd_read(rrd, RRD_MAX,
             (struct window){(time + step_s - 1) / step_s * step_s + step_s, step_s, 3}, rows);
    double value = round(rows[1].value);
    bool steady = fabs(rows[0].value - value) < 1e-6 || fabs(rows[2].value - value) < 1e-6;
    return steady && fabs(rows[1].value - value) < 1e-6 ? value : UNKNOWN;
}

/* `until` is 0 for now. `discrete`: a mean of two values would be meaningless, as for a state. */
static struct file_value file_value(const struct folder *folder, const char *prefix,
                                    const char *series, int64_t until, bool discrete) {
    struct rrd rrd;
    if (!folder_rrd(folder, prefix, series, &rrd))
        return (struct file_value){.value = UNKNOWN};
    struct file_value seen = {true, rrd.last, rrd.updated, rrd.step_s, rrd_patience_s(&rrd)};
    int64_t newest_row = rrd.updated - rrd.updated % rrd.step_s;
    if (until && until < rrd.updated) {
        int64_t row = until < newest_row ? until : newest_row;
        seen.time = until;
        seen.value =
            discrete ? steady_value(&rrd, row) : rrd_span(&rrd, RRD_AVERAGE, row - 1, row).value;
    } else if (rrd.is_rate) {
        seen.value = rrd_span(&rrd, RRD_AVERAGE, newest_row - 1, newest_row).value;
    }
    rrd_release(&rrd);
    return seen;
}

/* The text of the info file with this prefix that was current then. */
static void info_text(const struct folder *folder, const struct names *files, const char *prefix,
                      int64_t until, char text[NAME_SIZE]) {
    int64_t best = -1;
    for (size_t i = 0; i < files->count; i++) {
        if (!text_starts(files->items[i], prefix))
            continue;
        struct file_value seen = file_value(folder, "", files->items[i], until, false);
        int64_t rank = isnan(seen.value) ? 0 : seen.time;
        if (seen.found && rank > best) {
            best = rank;
            text_printable(text, NAME_SIZE, files->items[i] + strlen(prefix));
        }
    }
}

static int64_t until_of(const struct snapshot *host) {
    return host->past ? host->time : 0;
}

/* The value, unless its series stopped while the device's state went on. */
static double current(struct file_value seen, const struct accelerator *device) {
    bool answers = device->state == STATE_OK || device->state == STATE_WARNING ||
                   device->state == STATE_CRITICAL;
    int64_t allowed_s = seen.patience_s + (device->stale && answers ? CACHE_SPREAD_S : 0);
    if (!answers && device->state != STATE_UNKNOWN)
        allowed_s = seen.step_s / 2;
    return seen.time >= device->updated - allowed_s ? seen.value : UNKNOWN;
}

static bool is_discrete(enum series_id id) {
    return id == SERIES_STATE || id == SERIES_XID_LAST || id == SERIES_PSTATE ||
           id == SERIES_PCIE_GENERATION || id == SERIES_PCIE_WIDTH || id == SERIES_PCIE_WIDTH_MAX ||
           id == SERIES_PCIE_GENERATION_MAX;
}

static void load_values(const struct snapshot *host, const struct folder *folder,
                        const bool wanted[SERIES_COUNT], struct accelerator *device) {
    struct file_value seen[SERIES_COUNT], heartbeat = {0};
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        seen[id] = wanted[id] ? file_value(folder, "", device_series[id].name, until_of(host),
                                           is_discrete(id))
                              : (struct file_value){.value = UNKNOWN};
        if (id == SERIES_STATE || (!seen[SERIES_STATE].found && seen[id].time > heartbeat.time))
            heartbeat = seen[id];
    }
    device->state = state_of(seen[SERIES_STATE].value);
    device->updated = device->state_time = heartbeat.time;
    device->step_s = heartbeat.step_s;
    device->age_s = host->time > heartbeat.time ? host->time - heartbeat.time : 0;
    device->stale = device->age_s > heartbeat.patience_s;
    device->state_is_fresh = seen[SERIES_STATE].found && !device->stale;
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        device->has[id] = seen[id].found;
        device->errors[id] = UNKNOWN;
        device->values[id] = current(seen[id], device);
        if (device->stale && !isnan(device->values[id]) &&
            host->time - seen[id].time > device->age_s)
            device->age_s = host->time - seen[id].time;
    }
}

static const bool in_summary[SERIES_COUNT] = {[SERIES_STATE] = true,
                                              [SERIES_UTILIZATION] = true,
                                              [SERIES_MEMORY_USED] = true,
                                              [SERIES_MEMORY_TOTAL] = true,
                                              [SERIES_POWER] = true,
                                              [SERIES_TEMP_CORE] = true,
                                              [SERIES_ECC_SINCE_LOAD] = true,
                                              [SERIES_XID_LAST] = true,
                                              [SERIES_THROTTLE_THERMAL] = true,
                                              [SERIES_THROTTLE_HARDWARE] = true};

const char *snapshot_summary_files(void) {
    return "@(" PLUGIN_DEVICE "|" PLUGIN_BACKEND ")-*/@(gauge-@(state|xid_last|pcie_width*)|"
           "percent-@(utilization|engine_*)|memory-used|bytes-memory_total|power-draw|"
           "temperature-@(core|hotspot)|bool-throttle_@(thermal|hardware)|errors-@(xid|resets)|"
           "count-@(ecc_uncorrected|links_down|processes|allocations))";
}

/* A pause between two batches is not idleness, nor is work that utilization leaves out. */
static bool has_been_idle(const struct folder *folder, const struct accelerator *device) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (device_series[id].group == GROUP_ENGINES && id != SERIES_ENGINE_CTRL_CPU &&
            device->values[id] >= 5)
            return false;
    struct rrd rrd;
    if (!(device->values[SERIES_UTILIZATION] < 1) ||
        !folder_rrd(folder, "", device_series[SERIES_UTILIZATION].name, &rrd))
        return false;
    struct bucket peak = rrd_span(&rrd, RRD_MAX, device->updated - IDLE_FOR_S, device->updated);
    rrd_release(&rrd);
    return peak.value < 5 && peak.known_s >= IDLE_FOR_S / 2.0;
}

static void load_one(const struct snapshot *host, const struct folder *folder, enum series_id id,
                     struct accelerator *device) {
    struct file_value seen =
        file_value(folder, "", device_series[id].name, until_of(host), is_discrete(id));
    device->has[id] = seen.found;
    device->values[id] = current(seen, device);
}

/* A thousand hosts have many files, so each is opened only where it can change the row. */
static void load_summary(const struct snapshot *host, const struct folder *folder,
                         struct accelerator *device) {
    load_values(host, folder, in_summary, device);
    double load = device->values[SERIES_UTILIZATION];
    if (!device->has[SERIES_TEMP_CORE])
        load_one(host, folder, SERIES_TEMP_HOTSPOT, device);
    /* A link that is down with no state is down for its peer's sake. */
    if (device->state >= STATE_WARNING)
        load_one(host, folder, SERIES_LINKS_DOWN, device);
    if (device->has[SERIES_XID_LAST])
        errors_count(folder, SERIES_XID, host->time, device);
    else
        errors_count(folder, SERIES_RESETS, host->time, device);
    if (load >= BUSY_PERCENT) {
        load_one(host, folder, SERIES_PCIE_WIDTH, device);
        return;
    }
    load_one(host, folder, SERIES_PROCESSES, device);
    load_one(host, folder, SERIES_ALLOCATIONS, device);
    if (!(device->values[SERIES_PROCESSES] > 0 || device->values[SERIES_ALLOCATIONS] > 0))
        return;
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (device_series[id].group == GROUP_ENGINES)
            load_one(host, folder, id, device);
    device->idle = has_been_idle(folder, device);
}

static void load_state(const struct snapshot *host, const struct folder *folder,
                       struct accelerator *device) {
    load_values(host, folder, (const bool[SERIES_COUNT]){[SERIES_STATE] = true}, device);
    if (device->state >= STATE_WARNING && device->state != STATE_UNKNOWN) /* to say why */
        load_summary(host, folder, device);
}

static void load_everything(const struct snapshot *host, const struct folder *folder,
                            struct accelerator *device) {
    struct names files = folder_list(folder, "", ".rrd");
    for (size_t i = 0; i < files.count; i++) {
        enum series_id id = series_find(files.items[i]);
        if (id < SERIES_COUNT)
            device->listed[id] = true;
    }
    load_values(host, folder, device->listed, device);
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (device->has[id] && counts_errors(id))
            errors_count(folder, id, host->time, device);
    for (enum info kind = 0; kind < INFO_SERIES_COUNT; kind++) {
        char prefix[NAME_SIZE];
        text_format(prefix, sizeof prefix, "gauge-%s", info_prefixes[kind]);
        info_text(folder, &files, prefix, until_of(host), device->info[kind]);
    }
    for (size_t i = 0; i < files.count; i++)
        if (text_starts(files.items[i], "gauge-" COUNTER_PREFIX)) {
            struct counter_value *counter = APPEND(device->counters, device->counter_count);
            text_printable(counter->series, sizeof counter->series, files.items[i]);
            counter->value =
                current(file_value(folder, "", files.items[i], until_of(host), false), device);
        }
    free(files.items);
    device->idle = has_been_idle(folder, device);
}

/* False if it has no readable file. */
static bool load_device(const struct snapshot *host, const struct folder *parent, const char *entry,
                        enum snapshot_depth depth, struct accelerator *device) {
    static void (*const loaders[])(const struct snapshot *, const struct folder *,
                                   struct accelerator *) = {
        [DEPTH_ALL] = load_everything, [DEPTH_SUMMARY] = load_summary, [DEPTH_STATES] = load_state};
    struct folder folder;
    *device = (struct accelerator){0};
    text_format(device->folder, sizeof device->folder, PLUGIN_DEVICE "%s", entry);
    text_printable(device->name, sizeof device->name, strchr(entry, '-') + 1);
    if (!folder_open(&folder, parent, "", device->folder))
        return false;
    loaders[depth](host, &folder, device);
    flags_raise(&folder, device);
    folder_close(&folder);
    if (!device->step_s)
        free(device->counters);
    return device->step_s > 0;
}

struct accelerator *snapshot_device(const struct snapshot *host, const char *name) {
    for (size_t i = 0; i < host->device_count; i++) {
        size_t length = strlen(host->devices[i].name);
        if (text_starts(name, host->devices[i].name) && strchr("_-", name[length]))
            return &host->devices[i];
    }
    return NULL;
}

static void load_part(struct snapshot *host, const struct folder *parent, const char *entry) {
    struct accelerator part, *device = snapshot_device(host, strchr(entry, '-') + 1);
    if (!device || !load_device(host, parent, entry, DEPTH_ALL, &part))
        return;
    bool any = false;
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        any |= !isnan(part.values[id]);
    if (any && (!part.stale || (device->stale && part.updated >= device->updated - CACHE_SPREAD_S)))
        *APPEND(device->parts, device->part_count) = part;
    else
        free(part.counters);
}

static void load_process(struct snapshot *host, const struct folder *folder, const char *command,
                         const struct accelerator *device, struct process_row process) {
    double *values = process.values;
    struct file_value number =
        file_value(folder, process_series[PROCESS_NUMBER].name, command, until_of(host), false);
    /* Most of the files are of processes that ended long ago. */
    if (!(round(number.value) > 0) ||
        number.time < device->updated - number.patience_s - CACHE_SPREAD_S)
        return;
    process.lags = isnan(current(number, device));
    for (enum process_series_id id = 0; id < PROCESS_SERIES_COUNT; id++) {
        struct file_value seen =
            file_value(folder, process_series[id].name, command, until_of(host), id == PROCESS_PID);
        bool with_number = process.lags && seen.time >= number.time - CACHE_SPREAD_S;
        values[id] = with_number ? seen.value : current(seen, device);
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

static bool is_current(const struct snapshot *host, const struct folder *folder, const char *prefix,
                       const char *text, const struct accelerator *device) {
    struct file_value seen = file_value(folder, prefix, text, until_of(host), false);
    return seen.value > 0 && seen.time >= device->updated - seen.patience_s - CACHE_SPREAD_S;
}

/* A job's series say which devices and users it has. Where two jobs fit, neither is named. */
static void name_job(struct snapshot *host, const struct folder *parent, const char *entry) {
    struct folder folder;
    if (!folder_open(&folder, parent, PLUGIN_DEVICE, entry))
        return;
    const char *job = strchr(entry, '-') + 1;
    struct names devices = folder_list(&folder, "gauge-" JOB_DEVICE_PREFIX, ".rrd");
    bool runs = false;
    for (size_t i = 0; !runs && i < devices.count; i++) {
        const struct accelerator *device = snapshot_device(host, devices.items[i]);
        runs = device &&
               is_current(host, &folder, "gauge-" JOB_DEVICE_PREFIX, devices.items[i], device);
    }
    free(devices.items);
    for (size_t i = 0; runs && i < host->process_count; i++) {
        struct process_row *process = &host->processes[i];
        const struct accelerator *device = snapshot_device(host, process->device);
        if (is_current(host, &folder, "gauge-" JOB_DEVICE_PREFIX, process->device, device) &&
            is_current(host, &folder, "gauge-" JOB_USER_PREFIX, process->user, device))
            text_printable(process->job, sizeof process->job, *process->job ? NAME_UNKNOWN : job);
    }
    folder_close(&folder);
}

static void load_backend(struct snapshot *host, const struct folder *parent, const char *entry,
                         int64_t newest) {
    struct folder folder;
    if (!folder_open(&folder, parent, PLUGIN_DEVICE, entry))
        return;
    struct file_value seen =
        file_value(&folder, "", backend_series[BACKEND_STATE].name, until_of(host), true);
    folder_close(&folder);
    if (!seen.found || seen.time < newest - seen.patience_s - CACHE_SPREAD_S)
        return;
    struct backend_state *backend = APPEND(host->backends, host->backend_count);
    text_printable(backend->name, sizeof backend->name, strchr(entry, '-') + 1);
    backend->state = state_of(seen.value);
    backend->updated = seen.time;
    backend->stale = host->time - seen.time > seen.patience_s;
}

/* Gives the time of the newest device. */
static int64_t drop_retired(struct snapshot *host) {
    int64_t newest = 0;
    for (size_t i = 0; i < host->device_count; i++)
        newest = (int64_t)max_u64(newest, min_u64(host->devices[i].updated, host->time));
    size_t kept = 0;
    for (size_t i = 0; i < host->device_count; i++)
        if (host->devices[i].updated >= newest - RETIRED_S)
            host->devices[kept++] = host->devices[i];
        else
            free(host->devices[i].counters);
    host->device_count = kept;
    return newest;
}

static bool is_held(const struct snapshot *host, const struct accelerator *device) {
    for (size_t i = 0; i < host->process_count; i++)
        if (snapshot_device(host, host->processes[i].device) == device)
            return true;
    return device->values[SERIES_PROCESSES] > 0;
}

static void load_files(struct snapshot *host, const struct folder *folder,
                       enum snapshot_depth depth) {
    struct names entries = folder_list(folder, PLUGIN_DEVICE, "");
    struct accelerator device;
    for (size_t i = 0; i < entries.count; i++)
        if (is_of(entries.items[i], PLUGIN_DEVICE) &&
            load_device(host, folder, entries.items[i], depth, &device))
            *APPEND(host->devices, host->device_count) = device;
    int64_t newest = drop_retired(host);
    for (size_t i = 0; i < entries.count; i++)
        if (is_of(entries.items[i], PLUGIN_BACKEND))
            load_backend(host, folder, entries.items[i], newest);
        else if (depth == DEPTH_ALL && is_of(entries.items[i], PLUGIN_PART))
            load_part(host, folder, entries.items[i]);
        else if (depth == DEPTH_ALL && is_of(entries.items[i], PLUGIN_PROCESS))
            load_processes(host, folder, entries.items[i]);
    drop_ended(host);
    for (size_t i = 0; host->process_count && i < entries.count; i++)
        if (is_of(entries.items[i], PLUGIN_JOB))
            name_job(host, folder, entries.items[i]);
    free(entries.items);
}

static void choose_processes(struct snapshot *host, struct snapshot_scope scope) {
    size_t kept = 0;
    for (size_t i = 0; i < host->process_count; i++) {
        struct process_row process = host->processes[i];
        process.held_idle = snapshot_device(host, process.device)->held_idle;
        if (name_is_reserved(process.job))
            *process.job = '\0';
        if (user_matches(scope.user, process.user) && job_matches(scope.job, process.job))
            host->processes[kept++] = process;
    }
    host->process_count = kept;
}

void snapshot_load(struct snapshot *host, const struct folder *root, const char *name,
                   struct snapshot_scope scope) {
    *host = (struct snapshot){.time = scope.until ? scope.until : time(NULL), .past = scope.until};
    text_copy(host->folder, sizeof host->folder, name);
    text_printable(host->name, sizeof host->name, name);
    struct folder folder;
    if (folder_open(&folder, root, "", name)) {
        load_files(host, &folder, scope.depth);
        folder_close(&folder);
    }
    if (scope.journal && !host->past)
        now_log_add(host, scope.journal, scope.depth == DEPTH_ALL);
    for (size_t i = 0; i < host->device_count; i++) {
        struct accelerator *device = &host->devices[i];
        device->held_idle = device->idle && is_held(host, device);
        device->idle &= device->held_idle || device->values[SERIES_ALLOCATIONS] > 0;
    }
    choose_processes(host, scope);
}

void snapshot_free(struct snapshot *host) {
    for (size_t i = 0; i < host->device_count; i++) {
        for (size_t part = 0; part < host->devices[i].part_count; part++)
            free(host->devices[i].parts[part].counters);
        free(host->devices[i].parts);
        free(host->devices[i].counters);
    }
    free(host->devices);
    free(host->processes);
    free(host->backends);
    *host = (struct snapshot){0};
}

bool snapshot_has_data(const struct snapshot *host) {
    for (size_t i = 0; i < host->device_count; i++)
        for (enum series_id id = 0; id < SERIES_COUNT; id++)
            if (!isnan(host->devices[i].values[id]))
                return true;
    return false;
}

double accelerator_temperature(const struct accelerator *device) {
    return device->values[device->has[SERIES_TEMP_CORE] ? SERIES_TEMP_CORE : SERIES_TEMP_HOTSPOT];
}

double accelerator_memory_percent(const struct accelerator *device) {
    const double *values = device->values;
    return device->has[SERIES_MEMORY_PERCENT]
               ? values[SERIES_MEMORY_PERCENT]
               : values[SERIES_MEMORY_USED] / values[SERIES_MEMORY_TOTAL] * 100;
}

double accelerator_free(const struct accelerator *device) {
    const double *values = device->values;
    if (device->stale || device->state > STATE_ASLEEP || values[SERIES_ALLOCATIONS] > 0 ||
        values[SERIES_PROCESSES] > 0 || values[SERIES_UTILIZATION] >= BUSY_PERCENT)
        return 0;
    return device->state == STATE_ASLEEP || values[SERIES_PROCESSES] == 0 ? 1 : UNKNOWN;
}
