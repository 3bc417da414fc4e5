/* The probes of one backend. Only the supervisor's thread touches them. */
#pragma once

#include "plugin/config.h"
#include "plugin/probes/backoff.h"
#include "plugin/probes/leaving.h"

#include <poll.h>

#define MAX_SIDES 9 /* for eight isolated devices and a search */
#define PROBE_SET_DESCRIPTORS (1 + MAX_SIDES + MAX_LEAVING)

/* What a read callback wants. */
struct read_options {
    bool paused;
    uint64_t pauses_asked; /* supervisor_pauses_asked(), from before `paused` was looked up */
    bool awaits_driver;    /* so there is no probe to ask */
    bool devices_missing;
    bool only_read; /* there will be no other, as under collectd -T, so it waits for its answer */
    bool refresh;   /* as in struct request */
    char ignored[MAX_DEVICES * (KEY_SIZE + 2)]; /* as in struct request */
};

struct delivery {
    struct answer answer;
    uint64_t took_ns;
    bool first; /* of its probe, so slowed by the start */
};

/* Moves `from` into `to`. What a probe says only once is kept from the answer that was there. */
void delivery_replace(struct delivery *to, struct delivery *from);

/* A probe beside the main one. */
struct side {
    struct child child;
    int32_t purpose;
    bool was_main; /* it has every device open, so it ends after the answer that it owes */
};

struct probe_set {
    char *argv[8 + 2 * (GROUP_COUNT + MAX_OPTIONS)];
    enum vendor_id vendor;
    const char *sysroot; /* the configuration's */
    uint64_t timeout_ns;
    struct read_options options;
    bool wanted; /* a read callback is waiting for its answer */
    struct backoff backoff;
    struct child main;
    struct side sides[MAX_SIDES];
    struct leaving leaving;
    struct answer
        from_sides;       /* their samples and notices, to go with the main probe's next answer */
    struct events events; /* there for the taking */
    bool delivered;       /* `delivery` is there for the taking */
    struct delivery delivery;
};

/* False without memory. */
bool probe_set_init(struct probe_set *set, const struct config *config, enum vendor_id vendor,
                    const char *probe);
void probe_set_free(struct probe_set *set);

/* Does whatever is due, without blocking. Returns when to call again if no descriptor stirs. */
uint64_t probe_set_step(struct probe_set *set);
/* Gives the number of descriptors. */
size_t probe_set_descriptors(const struct probe_set *set, struct pollfd fds[PROBE_SET_DESCRIPTORS]);
/* The PID of a probe that has not gone yet, or 0. */
pid_t probe_set_any_probe(const struct probe_set *set);
/* Whether it is paused, and every probe has gone or been killed. */
bool probe_set_is_quiet(const struct probe_set *set);
