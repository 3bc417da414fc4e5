#include "cli/option_table.h"

#include "cli/host.h"
#include "cli/times.h"

#include <string.h>

static const char *take_hosts(struct arguments *it, const char *text) {
    return host_terms(text, &it->hosts) ? NULL : "too many hosts; a glob can stand for several";
}

static const char *take_month(struct arguments *it, const char *text) {
    struct tm date = {.tm_mday = 1, .tm_isdst = -1};
    const char *rest = strspn(text, DIGITS) == 4 ? strptime(text, "%Y-%m", &date) : NULL;
    struct tm next = date;
    next.tm_mon++;
    it->month = mktime(&date);
    it->month_end = mktime(&next);
    return rest && !*rest && it->month > 0 ? NULL : "not a month; try 2025-03";
}

static const char *take_time(const char *text, int64_t now, int64_t *time) {
    if (parse_time(text, now, time))
        return NULL;
    return "not a time; try 90s, 15m, 2h, 7d, 22:00, monday, 2025-03-01 (year first), "
           "'2025-03-01 22:00' or Unix time";
}

static const char *take_since(struct arguments *it, const char *text) {
    it->since_text = text;
    return take_time(text, it->now, &it->since);
}

static const char *take_until(struct arguments *it, const char *text) {
    it->until_text = text;
    return take_time(text, it->now, &it->until);
}

static const char *take_pattern(const char *text, struct patterns *patterns) {
    if (patterns->count == MAX_PATTERNS)
        return "too many; a glob can stand for several";
    patterns->items[patterns->count++] = text;
    return NULL;
}

static const char *take_device(struct arguments *it, const char *text) {
    return take_pattern(text, &it->devices);
}

static const char *take_series(struct arguments *it, const char *text) {
    return take_pattern(text, &it->series);
}

static const char *take_price(struct arguments *it, const char *text) {
    return prices_add(&it->prices, text);
}

static const char *take_grouping(struct arguments *it, const char *text) {
    static const char *const names[GROUPING_COUNT] = GROUPING_NAMES;
    it->by.count = 0;
    do {
        size_t length = strcspn(text, ", ");
        enum grouping key = 0;
        while (key < GROUPING_COUNT &&
               (strncasecmp(text, names[key], length) != 0 || names[key][length]))
            key++;
        if (key == GROUPING_COUNT)
            return "--by is user, job, account, partition, cluster, host, device, model or day, "
                   "or several with commas between";
        if (groups_by(&it->by, key))
            return "--by takes each key once";
        it->by.keys[it->by.count++] = key;
        text += length + strspn(text + length, ", ");
    } while (*text);
    return NULL;
}

static const char *take_severity(struct arguments *it, const char *text) {
    for (it->severity = SEVERITY_WARNING; it->severity < SEVERITIES; it->severity++)
        if (strcasecmp(text, severity_names[it->severity]) == 0)
            return NULL;
    return "--severity is warning or failure";
}

static bool take_number(const char *text, int least, int most, int *value) {
    uint64_t number;
    if (!text_u64(text, most, &number))
        return false;
    *value = (int)number;
    return *value >= least;
}

static const char *take_expected(struct arguments *it, const char *text) {
    return take_number(text, 1, 100000, &it->expect) ? NULL
                                                     : "--expect is a number of devices, from 1";
}

static const char *take_width(struct arguments *it, const char *text) {
    return take_number(text, 20, 2000, &it->width) ? NULL : "--width is from 20 to 2000";
}

static const char *take_height(struct arguments *it, const char *text) {
    return take_number(text, 5, 2000, &it->height) ? NULL : "--height is from 5 to 2000";
}

static const char *take_output(struct arguments *it, enum output output) {
    if (it->output && it->output != output)
        return "--json and --csv exclude each other";
    it->output = output;
    return NULL;
}

static const char *take_json(struct arguments *it, const char *text) {
    (void)text;
    return take_output(it, OUTPUT_JSON);
}

static const char *take_csv(struct arguments *it, const char *text) {
    (void)text;
    return take_output(it, OUTPUT_CSV);
}

#define BY(function) function, 0
#define INTO(member) NULL, offsetof(struct arguments, member)
#define BUT_CHART "dashboard, fleet, events, inventory, check, usage, job and idle"
#define BUT_CHECK "dashboard, chart, fleet, events, inventory, usage, job and idle"
#define WITH_OWNERS "dashboard, events, usage, job and idle"
#define WITH_DEVICES "chart, events and inventory"
#define WITH_WINDOW "dashboard, chart, events, inventory, usage and job"

