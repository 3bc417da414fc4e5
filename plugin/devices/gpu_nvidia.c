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

static double value_of(const struct device_read *read, enum series_id id) {
    const struct history *history = &read->device->history;
    if (id == SERIES_POWER)
        return read->gain.sampled_w;
    if (id == SERIES_MEMORY_USED) /* with what is reserved */
        return history_gauge(history, SERIES_MEMORY_TOTAL) -
               history_gauge(history, SERIES_MEMORY_FREE);
    return history_gauge(history, id);
}

/* False if another device has that name already. */
static bool take_name(const struct config *config, const struct registry *registry,
                      const struct device_read *read) {
    struct device *device = read->device;
    struct gpu_nvidia *legacy = &device->gpu_nvidia;
    char name[sizeof legacy->instance];
    const char *model = read->sample->info[INFO_MODEL];
    bool by_index = config_flag(config, VENDOR_nvidia, "InstanceByGPUIndex");
    bool by_name = config_flag(config, VENDOR_nvidia, "InstanceByGPUName");
    if (by_name && !*model)
        return legacy->named;
    text_format(name, sizeof name, "%s%s%s", by_index ? device->id.label : "",
                by_index && by_name ? "-" : "", by_name ? model : "");
    for (size_t i = 0; i < registry->count; i++) {
        const struct device *other = registry->devices[i];
        if (other != device && other->gpu_nvidia.named &&
            strcmp(other->gpu_nvidia.instance, name) == 0) {
            complain(&legacy->same_name, LOG_WARNING, device->id.name,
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
                     const struct device_read *read) {
    struct device *device = read->device;
    struct gpu_nvidia *legacy = &device->gpu_nvidia;
    if (registry->vendor != VENDOR_nvidia || !config_flag(config, VENDOR_nvidia, "LegacyNames"))
        return;
    if (read->answered)
        legacy->named = take_name(config, registry, read);
    struct source source = {"gpu_nvidia", legacy->instance, read->source.time_ns,
                            read->source.interval_ns};
    for (size_t i = 0; legacy->named && i < COUNT_OF(rows); i++) {
        double value = value_of(read, rows[i].id);
        if (!isnan(value) || legacy->open[i])
            output_gauge(&source, rows[i].type, rows[i].instance, value);
        legacy->open[i] = !isnan(value);
    }
}
