#include "plugin/schema/sample.h"

#include <stdlib.h>
#include <string.h>

const char *label_index(const char *label) {
    size_t length = strspn(label, LOWER_CASE DIGITS);
    return length && label[length] == '-' ? label + length + 1 : label;
}

void label_family(char family[LABEL_SIZE], const char *label, const char *backend) {
    size_t with_dash = (size_t)(label_index(label) - label);
    if (with_dash)
        text_copy(family, min_u64(with_dash, LABEL_SIZE), label);
    else
        text_copy(family, LABEL_SIZE, backend);
}

bool sample_key_is_valid(const char *key, const char *label) {
    return text_made_of(key, DIGITS LOWER_CASE ":._-") && strlen(key) < KEY_SIZE &&
           text_made_of(label_index(label), DIGITS "_") && strlen(label) < LABEL_SIZE - 8;
}

bool sample_part_is_valid(const char *name) {
    return text_made_of(name, DIGITS LOWER_CASE) && strlen(name) < PART_SIZE;
}

void true_name_copy(char name[TRUE_NAME_SIZE], const char *text) {
    size_t length = strnlen(text, TRUE_NAME_SIZE - 1);
    /* In UTF-8, up to three bytes of the form 10xxxxxx follow a character's first. */
    while (length > TRUE_NAME_SIZE - 4 && (text[length] & 0xc0) == 0x80)
        length--;
    text_copy(name, length + 1, text);
}

void true_name_encode(struct buffer *out, const char *name) {
    char word[3 * TRUE_NAME_SIZE], *end = word;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (*at > ' ' && *at <= '~' && *at != '%') {
            *end++ = (char)*at;
            continue;
        }
        *end++ = '%';
        *end++ = HEX_DIGITS[*at / 16];
        *end++ = HEX_DIGITS[*at % 16];
    }
    *end = '\0';
    buffer_add(out, word);
}

bool true_name_decode(char name[TRUE_NAME_SIZE], const char *word) {
    const char *end = word + strcspn(word, " ");
    size_t length = 0;
    while (word < end && length < TRUE_NAME_SIZE - 1) {
        char byte = *word++;
        if (byte == '%' && strspn(word, HEX_DIGITS) < 2) {
            byte = '\0';
        } else if (byte == '%') {
            byte = (char)strtoul((char[]){word[0], word[1], '\0'}, NULL, 16);
            word += 2;
        }
        name[length++] = byte;
    }
    name[length] = '\0';
    return word == end && strlen(name) == length;
}

/* Adds a zeroed item to an array, whose address `items` is. NULL at the limit or without memory. */
static void *append(void *items, size_t *count, size_t size, size_t limit) {
    char *all;
    memcpy(&all, items, sizeof all);
    if (*count == limit || !(all = array_grow(all, *count, size)))
        return NULL;
    memcpy(items, &all, sizeof all);
    return memset(all + (*count)++ * size, 0, size);
}

struct sample *answer_add(struct answer *answer) {
    return append(&answer->samples, &answer->count, sizeof *answer->samples, MAX_DEVICES);
}

struct sample *sample_add_part(struct sample *device) {
    if (!device->parts)
        device->parts = malloc(MAX_PARTS * sizeof *device->parts);
    if (!device->parts || device->part_count == MAX_PARTS)
        return NULL;
    return memset(&device->parts[device->part_count++], 0, sizeof *device->parts);
}

struct process *sample_add_process(struct sample *device) {
    return append(&device->processes, &device->process_count, sizeof(struct process),
                  MAX_PROCESSES);
}

struct allocation *sample_add_allocation(struct sample *device) {
    return append(&device->allocations, &device->allocation_count, sizeof(struct allocation),
                  MAX_ALLOCATIONS);
}

struct allocation *sample_add_ended(struct sample *device) {
    return append(&device->ended, &device->ended_count, sizeof(struct allocation), MAX_ENDED);
}

struct counter *sample_add_counter(struct sample *device) {
    return append(&device->counters, &device->counter_count, sizeof(struct counter), MAX_COUNTERS);
}

void sample_free(struct sample *sample) {
    free(sample->parts);
    free(sample->processes);
    free(sample->allocations);
    free(sample->ended);
    free(sample->counters);
    *sample = (struct sample){0};
}

void answer_free(struct answer *answer) {
    for (size_t i = 0; i < answer->count; i++)
        sample_free(&answer->samples[i]);
    free(answer->samples);
    buffer_free(&answer->notices);
    *answer = (struct answer){0};
}
