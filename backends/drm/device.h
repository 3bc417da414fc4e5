/* A device of the drm backend, and what its driver offers. */
#pragma once

#include "backends/shared/busy.h"
#include "backends/shared/cards.h"
#include "backends/shared/hwmon.h"

#define V3D_QUEUES 4

struct kernel_device;

struct kernel_driver {
    const char *family; /* of its devices' names */
    const char *bus, *name;
    const char *model; /* on PCI, where the device's id follows it */
    const struct sensor_file *files, *hwmon;
    const char *zone; /* how the types of its thermal zones start */
    /* NULL where the load is the sum of the clients', if those are timed at all. */
    void (*read_load)(struct kernel_device *device, int folder, struct sample *sample);
    unsigned profiling; /* the bit, in the file of that name, that has its clients timed */
    bool discrete;      /* it has memory of its own, and sleeps for long */
};

struct kernel_device {
    const struct kernel_driver *driver;
    struct bound_device bound;
    unsigned index; /* among its driver's */
    struct busy_mark marks[V3D_QUEUES];
};

void ivpu_read_load(struct kernel_device *device, int folder, struct sample *sample);
void v3d_read_load(struct kernel_device *device, int folder, struct sample *sample);
void rknpu_read_load(struct kernel_device *device, int folder, struct sample *sample);

/* The processes, and the load of a device whose driver gives none. */
void kernel_device_read_clients(const struct kernel_device *device, int folder,
                                struct sample *sample);
