#include "cli/draw/format.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    char letter;
    int64_t seconds;
} periods[] = {{'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}};

static const char *const binary_prefixes[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi"};
static const char *const decimal_prefixes[] = {"", "k", "M", "G", "T", "P"};

struct label label(const char *format, ...) {
    struct label result;
    FORMAT_ARGUMENTS(result.text, format);
    return result;
}

static int magnitude(double value, double base) {
    int power = 0;
    while (power < 5 && fabs(value) >= pow(base, power) * 999.5)
        power++;
    return power;
}

/* Three digits or so, and no decimals that are all zero. */
static struct label digits(double value) {
    return fabs(value) >= 99.95 && fabs(value) < 1e9 ? label("%.0f", value) : label("%.3g", value);
}

static struct label bytes_in(double value, int power) {
    double scaled = value / pow(1024, power);
    return isnan(value) ? label("-") : label("%.*f", power >= 3 && scaled < 99.95, scaled);
}

bool is_whole_unit(const char *unit) {
    return strcmp(unit, "errors") == 0 || strcmp(unit, "code") == 0;
}

struct label label_value(double value, const char *unit) {
    if (!isfinite(value))
        return label("-");
    if (*unit == 'B') {
        int power = magnitude(value, 1024);
        return label("%s %s%s", bytes_in(value, power).text, binary_prefixes[power], unit);
    }
    if (strcmp(unit, "C") == 0)
        return label("%.0f°C", value);
    if (strcmp(unit, "%") == 0 || strcmp(unit, "#") == 0)
        return label("%.0f%s", value, *unit == '%' ? "%" : "");
    if (is_whole_unit(unit))
        return label("%.0f", value);
    if (strcmp(unit, "Hz") == 0)
        return label("%.0f MHz", value / 1e6);
    if (strcmp(unit, "W") == 0 && fabs(value) < 9999.5)
        return label("%.*f W", fabs(value) < 9.95 && value != floor(value), value);
    if (strcmp(unit, "kWh") == 0 || strcmp(unit, "h") == 0)
        return label("%.*f", *unit == 'k' ? 3 : 2, value);
    int power = fabs(value) < 9999.5 ? 0 : magnitude(value, 1000);
    return label("%s%s%s%s", digits(value / pow(1000, power)).text, isalpha(*unit) ? " " : "",
                 decimal_prefixes[power], unit);
}

struct label label_memory(double used, double total) {
    if (isnan(total))
        return label_value(used, "B");
    int power = magnitude(total, 1024);
    return label("%s/%s", bytes_in(used, power).text, label_value(total, "B").text);
}

struct label label_duration(int64_t seconds) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(periods) && seconds < periods[i].seconds)
        i++;
    long long whole = seconds / periods[i].seconds, rest = seconds % periods[i].seconds;
    if (rest && whole < 10 && rest >= periods[i + 1].seconds)
        return label("%lld%c%lld%c", whole, periods[i].letter, rest / periods[i + 1].seconds,
                     periods[i + 1].letter);
    return label("%lld%c", whole, periods[i].letter);
}

struct label label_age(int64_t age_s) {
    return label("%s %s", label_duration(llabs(age_s)).text, age_s < 0 ? "in the future" : "old");
}

struct label label_time(int64_t time, const char *pattern) {
    struct label result = {""};
    struct tm local;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    if (localtime_r(&(time_t){time}, &local))
        strftime(result.text, sizeof result.text, pattern, &local);
#pragma GCC diagnostic pop
    return result;
}

struct label label_window(int64_t from, int64_t to) {
    bool one_day = strcmp(label_time(from, "%F").text, label_time(to, "%F").text) == 0;
    return label("%s to %s", label_time(from, "%F %T").text,
                 label_time(to, one_day ? "%T" : "%F %T").text);
}

struct label label_incident(const struct incident *it) {
    if (incident_is(it, EVENT_STATE))
        return label("%s", state_names[state_of(it->code)]);
    bool coded =
        incident_is(it, EVENT_XID) || incident_is(it, EVENT_SXID) || incident_is(it, EVENT_ERROR);
    return coded && !isnan(it->code) ? label("%s %.0f", it->type, it->code) : label("%s", it->type);
}

struct scale scale_of(enum series_id id) {
    const char *unit = device_series[id].unit;
    if (device_series[id].kind != KIND_TOTAL)
        return (struct scale){unit, 1, unit};
    if (id == SERIES_ENERGY)
        return (struct scale){"W", 1e-3, "mJ/s"};
    if (strcmp(unit, "ms") == 0)
        return (struct scale){"%", 0.1, "ms/s"};
    return *unit == 'B' ? (struct scale){"B/s", 1, "B/s"} : (struct scale){"/s", 1, "/s"};
}

struct scale scale_of_file(const char *series) {
    enum series_id id = series_find(series);
    /* A process's or a user's series is in the unit of its type. */
    for (enum series_id other = 0; id == SERIES_COUNT && other < SERIES_COUNT; other++)
        if (!text_starts(series, "gauge-") &&
            text_starts(series, label("%s-", device_series[other].type).text))
            id = other;
    return id == SERIES_COUNT ? (struct scale){"", 1, ""} : scale_of(id);
}
