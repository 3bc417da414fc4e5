/* Whether the state file is this host's own, or came with a disk image of another. */
#pragma once

#include "plugin/devices/registry.h"

/* Hashes of a host's name and of its mainboard's UUID; 0 where unknown. */
struct host_marks {
    uint32_t name, board;
};

struct state_origin {
    struct host_marks here, written; /* the second are the state file's */
    /* While it is in question. */
    bool has_new_card;
    bool has_spoken[VENDOR_COUNT];
};

enum origin_verdict { ORIGIN_OPEN, ORIGIN_OWN, ORIGIN_FOREIGN };

struct host_marks origin_marks(const char *host, const char *sysroot);
/* Until this is false, nothing of the state may be sent or written. */
bool origin_is_in_question(const struct state_origin *origin);
/* Takes in one read of a backend, whose `answer` may be NULL. */
enum origin_verdict origin_judge(struct state_origin *origin, const struct config *config,
                                 const struct registry registries[VENDOR_COUNT],
                                 const struct backend_read *backend);
