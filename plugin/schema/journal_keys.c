#include "plugin/schema/journal_keys.h"

const char *const journal_kind_names[JOURNAL_KINDS] = {"use",  "device", "episode", "event",
                                                       "card", "state",  "process"};

#define AS_NAME(name, ...) #name,
const char *const journal_key_names[JOURNAL_KEY_COUNT] = {JOURNAL_KEYS(AS_NAME)};
