/* Answers accel-probe's commands, on a thread that sleeps until one comes. */
#pragma once

#include "plugin/schema/control.h"
#include "plugin/schema/text.h"

/* Does what is asked, without waiting, and says so in whole lines. */
typedef enum control_result control_handler(const char *request, const char *argument,
                                            struct buffer *out);

/* It logs what goes wrong. The plugin works on without it. */
void control_start(const char *pause_file, control_handler *handler);
/* It may be called again, and without a start. */
void control_stop(void);
