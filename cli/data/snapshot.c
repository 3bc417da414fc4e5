#include "cli/data/snapshot.h"

#include <stdlib.h>
#include <string.h>

/* How far apart a write cache may leave the files of one device. */
#define CACHE_SPREAD_S 300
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

static enum state state_of(double value) {
    return value >= 0 && value < STATE_UNKNOWN && value == floor(value) ? (enum state)value
                                                                        : STATE_UNKNOWN;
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
           id == SERIES_PCIE_GENERATION || id == SERIES_PCIE_WIDTH;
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
    device->updated = heartbeat.time;
    device->step_s = heartbeat.step_s;
    device->age_s = host->time > heartbeat.time ? host->time - heartbeat.time : 0;
    device->stale = device->age_s > heartbeat.patience_s;
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        device->has[id] = seen[id].found;
        device->values[id] = current(seen[id], device);
        if (device->stale && !isnan(device->values[id]) &&
            host->time - seen[id].time > device->age_s)
            device->age_s = host->time - seen[id].time;
    }
}

static const bool in_summary[SERIES_COUNT] = {
    [SERIES_STATE] = true,        [SERIES_UTILIZATION] = true, [SERIES_MEMORY_USED] = true,
    [SERIES_MEMORY_TOTAL] = true, [SERIES_POWER] = true,       [SERIES_TEMP_CORE] = true};

const char *snapshot_summary_files(void) {
    static char glob[1024];
    text_copy(glob, sizeof glob, "@(" PLUGIN_DEVICE "|" PLUGIN_BACKEND ")-*/@(");
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (in_summary[id] || id == SERIES_TEMP_HOTSPOT)
            text_format(glob + strlen(glob), sizeof glob - strlen(glob), "%s|",
                        device_series[id].name);
    glob[strlen(glob) - 1] = ')';
    return glob;
}

static void load_summary(const struct snapshot *host, const struct folder *folder,
                         struct accelerator *device) {
    load_values(host, folder, in_summary, device);
    if (!device->has[SERIES_TEMP_CORE])
        device->values[SERIES_TEMP_HOTSPOT] = current(
            file_value(folder, "", device_series[SERIES_TEMP_HOTSPOT].name, until_of(host), false),
            device);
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

static void load_everything(const struct snapshot *host, const struct folder *folder,
                            struct accelerator *device) {
    struct names files = folder_list(folder, "", ".rrd");
    bool wanted[SERIES_COUNT + 1] = {0};
    for (size_t i = 0; i < files.count; i++)
        wanted[series_find(files.items[i])] = true;
    load_values(host, folder, wanted, device);
    for (enum info kind = 0; kind < INFO_COUNT; kind++) {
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
    device->held_idle = has_been_idle(folder, device);
}

/* False if it has no readable file. */
static bool load_device(const struct snapshot *host, const struct folder *parent, const char *entry,
                        bool summary, struct accelerator *device) {
    struct folder folder;
    *device = (struct accelerator){0};
    text_format(device->folder, sizeof device->folder, PLUGIN_DEVICE "%s", entry);
    text_printable(device->name, sizeof device->name, strchr(entry, '-') + 1);
    if (!folder_open(&folder, parent, "", device->folder))
        return false;
    (summary ? load_summary : load_everything)(host, &folder, device);
    folder_close(&folder);
    if (!device->step_s)
        free(device->counters);
    return device->step_s > 0;
}

/* The device that `name` is, or is a part of. */
static struct accelerator *owner_of(const struct snapshot *host, const char *name) {
    for (size_t i = 0; i < host->device_count; i++) {
        size_t length = strlen(host->devices[i].name);
        if (text_starts(name, host->devices[i].name) && strchr("_-", name[length]))
            return &host->devices[i];
    }
    return NULL;
}

static void load_part(struct snapshot *host, const struct folder *parent, const char *entry) {
    struct accelerator part, *device = owner_of(host, strchr(entry, '-') + 1);
    if (!device || !load_device(host, parent, entry, false, &part))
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
    /* Most of the files are of processes that ended long ago. */
    if (!(round(current(file_value(folder, process_series[PROCESS_NUMBER].name, command,
                                   until_of(host), false),
                        device)) > 0))
        return;
    for (enum process_series_id id = 0; id < PROCESS_SERIES_COUNT; id++)
        values[id] = current(
            file_value(folder, process_series[id].name, command, until_of(host), id == PROCESS_PID),
            device);
    values[PROCESS_NUMBER] = round(values[PROCESS_NUMBER]);
    text_printable(process.command, sizeof process.command, command);
    *APPEND(host->processes, host->process_count) = process;
}

static void load_processs(struct snapshot *host, const struct folder *parent, const char *entry,
                          const char *only_user) {
    char instance[FILE_NAME_SIZE], *user = instance;
    text_printable(instance, sizeof instance, strchr(entry, '-') + 1);
    const char *device_name = text_cut(&user, '-');
    const struct accelerator *device = owner_of(host, device_name);
    struct folder folder;
    if (!device || (only_user && strcmp(user, only_user) != 0) ||
        !folder_open(&folder, parent, PLUGIN_DEVICE, entry))
        return;
    struct process_row process = {.stale = device->stale, .held_idle = device->held_idle};
    text_copy(process.device, sizeof process.device, device_name);
    text_copy(process.user, sizeof process.user, user);
    struct names commands = folder_list(&folder, process_series[PROCESS_NUMBER].name, ".rrd");
    for (size_t i = 0; i < commands.count; i++)
        load_process(host, &folder, commands.items[i], device, process);
    free(commands.items);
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
        if (owner_of(host, host->processes[i].device) == device)
            return true;
    return device->values[SERIES_PROCESSES] > 0;
}

void snapshot_load(struct snapshot *host, const struct folder *root, const char *name,
                   struct snapshot_scope scope) {
    *host = (struct snapshot){.time = scope.until ? scope.until : time(NULL), .past = scope.until};
    text_copy(host->folder, sizeof host->folder, name);
    text_printable(host->name, sizeof host->name, name);
    struct folder folder;
    if (!folder_open(&folder, root, "", name))
        return;
    struct names entries = folder_list(&folder, PLUGIN_DEVICE, "");
    struct accelerator device;
    for (size_t i = 0; i < entries.count; i++)
        if (is_of(entries.items[i], PLUGIN_DEVICE) &&
            load_device(host, &folder, entries.items[i], scope.summary, &device))
            *APPEND(host->devices, host->device_count) = device;
    int64_t newest = drop_retired(host);
    for (size_t i = 0; i < entries.count; i++)
        if (is_of(entries.items[i], PLUGIN_BACKEND))
            load_backend(host, &folder, entries.items[i], newest);
        else if (!scope.summary && is_of(entries.items[i], PLUGIN_PART))
            load_part(host, &folder, entries.items[i]);
        else if (!scope.summary && is_of(entries.items[i], PLUGIN_PROCESS))
            load_processs(host, &folder, entries.items[i], scope.user);
    for (size_t i = 0; i < host->device_count; i++)
        host->devices[i].held_idle &= is_held(host, &host->devices[i]);
    free(entries.items);
    folder_close(&folder);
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
