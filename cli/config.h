/* The lines of /etc/accel-top.conf, or of the file that ACCEL_TOP_CONFIG names. */
#pragma once

#include "cli/common.h"

struct config_line {
    int number;
    const char *option, *value; /* "--expect" and "8"; the value is NULL if there is none */
};

struct config_file {
    const char *path;
    struct buffer text;
    struct config_line *lines;
    size_t count;
};

/* False, with a warning that names the line, if it is not one option on each. Only the usual file
 * may be missing. */
bool config_file_read(struct config_file *config);
void config_file_free(struct config_file *config);
