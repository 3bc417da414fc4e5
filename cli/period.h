/* Stretches of time, in Unix seconds. */
#pragma once

#include "cli/common.h"

#define FAR_FUTURE (INT64_C(1) << 41)

struct period {
    int64_t from, to;
};

#define ALL_TIME ((struct period){0, FAR_FUTURE})
/* What period_around starts from. */
#define NO_PERIOD ((struct period){FAR_FUTURE, 0})

static inline int64_t period_length(struct period period) {
    return later(period.to - period.from, 0);
}

/* What both share. Its length is 0 if they do not meet. */
static inline struct period period_shared(struct period a, struct period b) {
    return (struct period){later(a.from, b.from), earlier(a.to, b.to)};
}

static inline int64_t overlap_s(struct period a, struct period b) {
    return period_length(period_shared(a, b));
}

static inline struct period period_around(struct period a, struct period b) {
    return (struct period){earlier(a.from, b.from), later(a.to, b.to)};
}

/* In order of time and without overlap, once periods_join has run. */
struct periods {
    struct period *items;
    size_t count;
};

/* Sorts them, and makes one of those that meet. */
void periods_join(struct periods *periods);
int64_t periods_overlap_s(const struct periods *periods, struct period period);

/* The first item that ends after `time`, or `count`. Each begins with a period; they are in order.
 */
size_t first_ending_after(const void *items, size_t count, size_t size, int64_t time);
#define FIRST_ENDING_AFTER(items, count, time) \
    first_ending_after(items, count, sizeof *(items), time)
