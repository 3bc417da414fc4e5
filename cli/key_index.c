#include "cli/key_index.h"

#include <stdlib.h>
#include <string.h>

#define MIXER UINT64_C(0x9e3779b97f4a7c15)

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * MIXER;
    return hash ^ hash >> 32;
}

/* Eight bytes at a time, since every record of a journal passes through here. */
static uint64_t hash_of(const char *bytes, size_t size) {
    uint64_t hash = size, word;
    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | (unsigned char)*bytes++;
    return mix(mix(hash, word), 0);
}

/* The slot that has this key, or else the free one where it belongs. */
static size_t *find_slot(const struct key_index *index, const char *bytes, size_t size,
                         uint64_t hash) {
    for (uint64_t at = hash;; at++) {
        size_t *slot = &index->slots[at & (index->slot_count - 1)];
        if (!*slot)
            return slot;
        const struct indexed_key *key = &index->keys[*slot - 1];
        if (key->hash == hash && key->size == size && memcmp(key->bytes, bytes, size) == 0)
            return slot;
    }
}

static void grow(struct key_index *index) {
    free(index->slots);
    index->slot_count = max_u64(2 * index->slot_count, 64);
    index->slots = allocate(index->slot_count, sizeof *index->slots);
    for (size_t i = 0; i < index->count; i++)
        *find_slot(index, index->keys[i].bytes, index->keys[i].size, index->keys[i].hash) = i + 1;
}

size_t key_index_add(struct key_index *index, const char *bytes, size_t size) {
    if (2 * index->count >= index->slot_count)
        grow(index);
    uint64_t hash = hash_of(bytes, size);
    size_t *slot = find_slot(index, bytes, size, hash);
    if (!*slot) {
        *APPEND(index->keys, index->count) =
            (struct indexed_key){pool_copy(&index->copies, bytes, size), size, hash};
        *slot = index->count;
    }
    return *slot - 1;
}

size_t key_index_find(const struct key_index *index, const char *bytes, size_t size) {
    size_t slot = *find_slot(index, bytes, size, hash_of(bytes, size));
    return slot ? slot - 1 : index->count;
}

const char *key_index_keep(struct key_index *index, const char *text) {
    if (!*text)
        return "";
    size_t number = key_index_add(index, text, strlen(text) + 1);
    return index->keys[number].bytes;
}

void key_index_free(struct key_index *index) {
    pool_free(&index->copies);
    free(index->keys);
    free(index->slots);
}
