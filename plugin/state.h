/* The text of the state file. Pure. docs/state-file.md describes the format. */
#pragma once

#include "plugin/registry.h"
#include "plugin/schema/text.h"

/* `boot` names this boot: counters and monotonic times mean nothing in another. */
void state_encode(const struct registry registries[VENDOR_COUNT], const char *boot,
                  struct buffer *out);

/* Takes every line that makes sense into empty registries, destroying the bytes. Returns 0 if that
 * was all of them, else the number of the first line that is wrong or missing. */
size_t state_decode(char *bytes, size_t length, const char *boot,
                    struct registry registries[VENDOR_COUNT]);
