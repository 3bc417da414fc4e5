/* What one file says at one moment. `until` is 0 for now. */
#pragma once

#include "cli/data/tree.h"
#include "plugin/schema/name.h"

struct file_value {
    bool found;
    double value; /* a total's rate */
    int64_t time, step_s;
    int64_t patience_s; /* how old a healthy value can be */
};

/* `discrete`: a mean of two values would be meaningless, as for a state or a PID. */
struct file_value file_value(const struct folder *folder, const char *prefix, const char *series,
                             int64_t until, bool discrete);

/* The text of the gauge-info file with this prefix that was current then. */
void info_text(const struct folder *folder, const struct names *files, const char *prefix,
               int64_t until, char text[NAME_SIZE]);
