#include "backends/shared/soc.h"

#include "backends/shared/hwmon.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

/* What Tegra gives for a sensor whose part of the chip is switched off. */
#define SENSOR_OFF (-256000)

static void read_devfreq(int folder, const char *name, void *sample) {
    static const struct sensor_file clocks[] = {
        {"cur_freq", 1, SERIES_CLOCK_CORE, 0},
        {"max_freq", 1, SERIES_CLOCK_CORE_MAX, ZERO_IS_ABSENT},
        {0},
    };
    int devfreq = sysfs_subfolder(folder, name);
    sensors_read(devfreq, clocks, sample, NULL);
    sysfs_close(devfreq);
}

void soc_read_clocks(int device, struct sample *sample) {
    if (group_wanted(GROUP_CLOCKS))
        sysfs_each(device, "devfreq", read_devfreq, sample);
}

struct zone_search {
    const char *prefix;
    int64_t hottest;
    int error; /* of a zone that is on, but did not answer */
};

static void consider_zone(int folder, const char *name, void *context) {
    struct zone_search *search = context;
    char type[32];
    int zone = text_starts(name, "thermal_zone") ? sysfs_subfolder(folder, name) : -ENOENT;
    sysfs_text(zone, "type", type, sizeof type);
    if (strncasecmp(type, search->prefix, strlen(search->prefix)) == 0) {
        int64_t millidegrees = 0;
        int error = sysfs_number(zone, "temp", &millidegrees);
        if (!error && millidegrees > search->hottest)
            search->hottest = millidegrees;
        else if (error && error != -EAGAIN && sysfs_status(error) != STATUS_UNSUPPORTED)
            search->error = error;
    }
    sysfs_close(zone);
}

void soc_read_temperature(const char *zone_prefix, struct sample *sample) {
    if (!needed(sample, SERIES_TEMP_CORE))
        return;
    struct zone_search search = {zone_prefix, SENSOR_OFF, 0};
    int zones = sysfs_folder("sys/class/thermal");
    sysfs_each(zones, ".", consider_zone, &search);
    sysfs_close(zones);
    if (search.error)
        report_status(sample, SERIES_TEMP_CORE, sysfs_status(search.error));
    else if (search.hottest > SENSOR_OFF)
        report_value(sample, SERIES_TEMP_CORE, (double)search.hottest / 1e3);
}

void soc_property(int folder, const char *name, char text[INFO_SIZE]) {
    ssize_t length = sysfs_bytes(folder, name, text, INFO_SIZE - 1);
    text[length > 0 ? length : 0] = '\0';
}
