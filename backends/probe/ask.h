/* Puts a request to the plugin in a running collectd. */
#pragma once

#include "plugin/schema/control.h"
#include "plugin/schema/sample.h"

struct plugin_answer {
    enum control_result result;
    char text[4 * WHY_SIZE];
};

/* Gives 0 or an errno value: ENXIO if no collectd listens, ETIMEDOUT if it does not answer. */
int ask_plugin(const char *pause_file, const char *request, const char *argument,
               struct plugin_answer *answer);
