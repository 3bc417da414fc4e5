/* What each of NVIDIA's Xids calls for. */
#pragma once

#include "plugin/schema/event.h"

/* Gives an Xid its text, and raises its severity and needs_reset to what its code calls for. */
void xid_grade(struct event *event);
