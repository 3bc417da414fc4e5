/* When a total grew, by its RRD file. RRD voids a row of which a tenth is unknown, so the rows miss
 * a user's first hours and the hours around each outage. But the total began at 0, and the file's
 * last value says how much the void rows hide. A user who is away is not sent, but has
 * rows of 0 on both sides of that gap, as far as rows are of an hour at most. */
#pragma once

#include "cli/period.h"
#include "cli/rrd/file.h"

struct total_piece {
    struct period time;
    double amount;
    int64_t step_s; /* of its row, or its rows of 0; but 0 for a share of what the rows hide */
};

struct rrd_total {
    struct total_piece *pieces; /* in order of time; the caller frees them */
    size_t count;
    struct period life; /* from its first piece to its last value */
    bool inherited;     /* it counted before the file's rows begin, so nothing was recovered */
};

struct total_limits {
    double most_per_s; /* the fastest that it can grow */
    /* A file whose rows begin by this time is taken to be inherited. */
    int64_t inherited_until;
    /* When its owner's gauges have their first row, or 0. Rows before that are a lead-in. */
    int64_t present_from;
};

struct rrd_total rrd_total_read(struct rrd *rrd, struct total_limits limits);
/* Whether the gap before this piece is only its owner's absence. */
bool rrd_total_was_away(const struct rrd_total *total, size_t piece);
/* The known rows alone, each as its value times its seconds. This also suits a gauge. */
struct rrd_total rrd_total_rows(struct rrd *rrd);
