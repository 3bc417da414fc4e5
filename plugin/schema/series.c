#include "plugin/schema/series.h"

#include <string.h>
#include <strings.h>

const char *const group_names[GROUP_COUNT] = {
    "always", "info",     "utilization", "engines", "memory",    "power",   "thermal",
    "clocks", "throttle", "errors",      "links",   "processes", "profile", "sampled_links"};

const char *const state_names[STATE_UNKNOWN + 1] = {
    "ok", "asleep", "paused", "warning", "critical", "unresponsive", "lost", "unknown"};

const char *const info_names[INFO_COUNT] = {"model",   "bus",    "uuid",    "driver",
                                            "profile", "serial", "firmware"};
const char *const info_prefixes[INFO_SERIES_COUNT] = {"info-model-", "info-bus-", "info-uuid-",
                                                      "info-driver-", "info-profile-"};

#define AS_ROW(id, type, instance, group, kind, ...) \
    {type "-" instance, type, instance, GROUP_##group, KIND_##kind, __VA_ARGS__},

const struct series device_series[SERIES_COUNT] = {DEVICE_SERIES(AS_ROW)};
const struct series backend_series[BACKEND_SERIES_COUNT] = {BACKEND_SERIES(AS_ROW)};
const struct series process_series[PROCESS_SERIES_COUNT] = {PROCESS_SERIES(AS_ROW)};
const struct series owner_series[OWNER_SERIES_COUNT] = {OWNER_SERIES(AS_ROW)};

enum series_id series_find(const char *name) {
    enum series_id id = 0;
    while (id < SERIES_COUNT && strcmp(device_series[id].name, name) != 0)
        id++;
    return id;
}

enum group group_find(const char *name) {
    enum group group = 0;
    while (group < GROUP_COUNT && strcasecmp(group_names[group], name) != 0)
        group++;
    return group;
}
