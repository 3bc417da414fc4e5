/* First the fewest passes that the items fit in. Then each group in turn is tied into a bundle,
 * which stays tied if all bundles can still be placed in that many passes. */
#include "backends/amd_counters/plan/pack.h"

#include <stdlib.h>

/* Bin packing is hard in general: a search gives up after this many steps back. */
#define MAX_RETREATS 2000
#define END UINT16_MAX

/* A bundle is a list of items, and goes by its first. */
struct ties {
    uint16_t first[PACK_MAX_ITEMS], next[PACK_MAX_ITEMS];
};

struct bundle {
    uint16_t first, pass;
    unsigned weight;
};

struct pass {
    unsigned bundles, used[PACK_MAX_BLOCKS];
    uint16_t users[PACK_MAX_EVENTS];
};

struct search {
    struct packing *packing;
    struct ties ties;
    struct bundle bundles[PACK_MAX_ITEMS];
    struct pass passes[]; /* all empty between searches */
};

bool pack_item_add(struct pack_item *item, size_t event) {
    for (size_t i = 0; i < item->count; i++)
        if (item->events[i] == event)
            return true;
    if (item->count == PACK_ITEM_EVENTS || event >= PACK_MAX_EVENTS)
        return false;
    item->events[item->count++] = (uint16_t)event;
    return true;
}

size_t pack_item_overflow(const struct packing *packing, const struct pack_item *item) {
    unsigned used[PACK_MAX_BLOCKS] = {0};
    for (size_t i = 0; i < item->count; i++) {
        size_t block = packing->block_of[item->events[i]];
        if (++used[block] > packing->slots[block])
            return block;
    }
    return PACK_MAX_BLOCKS;
}

bool pack_is_together(const struct packing *packing, struct pack_group group) {
    for (size_t i = 1; i < group.count; i++)
        if (packing->items[group.items[i]].pass != packing->items[group.items[0]].pass)
            return false;
    return true;
}

/* Puts a bundle in, or takes it out. Says whether the blocks it touches are within their limits. */
static bool shift(struct search *search, uint16_t first, struct pass *pass, bool in) {
    const struct packing *packing = search->packing;
    bool fits = true;
    pass->bundles += in ? 1 : -1U;
    for (uint16_t item = first; item != END; item = search->ties.next[item])
        for (size_t i = 0; i < packing->items[item].count; i++) {
            size_t event = packing->items[item].events[i], block = packing->block_of[event];
            if (in)
                pass->used[block] += pass->users[event]++ == 0;
            else
                pass->used[block] -= --pass->users[event] == 0;
            fits &= pass->used[block] <= packing->slots[block];
        }
    return fits;
}

/* The share of a pass that it takes. Single events weigh nothing, since they fill any gap. */
static bool weigh(struct search *search, struct bundle *bundle) {
    struct pass *scale = search->passes;
    bool fits = shift(search, bundle->first, scale, true);
    unsigned events = 0, weight = 0;
    for (size_t block = 0; fits && block < PACK_MAX_BLOCKS; block++)
        if (scale->used[block]) {
            events += scale->used[block];
            weight += 1 + 1000 * scale->used[block] / search->packing->slots[block];
        }
    bundle->weight = events > 1 ? weight : 0;
    shift(search, bundle->first, scale, false);
    return fits;
}

static int heaviest_first(const void *left, const void *right) {
    const struct bundle *a = left, *b = right;
    if (a->weight == b->weight)
        return a->first - b->first;
    return a->weight < b->weight ? 1 : -1;
}

/* Into the first pass with room, from bundle->pass on. Empty passes are alike: one is tried. */
static bool settle(struct search *search, struct bundle *bundle) {
    for (; bundle->pass < search->packing->passes; bundle->pass++) {
        struct pass *pass = &search->passes[bundle->pass];
        if (bundle->pass && !pass[-1].bundles)
            break;
        if (shift(search, bundle->first, pass, true))
            return true;
        shift(search, bundle->first, pass, false);
    }
    bundle->pass = 0;
    return false;
}

