#include "cli/period.h"

#include <stdlib.h>

static int by_start(const void *left, const void *right) {
    const struct period *a = left, *b = right;
    return (a->from > b->from) - (a->from < b->from);
}

void periods_join(struct periods *periods) {
    struct period *items = periods->items;
    size_t kept = 0;
    if (periods->count)
        qsort(items, periods->count, sizeof *items, by_start);
    for (size_t i = 0; i < periods->count; i++)
        if (kept && items[i].from <= items[kept - 1].to)
            items[kept - 1] = period_around(items[kept - 1], items[i]);
        else
            items[kept++] = items[i];
    periods->count = kept;
}

int64_t periods_overlap_s(const struct periods *periods, struct period period) {
    int64_t sum = 0;
    size_t i = FIRST_ENDING_AFTER(periods->items, periods->count, period.from);
    for (; i < periods->count && periods->items[i].from < period.to; i++)
        sum += overlap_s(periods->items[i], period);
    return sum;
}

size_t first_ending_after(const void *items, size_t count, size_t size, int64_t time) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct period *period = (const void *)((const char *)items + middle * size);
        if (period->to > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}
