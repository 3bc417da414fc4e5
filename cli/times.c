#include "cli/times.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DAY_S 86400

/* Lower case, with single plain spaces inside and none around: pasted text brings others. */
static bool tidy(const char *text, char *to, size_t size) {
    size_t length = 0;
    for (; *text && length + 1 < size; text++) {
        if (length && isdigit((unsigned char)to[length - 1]) && strcmp(text, "M") == 0)
            return false; /* 1M is a month in Grafana */
        size_t wide =
            text_starts(text, "\u202f") ? 2 : text_starts(text, "\u00a0"); /* its further bytes */
        text += wide;
        if (!wide && !isspace((unsigned char)*text))
            to[length++] = (char)tolower((unsigned char)*text);
        else if (length && to[length - 1] != ' ')
            to[length++] = ' ';
    }
    to[length - (length && to[length - 1] == ' ')] = '\0';
    return !*text;
}

static bool skip(const char **text, const char *word) {
    bool there = text_starts(*text, word);
    *text += there ? strlen(word) : 0;
    return there;
}

/* Digits with at most one point: strtod alone would also take "inf" and "0x1d". */
static bool take_number(const char **text, double *number) {
    char digits[32], *end;
    size_t length = strspn(*text, "0123456789.");
    text_copy(digits, min_u64(length + 1, sizeof digits), *text);
    *number = strtod(digits, &end);
    *text += length;
    return length && end == digits + length;
}

static int take_period(const char **text) {
    static const struct {
        const char *word;
        int seconds;
    } periods[] = {{"second", 1},   {"sec", 1},     {"s", 1},       {"minute", 60},
                   {"min", 60},     {"m", 60},      {"hour", 3600}, {"hr", 3600},
                   {"h", 3600},     {"day", DAY_S}, {"d", DAY_S},   {"week", 7 * DAY_S},
                   {"w", 7 * DAY_S}};
    for (size_t i = 0; i < COUNT_OF(periods); i++)
        if (skip(text, periods[i].word)) {
            if (periods[i].word[1]) /* "5ms" is not five minutes */
                skip(text, "s");
            return periods[i].seconds;
        }
    return 0;
}

static bool parse_ago(const char *text, int64_t now, int64_t *time) {
    double sum = 0, count;
    skip(&text, "now");
    skip(&text, "-");
    do {
        if (!take_number(&text, &count))
            return false;
        skip(&text, " ");
        int period_s = take_period(&text);
        if (!period_s)
            return false;
        sum += count * period_s;
        skip(&text, " ");
    } while (*text && strcmp(text, "ago") != 0);
    *time = sum < (double)now ? now - (int64_t)sum : 1;
    return true;
}

static bool take_first(const char **text, const char *const *patterns, struct tm *date) {
    for (; *patterns; patterns++) {
        struct tm attempt = *date;
        const char *rest = strptime(*text, *patterns, &attempt);
        if (rest) {
            *text = rest;
            *date = attempt;
            return true;
        }
    }
    return false;
}

/* Unless the month is named, the whole year must come first: 01/02/03 is three different days. */
static bool take_day(const char **text, struct tm *date) {
    static const char *const patterns[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", NULL};
    static const char *const named[] = {"%d %b %Y", "%b %d, %Y", "%b %d %Y", NULL};
    if (skip(text, "yesterday")) {
        date->tm_mday--;
        timegm(date);
        return true;
    }
    return skip(text, "today") ||
           take_first(text, strspn(*text, DIGITS) == 4 ? patterns : named, date);
}

static bool take_clock(const char **text, struct tm *date) {
    static const char *const patterns[] = {"%I:%M:%S %p", "%I:%M %p", "%I %p",
                                           "%H:%M:%S",    "%H:%M",    NULL};
    const char *start = *text;
    if (!take_first(text, patterns, date))
        return false;
    if (**text == '.' && strchr(start, ':') != strrchr(start, ':'))
        *text += 1 + strspn(*text + 1, DIGITS);
    return true;
}

static bool parse_date(const char *text, int64_t now, int64_t *time) {
    struct tm date, zone = {0};
    localtime_r(&(time_t){now}, &date);
    date.tm_hour = date.tm_min = date.tm_sec = 0;
    bool has_day = take_day(&text, &date);
    if (has_day && *text && !skip(&text, " ") && !skip(&text, "t"))
        return false;
    if ((!has_day || *text) && !take_clock(&text, &date))
        return false;
    skip(&text, " ");
    bool zoned = skip(&text, "utc") || skip(&text, "z") ||
                 take_first(&text, (const char *const[]){"%z", NULL}, &zone);
    int day = date.tm_mday;
    date.tm_isdst = -1;
    *time = zoned ? timegm(&date) - zone.tm_gmtoff : mktime(&date);
    if (*text || date.tm_mday != day) /* 30 February */
        return false;
    if (!has_day && zoned) {
        *time = now - ((now - *time) % DAY_S + DAY_S) % DAY_S;
    } else if (!has_day && *time > now) {
        date.tm_mday--;
        date.tm_isdst = -1;
        *time = mktime(&date);
    }
    return *time > 0;
}

/* A small number is more likely a duration without its unit, or 20250301, than a day before 1973;
 * a large one is in milliseconds. */
static bool parse_unix(const char *text, int64_t *time) {
    double number;
    skip(&text, "@");
    if (!take_number(&text, &number) || *text || number < 1e8 || number >= 1e13 ||
        (number >= 1e10 && number < 1e12))
        return false;
    *time = (int64_t)(number >= 1e12 ? number / 1000 : number);
    return true;
}

bool parse_time(const char *text, int64_t now, int64_t *time) {
    char clean[80] = "";
    *time = now;
    return tidy(text, clean, sizeof clean) &&
           (strcmp(clean, "now") == 0 || parse_unix(clean, time) || parse_ago(clean, now, time) ||
            parse_date(clean, now, time));
}
