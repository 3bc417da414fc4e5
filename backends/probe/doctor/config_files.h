/* What collectd's main file, and all that it includes, say of our plugin. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct config_files {
    bool loads_plugin;
    /* The file with <Plugin accel>, or else with LoadPlugin, or else named accel.conf. No link. */
    char settings[PATH_MAX];
    char pause_file[PATH_MAX];
};

/* Gives 0, or the errno value with which the main file cannot be read. */
int config_files_read(const char *path, struct config_files *files);
