/* Which of a device's links to other devices have gone down. */
#pragma once

#include "plugin/output.h"
#include "plugin/schema/sample.h"

/* A bit for each link. The first three are kept in the state file, for the rest of the boot. */
struct link_history {
    uint64_t seen_up, down;
    uint32_t basis;
    bool open; /* the counts were last sent as numbers */
};

/* Takes in what a read says, and gives the links that have gone down since the last. */
uint64_t links_update(struct link_history *history, const struct links *now);
void links_forget(struct link_history *history);
/* `now` is NULL if the device did not answer. */
void links_send(struct link_history *history, const struct links *now, const struct source *source);
