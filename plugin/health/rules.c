#include "plugin/health/rules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Loads, in percent. An idle device stays under the first, and is under the second now. */
#define QUIET_PERCENT 5
#define STILL_PERCENT 1

#define LEAST_THROTTLED_SHARE 0.1
#define WIDTH_COUNTS_FOR_S (30 * DAY_S)
#define STRAGGLER_SHARE 0.8

static struct observation found(enum holding holding) {
    return (struct observation){.holding = holding};
}

static double gauge(const struct subject *subject, enum series_id id) {
    return history_gauge(subject->values, id);
}

static bool is_within(const struct subject *subject, int32_t part) {
    return subject->part == NO_PART || subject->part == part;
}

/* Without a figure of its own, a process is as busy as its part, and as quiet as its device. */
static double load_of_process(const struct device_read *read, const struct process *process) {
    if (!isnan(process->utilization))
        return process->utilization;
    if (process->part != NO_PART) {
        const struct reading *part =
            &read->sample->parts[process->part].readings[SERIES_UTILIZATION];
        if (part->status == STATUS_VALUE)
            return part->value;
    }
    double whole = history_gauge(&read->device->history, SERIES_UTILIZATION);
    return whole < QUIET_PERCENT ? whole : (double)NAN;
}

/* Where the driver gives no load, it is that of the processes. Without any, nothing ran. */
static double load_of(const struct subject *subject, bool listed) {
    const struct sample *sample = subject->read->sample;
    double load = gauge(subject, SERIES_UTILIZATION);
    if (!isnan(load) || !listed)
        return load;
    load = 0;
    for (size_t i = 0; i < sample->process_count; i++)
        if (is_within(subject, sample->processes[i].part))
            load += load_of_process(subject->read, &sample->processes[i]);
    return load;
}

static bool is_taken(const struct subject *subject, bool listed) {
    const struct sample *sample = subject->read->sample;
    for (size_t i = 0; listed && i < sample->process_count; i++)
        if (is_within(subject, sample->processes[i].part))
            return true;
    for (size_t i = 0; i < sample->allocation_count; i++)
        if (is_within(subject, sample->allocations[i].part))
            return true;
    return subject->part == NO_PART && gauge(subject, SERIES_PROCESSES) > 0;
}

/* Utilization leaves out some work, such as encoding video. The control CPUs never rest. */
static bool has_busy_engine(const struct subject *subject) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (device_series[id].group == GROUP_ENGINES && id != SERIES_ENGINE_CTRL_CPU &&
            gauge(subject, id) >= QUIET_PERCENT)
            return true;
    return false;
}

struct observation judge_idle(const struct subject *subject) {
    bool listed = !isnan(history_gauge(&subject->read->device->history, SERIES_PROCESSES));
    if (!is_taken(subject, listed))
        return found(listed ? HOLDS_NO : HOLDS_UNKNOWN);
    double load = load_of(subject, listed);
    if (load >= QUIET_PERCENT || has_busy_engine(subject))
        return found(HOLDS_NO);
    if (isnan(load))
        return found(HOLDS_UNKNOWN);
    return found(load < STILL_PERCENT ? HOLDS_YES : HOLDS_NEARLY);
}

/* A flag is one sample, while the total of time also has what fell between two. So this raises the
 * flag of a cause that held for a part of the interval, and the series say what the episode does.
 */
