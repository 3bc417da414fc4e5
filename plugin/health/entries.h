/* What health enters in the journal: cards, events, episodes, and the states and spans of devices.
 * Nothing is entered while no journal is kept. */
#pragma once

#include "plugin/health/history.h"

/* This comes first in a read, since the other records name the card. */
void entries_of_card(struct journal *journal, struct device_health *health,
                     const struct device_read *read);
/* Adds a change of state to the read's events, if it is one that the journal records. */
void entries_add_state_event(struct device_health *health, struct device_read *read, uint64_t now);
void entries_of_event(const struct judgement *judgement, struct device_health *health,
                      const char *device, const struct event *event,
                      const struct event_owner *owner);
/* This comes last in a read. */
void entries_of_device(struct journal *journal, struct device_health *health,
                       const struct device_read *read);
/* For a device that has not been read yet. */
void entries_of_awaited(const struct journal *journal, struct device_health *health,
                        const struct source *device);
void entries_of_backend(const struct judgement *judgement, enum state state);
