#include "cli/data/episodes.h"

#include "cli/data/flags.h"

#include <stdlib.h>
#include <string.h>

#define ROUNDING 1e-6

struct incident *episode_extend(struct incidents *all, const char *device, const char *type,
                                struct stretch when, int64_t gap_s) {
    struct incident *last = all->count ? &all->items[all->count - 1] : NULL;
    if (!last || strcmp(last->device, device) != 0 || strcmp(last->type, type) != 0 ||
        when.from < last->from || when.from > last->to + gap_s)
        return incident_add(all, device, type, when);
    last->to = later(last->to, when.to);
    last->step_s = later(last->step_s, when.step_s);
    return last;
}

static bool is_one_row(struct stretch rows) {
    return rows.to - rows.from <= rows.step_s;
}

/* One row between a lower and a higher state is a blend of the two, and counts as the higher. */
static double unblended(struct stretches rows, size_t i) {
    const struct stretch *it = &rows.items[i];
    double before = i && it[-1].to == it->from ? it[-1].value : STATE_OK;
    double after = i + 1 < rows.count && it[1].from == it->to ? it[1].value : STATE_OK;
    bool blend = is_one_row(*it) && (it->value - before) * (after - it->value) > 0;
    return ceil((blend ? fmax(before, after) : it->value) - ROUNDING);
}

void episodes_of_state(struct incidents *all, struct device_tracks *device) {
    struct stretches rows = track_rows(device, SERIES_STATE, RRD_MAX);
    double previous = UNKNOWN;
    for (size_t i = 0; i < rows.count; i++) {
        enum state state = state_of(unblended(rows, i));
        bool same = state == previous;
        previous = state;
        if (state < STATE_WARNING || state == STATE_UNKNOWN)
            continue;
        struct incident *it = episode_extend(all, device->name, event_type_names[EVENT_STATE],
                                             rows.items[i], same ? SAME_EPISODE_S : -1);
        bool exact = fabs(rows.items[i].value - state) < ROUNDING;
        it->code = state;
        it->severity = severity_of_state(state);
        if (exact || !*it->text)
            text_format(it->text, sizeof it->text, "%s%s", state_names[state],
                        exact || state == STATE_LOST ? "" : " or worse");
    }
}

/* gauge-xid_last is pure in the row after the Xids, or else it is what the file ends with. */
static double xid_code(const struct device_tracks *device, const struct incident *xids) {
    struct rrd rrd;
    if (!folder_rrd(&device->folder, "", device_series[SERIES_XID_LAST].name, &rrd))
        return UNKNOWN;
    double least = rrd_span(&rrd, RRD_MIN, xids->to, xids->to + 1).value;
    double code = rrd_span(&rrd, RRD_MAX, xids->to, xids->to + 1).value;
    rrd_release(&rrd);
    if (isnan(code))
        return rrd.updated < xids->to + xids->step_s ? rrd.last : UNKNOWN;
    return code - least < ROUNDING && fabs(code - round(code)) < ROUNDING ? round(code) : UNKNOWN;
}

static const struct error_total {
    enum series_id id;
    enum event_type type;
    enum severity severity;
    const char *noun;
} error_totals[] = {{SERIES_XID, EVENT_XID, SEVERITY_WARNING, "Xid"},
                    {SERIES_ECC_UNCORRECTED, EVENT_ECC, SEVERITY_FAILURE, "uncorrected ECC error"},
                    {SERIES_RESETS, EVENT_RESET, SEVERITY_WARNING, "reset"}};

