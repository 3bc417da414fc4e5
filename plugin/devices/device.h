/* A device, and what one read has for it. */
#pragma once

#include "plugin/complaint.h"
#include "plugin/devices/parts.h"
#include "plugin/devices/slot.h"
#include "plugin/journal/figures.h"

struct device_id {
    /* Kept in the state file. */
    char key[KEY_SIZE];
    char label[LABEL_SIZE];
    char uuid[NAME_SIZE];
    bool on_bus;           /* the key starts with its bus address */
    uint32_t position;     /* where the driver last listed it */
    uint64_t lost_since_s; /* Unix time; 0 unless lost */
    uint64_t lost_for_ns;  /* while the plugin ran, so that no step of the clock counts */

    uint64_t lost_seen_ns; /* up to when that is counted */
    uint64_t serial;       /* no other device of this registry has had it */
    uint32_t replacements; /* how often another card has taken its place */
    uint32_t model;        /* a hash of its name; 0 until that is known */
    char name[NAME_SIZE];
    bool selected;
    bool given_away;      /* to a virtual machine */
    char meter[KEY_SIZE]; /* as in the last sample for which it was awake */
};

/* Who is on a device. It is kept in the state file, for the rest of the boot. */
struct occupancy {
    uint32_t hash;       /* of its processes and allocations; 0 if they are unknown */
    uint64_t since_ns;   /* of the first sample that had just these */
    uint64_t charged_ms; /* the Unix time up to which its allocations have been charged */
};

/* Its series under the names of collectd's gpu_nvidia. */
struct gpu_nvidia {
    char instance[LABEL_SIZE + INFO_SIZE];
    bool named;
    bool open[8]; /* for each series, whether its last value was a number */
    struct complaint same_name;
};

/* Each member is written only by the module that is named beside it. */
struct device {
    struct device_id id;          /* registry */
    struct slot_place place;      /* slot */
    struct history history;       /* values */
    struct part *parts;           /* parts */
    struct gpu_nvidia gpu_nvidia; /* gpu_nvidia */
    struct complaint counters;    /* counters */
    struct occupancy occupancy;   /* uses */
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

    /* From health, for usage. */
    struct events events; /* those that are new in this read */
    /* The Unix time since which the device, and then each part, has been idle; else 0. */
    uint64_t idle_since_s[1 + MAX_PARTS];
    /* From usage, for health: the times of its `device` record. */
    struct figures figures;
};

/* The worst state stands, with the first reason that was given for it. */
static inline void read_raise_state(struct device_read *read, enum state state,
                                    const char *reason) {
    if (read->state >= state && read->state != STATE_UNKNOWN)
        return;
    read->state = state;
    text_copy(read->reason, sizeof read->reason, reason);
}

/* The Unix time so long before the read. */
static inline uint64_t read_time_s(const struct device_read *read, uint64_t span_ns) {
    return (read->source.time_ns - min_u64(span_ns, read->source.time_ns)) / SECOND_NS;
}
