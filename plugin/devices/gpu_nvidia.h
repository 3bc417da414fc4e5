/* The series of collectd's gpu_nvidia, under its names, so that its graphs carry on. */
#pragma once

#include "plugin/devices/registry.h"

/* Follows the device's own values, which these repeat. Does nothing unless LegacyNames is set. */
void gpu_nvidia_send(const struct config *config, const struct registry *registry,
                     struct device *device);
