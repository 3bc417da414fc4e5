#include "cli/key_index.h"

#include <stdlib.h>
#include <string.h>

#define MIXER UINT64_C(0x9e3779b97f4a7c15)

static uint64_t mix(uint64_t hash, uint64_t word) {
    return (hash << 23 | hash >> 41) + word * MIXER;
}

/* Eight bytes at a time, since every record of a journal passes through here. */
static uint32_t hash_of(const char *bytes, size_t size) {
    uint64_t hash = size, word;
    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | (unsigned char)*bytes++;
    hash = mix(hash, word);
    return (uint32_t)((hash ^ hash >> 32) * MIXER >> 32);
}

/* The slot that has this key, or else the free one where it belongs. */
static struct key_slot *find_slot(const struct key_index *index, const char *bytes, size_t size,
                                  uint32_t hash) {
    for (size_t at = hash;; at++) {
        struct key_slot *slot = &index->slots[at & (index->slot_count - 1)];
        if (!slot->number)
            return slot;
        const struct indexed_key *key = &index->keys[slot->number - 1];
        if (slot->hash == hash && key->size == size && memcmp(key->bytes, bytes, size) == 0)
            return slot;
    }
}

static void grow(struct key_index *index) {
    struct key_slot *old = index->slots;
    size_t old_count = index->slot_count;
    index->slot_count = max_u64(4 * old_count, 64);
    index->slots = allocate(index->slot_count, sizeof *old);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].number) /* no key is empty, so this finds a free slot */
            *find_slot(index, "", 0, old[i].hash) = old[i];
    free(old);
}

size_t key_index_add(struct key_index *index, const char *bytes, size_t size) {
    if (2 * index->count >= index->slot_count)
        grow(index);
    uint32_t hash = hash_of(bytes, size);
    struct key_slot *slot = find_slot(index, bytes, size, hash);
    if (!slot->number) {
        *APPEND(index->keys, index->count) =
            (struct indexed_key){arena_copy(&index->copies, bytes, size), size};
        *slot = (struct key_slot){hash, (uint32_t)index->count};
    }
    return slot->number - 1;
}

size_t key_index_find(const struct key_index *index, const char *bytes, size_t size) {
    size_t number = find_slot(index, bytes, size, hash_of(bytes, size))->number;
    return number ? number - 1 : index->count;
}

const char *key_index_keep(struct key_index *index, const char *text) {
    if (!*text)
        return "";
    size_t number = key_index_add(index, text, strlen(text) + 1);
    return index->keys[number].bytes;
}

void key_index_free(struct key_index *index) {
    arena_free(&index->copies);
    free(index->keys);
    free(index->slots);
}
