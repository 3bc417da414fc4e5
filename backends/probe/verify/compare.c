#include "backends/probe/verify/compare.h"

#include <math.h>
#include <stdlib.h>

/* Firmware moves an energy counter in steps, and each end of a watch can miss one. */
#define COUNTER_STEP_S 0.1

/* A figure may be off by the larger of an amount and a share. One without a row must be equal. */
static const struct {
    double amount, share;
} tolerances[SERIES_COUNT] = {
    [SERIES_UTILIZATION] = {10, 0},
    [SERIES_MEMORY_BANDWIDTH] = {10, 0},
    [SERIES_ENGINE_COMPUTE] = {10, 0},
    [SERIES_MEMORY_USED] = {16 * 0x1p20, 0.01},
    [SERIES_GTT_USED] = {16 * 0x1p20, 0.01},
    [SERIES_MEMORY_RESERVED] = {2 * 0x1p20, 0}, /* the tools round to MiB */
    [SERIES_MEMORY_TOTAL] = {2 * 0x1p20, 0},
    [SERIES_GTT_TOTAL] = {2 * 0x1p20, 0},
    [SERIES_POWER] = {3, 0.1},
    [SERIES_POWER_LIMIT] = {1, 0},
    [SERIES_TEMP_CORE] = {2, 0},
    [SERIES_TEMP_HOTSPOT] = {3, 0},
    [SERIES_TEMP_MEMORY] = {2, 0},
    [SERIES_FAN_PERCENT] = {3, 0},
    [SERIES_CLOCK_CORE] = {30e6, 0.05},
    [SERIES_CLOCK_MEMORY] = {1e6, 0.01},
    [SERIES_CLOCK_CORE_MAX] = {1e6, 0},
    [SERIES_VOLTAGE] = {0.02, 0.05},
};

/* Both pass over a NaN. */
static double least(double a, double b) {
    return isnan(a) || b < a ? b : a;
}

static double most(double a, double b) {
    return isnan(a) || b > a ? b : a;
}

static double tolerance_of(enum series_id id, double figure) {
    return most(tolerances[id].amount, tolerances[id].share * figure);
}

static double gap_of(const struct comparison *comparison) {
    return fabs(comparison->ours - comparison->theirs);
}

double compare_figure(const struct sample *sample, enum series_id id) {
    const struct reading *reading = &sample->readings[id];
    if (reading->status == STATUS_COUNT && reading->count != UINT64_MAX)
        return (double)reading->count;
    return reading->status == STATUS_VALUE && series_in_range(id, reading->value) ? reading->value
                                                                                  : (double)NAN;
}

static int closest_first(const void *left, const void *right) {
    const struct comparison *a = left, *b = right;
    double excess_a = gap_of(a) - a->tolerance, excess_b = gap_of(b) - b->tolerance;
    return (excess_a > excess_b) - (excess_a < excess_b);
}

/* Takes whichever of our two readings is nearer. */
static struct comparison compare_round(enum series_id id, double before, double after,
                                       double theirs) {
    bool after_is_nearer = isnan(before) || fabs(after - theirs) < fabs(before - theirs);
    return (struct comparison){.ours = after_is_nearer ? after : before,
                               .theirs = theirs,
                               .tolerance = tolerance_of(id, theirs)};
}

struct figure_span {
    double least, most;
};

static struct figure_span span_of(const double *figures, size_t count) {
    struct figure_span span = {NAN, NAN};
    for (size_t i = 0; i < count; i++)
        span = (struct figure_span){least(span.least, figures[i]), most(span.most, figures[i])};
    return span;
}

static bool spans_meet(struct figure_span a, struct figure_span b, double tolerance) {
    return a.least <= b.most + tolerance && b.least <= a.most + tolerance;
}

struct comparison compare_rounds(enum series_id id, const double ours[ROUNDS + 1],
                                 const double theirs[ROUNDS]) {
    struct figure_span our_span = span_of(ours, ROUNDS + 1), their_span = span_of(theirs, ROUNDS);
    struct comparison rounds[ROUNDS];
    size_t count = 0;
    for (size_t i = 0; i < ROUNDS; i++) {
        rounds[count] = compare_round(id, ours[i], ours[i + 1], theirs[i]);
        count += !isnan(gap_of(&rounds[count]));
    }
    if (!count)
        return (struct comparison){isnan(their_span.most) ? AGREEMENT_NONE : AGREEMENT_ONLY_THEIRS,
                                   NAN, their_span.most, NAN};
    qsort(rounds, count, sizeof *rounds, closest_first);
    struct comparison median = rounds[count / 2];
    if (gap_of(&median) <= median.tolerance)
        median.agreement = AGREEMENT_AGREES;
    else if (spans_meet(our_span, their_span, median.tolerance))
        median.agreement = AGREEMENT_UNSTEADY;
    else
        median.agreement = AGREEMENT_DIFFERS;
    return median;
}

bool energy_watch_add(struct energy_watch *watch, const struct sample *sample) {
    const struct reading *counter = &sample->readings[SERIES_ENERGY];
    double watts = compare_figure(sample, SERIES_POWER);
    if (counter->status != STATUS_COUNT || counter->count == UINT64_MAX || isnan(watts))
        return false;
    if (!watch->started)
        watch->least_w = watch->most_w = watts;
    else if (counter->basis == watch->counter.basis && counter->count >= watch->counter.count) {
        double seconds = to_seconds(sample->time_ns - watch->time_ns);
        watch->seconds += seconds;
        watch->counted_j += (double)(counter->count - watch->counter.count) / 1e6;
        watch->sampled_j += seconds * (watts + watch->watts) / 2;
    }
    watch->started = true;
    watch->counter = *counter;
    watch->time_ns = sample->time_ns;
    watch->watts = watts;
    watch->least_w = least(watch->least_w, watts);
    watch->most_w = most(watch->most_w, watts);
    return true;
}

struct comparison energy_watch_compare(const struct energy_watch *watch) {
    if (watch->seconds <= 0)
        return (struct comparison){AGREEMENT_NONE, NAN, NAN, NAN};
    struct comparison result = {AGREEMENT_DIFFERS, .ours = watch->counted_j / watch->seconds,
                                .theirs = watch->sampled_j / watch->seconds};
    result.tolerance =
        tolerance_of(SERIES_POWER, result.theirs) + result.theirs * COUNTER_STEP_S / watch->seconds;
    if (gap_of(&result) <= result.tolerance)
        result.agreement = AGREEMENT_AGREES;
    else if (spans_meet((struct figure_span){result.ours, result.ours},
                        (struct figure_span){watch->least_w, watch->most_w}, result.tolerance))
        result.agreement = AGREEMENT_UNSTEADY;
    return result;
}
