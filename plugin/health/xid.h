/* What each of NVIDIA's Xids calls for. */
#pragma once

#include "plugin/schema/event.h"

#define XID_OFF_THE_BUS 79
#define XID_RECOVERY_ACTION 154

/* Gives an Xid its text, and raises its severity and needs_reset to what its code calls for. Takes
 * away a PID that is not the culprit's. */
void xid_grade(struct event *event);
/* Whether GPUs often work on after it, although NVIDIA's catalogue asks for a reset. */
bool xid_is_often_survived(uint32_t code);
