#include "plugin/schema/condition.h"

#include <string.h>

#define AS_ROW(name, ...) {#name, __VA_ARGS__},
const struct condition conditions[CONDITION_COUNT] = {CONDITIONS(AS_ROW)};

const struct condition *condition_of_type(const char *type) {
    for (const struct condition *it = conditions; it < conditions + CONDITION_COUNT; it++)
        if (it->type != NO_EPISODES && strcmp(event_type_names[it->type], type) == 0)
            return it;
    return NULL;
}
