/* What a DRM or accel driver says of one client in /proc/PID/fdinfo/FD. */
#pragma once

#include "plugin/schema/series.h"

#define ENGINE_CLASSES 14

/* The series that each class of engines belongs to. Several classes can share one. That of a
 * class which only counts towards the load of the whole device is SERIES_UTILIZATION. */
enum series_id fdinfo_series(size_t engine);

struct fdinfo_engine {
    uint32_t capacity; /* engines in the class; 0 if the class is not listed */
    uint64_t busy;     /* nanoseconds; cycles where `in_cycles` */
    uint64_t total_cycles;
    bool in_cycles;
};

struct fdinfo {
    char bus[24]; /* empty for a device that is not on PCI */
    bool has_id;  /* kernels before 5.19 say nothing of a client */
    uint64_t id;
    bool omits_idle_engines; /* else a client without engines means a driver that times none */
    double memory;           /* bytes resident in the device's own memory; NaN if it has none */
    double host_memory;      /* bytes of the host's that it holds through the driver; else NaN */
    struct fdinfo_engine engines[ENGINE_CLASSES];
};

/* The sum of those that are not NaN; NaN if both are. */
double fdinfo_add_bytes(double a, double b);

/* Destroys `text`. A line that makes no sense costs only its own figure. */
void fdinfo_parse(char *text, struct fdinfo *info);
