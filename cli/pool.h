/* Memory for many small things that are freed together. */
#pragma once

#include "cli/common.h"

/* Zeroed, it is empty. */
struct pool {
    struct obstack *stack;
};

/* Aligned for a pointer or a double, and not zeroed. */
void *pool_take(struct pool *pool, size_t size);
void *pool_copy(struct pool *pool, const void *bytes, size_t size);
const char *pool_text(struct pool *pool, const char *text);
void pool_free(struct pool *pool);
