#include "plugin/devices/parts.h"

#include "plugin/schema/name.h"

#include <stdlib.h>
#include <string.h>

struct part *parts_get(struct part **parts, const char *name) {
    size_t count = 0;
    for (; *parts; parts = &(*parts)->next, count++)
        if (strcmp((*parts)->name, name) == 0)
            return *parts;
    if (count < (size_t)4 * MAX_PARTS && (*parts = calloc(1, sizeof **parts)))
        text_copy((*parts)->name, PART_SIZE, name);
    return *parts;
}

void parts_take_totals(struct part **parts, const struct part *from) {
    for (struct part *part = *parts; !from && part; part = part->next)
        values_take_totals(&part->history, NULL);
    for (struct part *part; from; from = from->next)
        if ((part = parts_get(parts, from->name)))
            values_take_totals(&part->history, &from->history);
}

void parts_free(struct part **parts) {
    for (struct part *part; (part = *parts); free(part))
        *parts = part->next;
}

static const struct sample *sample_of(const struct part *part, const struct sample *device) {
    for (size_t i = 0; device && i < device->part_count; i++)
        if (strcmp(device->parts[i].part, part->name) == 0)
            return &device->parts[i];
    return NULL;
}

static bool has_totals(const struct part *part) {
    return memchr(part->history.has_total, true, sizeof part->history.has_total);
}

static const struct sample *unless_lost(const struct sample *sample) {
    return sample && sample->state != STATE_LOST ? sample : NULL;
}

void parts_check(struct part **parts, const struct sample *sample, uint64_t interval_ns,
                 struct read_context *context) {
    for (size_t i = 0; sample && i < sample->part_count; i++)
        context->rejected += !parts_get(parts, sample->parts[i].part);
    for (struct part *part = *parts; part; part = part->next)
        values_check(&part->history, unless_lost(sample_of(part, sample)), interval_ns, context);
}

void parts_send(struct part **parts, enum state state, const struct sample *sample,
                const struct source *device, const struct read_context *context) {
    /* A sleeping device is not asked for its layout. */
    bool has_layout = sample && sample->state != STATE_ASLEEP;
    for (struct part *part; (part = *parts);) {
        char text[NAME_SIZE + PART_SIZE], name[NAME_SIZE];
        text_join(text, sizeof text, device->instance, '_', part->name);
        name_field(name, "", text);
        struct source source = {PLUGIN_PART, name, device->time_ns, device->interval_ns};
        const struct sample *own = sample_of(part, sample);
        if (has_layout)
            part->present = own;
        enum state shown = part->present ? state : STATE_UNKNOWN;
        if (own && own->state > shown)
            shown = own->state;
        values_send(&part->history, shown, unless_lost(own), &source, context);
        if (part->present || has_totals(part))
            parts = &part->next;
        else {
            *parts = part->next;
            free(part);
        }
    }
}
