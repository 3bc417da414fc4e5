/* The probes of one backend. Only the supervisor's thread touches a watch. */
#pragma once

#include "plugin/config.h"
#include "plugin/probes/backoff.h"
#include "plugin/probes/child.h"

#include <poll.h>

#define MAX_UNKILLABLE 2
/* The main probe and a trial may both be leaving while one short of the limit is stuck. */
#define MAX_LEAVING (MAX_UNKILLABLE + 1)
#define WATCH_DESCRIPTORS (MAX_LEAVING + 2)

/* What a read callback wants. */
struct wish {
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

struct watch {
    char *argv[8 + 2 * (GROUP_COUNT + MAX_OPTIONS)];
    uint64_t timeout_ns;
    struct wish wish;
    bool wanted; /* a wish is waiting for its answer */
    struct policy policy;
    struct child main, trial, leaving[MAX_LEAVING];
    int32_t trial_for;
    bool delivered; /* `delivery` is there for the taking */
    struct delivery delivery;
};

/* False without memory. */
bool watch_init(struct watch *watch, const struct config *config, enum vendor_id vendor,
                const char *probe);
void watch_free(struct watch *watch);

/* Does whatever is due, without blocking. Returns when to call again if no descriptor stirs. */
uint64_t watch_step(struct watch *watch);
void watch_descriptors(const struct watch *watch, struct pollfd fds[WATCH_DESCRIPTORS]);
/* Whether every probe has gone or been killed. */
bool watch_is_quiet(const struct watch *watch);
