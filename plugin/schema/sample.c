#include "plugin/schema/sample.h"

#include <stdlib.h>
#include <string.h>

bool sample_key_is_valid(const char *key, const char *label) {
    return text_made_of(key, DIGITS LOWER_CASE ":._-") && strlen(key) < KEY_SIZE &&
           text_made_of(label, DIGITS "_") && strlen(label) < LABEL_SIZE - 8;
}

bool sample_part_is_valid(const char *name) {
    return text_made_of(name, DIGITS LOWER_CASE) && strlen(name) < PART_SIZE;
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

struct sample *sample_add_part(struct sample *device) {
    if (!device->parts)
        device->parts = malloc(MAX_PARTS * sizeof *device->parts);
    if (!device->parts || device->part_count == MAX_PARTS)
        return NULL;
    return memset(&device->parts[device->part_count++], 0, sizeof *device->parts);
}

struct process *sample_add_process(struct sample *device) {
    struct process *all = device->process_count < MAX_PROCESSES
                              ? array_grow(device->processes, device->process_count, sizeof *all)
                              : NULL;
    if (!all)
        return NULL;
    device->processes = all;
    return memset(&all[device->process_count++], 0, sizeof *all);
}

struct counter *sample_add_counter(struct sample *device) {
    struct counter *all = device->counter_count < MAX_COUNTERS
                              ? array_grow(device->counters, device->counter_count, sizeof *all)
                              : NULL;
    if (!all)
        return NULL;
    device->counters = all;
    return memset(&all[device->counter_count++], 0, sizeof *all);
}

void sample_free(struct sample *sample) {
    free(sample->parts);
    free(sample->processes);
    free(sample->counters);
    sample->parts = NULL;
    sample->processes = NULL;
    sample->counters = NULL;
    sample->part_count = sample->process_count = sample->counter_count = 0;
}

void answer_reset(struct answer *answer) {
    for (size_t i = 0; i < answer->count; i++)
        sample_free(&answer->samples[i]);
    buffer_free(&answer->notices);
    *answer = (struct answer){.samples = answer->samples, .capacity = answer->capacity};
}

void answer_free(struct answer *answer) {
    answer_reset(answer);
    free(answer->samples);
    *answer = (struct answer){0};
}
