/* The state on disk. The file itself is synced, and so outlasts a power cut. A copy beside it is
 * written at every read without waiting for the disk, and outlasts a kill. */
#pragma once

#include "plugin/storage/state.h"
#include "plugin/storage/unsaved.h"

#include <limits.h>

struct state_file {
    char path[PATH_MAX], recent[PATH_MAX];
    char reserve[PATH_MAX];
    struct unsaved unsaved;
    bool writable; /* false if writing would destroy something that could not be set aside */
};

/* Takes the lock, for as long as the process lives. False if another process has it. */
bool state_file_lock(const char *path);
/* It logs what goes wrong, and nothing stops it. Unless the file is `ours`, it only reads. */
void state_file_open(struct state_file *file, const char *path, bool ours,
                     struct saved_state *state);

/* These give 0 or an errno value. */
int state_file_write(const struct state_file *file, const struct buffer *text);
int state_file_write_recent(const struct state_file *file, const struct buffer *text);

/* Holds room on the disk, or gives it back so that the last state fits even if the disk is full. */
void state_file_reserve(const struct state_file *file, bool hold);
