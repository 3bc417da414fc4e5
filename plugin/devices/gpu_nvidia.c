#include "plugin/devices/gpu_nvidia.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *type, *instance;
    enum series_id id;
} rows[] = {
    {"memory", "used", SERIES_MEMORY_USED},
    {"memory", "free", SERIES_MEMORY_FREE},
    {"percent", "gpu_used", SERIES_UTILIZATION},
    {"fanspeed", "", SERIES_FAN_PERCENT},
    {"temperature", "core", SERIES_TEMP_CORE},
    {"frequency", "multiprocessor", SERIES_CLOCK_CORE},
    {"frequency", "memory", SERIES_CLOCK_MEMORY},
    {"power", "", SERIES_POWER},
};

static double value_of(const struct device *device, enum series_id id) {
    const struct history *history = &device->history;
    if (id == SERIES_POWER)
        return device->gain.sampled_w;
    if (id == SERIES_MEMORY_USED) /* with what is reserved */
        return history_gauge(history, SERIES_MEMORY_TOTAL) -
               history_gauge(history, SERIES_MEMORY_FREE);
    return history_gauge(history, id);
}

/* False if another device has that name already. */
static bool take_name(const struct config *config, const struct registry *registry,
                      struct device *device) {
    struct gpu_nvidia *legacy = &device->legacy;
    char name[sizeof legacy->instance];
    const char *model = device->sample->info[INFO_MODEL];
    bool by_index = config_flag(config, VENDOR_nvidia, "InstanceByGPUIndex");
    bool by_name = config_flag(config, VENDOR_nvidia, "InstanceByGPUName");
    if (by_name && !*model)
        return legacy->named;
    text_format(name, sizeof name, "%s%s%s", by_index ? device->label : "",
                by_index && by_name ? "-" : "", by_name ? model : "");
    for (size_t i = 0; i < registry->count; i++) {
        const struct device *other = registry->devices[i];
        if (other != device && other->legacy.named && strcmp(other->legacy.instance, name) == 0) {
            complain(&device->complaint, LOG_WARNING, device->name,
                     "another GPU has the same gpu_nvidia name, so this one gets no such series. "
                     "Set InstanceByGPUIndex true",
                     "");
            return false;
        }
    }
    text_copy(legacy->instance, sizeof legacy->instance, name);
    return true;
}

void gpu_nvidia_send(const struct config *config, const struct registry *registry,
                     struct device *device) {
    struct gpu_nvidia *legacy = &device->legacy;
    if (registry->vendor != VENDOR_nvidia || !config_flag(config, VENDOR_nvidia, "LegacyNames"))
        return;
    if (device->turn == TURN_ANSWERED)
        legacy->named = take_name(config, registry, device);
    struct source source = {"gpu_nvidia", legacy->instance, device->source.time_ns,
                            device->source.interval_ns};
    for (size_t i = 0; legacy->named && i < COUNT_OF(rows); i++) {
        double value = value_of(device, rows[i].id);
        if (!isnan(value) || legacy->open[i])
            output_gauge(&source, rows[i].type, rows[i].instance, value);
        legacy->open[i] = !isnan(value);
    }
}
