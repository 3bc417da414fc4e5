#include "plugin/devices/values.h"

#include "plugin/schema/name.h"

#include <math.h>
#include <string.h>

struct values {
    struct history *history;
    const struct sample *sample;
    struct read_context *context;
    uint64_t previous_ns; /* 0 after a gap */
    struct gain gain;
};

double history_gauge(const struct history *history, enum series_id id) {
    return history->has[id] ? history->gauges[id] : (double)NAN;
}

double history_temperature(const struct history *history) {
    return history_gauge(history,
                         history->has[SERIES_TEMP_CORE] ? SERIES_TEMP_CORE : SERIES_TEMP_HOTSPOT);
}

void history_set(struct history *history, enum series_id id, double value) {
    history->has[id] = true;
    history->gauges[id] = value;
}

void values_take_totals(struct history *history, const struct history *from) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        uint64_t sum = from ? from->totals[id].sum : 0;
        history->totals[id] = (struct total){.sum = sum};
        history->has_total[id] = from && from->has_total[id];
    }
}

bool values_date(struct history *history, uint64_t time_ns, uint64_t unix_ns,
                 struct source *source) {
    if (history->sent_ns && time_ns < history->sent_ns + least_step_ns(source->interval_ns))
        return false;
    history->sent_ns = time_ns;
    source->time_ns = history->stamp_ns =
        stamp_after(history->stamp_ns, unix_ns, source->interval_ns);
    return true;
}

static void set(struct values *values, enum series_id id, double value) {
    history_set(values->history, id, value);
}

static double get(const struct values *values, enum series_id id) {
    return history_gauge(values->history, id);
}

static void reject(struct values *values, enum series_id id) {
    values->context->rejected++;
    set(values, id, NAN);
}

static void check_gauge(struct values *values, enum series_id id) {
    const struct reading *reading = &values->sample->readings[id];
    if (reading->status == STATUS_FAILED)
        set(values, id, NAN);
    else if (reading->status != STATUS_VALUE || (id == SERIES_POWER_LIMIT && reading->value <= 0))
        return;
    else if (series_in_range(id, reading->value))
        set(values, id, reading->value);
    else
        reject(values, id);
}

/* NULL unless there is a counter, and it is no marker. */
static const struct reading *checked_counter(struct values *values, enum series_id id) {
    const struct reading *reading = &values->sample->readings[id];
    if (reading->status != STATUS_COUNT)
        return NULL;
    values->context->rejected += reading->count == UINT64_MAX;
    return reading->count == UINT64_MAX ? NULL : reading;
}

/* Returns what the counter did, or STEP_FIRST where there is none. */
static enum counter_step advance_total(struct values *values, enum series_id id) {
    const struct reading *reading = &values->sample->readings[id];
    struct total *total = &values->history->totals[id];
    uint64_t time_ns = values->sample->time_ns, before = total->sum;
    enum counter_step step = STEP_FIRST;
    if (checked_counter(values, id)) {
        step = total_count(total, reading, time_ns, device_series[id].max);

        values->context->rejected += step == STEP_LEAPT;
        values->history->has[id] = true;
    } else if (reading->status == STATUS_VALUE) {
        values->history->has[id] = series_in_range(id, reading->value);
        values->context->rejected += !values->history->has[id];
        if (values->history->has[id] && values->previous_ns)
            total_integrate(total, reading->value, time_ns - values->previous_ns);
    }
    values->history->gained[id] = total->sum - before;
    return step;
}

static void advance_uncorrected(struct values *values) {
    const struct reading *reading = &values->sample->readings[SERIES_ECC_UNCORRECTED];

    enum counter_step step = advance_total(values, SERIES_ECC_UNCORRECTED);

    if (reading->status == STATUS_COUNT || reading->status == STATUS_FAILED) {
        bool sound = values->history->has[SERIES_ECC_UNCORRECTED] && step != STEP_LEAPT &&
                     series_in_range(SERIES_ECC_SINCE_LOAD, (double)reading->count);
        set(values, SERIES_ECC_SINCE_LOAD, sound ? (double)reading->count : (double)NAN);
    }
}

