#include "plugin/schema/condition.h"

#define AS_ROW(name, ...) {#name, __VA_ARGS__},
const struct condition conditions[CONDITION_COUNT] = {CONDITIONS(AS_ROW)};
