/* The state file on disk. Every failure is logged here, and none stops the plugin. */
#pragma once

#include "plugin/storage/state_format.h"

struct state_file {
    const char *path;
    bool writable; /* false if writing would destroy something that could not be set aside */

    struct complaint complaint;
};

void state_file_open(struct state_file *file, const char *path, struct saved_state *state);
/* Replaces the file in one step. */
void state_file_write(struct state_file *file, const struct buffer *text);
