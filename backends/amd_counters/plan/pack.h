/* Packing items, each a set of events that must be counted together, into few passes. Items in one
 * pass share the events that they have in common. The same input gives the same result. */
#pragma once

#include "plugin/schema/base.h"

#define PACK_MAX_BLOCKS 32
#define PACK_MAX_EVENTS 1024
#define PACK_MAX_ITEMS 1024
#define PACK_ITEM_EVENTS 32

struct pack_item {
    uint16_t count, events[PACK_ITEM_EVENTS];
    uint16_t pass; /* the result */
};

/* Items that should share a pass if that costs none. Failing that, neighbours should. */
struct pack_group {
    size_t count;
    const uint16_t *items;
};

struct packing {
    unsigned slots[PACK_MAX_BLOCKS];
    size_t event_count, item_count;
    uint8_t block_of[PACK_MAX_EVENTS];
    struct pack_item items[PACK_MAX_ITEMS];
    size_t passes, bound; /* the result, and a number of passes that none can beat */
};

/* Adds the event unless the item has it. False if there is no room. */
bool pack_item_add(struct pack_item *item, size_t event);
/* A block that has too few slots for the item, or PACK_MAX_BLOCKS if it fits in a pass. */
size_t pack_item_overflow(const struct packing *packing, const struct pack_item *item);

/* Earlier groups win over later ones. False without memory, or if an item overflows. */
bool pack(struct packing *packing, const struct pack_group *groups, size_t group_count);
bool pack_is_together(const struct packing *packing, struct pack_group group);
