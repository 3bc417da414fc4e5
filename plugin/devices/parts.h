/* A device's MIG instances or tiles, which come and go with its layout. */
#pragma once

#include "plugin/devices/values.h"

struct part {
    struct part *next;
    char name[PART_SIZE];
    bool present; /* in the device's last sample */
    struct history history;
};

/* Finds the part, or adds it. NULL without memory, or past a limit that no layout reaches. */
struct part *parts_get(struct part **parts, const char *name);
/* As values_take_totals, for each part. */
void parts_take_totals(struct part **parts, const struct part *from);
void parts_free(struct part **parts);

/* As values_check and values_send, for each part. `sample` is the device's. Without one, the parts
 * share the device's state. */
void parts_check(struct part **parts, const struct sample *sample, uint64_t interval_ns,
                 struct read_context *context);
void parts_send(struct part **parts, enum state state, const struct sample *sample,
                const struct source *device, const struct read_context *context);
