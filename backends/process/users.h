/* User names, from a directory service that may be slow or never answer. */
#pragma once

#include "plugin/schema/base.h"

/* Gives the name, or "" for a uid that has none. False until that is known, so that one user never
 * goes by two names. A new lookup is waited for, but for no longer than *patience_ns, which the
 * wait uses up. If SysRoot is set and has etc/passwd, that file alone is asked. */
bool user_name(uint32_t uid, char *name, size_t size, uint64_t *patience_ns);
