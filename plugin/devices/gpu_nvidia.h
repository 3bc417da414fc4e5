/* The series of collectd's gpu_nvidia, under its names, so that its graphs carry on. */
#pragma once

#include "plugin/devices/registry.h"

/* Call it after the device's own values, which these repeat. It needs LegacyNames. */
void gpu_nvidia_send(const struct config *config, const struct registry *registry,
                     const struct device_read *read);
