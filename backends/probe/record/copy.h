/* The tree that is being written. Paths are relative to its root, and lead through no link. */
#pragma once

#include "plugin/schema/text.h"

/* Makes the folder, or takes an empty one. False, with errno set, if it cannot. */
bool copy_open(const char *folder);

/* Each makes the folders above its path, and passes a failure to copy_fail. */
void copy_folder(const char *path);
void copy_link(const char *path, const char *target);
/* These two add to the file if it is there. */
void copy_file(const char *path, const void *bytes, size_t size);
void copy_text(const char *path, const char *format, ...) PRINTF_LIKE(2);

/* Whether that file is there, and not empty. */
bool copy_has(const char *path);

/* Says on standard error that the tree lacks something; only the first time. */
void copy_fail(const char *path, const char *why);
bool copy_is_whole(void);
