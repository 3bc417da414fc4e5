/* The devices that a backend has had, under names that stay with them. */
#pragma once

#include "plugin/alerts.h"
#include "plugin/config.h"
#include "plugin/devices/parts.h"
#include "plugin/schema/name.h"
#include "plugin/usage/processes.h"

/* What a read did for a device. */
enum turn { TURN_NONE, TURN_SILENT, TURN_ANSWERED };

struct gpu_nvidia {
    char instance[LABEL_SIZE + INFO_SIZE];
    bool named;
    bool open[8]; /* as in a track */
};

struct device {
    /* Kept in the state file. */
    char key[KEY_SIZE];
    char label[LABEL_SIZE];
    char uuid[NAME_SIZE];
    bool on_bus;           /* the key starts with its bus address */
    uint32_t position;     /* where the driver last listed it */
    uint64_t lost_since_s; /* Unix time; 0 unless lost */
    struct history history;
    struct part *parts;

    char name[NAME_SIZE];
    bool selected;
    char meter[KEY_SIZE]; /* as in its last sample */
    uint64_t sent_ns;
    struct tenants tenants;
    struct alert_state alerts_sent;
    struct complaint complaint;
    struct gpu_nvidia legacy;

    /* Of the read at hand. */
    const struct sample *sample; /* NULL if it is not in the answer */
    enum turn turn;
    struct source source;
    struct gain gain;
};

struct registry {
    enum vendor_id vendor;
    bool known; /* it had a library or a device at some time */
    uint64_t restarts, rejected;
    size_t count;
    struct device *devices[2 * MAX_DEVICES]; /* room for the lost beside the present */
};

/* A zeroed device. NULL if the registry is full, or without memory. */
struct device *registry_add(struct registry *registry, const char *key, const char *label);
struct device *registry_find(const struct registry *registry, const char *key);
bool registry_label_taken(const struct registry *registry, const char *label);
void registry_remove(struct registry *registry, size_t at);
void registry_free(struct registry *registry);

/* Sets each device's `sample`, naming newcomers, and forgets the devices that were replaced. Makes
 * the answer's keys unique. `answer` may be NULL. */
void registry_match(struct registry *registry, const struct config *config, struct answer *answer);
/* Sets each device's `name` and `selected`. */
void registry_name(struct registry *registry, const struct config *config);
