/* Numbers keys in the order in which they are first met, and keeps a copy of each. */
#pragma once

#include "cli/arena.h"

struct indexed_key {
    char *bytes;
    size_t size;
};

struct key_slot {
    uint32_t hash;
    uint32_t number; /* of its key, plus 1; or 0 */
};

/* Zeroed, it is empty. */
struct key_index {
    struct indexed_key *keys;
    size_t count;
    struct key_slot *slots;
    size_t slot_count;
    struct arena copies;
};

/* The key's number. That of a new key is the count before the call. */
size_t key_index_add(struct key_index *index, const char *bytes, size_t size);
/* The same without adding it, in an index that is not empty. */
size_t key_index_find(const struct key_index *index, const char *bytes, size_t size);
/* A copy that lasts as long as the index. Equal texts give the same pointer. */
const char *key_index_keep(struct key_index *index, const char *text);
void key_index_free(struct key_index *index);
