#include "cli/rrd/total.h"

#include <stdlib.h>

/* Rows are doubles, so their sum misses the last value by this share of it for no other reason. */
#define ROUNDING 1e-9

struct rrd_total rrd_total_rows(struct rrd *rrd) {
    struct stretches rows = rrd_stretches(rrd, RRD_AVERAGE, 0, FAR_FUTURE);
    struct rrd_total total = {.life = {rrd->updated, rrd->updated}};
    for (size_t i = 0; i < rows.count; i++) {
        const struct stretch *it = &rows.items[i];
        /* Most users do nothing on most hosts, and those rows need not be told apart. */
        int64_t length_s = it->value == 0 ? it->to - it->from : it->step_s;
        for (int64_t from = it->from; from < it->to; from += length_s) {
            struct period row = {from, earlier(from + length_s, it->to)};
            *APPEND(total.pieces, total.count) =
                (struct total_piece){row, it->value * (double)period_length(row), it->step_s};
        }
    }
    free(rows.items);
    if (total.count)
        total.life.from = total.pieces[0].time.from;
    return total;
}

/* Whether the rows reach back to before `time`, known or not. */
static bool reaches_before(const struct rrd *rrd, int64_t time) {
    bool any = false;
    for (const struct rrd_archive *it = rrd->archives; it < rrd->archives + rrd->archive_count;
         it++) {
        int64_t start = rrd->updated - rrd->updated % it->step_s - it->rows * it->step_s;
        any |= it->function == RRD_AVERAGE && start < time;
    }
    return any;
}

static double seconds_of(const struct total_piece *piece) {
    return (double)period_length(piece->time);
}

static double rate_of(const struct rrd_total *rows, size_t i) {
    return fmax(rows->pieces[i].amount, 0) / seconds_of(&rows->pieces[i]);
}

/* The rows, with a piece for the void row in which the file began, for each gap, and for the time
 * since the last row. Their amounts are guesses from the rows beside them. */
static struct rrd_total with_gaps(const struct rrd_total *rows, int64_t first_step_s) {
    struct rrd_total total = {.life = {rows->life.from - first_step_s, rows->life.to}};
    int64_t from = rows->life.from;
    /* On average, a file begins in the middle of its first row. */
    double first_guess = rows->count ? rate_of(rows, 0) * (double)first_step_s / 2 : 0;
    *APPEND(total.pieces, total.count) =
        (struct total_piece){{total.life.from, from}, first_guess, 0};
    for (size_t i = 0; i < rows->count; i++) {
        *APPEND(total.pieces, total.count) = rows->pieces[i];
        size_t next = min_u64(i + 1, rows->count - 1);
        struct period gap = {rows->pieces[i].time.to,
                             next > i ? rows->pieces[next].time.from : rows->life.to};
        double rate = (rate_of(rows, i) + rate_of(rows, next)) / 2;
        if (period_length(gap))
            *APPEND(total.pieces, total.count) =
                (struct total_piece){gap, rate * (double)period_length(gap), 0};
    }
    return total;
}

/* Makes the guesses add up to `hidden`. False if the void rows cannot have held that much. */
static bool share_out(struct rrd_total *total, double hidden, double most_per_s) {
    struct total_piece *first = total->pieces, *end = first + total->count;
    double guessed = 0, gaps_s = 0;
    for (const struct total_piece *it = first; it < end; it++) {
        guessed += it->step_s ? 0 : it->amount;
        gaps_s += it->step_s || it == first ? 0 : seconds_of(it);
    }
    if (hidden > (gaps_s + seconds_of(first)) * most_per_s)
        return false;
    double scale = hidden < guessed ? hidden / guessed : 1, surplus = fmax(hidden - guessed, 0);
    /* A file begins with its owner's first use, so the first row is the likeliest to hide more. */
    double to_first = fmin(surplus, fmax(seconds_of(first) * most_per_s - first->amount, 0));
    for (struct total_piece *it = first; it < end; it++)
        if (it == first)
            it->amount = it->amount * scale + to_first;
        else if (!it->step_s)
            it->amount = it->amount * scale + (surplus - to_first) * seconds_of(it) / gaps_s;
    return true;
}

static void drop_empty_guesses(struct rrd_total *total) {
    size_t kept = 0;
    for (size_t i = 0; i < total->count; i++)
        if (total->pieces[i].step_s || total->pieces[i].amount > 0)
            total->pieces[kept++] = total->pieces[i];
    total->count = kept;
    total->life.from = kept ? total->pieces[0].time.from : total->life.to;
}

struct rrd_total rrd_total_read(struct rrd *rrd, struct total_limits limits) {
    struct rrd_total rows = rrd_total_rows(rrd);
    double last = rrd->last, hidden = last;
    for (size_t i = 0; i < rows.count; i++)
        hidden -= rows.pieces[i].amount;
    /* A first row that is known although the file began within it stands for too long a time. */
    if (rows.count && hidden < -ROUNDING * last && -hidden < rows.pieces[0].amount / 2)
        rows.pieces[0].amount += hidden;
    if (!rrd->is_rate || !(hidden > ROUNDING * last + 1))
        return rows;
    struct rrd_total total = with_gaps(&rows, rrd_step_at(rrd, rows.life.from - 1));
    bool outgrown = !reaches_before(rrd, rows.life.from);
    rows.inherited = outgrown || rows.life.from <= limits.inherited_until ||
                     !share_out(&total, hidden, limits.most_per_s);
    if (rows.inherited) {
        free(total.pieces);
        return rows;
    }
    free(rows.pieces);
    drop_empty_guesses(&total);
    return total;
}
