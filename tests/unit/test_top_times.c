#include "cli/times.h"
#include "tests/support/test.h"

/* 2025-03-30 12:00:00 in Berlin, ten hours after its clocks went forward. */
#define NOW INT64_C(1743328800)
#define MARCH_1_UTC INT64_C(1740787200)
#define HOURS(count) ((int64_t)((count)*3600))

static void times_are_read_as_people_type_them(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t time;
    } cases[] = {{"now", NOW},
                 {"90s", NOW - 90},
                 {"15m", NOW - 900},
                 {"-2h", NOW - HOURS(2)},
                 {"now-2H", NOW - HOURS(2)},
                 {"1.5h", NOW - HOURS(1.5)},
                 {"1h30m", NOW - HOURS(1.5)},
                 {" 1 hour 30 mins ago\r\n", NOW - HOURS(1.5)},
                 {"7d", NOW - HOURS(168)},
                 {"1w", NOW - HOURS(168)},
                 {"99999w", 1},
                 {"2025-03-01", MARCH_1_UTC - HOURS(1)},
                 {"1 Mar 2025", MARCH_1_UTC - HOURS(1)},
                 {"March 1, 2025 1:00", MARCH_1_UTC},
                 {"2025/3/1", MARCH_1_UTC - HOURS(1)},
                 {"2025-03-01 22:00", MARCH_1_UTC + HOURS(21)},
                 {"2025-03-01\u00a010:00\u202fPM", MARCH_1_UTC + HOURS(21)},
                 {"2025-03-01T22:00:05", MARCH_1_UTC + HOURS(21) + 5},
                 {"2025-03-01T22:00:05.250Z", MARCH_1_UTC + HOURS(22) + 5},
                 {"2025-03-01 22:00 UTC", MARCH_1_UTC + HOURS(22)},
                 {"2025-03-01T22:00:00-05:30", MARCH_1_UTC + HOURS(27.5)},
                 {"11:00", NOW - HOURS(1)},
                 {"9am", NOW - HOURS(3)},
                 {"22:00", NOW - HOURS(13)},
                 {"22:00Z", NOW - HOURS(12)},
                 {"today", NOW - HOURS(11)},
                 {"Yesterday 11:00", NOW - HOURS(24)},
                 {"2025-03", MARCH_1_UTC - HOURS(1)},
                 {"March 2025", MARCH_1_UTC - HOURS(1)},
                 {"this month", MARCH_1_UTC - HOURS(1)},
                 {"last month", MARCH_1_UTC - HOURS(1 + 28 * 24)},
                 {"last week", MARCH_1_UTC + HOURS(16 * 24 - 1)},
                 {"midnight", NOW - HOURS(11)},
                 {"yesterday noon", NOW - HOURS(23)},
                 {"monday", MARCH_1_UTC + HOURS(23 * 24 - 1)},
                 {"sunday", NOW - HOURS(11)},
                 {"last sunday", MARCH_1_UTC + HOURS(22 * 24 - 1)},
                 {"Sun 13:00", MARCH_1_UTC + HOURS(22 * 24 + 12)},
                 {"Mar  1 22:00:05", MARCH_1_UTC + HOURS(21) + 5},
                 {"Dec 31 23:00", MARCH_1_UTC - HOURS(59 * 24 + 2)},
                 {"Sat Mar  1 22:00:05 CET 2025", MARCH_1_UTC + HOURS(21) + 5},
                 {"Sat Mar  1 22:00:05 UTC 2025", MARCH_1_UTC + HOURS(22) + 5},
                 {"Sat 01 Mar 2025 10:00:05 PM CET", MARCH_1_UTC + HOURS(21) + 5},
                 {"Sat, 01 Mar 2025 22:00:05 +0200", MARCH_1_UTC + HOURS(20) + 5},
                 {"Sun 2025-03-30 11:00:00 CEST", NOW - HOURS(1)},
                 {"[Sat Mar  1 22:00:05 2025]", MARCH_1_UTC + HOURS(21) + 5},
                 {"1740787200", MARCH_1_UTC},
                 {"@1740787200.5", MARCH_1_UTC},
                 {"1740787200000", MARCH_1_UTC}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t time;
        if (!parse_time(cases[i].text, NOW, &time) || time != cases[i].time)
            fail_msg("\"%s\" gave %lld", cases[i].text, (long long)time);
    }
}

static void doubtful_times_are_refused(void **state) {
    (void)state;
    static const char *const cases[] = {
        "",          "90",       "20250301",   "202503012200", "01/02/2025", "01/02/03",
        "25-03-01",  "5ms",      "1 month",    "1M",           "1,5h",       "1.2.3h",
        "infh",      "h",        "24:30",      "2025-02-30",   "2025-13-01", "2025-03-01x",
        "22:00 PST", "2h later", "10:30.5",    "2025-03-011",  "1 Mar 25",   "Feb 30 22:00",
        "2025-13",   "last",     "last 22:00", "month",        "UTC",        "2025"};
    int64_t time;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (parse_time(cases[i], NOW, &time))
            fail_msg("\"%s\" gave %lld", cases[i], (long long)time);
}

static void times_of_day_make_the_nearest_window(void **state) {
    (void)state;
    static const struct {
        const char *since, *until;
        int64_t from, to;
    } cases[] = {{"11:00", "13:30", NOW - HOURS(1), NOW + HOURS(1.5)},
                 {"11:00", "10:00", NOW - HOURS(24), NOW - HOURS(2)},
                 {"22:00", "10:00", NOW - HOURS(13), NOW - HOURS(2)},
                 {"13:00", "14:00", NOW - HOURS(22), NOW - HOURS(21)}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t from, to;
        REQUIRE(parse_time(cases[i].since, NOW, &from) && parse_time(cases[i].until, NOW, &to));
        settle_window(cases[i].since, cases[i].until, NOW, &from, &to);
        assert_int_equal(from, cases[i].from);
        assert_int_equal(to, cases[i].to);
    }
}

int main(void) {
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    const struct CMUnitTest tests[] = {TEST(times_are_read_as_people_type_them),
                                       TEST(times_of_day_make_the_nearest_window),
                                       TEST(doubtful_times_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
