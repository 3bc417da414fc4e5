#include "cli/arena.h"

#include <stdlib.h>
#include <string.h>

#define CHUNK_WORDS 2048

struct arena_chunk {
    struct arena_chunk *older;
    double words[];
};

void *arena_take(struct arena *arena, size_t size) {
    size_t words = (size + sizeof(double) - 1) / sizeof(double);
    if (!arena->newest || words > arena->size - arena->used) {
        arena->size = max_u64(words, CHUNK_WORDS);
        arena->used = 0;
        struct arena_chunk *chunk = checked(malloc(sizeof *chunk + arena->size * sizeof(double)));
        chunk->older = arena->newest;
        arena->newest = chunk;
    }
    arena->used += words;
    return arena->newest->words + arena->used - words;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    return memcpy(arena_take(arena, size), bytes, size);
}

const char *arena_text(struct arena *arena, const char *text) {
    return *text ? arena_copy(arena, text, strlen(text) + 1) : "";
}

void arena_free(struct arena *arena) {
    while (arena->newest) {
        struct arena_chunk *chunk = arena->newest;
        arena->newest = chunk->older;
        free(chunk);
    }
}
