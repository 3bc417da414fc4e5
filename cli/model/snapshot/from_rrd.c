#include "cli/model/snapshot/from_rrd.h"

#include "cli/model/snapshot/processes.h"

#include <stdlib.h>
#include <string.h>

/* collectd deletes nothing, so a device this far behind its neighbours is taken to be retired. */
#define RETIRED_S DAY_S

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
    device->state_time = heartbeat.time;
    device->step_s = heartbeat.step_s;
    accelerator_set_time(device, heartbeat.time, host->time, heartbeat.patience_s);
    device->state_is_fresh = seen[SERIES_STATE].found && !device->stale;
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        device->has[id] = seen[id].found;
        device->errors[id] = UNKNOWN;
        device->values[id] = value_if_current(seen[id], device);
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

static void errors_count(const struct folder *folder, enum series_id id, int64_t time,
                         struct accelerator *device) {
    struct bucket rate =
        series_span(folder, id, RRD_AVERAGE, (struct period){time - FLAGGED_FOR_S, time});
    device->errors[id] = whole_errors(rate.value * rate.known_s);
}

static void raise_flags(struct accelerator *device) {
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        enum series_id id = flag_sources[flag].series;
        device->flags[flag] = (counts_errors(id) ? device->errors[id] : device->values[id]) >= 0.5;
    }
}

static void load_one(const struct snapshot *host, const struct folder *folder, enum series_id id,
                     struct accelerator *device) {
    struct file_value seen =
        file_value(folder, "", device_series[id].name, until_of(host), is_discrete(id));
    device->has[id] = seen.found;
    device->values[id] = value_if_current(seen, device);
}

/* A thousand hosts have many files, so each is opened only where it can change the row. */
static void load_summary(const struct snapshot *host, const struct folder *folder,
                         struct accelerator *device) {
    load_values(host, folder, in_summary, device);
    double load = device->values[SERIES_UTILIZATION];
    if (!device->has[SERIES_TEMP_CORE])
        load_one(host, folder, SERIES_TEMP_HOTSPOT, device);
    if (device->state >= STATE_WARNING)
        load_one(host, folder, SERIES_LINKS_DOWN, device);
    if (device->has[SERIES_XID_LAST])
        errors_count(folder, SERIES_XID, host->time, device);
    else
        errors_count(folder, SERIES_RESETS, host->time, device);
    if (load >= BUSY_PERCENT) {
        load_one(host, folder, SERIES_STRAGGLER, device);
        load_one(host, folder, SERIES_PCIE_NARROW, device);
    } else {
        load_one(host, folder, SERIES_PROCESSES, device);
        load_one(host, folder, SERIES_ALLOCATIONS, device);
        load_one(host, folder, SERIES_IDLE, device);
    }
    if (device->values[SERIES_PCIE_NARROW] > 0)
        load_one(host, folder, SERIES_PCIE_WIDTH, device);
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
            counter->value = value_if_current(
                file_value(folder, "", files.items[i], until_of(host), false), device);
        }
    free(files.items);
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
    raise_flags(device);
    folder_close(&folder);
    if (!device->step_s)
        free(device->counters);
    return device->step_s > 0;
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
    struct backend_state *backend = snapshot_add_backend(host, strchr(entry, '-') + 1);
    backend->state = state_of(seen.value);
    backend->updated = seen.time;
    backend->stale = llabs(host->time - seen.time) > seen.patience_s;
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

void snapshot_read_rrd(struct snapshot *host, const struct folder *folder,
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
    if (depth == DEPTH_ALL)
        snapshot_read_processes(host, folder, &entries);
    free(entries.items);
}
