/* The state file on disk. Every failure is logged here, and none stops the plugin. */
#pragma once

#include "plugin/storage/state_format.h"

struct store {
    const char *path;
    bool writable; /* false if writing would destroy something that could not be set aside */

    struct complaint complaint;
};

void store_open(struct store *store, const char *path, struct memory *memory);
/* Replaces the file in one step. */
void store_write(struct store *store, const struct buffer *text);
