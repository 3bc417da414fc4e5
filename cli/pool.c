#include "cli/pool.h"

#include <obstack.h>
#include <stdlib.h>
#include <string.h>

static void *new_chunk(long size) {
    return checked(malloc((size_t)size));
}

void *pool_copy(struct pool *pool, const void *bytes, size_t size) {
    if (!pool->stack) {
        pool->stack = allocate(1, sizeof *pool->stack);
        obstack_specify_allocation(pool->stack, 0, sizeof(double), new_chunk, free);
    }
    return obstack_copy(pool->stack, bytes, (int)size);
}

const char *pool_text(struct pool *pool, const char *text) {
    return *text ? pool_copy(pool, text, strlen(text) + 1) : "";
}

void pool_free(struct pool *pool) {
    if (pool->stack)
        obstack_free(pool->stack, NULL);
    free(pool->stack);
}
