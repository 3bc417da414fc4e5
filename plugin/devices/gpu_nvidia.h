/* The series of collectd's gpu_nvidia, under its names, so that its graphs carry on. */
#pragma once

#include "plugin/alerts.h"
#include "plugin/config.h"

struct gpu_nvidia {
    char instance[LABEL_SIZE + INFO_SIZE];
    bool named;
    bool open[8]; /* for each series, whether its last value was a number */
    struct complaint same_name;
};

struct registry;
struct device_read;

/* Call it after the device's own values, which these repeat. It needs LegacyNames. */
void gpu_nvidia_send(const struct config *config, const struct registry *registry,
                     const struct device_read *read);
