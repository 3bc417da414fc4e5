/* Memory for many small things that are freed together. */
#pragma once

#include "cli/common.h"

/* Zeroed, it is empty. */
struct arena {
    struct arena_chunk *newest;
    size_t size, used; /* of that chunk, in words */
};

/* Aligned for a pointer or a double, and not zeroed. */
void *arena_take(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
const char *arena_text(struct arena *arena, const char *text);
void arena_free(struct arena *arena);
