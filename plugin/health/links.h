/* Which of a device's links to other devices have gone down. */
#pragma once

#include "plugin/devices/values.h"

/* A bit for each link. It is kept in the state file, for the rest of the boot. */
struct link_history {
    uint64_t seen_up, down;
    uint32_t basis;
};

/* Takes in what a read says, and gives the links that have gone down since the last. */
uint64_t links_update(struct link_history *history, const struct links *now);
void links_forget(struct link_history *history);
/* Sets the series that count them. */
void links_count(const struct link_history *history, const struct links *now,
                 struct history *values);
