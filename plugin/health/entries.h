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
/* An event that no job has a part in. `whose` is KEY_device or KEY_backend. */
void entries_of_lone_event(struct journal *journal, enum journal_key whose, const char *name,
                           const char *uuid, const struct event *event, uint64_t time_s);
/* This comes last in a read. */
void entries_of_device(struct journal *journal, struct device_health *health,
                       const struct device_read *read);
/* For a device that has not been read yet. */
void entries_of_awaited(const struct journal *journal, struct device_health *health,
                        const struct source *device);
void entries_of_backend(const struct judgement *judgement, const struct diagnosis *diagnosis);
