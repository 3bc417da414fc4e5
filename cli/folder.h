/* Open folders, and the names in them. */
#pragma once

#include "cli/common.h"

#define FILE_NAME_SIZE 256

struct folder {
    int fd;
    char path[1024];
};

struct names {
    char (*items)[FILE_NAME_SIZE];
    size_t count;
};

/* Opens `prefix` + `name` in `parent`, or as a path if that is NULL. Warns of anything but
 * absence. */
bool folder_open(struct folder *folder, const struct folder *parent, const char *prefix,
                 const char *name);
void folder_close(struct folder *folder);

/* What stands between `prefix` and `suffix` in each name that has both, in natural order. The
 * caller frees `items`. */
struct names folder_list(const struct folder *folder, const char *prefix, const char *suffix);
/* Compares two names, for qsort. */
int natural_order(const void *a, const void *b);
