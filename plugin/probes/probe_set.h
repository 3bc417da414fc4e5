/* The probes of one backend. Only the supervisor's thread touches them. */
#pragma once

#include "plugin/config.h"
#include "plugin/probes/backoff.h"
#include "plugin/probes/child.h"

#include <poll.h>

#define MAX_UNKILLABLE 2
/* The main probe and a trial may both be leaving while one short of the limit is stuck. */
#define MAX_LEAVING (MAX_UNKILLABLE + 1)
#define PROBE_SET_DESCRIPTORS (MAX_LEAVING + 2)

/* What a read callback wants. */
struct read_options {
    bool paused;
    bool devices_missing;
    char ignored[MAX_DEVICES * (KEY_SIZE + 2)]; /* as in struct request */
};

struct delivery {
    struct answer answer;
    uint64_t took_ns;
    bool first; /* of its probe, so slowed by the start */
};

/* Moves `from` into `to`. What a probe says only once is kept from the answer that was there. */
void delivery_replace(struct delivery *to, struct delivery *from);

struct probe_set {
    char *argv[8 + 2 * (GROUP_COUNT + MAX_OPTIONS)];
    uint64_t timeout_ns;
    struct read_options options;
    bool wanted; /* a read callback is waiting for its answer */
    struct backoff backoff;
    struct child main, trial, leaving[MAX_LEAVING];
    int32_t trial_for;
    bool delivered; /* `delivery` is there for the taking */
    struct delivery delivery;
};

/* False without memory. */
bool probe_set_init(struct probe_set *set, const struct config *config, enum vendor_id vendor,
                    const char *probe);
void probe_set_free(struct probe_set *set);

/* Does whatever is due, without blocking. Returns when to call again if no descriptor stirs. */
uint64_t probe_set_step(struct probe_set *set);
void probe_set_descriptors(const struct probe_set *set, struct pollfd fds[PROBE_SET_DESCRIPTORS]);
/* Whether every probe has gone or been killed. */
bool probe_set_is_quiet(const struct probe_set *set);
