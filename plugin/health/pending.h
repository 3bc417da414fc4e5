/* Takes each event to the device, or else the address, that it concerns. */
#pragma once

#include "plugin/health/history.h"

/* For the registry's pending events. Those that cannot be placed yet stay there. */
void pending_take(struct judgement *judgement);
/* Counts an event of the device at this place and keeps it to be told, unless it is known. */
void pending_admit(struct judgement *judgement, size_t at, const struct event *event);
