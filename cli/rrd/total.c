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

/* How far back the rows of at most this length reach, known or not. */
static int64_t reach_of(const struct rrd *rrd, int64_t longest_s) {
    int64_t reach = rrd->updated;
    for (const struct rrd_archive *it = rrd->archives; it < rrd->archives + rrd->archive_count;
         it++)
        if (it->function == RRD_AVERAGE && it->step_s <= longest_s)
            reach =
                earlier(reach, rrd->updated - rrd->updated % it->step_s - it->rows * it->step_s);
    return reach;
}

static double seconds_of(const struct total_piece *piece) {
    return (double)period_length(piece->time);
}

static double rate_of(const struct rrd_total *rows, size_t i) {
    return fmax(rows->pieces[i].amount, 0) / seconds_of(&rows->pieces[i]);
}

static bool is_quiet(const struct total_piece *row) {
    return row->amount == 0 && row->step_s && row->step_s <= HOUR_S;
}

/* A total is sent for just under two hours after its last use. */
bool rrd_total_was_away(const struct rrd_total *total, size_t piece) {
    const struct total_piece *before = &total->pieces[piece - 1];
    return is_quiet(before) && is_quiet(before + 1) && period_length(before->time) <= 2 * HOUR_S;
}

/* What may lie before the first row. */
static struct total_piece first_guess(const struct rrd *rrd, const struct rrd_total *rows,
                                      int64_t present_from) {
    int64_t from = rows->life.from, step_s = rrd_step_at(rrd, from - 1);
    struct period long_rows = {reach_of(rrd, FAR_FUTURE), reach_of(rrd, HOUR_S)};
    /* Only an owner who returns has a lead-in, so all that came before is in long rows. */
    if (rows->count && is_quiet(rows->pieces) && present_from > from && period_length(long_rows))
        return (struct total_piece){long_rows, 0, 0};
    /* On average, a file begins in the middle of its first row. */
    double guess = rows->count ? rate_of(rows, 0) * (double)step_s / 2 : 0;
    return (struct total_piece){{from - step_s, from}, guess, 0};
}

/* The part of the gap after this row that can hide anything, with a guess from the rows beside it.
 */
static struct total_piece gap_guess(const struct rrd_total *rows, size_t i, int64_t short_from) {
    size_t next = min_u64(i + 1, rows->count - 1);
    const struct total_piece *before = &rows->pieces[i], *after = &rows->pieces[next];
    struct period gap = {before->time.to, next > i ? after->time.from : rows->life.to};
    if (next > i && is_quiet(before))
        gap.from = later(gap.from, gap.to - (is_quiet(after) ? 0 : 2 * before->step_s));
    else if (next > i && is_quiet(after) && gap.from < short_from)
        gap.to = earlier(gap.to, short_from);
    double rate = (rate_of(rows, i) + rate_of(rows, next)) / 2;
    return (struct total_piece){gap, rate * (double)period_length(gap), 0};
}

/* The rows, with a piece for the time before them, for each gap, and for the time since the last
 * row. Their amounts are guesses. */
static struct rrd_total with_gaps(const struct rrd *rrd, const struct rrd_total *rows,
                                  int64_t present_from) {
    struct rrd_total total = {.life = rows->life};
    int64_t short_from = reach_of(rrd, HOUR_S);
    *APPEND(total.pieces, total.count) = first_guess(rrd, rows, present_from);
    for (size_t i = 0; i < rows->count; i++) {
        *APPEND(total.pieces, total.count) = rows->pieces[i];
        struct total_piece gap = gap_guess(rows, i, short_from);
        if (period_length(gap.time))
            *APPEND(total.pieces, total.count) = gap;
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
    struct rrd_total total = with_gaps(rrd, &rows, limits.present_from);
    bool outgrown = reach_of(rrd, FAR_FUTURE) >= rows.life.from;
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
