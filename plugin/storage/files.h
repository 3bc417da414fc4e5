/* Writing files so that a kill or a power cut leaves them whole. */
#pragma once

#include "plugin/schema/text.h"

#include <sys/stat.h>

/* Whether it belongs to this user, and nobody else may open it. */
bool file_is_private(const struct stat *status);

/* These give 0 or an errno value. */

/* In one step, by way of `draft`. Only if `durable` does it wait for the disk. */
int file_replace(const char *path, const char *draft, const struct buffer *text, bool durable);
/* Ends a torn last line first, and waits for the disk. */
int file_append(const char *path, const struct buffer *text);
/* Makes the folder and those above it. */
int file_make_folders(const char *folder);
/* Makes an empty file that holds so much of the disk. */
int file_reserve(const char *path, size_t bytes);