struct observation judge_throttle(const struct subject *subject) {
    static const struct {
        enum series_id flag, time;
        const char *text;
    } causes[] = {{SERIES_THROTTLE_THERMAL, SERIES_TIME_THERMAL, "too hot"},
                  {SERIES_THROTTLE_HARDWARE, SERIES_TIME_HARDWARE, "braked"}};
    const struct gain *gain = &subject->read->gain;
    bool follows_on = gain->span_ns && gain->span_ns == gain->step_ns;
    double least_ms = LEAST_THROTTLED_SHARE * to_seconds(gain->span_ns) * 1000;
    struct observation observed = found(HOLDS_UNKNOWN);
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        if (follows_on && (double)subject->values->gained[causes[i].time] >= least_ms)
            history_set(subject->values, causes[i].flag, 1);
        if (gauge(subject, causes[i].flag) > 0) {
            observed.holding = HOLDS_YES;
            observed.gravity += 1000; /* a second cause outweighs any heat */
            text_list_add(observed.text, sizeof observed.text, causes[i].text);
        } else if (gauge(subject, causes[i].flag) == 0 && !observed.holding) {
            observed.holding = HOLDS_NO;
        }
    }
    double heat = history_temperature(subject->values);
    size_t length = strlen(observed.text);
    if (observed.holding == HOLDS_YES && !isnan(heat)) {
        observed.gravity += heat;
        text_format(observed.text + length, sizeof observed.text - length, ", up to %.0f C", heat);
    }
    return observed;
}

/* Many a link is narrow by design, so its slot alone says nothing. And drivers narrow an idle link
 * to save power. */
struct observation judge_pcie_narrow(const struct subject *subject) {
    double width = gauge(subject, SERIES_PCIE_WIDTH), load = gauge(subject, SERIES_UTILIZATION);
    struct widest_link *widest = subject->widest;
    uint64_t now_s = read_time_s(subject->read, 0);
    if (isnan(width) || isnan(load))
        return found(HOLDS_UNKNOWN);
    if (width >= widest->lanes || now_s > widest->seen_s + WIDTH_COUNTS_FOR_S)
        *widest = (struct widest_link){(uint32_t)width, now_s};
    double usual = widest->lanes;
    if (gauge(subject, SERIES_PCIE_WIDTH_MAX) < usual)
        usual = gauge(subject, SERIES_PCIE_WIDTH_MAX);
    if (width >= usual)
        return found(HOLDS_NO);
    if (load < BUSY_PERCENT)
        return found(HOLDS_SUSPENDED);
    struct observation observed = {HOLDS_YES, .gravity = usual / width, .code = (uint32_t)width};
    text_format(observed.text, sizeof observed.text, "x%.0f to x%.0f", usual, width);
    return observed;
}

static int fastest_first(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

/* The median, so that one sibling which boosts makes no stragglers of the rest. It is 0 if none is
 * busy, and NaN without any. */
static double clock_of_siblings(const struct subject *subject) {
    const struct backend_read *backend = subject->backend;
    const struct device *own = subject->read->device;
    double clocks[MAX_REGISTERED];
    size_t siblings = 0, busy = 0;
    for (size_t i = 0; i < backend->registry->count; i++) {
        const struct device *other = backend->reads[i].device;
        double clock = history_gauge(&other->history, SERIES_CLOCK_CORE);
        if (other == own || !own->id.model || other->id.model != own->id.model)
            continue;
        siblings++;
        if (history_gauge(&other->history, SERIES_UTILIZATION) >= BUSY_PERCENT && !isnan(clock))
            clocks[busy++] = clock;
    }
    if (!busy)
        return siblings ? 0 : (double)NAN;
    qsort(clocks, busy, sizeof *clocks, fastest_first);
    return clocks[busy / 2];
}

struct observation judge_straggler(const struct subject *subject) {
    double clock = gauge(subject, SERIES_CLOCK_CORE), load = gauge(subject, SERIES_UTILIZATION);
    double usual = clock_of_siblings(subject);
    if (isnan(clock) || isnan(load) || isnan(usual))
        return found(HOLDS_UNKNOWN);
    if (load < BUSY_PERCENT || clock >= STRAGGLER_SHARE * usual)
        return found(HOLDS_NO);
    struct observation observed = {HOLDS_YES, .gravity = 1 - clock / usual};
    text_format(observed.text, sizeof observed.text, "%.0f MHz, its siblings %.0f", clock / 1e6,
                usual / 1e6);
    return observed;
}
