#include "cli/units.h"

#include "plugin/schema/series.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    char letter;
    int64_t seconds;
} periods[] = {{'w', 604800}, {'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}};

static const char *const binary_prefixes[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi"};
static const char *const decimal_prefixes[] = {"", "k", "M", "G", "T", "P"};

struct label label(const char *format, ...) {
    struct label result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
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

struct label label_value(double value, const char *unit) {
    if (!isfinite(value))
        return label("-");
    if (*unit == 'B') {
        int power = magnitude(value, 1024);
        return label("%s %s%s", bytes_in(value, power).text, binary_prefixes[power], unit);
    }
    if (strcmp(unit, "%") == 0 || strcmp(unit, "C") == 0 || strcmp(unit, "#") == 0)
        return label("%.0f%s", value, *unit == 'C' ? "°C" : *unit == '%' ? "%" : "");
    if (strcmp(unit, "Hz") == 0)
        return label("%.0f MHz", value / 1e6);
    if (strcmp(unit, "s") == 0)
        return label_duration((int64_t)value);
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
    size_t i = 1;
    while (i + 1 < COUNT_OF(periods) && seconds < periods[i].seconds)
        i++;
    long long whole = seconds / periods[i].seconds, rest = seconds % periods[i].seconds;
    if (rest && whole < 10 && rest >= periods[i + 1].seconds)
        return label("%lld%c%lld%c", whole, periods[i].letter, rest / periods[i + 1].seconds,
                     periods[i + 1].letter);
    return label("%lld%c", whole, periods[i].letter);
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

struct scale scale_of(const char *series) {
    enum series_id id = series_find(series);
    if (id == SERIES_COUNT)
        return (struct scale){"", 1};
    const char *unit = device_series[id].unit;
    if (device_series[id].kind != KIND_TOTAL)
        return (struct scale){unit, 1};
    if (id == SERIES_ENERGY)
        return (struct scale){"W", 1e-3};
    if (strcmp(unit, "ms") == 0)
        return (struct scale){"%", 0.1};
    return (struct scale){*unit == 'B' ? "B/s" : "/s", 1};
}

static bool parse_duration(const char *text, int64_t *seconds) {
    double sum = 0;
    do {
        size_t length = strspn(text, "0123456789."), i = 0;
        struct label number = label("%.*s", (int)length, text);
        char *end;
        double count = strtod(number.text, &end);
        while (i < COUNT_OF(periods) && periods[i].letter != text[length])
            i++;
        if (!length || *end || i == COUNT_OF(periods))
            return false;
        sum += count * (double)periods[i].seconds;
        text += length + 1;
    } while (*text);
    *seconds = (int64_t)fmin(sum, 1e12);
    return true;
}

static bool parse_date(const char *text, int64_t now, int64_t *time) {
    static const char *const patterns[] = {
        "%Y-%m-%d",          "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M",
        "%Y-%m-%dT%H:%M:%S", "%H:%M",          "%H:%M:%S"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        struct tm date;
        localtime_r(&(time_t){now}, &date);
        date.tm_hour = date.tm_min = date.tm_sec = 0;
        const char *rest = strptime(text, patterns[i], &date);
        if (!rest || (*rest && strcmp(rest, "Z") != 0))
            continue;
        time_t (*convert)(struct tm *) = *rest ? timegm : mktime;
        int day = date.tm_mday;
        date.tm_isdst = -1;
        *time = convert(&date);
        if (date.tm_mday != day) /* 30 February */
            return false;
        if (patterns[i][1] == 'H' && *time > now) {
            date.tm_mday--;
            date.tm_isdst = -1;
            *time = convert(&date);
        }
        return *time > 0;
    }
    return false;
}

bool parse_time(const char *text, int64_t now, int64_t *time) {
    uint64_t number;
    int64_t ago_s = 0;
    /* A small bare number is more likely a duration without its unit than a day in 1970. */
    if (text_u64(text, UINT64_C(1) << 36, &number)) {
        *time = (int64_t)number;
        return number >= 100000000;
    }
    if (strcmp(text, "now") != 0 && !parse_duration(text + (*text == '-'), &ago_s))
        return parse_date(text, now, time);
    *time = ago_s < now ? now - ago_s : 1;
    return true;
}
