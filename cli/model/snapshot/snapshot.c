#include "cli/model/snapshot/snapshot.h"

#include <stdlib.h>
#include <string.h>

struct accelerator *snapshot_device(const struct snapshot *host, const char *name) {
    for (size_t i = 0; i < host->device_count; i++) {
        size_t length = strlen(host->devices[i].name);
        if (text_starts(name, host->devices[i].name) && strchr("_-", name[length]))
            return &host->devices[i];
    }
    return NULL;
}

void accelerator_forget_values(struct accelerator *device) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        device->values[id] = device->errors[id] = UNKNOWN;
    memset(device->flags, 0, sizeof device->flags);
}

struct accelerator *snapshot_add_device(struct snapshot *host, const char *name) {
    size_t at = 0;
    while (at < host->device_count && strverscmp(host->devices[at].name, name) < 0)
        at++;
    if (at < host->device_count && strcmp(host->devices[at].name, name) == 0)
        return &host->devices[at];
    host->devices = array_extend(host->devices, host->device_count, sizeof *host->devices);
    struct accelerator *device = &host->devices[at];
    memmove(device + 1, device, (host->device_count++ - at) * sizeof *device);
    *device = (struct accelerator){.state = STATE_UNKNOWN};
    text_copy(device->name, sizeof device->name, name);
    text_join(device->folder, sizeof device->folder, PLUGIN_DEVICE, '-', name);
    accelerator_forget_values(device);
    return device;
}

struct backend_state *snapshot_add_backend(struct snapshot *host, const char *name) {
    for (size_t i = 0; i < host->backend_count; i++)
        if (strcmp(host->backends[i].name, name) == 0)
            return &host->backends[i];
    struct backend_state *backend = APPEND(host->backends, host->backend_count);
    text_printable(backend->name, sizeof backend->name, name);
    return backend;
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
    pods_free(&host->pods);
    *host = (struct snapshot){0};
}

bool snapshot_has_data(const struct snapshot *host) {
    for (size_t i = 0; i < host->device_count; i++)
        for (enum series_id id = 0; id < SERIES_COUNT; id++)
            if (!isnan(host->devices[i].values[id]))
                return true;
    return false;
}

void accelerator_set_time(struct accelerator *device, int64_t updated, int64_t now,
                          int64_t patience_s) {
    device->updated = updated;
    device->stale = llabs(now - updated) > patience_s;
    device->age_s = device->stale ? now - updated : later(now - updated, 0);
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

double value_if_current(struct file_value seen, const struct accelerator *device) {
    bool answers = state_answers(device->state);
    int64_t allowed_s = seen.patience_s + (device->stale && answers ? CACHE_SPREAD_S : 0);
    if (!answers && device->state != STATE_UNKNOWN)
        allowed_s = seen.step_s / 2;
    return seen.time >= device->updated - allowed_s ? seen.value : UNKNOWN;
}
