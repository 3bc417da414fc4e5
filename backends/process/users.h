/* Users' names and uids, from a directory service that may be slow or never answer. If SysRoot is
 * set and has etc/passwd, that file alone is asked.
 *
 * Each function is false while the first lookup is under way, so that a slow answer does not give
 * one user two names. A new lookup is waited for, but for no longer than *patience_ns, which the
 * wait uses up. One that fails, or takes five seconds, finds nothing and is soon tried again. What
 * was once found outlives a failure. */
#pragma once

#include "plugin/schema/base.h"

#define NO_UID UINT32_MAX

/* Gives "" if nothing was found. */
bool user_name(uint32_t uid, char *name, size_t size, uint64_t *patience_ns);
/* The same for a uid that is likely to have no name. Its lookup lets the others go first. */
bool user_name_in_turn(uint32_t uid, char *name, size_t size, uint64_t *patience_ns);
/* Gives NO_UID if nothing was found. */
bool user_id(const char *name, uint32_t *uid, uint64_t *patience_ns);