/* First fit, with backtracking. The items' passes change only on success. */
static bool place(struct search *search) {
    struct packing *packing = search->packing;
    struct bundle *bundles = search->bundles;
    size_t count = 0, placed = 0;
    for (size_t item = 0; item < packing->item_count; item++)
        if (search->ties.first[item] == item) {
            bundles[count] = (struct bundle){.first = (uint16_t)item};
            if (!weigh(search, &bundles[count++]))
                return false;
        }
    qsort(bundles, count, sizeof *bundles, heaviest_first);
    for (unsigned retreats = 0; placed < count;)
        if (settle(search, &bundles[placed]))
            placed++;
        else if (placed && retreats++ < MAX_RETREATS) {
            struct bundle *last = &bundles[--placed];
            shift(search, last->first, &search->passes[last->pass++], false);
        } else
            break;
    for (const struct bundle *bundle = bundles; bundle < bundles + placed; bundle++) {
        shift(search, bundle->first, &search->passes[bundle->pass], false);
        for (uint16_t item = bundle->first; placed == count && item != END;
             item = search->ties.next[item])
            packing->items[item].pass = bundle->pass;
    }
    return placed == count;
}

static void tie(struct ties *ties, uint16_t a, uint16_t b) {
    uint16_t first = ties->first[a], other = ties->first[b], last = other;
    if (first == other)
        return;
    for (uint16_t item = other; item != END; item = ties->next[item]) {
        ties->first[item] = first;
        last = item;
    }
    ties->next[last] = ties->next[first];
    ties->next[first] = other;
}

static void try_tying(struct search *search, struct pack_group group) {
    struct ties before = search->ties;
    for (size_t i = 1; i < group.count; i++)
        tie(&search->ties, group.items[0], group.items[i]);
    if (pack_is_together(search->packing, group))
        return;
    struct bundle tied = {.first = search->ties.first[group.items[0]]};
    if (!weigh(search, &tied) || !place(search))
        search->ties = before;
}

static size_t lower_bound(const struct packing *packing) {
    bool seen[PACK_MAX_EVENTS] = {false};
    size_t events[PACK_MAX_BLOCKS] = {0}, bound = packing->item_count > 0;
    for (const struct pack_item *item = packing->items; item < packing->items + packing->item_count;
         item++)
        for (size_t i = 0; i < item->count; i++) {
            size_t block = packing->block_of[item->events[i]];
            if (!seen[item->events[i]])
                bound = max_u64(bound, events[block]++ / packing->slots[block] + 1);
            seen[item->events[i]] = true;
        }
    return bound;
}

bool pack(struct packing *packing, const struct pack_group *groups, size_t group_count) {
    for (size_t item = 0; item < packing->item_count; item++)
        if (pack_item_overflow(packing, &packing->items[item]) != PACK_MAX_BLOCKS)
            return false;
    struct search *search = calloc(1, sizeof *search + packing->item_count * sizeof(struct pass));
    if (!search)
        return false;
    search->packing = packing;
    for (size_t item = 0; item < packing->item_count; item++) {
        search->ties.first[item] = (uint16_t)item;
        search->ties.next[item] = END;
    }
    packing->passes = packing->bound = lower_bound(packing);
    while (!place(search))
        packing->passes++;
    for (size_t i = 0; i < group_count; i++)
        try_tying(search, groups[i]);
    for (size_t i = 0; i < group_count; i++)
        for (size_t at = 0; at + 1 < groups[i].count; at++)
            try_tying(search, (struct pack_group){2, groups[i].items + at});
    /* A search that gave up early may have left a pass that later ones did not need. */
    packing->passes = 0;
    for (size_t item = 0; item < packing->item_count; item++)
        packing->passes = max_u64(packing->passes, packing->items[item].pass + 1U);
    free(search);
    return true;
}
