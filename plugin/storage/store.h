/* Keeps the state and the journal on disk, and holds totals back until the state has them. So no
 * total falls after a kill, and nothing that was sent is counted again. */
#pragma once

#include "plugin/storage/state.h"

/* Takes the lock on the state. False while another collectd has it. */
bool store_can_open(const struct config *config);
/* Reads the state into an empty one, and starts the writers. False, with only the names read, while
 * another collectd has it; then nothing is written and no total sent, until it is opened again. */
bool store_open(const struct config *config, struct saved_state *state, const char *host);

/* After a read, under the plugin's lock: sets its values aside. If `changed`,
 * the state goes to the writers. */
void store_commit(struct saved_state *state, bool changed, uint64_t interval_ns);
/* Outside that lock: sends the gauges, and the totals that the state on disk has or that have
 * waited too long. It waits a moment for a disk that has been quick, so that they go in one burst.
 */
void store_release(bool all);

/* Under the plugin's lock. NULL until a write has been tried and judged. */
const struct complaint *store_state_complaint(void);
const struct complaint *store_journal_complaint(void);

/* Writes for the last time, but does not wait long. */
void store_close(struct saved_state *state);
