/* What sysfs says of the GPUs that the kernel driver has. Asking wakes none of them. */
#pragma once

#include "backends/shared/pci.h"

#define NVIDIA_VENDOR 0x10de

struct bus_list {
    uint32_t count, suspended;
    char addresses[MAX_DEVICES][BUS_SIZE]; /* in PCI order, which is also NVML's */
};

/* Valid until the next call. */
const struct bus_list *bus_list(void);
uint32_t bus_count(void);
bool bus_suspended(const char *address);
/* Whether the host has NVIDIA GPUs, and keeps every one for virtual machines. */
bool bus_is_given_away(void);
