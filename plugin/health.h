/* The steps of a read that bring events and links to bear on the devices' states. */
#pragma once

#include "plugin/read_cycle.h"

/* Takes the pending events to their devices. */
void health_take_events(struct cycle *cycle);
/* Makes the states that the driver gave worse where an event or a link calls for it. */
void health_judge(struct cycle *cycle);
/* Counts and tells of an event, unless it is known already. */
void health_report(struct cycle *cycle, struct device *device, const struct event *event);
