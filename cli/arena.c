#include "cli/arena.h"

#include <obstack.h>
#include <stdlib.h>
#include <string.h>

#define CHUNK_SIZE 16384

static void *new_chunk(long size) {
    return checked(malloc((size_t)size));
}

void *arena_take(struct arena *arena, size_t size) {
    if (!arena->stack) {
        arena->stack = allocate(1, sizeof *arena->stack);
        obstack_specify_allocation(arena->stack, CHUNK_SIZE, sizeof(double), new_chunk, free);
    }
    return obstack_alloc(arena->stack, (int)size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    return memcpy(arena_take(arena, size), bytes, size);
}

const char *arena_text(struct arena *arena, const char *text) {
    return *text ? arena_copy(arena, text, strlen(text) + 1) : "";
}

void arena_free(struct arena *arena) {
    if (arena->stack)
        obstack_free(arena->stack, NULL);
    free(arena->stack);
}