static void find_errors(struct incidents *all, struct device_tracks *device,
                        const struct error_total *total) {
    struct stretches rows = track_rows(device, total->id, RRD_AVERAGE);
    size_t first = all->count;
    for (size_t i = 0; i < rows.count; i++) {
        struct stretch rate = rows.items[i];
        if (rate.value <= 0)
            continue;
        struct incident *it = episode_extend(all, device->name, event_type_names[total->type], rate,
                                             total->type == EVENT_ECC ? SAME_EPISODE_S : 0);
        it->count = add_known(it->count, rate.value * (double)(rate.to - rate.from));
    }
    for (size_t i = first; i < all->count; i++) {
        struct incident *it = &all->items[i];
        it->count = whole_errors(it->count);
        it->severity = total->severity;
        it->code = total->type == EVENT_XID ? xid_code(device, it) : UNKNOWN;
        if (!isnan(it->code)) {
            struct event xid = {.code = (uint32_t)it->code};
            xid_grade(&xid);
            it->severity = xid.severity;
        }
        bool one_code_of_many = it->count > 1 && !isnan(it->code);
        text_format(it->text, sizeof it->text, "%.0f %s%s%s", it->count, total->noun,
                    it->count > 1 ? "s" : "", one_code_of_many ? ", the last with this code" : "");
    }
}

/* The links to a lost device are down too, but give their own device no state. */
static void find_links_down(struct incidents *all, struct device_tracks *device) {
    if (!(track_peak(device, SERIES_STATE, device->from, device->to) > STATE_PAUSED))
        return;
    struct stretches rows = track_rows(device, SERIES_LINKS_DOWN, RRD_MAX);
    for (size_t i = 0; i < rows.count; i++) {
        struct stretch down = rows.items[i];
        if (down.value < 0.5 ||
            !(track_peak(device, SERIES_STATE, down.from, down.to) > STATE_PAUSED))
            continue;
        struct incident *it =
            episode_extend(all, device->name, event_type_names[EVENT_LINK], down, 0);
        it->count = fmax(it->count, round(down.value));
        text_format(it->text, sizeof it->text, "%.0f link%s down", it->count,
                    it->count > 1 ? "s" : "");
    }
}

static int by_start(const void *a, const void *b) {
    return descending((double)((const struct stretch *)b)->from,
                      (double)((const struct stretch *)a)->from);
}

/* The flag is a sample, and the total of time also has what fell between two samples. */
static const struct throttle_cause {
    enum series_id flag, time;
    const char *text;
} causes[] = {{SERIES_THROTTLE_THERMAL, SERIES_TIME_THERMAL, "too hot"},
              {SERIES_THROTTLE_HARDWARE, SERIES_TIME_HARDWARE, "braked"}};

#define LEAST_THROTTLED_MS_PER_S 100

static void collect_throttled(struct stretches *found, struct device_tracks *device,
                              enum series_id id, double least) {
    struct stretches rows = track_rows(device, id, RRD_MAX);
    for (size_t i = 0; i < rows.count; i++)
        if (rows.items[i].value >= least)
            *APPEND(found->items, found->count) = rows.items[i];
}

static void describe_throttling(struct incident *it, struct device_tracks *device) {
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (track_peak(device, causes[i].flag, it->from, it->to) >= 0.5 ||
            track_peak(device, causes[i].time, it->from, it->to) >= LEAST_THROTTLED_MS_PER_S)
            text_list_add(it->text, sizeof it->text, causes[i].text);
    double heat = track_peak(device, SERIES_TEMP_CORE, it->from, it->to);
    if (isnan(heat))
        heat = track_peak(device, SERIES_TEMP_HOTSPOT, it->from, it->to);
    size_t length = strlen(it->text);
    if (!isnan(heat))
        text_format(it->text + length, sizeof it->text - length, ", up to %.0f C", heat);
}

static void find_throttling(struct incidents *all, struct device_tracks *device) {
    struct stretches found = {0};
    size_t first = all->count;
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        collect_throttled(&found, device, causes[i].flag, 0.5);
        collect_throttled(&found, device, causes[i].time, LEAST_THROTTLED_MS_PER_S);
    }
    if (!found.count)
        return;
    qsort(found.items, found.count, sizeof *found.items, by_start);
    for (size_t i = 0; i < found.count; i++)
        episode_extend(all, device->name, TYPE_THROTTLE, found.items[i], SAME_EPISODE_S);
    for (size_t i = first; i < all->count; i++)
        describe_throttling(&all->items[i], device);
    free(found.items);
}

void episodes_of_faults(struct incidents *all, struct device_tracks *device) {
    for (size_t i = 0; i < COUNT_OF(error_totals); i++)
        find_errors(all, device, &error_totals[i]);
    find_links_down(all, device);
    find_throttling(all, device);
}
