/* The devices that a backend has had, under names that stay with them. */
#pragma once

#include "plugin/alerts.h"
#include "plugin/config.h"
#include "plugin/devices/events.h"
#include "plugin/devices/gpu_nvidia.h"
#include "plugin/devices/links.h"
#include "plugin/devices/parts.h"

#define MAX_REGISTERED ((size_t)2 * MAX_DEVICES) /* room for the lost beside the present */

struct device_id {
    /* Kept in the state file. */
    char key[KEY_SIZE];
    char label[LABEL_SIZE];
    char uuid[NAME_SIZE];
    bool on_bus;           /* the key starts with its bus address */
    uint32_t position;     /* where the driver last listed it */
    uint64_t lost_since_s; /* Unix time; 0 unless lost */

    uint64_t serial; /* no other device of this registry has had it */
    char name[NAME_SIZE];
    bool selected;
    char meter[KEY_SIZE]; /* as in the last sample for which it was awake */
};

/* Who is on a device. It is kept in the state file, for the rest of the boot. */
struct occupancy {
    uint32_t hash;     /* of its processes and allocations; 0 if they are unknown */
    uint64_t since_ns; /* of the first sample that had just these */
};

/* Each member is written only by the module that is named beside it. */
struct device {
    struct device_id id;          /* registry */
    struct history history;       /* values */
    struct part *parts;           /* parts */
    struct event_history events;  /* events */
    struct link_history links;    /* links */
    struct gpu_nvidia gpu_nvidia; /* gpu_nvidia */
    struct alert_state alerts;    /* alerts */
    struct occupancy occupancy;   /* tenants */
    enum state journal_state;     /* entries; it is kept in the state file */
};

/* What one read has for one device. The read cycle fills it in step by step, and then drops it. */
struct device_read {
    struct device *device;
    const struct sample *sample; /* NULL if the answer does not have the device */
    char reason[WHY_SIZE];
    enum state state;
    bool late;     /* its answer will come later, with its own time */
    bool sent;     /* the read sends series for it, as `source` */
    bool answered; /* and they come from the sample */
    struct source source;
    struct gain gain;
};

/* The Unix time so long before the read. */
static inline uint64_t read_time_s(const struct device_read *read, uint64_t span_ns) {
    return (read->source.time_ns - min_u64(span_ns, read->source.time_ns)) / SECOND_NS;
}

struct registry {
    enum vendor_id vendor;
    bool known;            /* it had a library or a device at some time */
    bool settled;          /* since collectd started, it has answered or said why not */
    struct events pending; /* those that have not reached their devices yet */
    uint64_t restarts, rejected, serials;
    size_t count;
    struct device *devices[MAX_REGISTERED]; /* in order of their serials */
};

/* NULL if the registry is full or has that label, or without memory. */
struct device *registry_add(struct registry *registry, const struct device_id *id);
struct device *registry_find(const struct registry *registry, const char *key);
void registry_free(struct registry *registry);

/* Names the answer's new devices, and forgets those that were replaced or have long been lost. Then
 * starts a read for each device, with its sample. Makes the answer's keys unique. `answer` may be
 * NULL. `reads` has room for the registry's devices and the answer's. */
void registry_match(struct registry *registry, const struct config *config, struct answer *answer,
                    uint64_t unix_s, struct device_read *reads);
/* Sets each device's `name` and `selected`. */
void registry_name(struct registry *registry, const struct config *config);
/* For an add-on: each device takes those two from the owner's device of the same key. */
void registry_follow(struct registry *registry, const struct registry *owners);
/* The device with this key, or whose PCI address starts so. */
struct device *registry_find_address(const struct registry *registry, const char *address);
/* Starts the time after which the device is forgotten, unless that runs already. */
void registry_mark_lost(struct device *device, uint64_t unix_s);
