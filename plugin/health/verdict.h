/* The states of a backend and its devices. Each step can only make a device's state worse. */
#pragma once

#include "plugin/health/history.h"

/* The state that the driver gave each device, or the reason why it gave none. */
void verdict_of_driver(struct judgement *judgement);
/* Takes the pending events to their devices. Some hold a device critical until it is reset. */
void verdict_of_events(struct judgement *judgement);
void verdict_of_links(struct judgement *judgement);
/* What the checked values of the device at this place show: new ECC errors, or a reset. */
void verdict_of_values(struct judgement *judgement, size_t at);
/* STATE_UNKNOWN until it has answered, or said why not. */
enum state verdict_of_backend(const struct judgement *judgement);