static void derive_memory(struct values *values) {
    static const enum series_id pools[][2] = {{SERIES_GTT_USED, SERIES_GTT_TOTAL},
                                              {SERIES_BAR1_USED, SERIES_BAR1_TOTAL},
                                              {SERIES_DDR_USED, SERIES_DDR_TOTAL},
                                              {SERIES_MEMORY_RESERVED, SERIES_MEMORY_TOTAL}};
    for (size_t i = 0; i < COUNT_OF(pools); i++)
        if (get(values, pools[i][0]) > get(values, pools[i][1]))
            reject(values, pools[i][0]);
    if (!values->history->has[SERIES_MEMORY_USED] || !values->history->has[SERIES_MEMORY_TOTAL])
        return;
    double total = get(values, SERIES_MEMORY_TOTAL);
    double reserved =
        values->history->has[SERIES_MEMORY_RESERVED] ? get(values, SERIES_MEMORY_RESERVED) : 0;
    double used = get(values, SERIES_MEMORY_USED);
    if (used > total || used + reserved > total) {
        reject(values, SERIES_MEMORY_USED);
        used = NAN;
    }
    set(values, SERIES_MEMORY_FREE, total - used - reserved);
    set(values, SERIES_MEMORY_PERCENT, used / total * 100);
}

static void derive_power(struct values *values) {
    struct history *history = values->history;
    /* A limit that has just been lowered did not hold for most of the interval. */
    double limit_w = history->limit_w;
    if (get(values, SERIES_POWER_LIMIT) > 0)
        history->limit_w = get(values, SERIES_POWER_LIMIT);
    if (history->limit_w > limit_w)
        limit_w = history->limit_w;
    if (!(limit_w > 0))
        limit_w = values->sample->rated_w;
    double max_w = limit_w > 0 ? 2 * limit_w : device_series[SERIES_POWER].max;
    if (get(values, SERIES_POWER) > max_w)
        reject(values, SERIES_POWER);
    if (!values->history->has[SERIES_POWER] &&
        values->sample->readings[SERIES_ENERGY].status < STATUS_FAILED)
        return;

    struct energy_input input = {.counter = checked_counter(values, SERIES_ENERGY),
                                 .sampled_w = get(values, SERIES_POWER),
                                 .max_w = max_w,
                                 .time_ns = values->sample->time_ns,
                                 .previous_ns = values->previous_ns};
    struct total *total = &history->totals[SERIES_ENERGY];
    uint64_t before_mj = total->sum / 1000;
    struct energy_result result = total_energy(total, &input);
    values->gain.has_energy = result.total_known;
    values->gain.energy_mj = total->sum / 1000 - before_mj;
    values->gain.watts = result.watts;
    values->gain.sampled_w = input.sampled_w;
    values->context->rejected += result.rejected;
    values->history->has[SERIES_ENERGY] = result.total_known;
    set(values, SERIES_POWER, result.watts);
    set(values, SERIES_ENERGY_ESTIMATED, result.total_known ? result.estimated : (double)NAN);
}

static void check_readings(struct values *values) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        bool denied = values->sample->readings[id].status == STATUS_DENIED;
        values->context->denied[id] |= denied;
        if (values->sample->state != STATE_ASLEEP)
            values->history->denied[id] = denied;
        if (device_series[id].kind == KIND_GAUGE)
            check_gauge(values, id);
        else if (id == SERIES_ECC_UNCORRECTED)
            advance_uncorrected(values);
        else if (device_series[id].kind == KIND_TOTAL && id != SERIES_ENERGY)
            advance_total(values, id);
    }
    derive_memory(values);
    if (!*values->sample->meter || strcmp(values->sample->meter, values->sample->key) == 0)
        derive_power(values);
    else
        values->history->has[SERIES_POWER] = false;
}

static void send_info(const struct sample *sample, const struct source *source) {
    for (enum info kind = 0; kind < INFO_SERIES_COUNT; kind++) {
        char instance[NAME_SIZE];
        if (!*sample->info[kind])
            continue;
        name_field(instance, info_prefixes[kind], sample->info[kind]);
        output_gauge(source, "gauge", instance, 1);
    }
}

/* A quick restart of collectd is no gap. */
uint64_t values_step_ns(uint64_t span_ns, uint64_t interval_ns) {
    return span_ns <= 3 * interval_ns ? span_ns : interval_ns;
}

/* Gives the time since `*last_ns`, and moves that on. */
static uint64_t take_span(uint64_t *last_ns, uint64_t time_ns) {
    uint64_t span_ns = *last_ns ? time_ns - min_u64(*last_ns, time_ns) : 0;
    *last_ns = time_ns;
    return span_ns;
}

