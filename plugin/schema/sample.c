#include "plugin/schema/sample.h"

#include <stdlib.h>
#include <string.h>

static bool made_of(const char *text, const char *bytes, size_t size) {
    size_t length = strspn(text, bytes);
    return length && !text[length] && length < size;
}

bool sample_key_is_valid(const char *key, const char *label) {
    return made_of(key, "0123456789abcdefghijklmnopqrstuvwxyz:._-", KEY_SIZE) &&
           made_of(label, "0123456789_", LABEL_SIZE - 8);
}

struct sample *answer_add(struct answer *answer) {
    if (answer->count == MAX_DEVICES)
        return NULL;
    if (answer->count == answer->capacity) {
        size_t capacity = answer->capacity ? 2 * answer->capacity : 8;
        struct sample *samples = realloc(answer->samples, capacity * sizeof *samples);
        if (!samples)
            return NULL;
        answer->samples = samples;
        answer->capacity = capacity;
    }
    return memset(&answer->samples[answer->count++], 0, sizeof *answer->samples);
}

void answer_free(struct answer *answer) {
    free(answer->samples);
    *answer = (struct answer){0};
}
