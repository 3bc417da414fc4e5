/* Which of a device's links to other devices have gone down. */
#pragma once

#include "plugin/devices/values.h"

/* The links that lead to a device are out of use while it is under MIG or given away. */
enum link_role { ROLE_UNKNOWN, ROLE_PEER, ROLE_SET_ASIDE };

/* A bit for each link. It is kept in the state file, for the rest of the boot. */
struct link_history {
    uint64_t seen_up, down;
    uint32_t basis;
};

/* Takes in what a read says, and gives the links that have gone down since the last. */
uint64_t links_update(struct link_history *history, const struct links *now);
void links_forget(struct link_history *history);
/* Forgets all but these. */
void links_keep(struct link_history *history, uint64_t kept);
/* A pause is also for changes of layout, so only the links that are down stay known. */
void links_interrupt(struct link_history *history);
/* Sets the series that count them. */
void links_count(const struct link_history *history, const struct links *now,
                 struct history *values);
