#include "cli/model/incidents/from_rrd.h"

#include "plugin/schema/condition.h"
#include "plugin/schema/flag.h"

#include <stdlib.h>
#include <string.h>

#define ROUNDING 1e-6

/* The folder of a device or a backend, while it is searched. */
struct series_search {
    struct incidents *all;
    char name[NAME_SIZE + 8];
    struct folder folder;
    struct period window;
    int64_t journal_start;
};

/* The caller frees them. A row that reaches into the journal would repeat what that has. */
static struct stretches rows_of(const struct series_search *search, enum series_id id,
                                enum rrd_function function) {
    struct stretches rows = {0};
    struct rrd rrd;
    if (id == NO_SERIES || !folder_rrd(&search->folder, "", device_series[id].name, &rrd))
        return rows;
    int64_t seam = search->journal_start;
    int64_t to = earlier(search->window.to, seam - seam % rrd_step_at(&rrd, seam));
    if (to > search->window.from)
        rows = rrd_stretches(&rrd, function, search->window.from, to);
    rrd_release(&rrd);
    return rows;
}

static double peak_of(const struct series_search *search, enum series_id id, int64_t from,
                      int64_t to) {
    return series_span(&search->folder, id, RRD_MAX, (struct period){from, to}).value;
}

/* Lengthens the last incident if it is of this device and type and ended at most `gap_s` before.
 * Otherwise it adds one. */
