/* The subordinate uids that etc/subuid gives to users, for their rootless containers. */
#pragma once

#include "plugin/schema/name.h"

struct subuid_range {
    uint32_t first, count;
    char owner[NAME_SIZE]; /* a login name or a uid */
};

/* One line, "alice:100000:65536", which it destroys. */
bool subuid_parse(char *line, struct subuid_range *range);

/* The first range that holds the uid, or one with a count of 0. It has no owner if the file gives
 * the uid to several. The file is under SysRoot, and is read again when it changes. */
struct subuid_range subuid_find(uint32_t uid);