static void note_time(struct values *values, uint64_t interval_ns) {
    struct gain *gain = &values->gain;
    gain->span_ns = take_span(&values->history->seen_ns, values->sample->time_ns);
    gain->step_ns = values_step_ns(gain->span_ns, interval_ns);
    if (gain->has_energy)
        gain->energy_span_ns = take_span(&values->history->energy_ns, values->sample->time_ns);
    if (gain->energy_span_ns) {
        double seen = (double)values_step_ns(gain->energy_span_ns, interval_ns) /
                      (double)gain->energy_span_ns;
        gain->unseen_mj = (uint64_t)((1 - seen) * (double)gain->energy_mj);
    }
}

static void count_allocations(struct values *values) {
    const struct sample *sample = values->sample;
    size_t jobs = 0;
    for (size_t i = 0, first; i < sample->allocation_count; i++) {
        for (first = 0; strcmp(sample->allocations[first].job, sample->allocations[i].job) != 0;)
            first++;
        jobs += first == i;
    }
    if (!*sample->part && (jobs || values->context->allocating))
        set(values, SERIES_ALLOCATIONS, (double)jobs);
}

static enum series_id total_of(enum event_type type) {
    if (type == EVENT_XID)
        return SERIES_XID;
    return type == EVENT_RESET ? SERIES_RESETS : SERIES_COUNT;
}

void values_expect_events(struct history *history, enum event_type type) {
    enum series_id id = total_of(type);
    if (id != SERIES_COUNT)
        history->has_total[id] = true;
}

void values_count_event(struct history *history, const struct event *event) {
    if (total_of(event->type) == SERIES_COUNT)
        return;
    struct total *total = &history->totals[total_of(event->type)];
    /* Before the kernel log was read, a library's count of the same Xids may have been kept. */
    bool counted = event->backlog && total->last.raw && event->time_ns <= total->last.time_ns;
    total->sum += !counted;
    values_expect_events(history, event->type);
    if (event->type == EVENT_XID && series_in_range(SERIES_XID_LAST, event->code))
        history->last_xid = event->code;
}

/* These are known whether or not the device answers. */
static void add_event_totals(struct history *history) {
    history->has[SERIES_XID] |= history->has_total[SERIES_XID];
    history->has[SERIES_RESETS] |= history->has_total[SERIES_RESETS];
    if (history->last_xid)
        history_set(history, SERIES_XID_LAST, history->last_xid);
}

/* Other counters can be cleared without a reset. Energy tells the time best, as it always runs. */
uint64_t values_restarted_ns(const struct history *history) {
    if (history->totals[SERIES_ENERGY].last.time_ns)
        return history->totals[SERIES_ENERGY].restarted_ns;
    return max_u64(history->totals[SERIES_TIME_POWER].restarted_ns,
                   history->totals[SERIES_TIME_THERMAL].restarted_ns);
}

struct gain values_check(struct history *history, const struct sample *sample, uint64_t interval_ns,
                         struct read_context *context) {
    struct values values = {.history = history,
                            .sample = sample,
                            .context = context,
                            .gain = {.watts = NAN, .sampled_w = NAN}};
    memset(history->has, 0, sizeof history->has);
    memset(history->gained, 0, sizeof history->gained);
    if (sample) {
        if (sample->time_ns > history->sample_ns &&
            sample->time_ns - history->sample_ns <= context->longest_step_ns)
            values.previous_ns = history->sample_ns;
        check_readings(&values);
        note_time(&values, interval_ns);
        if (context->groups & GROUP_BIT(GROUP_PROCESSES))
            count_allocations(&values);
    }
    history->sample_ns = sample && sample->state != STATE_ASLEEP ? sample->time_ns : 0;
    return values.gain;
}

void values_send(struct history *history, enum state state, const struct sample *sample,
                 const struct source *source, const struct read_context *context) {
    if (sample && context->groups & GROUP_BIT(GROUP_INFO))
        send_info(sample, source);
    if (state != STATE_PAUSED && context->groups & GROUP_BIT(GROUP_ERRORS))
        add_event_totals(history);
    if (state != STATE_UNKNOWN)
        history_set(history, SERIES_STATE, state);

    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        const struct series *series = &device_series[id];
        if (series->kind != KIND_TOTAL) {
            double value = history_gauge(history, id);
            if (history->has[id] || history->gauge_open[id])
                output_gauge(source, series->type, series->instance, value);
            history->gauge_open[id] = !isnan(value);
        } else if (history->has[id]) {
            uint64_t sum = history->totals[id].sum;
            output_derive(source, series->type, series->instance,
                          id == SERIES_ENERGY ? sum / 1000 : sum);
            history->has_total[id] = true;
        }
    }
}
