#include "cli/times.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Lower case, with single plain spaces inside and none around: pasted text brings others. */
static bool tidy(const char *text, char *to, size_t size) {
    size_t length = 0;
    for (; *text && length + 1 < size; text++) {
        if (length && isdigit((unsigned char)to[length - 1]) && strcmp(text, "M") == 0)
            return false; /* 1M is a month in Grafana */
        size_t wide =
            text_starts(text, "\u202f") ? 2 : text_starts(text, "\u00a0"); /* its further bytes */
        text += wide;
        if (strchr("[]", *text)) /* dmesg -T puts them around its times */
            continue;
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

/* What a text says of a moment. What it leaves out is today's, or midnight. */
struct moment {
    struct tm date;
    bool has_day, has_clock, lacks_year;
    int weekday; /* -1 if none is named */
    bool last;   /* "last monday" is never today */
    bool zoned;
    long zone_s;
};

static void skip_gap(const char **text) {
    *text += strspn(*text, ", ");
}

static void add_days(struct tm *date, int days) {
    date->tm_mday += days;
    timegm(date);
}

static void take_weekday(const char **text, struct moment *it) {
    const char *rest = *text;
    struct tm date = {0};
    it->last = skip(&rest, "last ");
    it->weekday = -1;
    if (!take_first(&rest, (const char *const[]){"%a", NULL}, &date) ||
        isalpha((unsigned char)*rest))
        return;
    it->weekday = date.tm_wday;
    *text = rest;
    skip_gap(text);
}

/* A week begins on Monday. */
static bool take_relative_day(const char **text, struct tm *date) {
    int since_monday = (date->tm_wday + 6) % 7;
    struct tm last_month = *date;
    add_days(&last_month, -date->tm_mday);
    const struct {
        const char *words;
        int days_back;
    } days[] = {{"today", 0},
                {"yesterday", 1},
                {"this week", since_monday},
                {"last week", since_monday + 7},
                {"this month", date->tm_mday - 1},
                {"last month", date->tm_mday - 1 + last_month.tm_mday}};
    for (size_t i = 0; i < COUNT_OF(days); i++)
        if (skip(text, days[i].words)) {
            add_days(date, -days[i].days_back);
            return true;
        }
    return false;
}

/* Only four digits are a year: in "Mar 1 22:00" the 22 is none. */
static bool take_year(const char **text, struct tm *date) {
    return strspn(*text, DIGITS) == 4 && take_first(text, (const char *const[]){"%Y", NULL}, date);
}

/* Unless the month is named, the whole year must come first: 01/02/03 is three different days. */
static bool take_day(const char **text, struct moment *it) {
    static const char *const numbered[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", NULL};
    static const char *const named[] = {"%d %b", "%b %d", NULL};
    if (take_relative_day(text, &it->date))
        return true;
    if (fnmatch("@([0-9][0-9][0-9][0-9]-?([0-9])[0-9]|+([a-z]) [0-9][0-9][0-9][0-9])", *text,
                FNM_EXTMATCH) == 0) {
        it->date.tm_mday = 1;
        return take_first(text, (const char *const[]){"%Y-%m", "%b %Y", NULL}, &it->date);
    }
    if (strspn(*text, DIGITS) == 4)
        return take_first(text, numbered, &it->date);
    if (!take_first(text, named, &it->date))
        return false;
    const char *rest = *text;
    skip_gap(&rest);
    it->lacks_year = !take_year(&rest, &it->date);
    if (!it->lacks_year)
        *text = rest;
    return true;
}

static bool take_clock(const char **text, struct tm *date) {
    static const char *const patterns[] = {"%I:%M:%S %p", "%I:%M %p", "%I %p",
                                           "%H:%M:%S",    "%H:%M",    NULL};
    const char *start = *text;
    if (skip(text, "noon")) {
        date->tm_hour = 12;
        return true;
    }
    if (skip(text, "midnight"))
        return true;
    if (!take_first(text, patterns, date))
        return false;
    if (**text == '.' && strchr(start, ':') != strrchr(start, ':'))
        *text += 1 + strspn(*text + 1, DIGITS);
    return true;
}

/* Of the zones' short names only this machine's are known, since CST is three zones. */
static void take_zone(const char **text, struct moment *it) {
    struct tm zone = {0};
    size_t length = strspn(*text, LOWER_CASE);
    it->zoned = skip(text, "utc") || skip(text, "gmt") ||
                take_first(text, (const char *const[]){"%z", NULL}, &zone) || skip(text, "z");
    it->zone_s = zone.tm_gmtoff;
    it->date.tm_isdst = -1;
    for (int summer = 0; !it->zoned && summer <= 1; summer++)
        if (strlen(tzname[summer]) == length && strncasecmp(*text, tzname[summer], length) == 0) {
            it->date.tm_isdst = summer;
            *text += length;
            return;
        }
}

/* [WEEKDAY] [DAY] [CLOCK] [ZONE] [YEAR] */
static bool read_moment(const char *text, int64_t now, struct moment *it) {
    *it = (struct moment){0};
    tzset();
    localtime_r(&(time_t){now}, &it->date);
    it->date.tm_hour = it->date.tm_min = it->date.tm_sec = 0;
    take_weekday(&text, it);
    it->has_day = take_day(&text, it);
    if (it->has_day && *text && !skip(&text, " ") && !skip(&text, "t"))
        return false;
    it->has_clock = take_clock(&text, &it->date);
    skip_gap(&text);
    take_zone(&text, it);
    skip_gap(&text);
    if (it->lacks_year && take_year(&text, &it->date))
        it->lacks_year = false;
    if (it->last && it->weekday < 0 && !it->has_day)
        return false;
    return !*text && (it->has_day || it->has_clock || it->weekday >= 0);
}

/* 0 for a day such as 30 February. */
static int64_t time_of(const struct moment *it) {
    struct tm date = it->date, checked = it->date;
    timegm(&checked);
    if (checked.tm_mday != date.tm_mday)
        return 0;
    return it->zoned ? timegm(&date) - it->zone_s : mktime(&date);
}

static void go_back(struct moment *it, int days) {
    int summer = it->date.tm_isdst;
    add_days(&it->date, -days);
    it->date.tm_isdst = summer;
}

/* What the text leaves open is settled by the latest such moment. */
static bool parse_date(const char *text, int64_t now, int64_t *time) {
    struct moment it;
    if (!read_moment(text, now, &it))
        return false;
    bool by_weekday = !it.has_day && it.weekday >= 0;
    if (by_weekday)
        go_back(&it, (it.date.tm_wday - it.weekday + 7 - it.last) % 7 + it.last);
    *time = time_of(&it);
    if (it.lacks_year && (*time > now || !*time))
        it.date.tm_year--;
    else if (!it.has_day && *time > now)
        go_back(&it, by_weekday ? 7 : 1);
    *time = time_of(&it);
    if (!it.has_day && !by_weekday && it.zoned)
        *time = now - ((now - *time) % DAY_S + DAY_S) % DAY_S;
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

static bool is_time_of_day(const char *text, int64_t now) {
    char clean[80] = "";
    struct moment it;
    return tidy(text, clean, sizeof clean) && read_moment(clean, now, &it) && !it.has_day &&
           it.weekday < 0;
}

void settle_window(const char *since_text, const char *until_text, int64_t now, int64_t *since,
                   int64_t *until) {
    if (*since < *until || !is_time_of_day(until_text, now))
        return;
    struct tm today, until_day;
    localtime_r(&(time_t){now}, &today);
    localtime_r(&(time_t){*until}, &until_day);
    if (until_day.tm_yday != today.tm_yday)
        parse_time(until_text, *until + DAY_S + DAY_S / 2, until);
    else if (is_time_of_day(since_text, now))
        parse_time(since_text, *until, since);
}