static struct incident *extend(struct incidents *all, const char *device, enum event_type type,
                               struct stretch when, int64_t gap_s) {
    struct incident *last = all->count ? &all->items[all->count - 1] : NULL;
    if (!last || strcmp(last->device, device) != 0 || !incident_is(last, type) ||
        when.from < last->from || when.from > last->to + gap_s)
        last = incident_add(all, device, event_type_names[type], (struct period){when.from, 0});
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

static void find_states(const struct series_search *search, struct stretches rows) {
    double previous = UNKNOWN;
    for (size_t i = 0; i < rows.count; i++) {
        enum state state = state_of(unblended(rows, i));
        bool same = state == previous;
        previous = state;
        if (state < STATE_WARNING || state == STATE_UNKNOWN)
            continue;
        struct incident *it = extend(search->all, search->name, EVENT_STATE, rows.items[i],
                                     same ? SAME_EPISODE_S : -1);
        bool exact = fabs(rows.items[i].value - state) < ROUNDING;
        it->code = state;
        it->severity = severity_of_state(state);
        if (exact || !*it->text)
            text_format(it->text, sizeof it->text, "%s%s", state_names[state],
                        exact || state == STATE_LOST ? "" : " or worse");
    }
}

/* gauge-xid_last is pure in the row after the Xids, or else it is what the file ends with. */
static double xid_code(const struct series_search *search, const struct incident *xids) {
    struct rrd rrd;
    if (!folder_rrd(&search->folder, "", device_series[SERIES_XID_LAST].name, &rrd))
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

static void find_errors(const struct series_search *search, const struct error_total *total) {
    struct incidents *all = search->all;
    struct stretches rows = rows_of(search, total->id, RRD_AVERAGE);
    size_t first = all->count;
    for (size_t i = 0; i < rows.count; i++) {
        struct stretch rate = rows.items[i];
        if (rate.value <= 0)
            continue;
        struct incident *it = extend(search->all, search->name, total->type, rate,
                                     total->type == EVENT_ECC ? SAME_EPISODE_S : 0);
        it->count = add_known(it->count, rate.value * (double)(rate.to - rate.from));
    }
    free(rows.items);
    for (size_t i = first; i < all->count; i++) {
        struct incident *it = &all->items[i];
        it->count = whole_errors(it->count);
        it->severity = total->severity;
        it->code = total->type == EVENT_XID ? xid_code(search, it) : UNKNOWN;
        /* The plugin's grade of an Xid shows only in the state that it sets. */
        if (total->type == EVENT_XID &&
            peak_of(search, SERIES_STATE, it->from, it->to + 1) > STATE_WARNING)
            it->severity = SEVERITY_FAILURE;
        bool one_code_of_many = it->count > 1 && !isnan(it->code);
        text_format(it->text, sizeof it->text, "%.0f %s%s%s", it->count, total->noun,
                    it->count > 1 ? "s" : "", one_code_of_many ? ", the last with this code" : "");
    }
}

/* The links to a lost device are down too, but give their own device no state. */
static void find_links_down(const struct series_search *search) {
    struct stretches rows = rows_of(search, SERIES_LINKS_DOWN, RRD_MAX);
    for (size_t i = 0; i < rows.count; i++) {
        struct stretch down = rows.items[i];
        if (down.value < 0.5 || !(peak_of(search, SERIES_STATE, down.from, down.to) > STATE_PAUSED))
            continue;
        struct incident *it = extend(search->all, search->name, EVENT_LINK, down, 0);
        it->count = fmax(it->count, round(down.value));
        text_format(it->text, sizeof it->text, "%.0f link%s down", it->count,
                    it->count > 1 ? "s" : "");
    }
    free(rows.items);
}

static void describe_throttling(const struct series_search *search, struct incident *it) {
    for (enum flag flag = FLAG_HOT; flag >= FLAG_BRAKED; flag--)
        if (peak_of(search, flag_sources[flag].series, it->from, it->to) >= 0.5)
            text_list_add(it->text, sizeof it->text, flag_sources[flag].words);
    double heat = peak_of(search, SERIES_TEMP_CORE, it->from, it->to);
    if (isnan(heat))
        heat = peak_of(search, SERIES_TEMP_HOTSPOT, it->from, it->to);
    size_t length = strlen(it->text);
    if (!isnan(heat))
        text_format(it->text + length, sizeof it->text - length, ", up to %.0f C", heat);
}

/* Its first and last rows also hold what came before and after, so this looks at the middle. */
static void describe_slowness(const struct series_search *search, struct incident *it) {
    int64_t middle = (it->from + it->to) / 2;
    bool is_link = incident_is(it, EVENT_PCIE_WIDTH);
    double level = series_span(&search->folder, is_link ? SERIES_PCIE_WIDTH : SERIES_CLOCK_CORE,
                               RRD_MIN, (struct period){middle - 1, middle})
                       .value;
    if (isnan(level))
        return;
    if (is_link) {
        it->code = round(level);
        text_format(it->text, sizeof it->text, "x%.0f", level);
    } else {
        text_format(it->text, sizeof it->text, "%.0f MHz", level / 1e6);
    }
}

/* A condition's series turns 1 only once it has lasted its time. */
static void find_episodes(const struct series_search *search, const struct condition *condition) {
    struct incidents found = {0};
    for (size_t which = 0; which < COUNT_OF(condition->series); which++) {
        struct stretches rows = rows_of(search, condition->series[which], RRD_MAX);
        for (size_t i = 0; i < rows.count; i++)
            if (rows.items[i].value >= 0.5)
                extend(&found, search->name, condition->type, rows.items[i], SAME_EPISODE_S);
        free(rows.items);
    }
    incidents_join(&found);
    for (size_t i = 0; i < found.count; i++) {
        struct incident *it = APPEND(search->all->items, search->all->count);
        *it = found.items[i];
        if (condition->type == EVENT_THROTTLE)
            describe_throttling(search, it);
        else
            describe_slowness(search, it);
        it->from = later(search->window.from, it->from - condition->onset_s);
    }
    free(found.items);
}

static void find_faults(const struct series_search *search) {
    for (size_t i = 0; i < COUNT_OF(error_totals); i++)
        find_errors(search, &error_totals[i]);
    find_links_down(search);
    for (const struct condition *it = conditions; it < conditions + CONDITION_COUNT; it++)
        if (it->type != NO_EPISODES)
            find_episodes(search, it);
}

struct stretch incidents_read_rrd(struct incidents *all, const struct folder *host,
                                  struct period window, int64_t journal_start) {
    struct stretch newest = {0};
    if (journal_start <= window.from)
        return newest;
    struct names entries = folder_list(host, PLUGIN_DEVICE, "");
    for (size_t i = 0; i < entries.count; i++) {
        struct series_search search = {all, .window = window, .journal_start = journal_start};
        bool is_backend = is_of(entries.items[i], PLUGIN_BACKEND);
        if ((!is_backend && !is_of(entries.items[i], PLUGIN_DEVICE)) ||
            !folder_open(&search.folder, host, PLUGIN_DEVICE, entries.items[i]))
            continue;
        text_format(search.name, sizeof search.name, "%s%s", is_backend ? BACKEND_PREFIX : "",
                    strchr(entries.items[i], '-') + 1);
        text_printable(search.name, sizeof search.name, search.name);
        struct stretches states = rows_of(&search, SERIES_STATE, RRD_MAX);
        find_states(&search, states);
        if (states.count && states.items[states.count - 1].to > newest.to)
            newest = states.items[states.count - 1];
        if (!is_backend)
            find_faults(&search);
        free(states.items);
        folder_close(&search.folder);
    }
    free(entries.items);
    return newest;
}
