/* The devices that a backend has had, under names that stay with them. */
#pragma once

#include "plugin/config.h"
#include "plugin/devices/device.h"
#include "plugin/status.h"

#define MAX_REGISTERED ((size_t)2 * MAX_DEVICES) /* room for the lost beside the present */

struct registry {
    enum vendor_id vendor;
    bool known;            /* it had a library or a device at some time */
    bool settled;          /* since collectd started, it has answered or said why not */
    struct events pending; /* those that have not reached their devices yet */
    uint64_t restarts, rejected, serials;
    uint64_t forgotten; /* how many lost devices it has given up */
    size_t count;
    struct device **devices; /* in order of their serials */
};

/* One read of one backend, while it is worked through. */
struct backend_read {
    struct registry *registry;
    const struct backend_status *status;
    struct answer *answer; /* NULL if there is none this time */
    uint64_t now_ns, unix_ns, interval_ns;
    struct device_read *reads; /* one for each device of the registry */
    struct read_context context;
};

/* NULL if the registry is full or has that label, or without memory. */
struct device *registry_add(struct registry *registry, const struct device_id *id);
struct device *registry_find(const struct registry *registry, const char *key);
void registry_free(struct registry *registry);

/* Names the answer's new devices, and forgets those that were replaced or have long been lost. Then
 * starts a read for each device, with its sample. Makes the answer's keys unique. `answer` may be
 * NULL. `reads` has room for the registry's devices and the answer's. */
void registry_match(struct registry *registry, const struct config *config, struct answer *answer,
                    struct device_read *reads);
/* Sets each device's `name` and `selected`. */
void registry_name(struct registry *registry, const struct config *config);
/* For an add-on: each device takes those two from the owner's device of the same key. */
void registry_follow(struct registry *registry, const struct registry *owners);
/* The place of the device with this key, or whose PCI address starts so; else the count. */
size_t registry_find_address(const struct registry *registry, const char *address);
/* At each read that finds the device lost: counts the time after which it is forgotten. */
void registry_mark_lost(struct device *device, uint64_t now, uint64_t unix_s);
/* Such a device is not lost. */
void registry_mark_given_away(struct device *device, bool given_away);
/* Gives up the device at this place. */
void registry_forget(struct registry *registry, size_t at);
