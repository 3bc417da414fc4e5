#include "backends/amd_counters/plan/lines.h"

#include <stdlib.h>

static int shortest_first(const void *left, const void *right) {
    const struct pack_group *a = left, *b = right;
    if (a->count != b->count)
        return a->count < b->count ? -1 : 1;
    for (size_t i = 0; i < a->count; i++)
        if (a->items[i] != b->items[i])
            return a->items[i] - b->items[i];
    return 0;
}

static bool has(const struct pack_group *group, uint16_t item) {
    for (size_t i = 0; i < group->count; i++)
        if (group->items[i] == item)
            return true;
    return false;
}

bool lines_gather(struct lines *lines, const struct pmc *pmc, const uint16_t *item_of) {
    struct pack_group *groups = calloc(pmc->count + 1, sizeof *groups);
    *lines = (struct lines){0, groups, calloc(pmc->count + 1, sizeof *lines->members)};
    if (!groups || !lines->members)
        return false;
    size_t count = 0, members = 0;
    for (size_t i = 0; i < pmc->count; i++) {
        if (!count || pmc->counters[i].starts_line)
            groups[count++].items = lines->members + members;
        if (item_of[i] != NO_ITEM && !has(&groups[count - 1], item_of[i])) {
            lines->members[members++] = item_of[i];
            groups[count - 1].count++;
        }
    }
    qsort(groups, count, sizeof *groups, shortest_first);
    for (size_t i = 0; i < count; i++)
        if (groups[i].count &&
            (!lines->count || shortest_first(&groups[i], &groups[lines->count - 1])))
            groups[lines->count++] = groups[i];
    return true;
}

void lines_free(struct lines *lines) {
    free(lines->groups);
    free(lines->members);
}
