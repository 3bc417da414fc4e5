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

/* As values_send, for each part. Without a sample they share the device's state. */
void parts_send(struct part **parts, enum state state, const struct sample *sample,
                const struct source *device, struct read_context *context);
