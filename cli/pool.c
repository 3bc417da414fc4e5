#include "cli/pool.h"

#include <obstack.h>
#include <stdlib.h>
#include <string.h>

#define CHUNK_SIZE 16384

static void *new_chunk(long size) {
    return checked(malloc((size_t)size));
}

void *pool_take(struct pool *pool, size_t size) {
    if (!pool->stack) {
        pool->stack = allocate(1, sizeof *pool->stack);
        obstack_specify_allocation(pool->stack, CHUNK_SIZE, sizeof(double), new_chunk, free);
    }
    return obstack_alloc(pool->stack, (int)size);
}

void *pool_copy(struct pool *pool, const void *bytes, size_t size) {
    return memcpy(pool_take(pool, size), bytes, size);
}

const char *pool_text(struct pool *pool, const char *text) {
    return *text ? pool_copy(pool, text, strlen(text) + 1) : "";
}

void pool_free(struct pool *pool) {
    if (pool->stack)
        obstack_free(pool->stack, NULL);
    free(pool->stack);
}