// clang-format off
const struct option_row option_rows[] = {
    {"--dir",      "DIR",    INTO(dir),         NULL,                  0,                               "the rrdtool plugin's DataDir (default: the usual places)"},
    {"--journal",  "DIR",    INTO(journal),     BUT_CHART,             0,                               "the plugin's JournalDir, or none (default: beside DataDir)"},
    {"--host",     "HOSTS",  BY(take_hosts),    NULL,                  OPTION_REPEATS,                  "n1, 'gpu*', n1,n2 or 'n[01-04]'"},
    {"--user",     "USER",   INTO(user),        WITH_OWNERS,           0,                               "only this user's processes, events, usage or jobs"},
    {"--job",      "JOB",    INTO(job),         WITH_OWNERS,           0,                               "only this job's"},
    {"--account",  "NAME",   INTO(account),     "usage",               OPTION_REFUSED,                  "usage: only this account's"},
    {"--month",    "MONTH",  BY(take_month),    WITH_WINDOW,           OPTION_WINDOW | OPTION_REFUSED,  "the window is this month, such as 2025-03"},
    {"--since",    "TIME",   BY(take_since),    WITH_WINDOW,           OPTION_WINDOW,                   "the window's start (default: 1h; events: 24h; inventory: 90d)"},
    {"--until",    "TIME",   BY(take_until),    NULL,                  OPTION_WINDOW,                   "end of the window, and the moment shown (default: now)"},
    {"--flush",    "SOCKET", INTO(flush),       NULL,                  0,                               "first ask collectd's unixsock or rrdcached to write the files"},
    {"--device",   "GLOB",   BY(take_device),   WITH_DEVICES,          OPTION_REPEATS | OPTION_REFUSED, "nvidia0, 'amd*'; events, inventory: or a card's serial or UUID"},
    {"--series",   "GLOB",   BY(take_series),   "chart",               OPTION_REPEATS | OPTION_REFUSED, "chart: power-draw, 'temperature-*' (default: utilization)"},
    {"--by",       "KEYS",   BY(take_grouping), "usage",               OPTION_REFUSED,                  "usage: one or more, such as account,model (default: user)"},
    {"--price",    "PRICE",  BY(take_price),    "usage",               OPTION_REPEATS | OPTION_REFUSED, "usage: kwh=0.30, hour=2 or 'hour:*H100*=4.50' adds the cost"},
    {"--severity", "HOW",    BY(take_severity), "events",              OPTION_REFUSED,                  "events: at least a warning, or a failure"},
    {"--brief",    NULL,     INTO(brief),       "job",                 OPTION_ONLY_DRAWN,               "job: a few lines on its latest run, for its owner"},
    {"--expect",   "N",      BY(take_expected), "check",               OPTION_REFUSED,                  "check: fewer than N devices on a host is critical"},
    {"--perfdata", NULL,     INTO(perfdata),    "check",               OPTION_REFUSED,                  "check: add performance data for Nagios"},
    {"--json",     NULL,     BY(take_json),     BUT_CHECK,             OPTION_OUTPUT,                   "plain numbers for programs"},
    {"--csv",      NULL,     BY(take_csv),      BUT_CHECK,             OPTION_OUTPUT,                   "the same for spreadsheets"},
    {"--once",     NULL,     INTO(once),        NULL,                  0,                               "one frame of the dashboard"},
    {"--ascii",    NULL,     INTO(look.ascii),  NULL,                  0,                               "draw no other characters (default outside a UTF-8 locale)"},
    {"--title",    "TEXT",   INTO(title),       BUT_CHECK,             OPTION_ONLY_DRAWN,               "shown in the header"},
    {"--width",    "N",      BY(take_width),    BUT_CHECK,             OPTION_ONLY_DRAWN,               "instead of the terminal's"},
    {"--height",   "N",      BY(take_height),   "dashboard and chart", OPTION_ONLY_DRAWN,               "the same"},
};
// clang-format on

const size_t option_count = COUNT_OF(option_rows);
_Static_assert(COUNT_OF(option_rows) <= MOST_OPTIONS, "raise MOST_OPTIONS");

const char *option_take(const struct option_row *row, struct arguments *it, const char *text) {
    void *field = (char *)it + row->field;
    if (row->take)
        return row->take(it, text);
    if (row->value)
        *(const char **)field = text;
    else
        *(bool *)field = true;
    return NULL;
}
