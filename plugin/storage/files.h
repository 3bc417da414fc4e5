/* Writing files so that a kill or a power cut leaves them whole. Each gives 0 or an errno value. */
#pragma once

#include "plugin/schema/text.h"

#include <sys/types.h>

/* In one step. Only if `durable` does it wait for the disk. */
int file_replace(const char *path, const struct buffer *text, mode_t mode, bool durable);
/* Ends a torn last line first, and waits for the disk. */
int file_append(const char *path, const struct buffer *text);
