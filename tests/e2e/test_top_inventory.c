/* inventory, and the events of one card. */
#include "tests/support/top_books.h"

#define NOON (NOVEMBER + 12 * HOUR)
#define INVENTORY "inventory --until 2023-12-01"
#define EVENTS "events --until 2023-12-01"
#define UUID "GPU-5fd4d3a1-0b5c-4e1f-9a77-000000000001"
#define FAILED "[.inventory[] | select(.failures > 0) | [.device, .failures]]"
#define FIT "seen_ms=3600000 state=0 unfit_ms=0"
#define LOST "state=6 unfit_ms=3600000"

/* A device of a host, and the uuid of the card that is in it, or "". */
struct slot {
    const char *host, *device, *uuid;
};

static const struct slot first = {"n1", "nvidia0", UUID}, second = {"n3", "nvidia2", UUID};

static void record(struct slot slot, const char *kind, int64_t from, const char *rest) {
    char *time = format("time=%lld", (long long)from);
    if (!strcmp(kind, "device") || !strcmp(kind, "use"))
        time = format("from=%lld to=%lld", (long long)from, (long long)from + HOUR);
    books_line(slot.host, books_day(from),
               format("kind=%s host=%s %s device=%s%s%s %s end=1", kind, slot.host, time,
                      slot.device, *slot.uuid ? " uuid=" : "", slot.uuid, rest));
}

static void hours(struct slot slot, int64_t from, int count, const char *rest) {
    for (int i = 0; i < count; i++)
        record(slot, "device", from + i * HOUR, rest);
}

static void xid(struct slot slot, int64_t time, int code, const char *rest) {
    record(slot, "event", time, format("type=xid code=%d %s", code, rest));
}

static void enter(struct slot slot, int64_t time, int state) {
    record(slot, "event", time,
           format("type=state code=%d severity=%s", state, state > 3 ? "failure" : "okay"));
}

static struct slot gpu(int number) {
    return (struct slot){"n1", format("nvidia%d", number), format("GPU-%d", number)};
}

static void fit_host(int gpus) {
    for (int i = 0; i < gpus; i++)
        hours(gpu(i), NOON, 4, FIT);
}

/* It falls off the bus in n1, which goes on missing it, and fails again in n3 with new firmware. */
static void make_travelling_card(void) {
    struct slot other = {"n3", "nvidia2", "GPU-other"};
    record(first, "card", NOON, "model=\"NVIDIA H100 80GB HBM3\" serial=1654 firmware=v1");
    hours(first, NOON, 2, FIT " ecc_corrected=60 ecc_uncorrected=0 throttled_ms=900000");
    record(first, "use", NOON + HOUR, "user=ann job=slurm_1");
    xid(first, NOON + 2 * HOUR, 79, "severity=failure");
    enter(first, NOON + 2 * HOUR + 10, 6);
    hours(first, NOON + 2 * HOUR, 30, LOST);
    record(other, "card", NOON, "model=\"NVIDIA H100 80GB HBM3\" serial=77");
    hours(other, NOON, 4, FIT);
    xid(other, NOON + 100, 13, "severity=warning job=slurm_7");
    record(second, "card", NOON + DAY + 5,
           "model=\"NVIDIA H100 80GB HBM3\" serial=1654 firmware=v2");
    hours(second, NOON + DAY, 3, FIT);
    hours(second, NOON + DAY + 3 * HOUR, 1,
          "seen_ms=3600000 state=4 unfit_ms=1800000 ecc_uncorrected=2");
    record(second, "use", NOON + DAY + 3 * HOUR, "part=mig1 user=bob job=slurm_2");
    record(second, "use", NOON + DAY + 3 * HOUR, "part=mig2 user=cy job=slurm_3");
    record(second, "use", NOON + DAY + 3 * HOUR, "user=_idle job=_idle");
    record(second, "use", NOON + DAY + HOUR, "user=cy job=slurm_4");
    record(second, "use", NOON + DAY + 3 * HOUR + 1795, "user=cy job=slurm_5 run=1698939003");
    xid(second, NOON + DAY + 3 * HOUR + 1800, 48, "severity=failure job=slurm_2");
    enter(second, NOON + DAY + 3 * HOUR + 1800, 4);
    hours(second, NOON + DAY + 4 * HOUR, 6, FIT);
    enter(second, NOON + DAY + 4 * HOUR, 0);
}

static void a_card_is_one_row_wherever_it_has_been(void **state) {
    (void)state;
    make_travelling_card();
    const char *expected =
        "{\"uuid\":\"" UUID "\",\"serial\":\"1654\",\"model\":\"NVIDIA H100 80GB HBM3\","
        "\"firmware\":\"v2\",\"host\":\"n3\",\"device\":\"nvidia2\",\"hosts\":[\"n1\",\"n3\"],"
        "\"from\":1698840000,\"to\":1698962400,\"seen_hours\":12,\"unfit_hours\":22.5,"
        "\"throttled_hours\":0.5,\"failures\":2,\"jobs_hit\":3,\"ecc_corrected\":120,"
        "\"ecc_uncorrected\":2,\"last_failure\":1698939000,\"driver\":null,\"bus\":null}";
    assert_string_equal(top_query(INVENTORY, ".inventory[0]"), expected);
    assert_string_equal(top_query(INVENTORY, "[.inventory[].serial, .hours_between_failures]"),
                        "[\"1654\",\"77\",8]");
    assert_string_equal(top_errors(), "");
    assert_contains(top(INVENTORY " --csv"), ",n3,nvidia2,\"n1,n3\",1698840000,");
    assert_string_equal(
        top_query(INVENTORY " --device 77", "[.inventory[].uuid, .hours_between_failures]"),
        "[\"GPU-other\",null]");

    run("cd %s && for file in n?/*.log; do tac $file | gzip >$file.1.gz; done && cp -r n3 copy",
        scratch("accel-journal"));
    assert_string_equal(top_query(INVENTORY, ".inventory[0]"), expected);
}

static void the_table_fits_any_terminal(void **state) {
    (void)state;
    make_travelling_card();
    assert_contains(top(INVENTORY " --width 80"),
                    "CARD  MODEL           HOST  DEVICE   FAILED  JOBS  UNFIT h  ECC UNC  SEEN h\n"
                    "1654  H100 80GB HBM3  n3    nvidia2       2     3    22.50        2      12\n"
                    "77    H100 80GB HBM3  n3    nvidia2       0     0     0.00        -       4\n"
                    "8.00 device-hours between failures (2 in 16.00 hours).\n");
    char *wide = top(INVENTORY " --width 200");
    assert_contains(wide, "n3    nvidia2  n1           2     3  Nov 02 15:30  xid 48");
    assert_contains(wide, "v2        " UUID "\n");
    assert_contains(top(INVENTORY " --width 30"), "1654  n3    nvidia2       2\n");
}

static void the_window_is_90_days_and_has_the_failures_that_began_in_it(void **state) {
    (void)state;
    make_travelling_card();
    const char *row = ".inventory[0] | [.hosts, .failures, .seen_hours, .firmware]";
    assert_string_equal(top_query("inventory --until '2024-01-30 12:30'", row),
                        "[[\"n1\",\"n3\"],2,11.5,\"v2\"]");
    assert_string_equal(top_query(INVENTORY " --since 2023-11-02", row),
                        "[[\"n1\",\"n3\"],1,10,\"v2\"]");
    assert_string_equal(top_query("inventory --until 2023-11-02", row), "[[\"n1\"],1,2,\"v1\"]");
    assert_string_equal(top("inventory --month 2023-09"), "");
    assert_int_equal(run_status, 1);
    assert_contains(top_errors(), "no journal in this window for n1, n3");
}

static void events_follow_a_card_by_its_serial_number_or_uuid(void **state) {
    (void)state;
    make_travelling_card();
    static const char *const names[] = {"1654", UUID, "gpu-5FD4D3A1"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(
            top_query(format(EVENTS " --device %s", names[i]), "[.events[] | .host, .code]"),
            "[\"n1\",79,\"n1\",6,\"n3\",48,\"n3\",4]");
    assert_string_equal(top_query(EVENTS " --device 77", "[.events[] | .code, .uuid]"),
                        "[13,\"GPU-other\"]");
    assert_contains(top(EVENTS " --device 77 --csv"), ",0,GPU-other\n");
    /* The lost card has no `card` record in this window. */
    assert_string_equal(
        top_query("events --since '2023-11-02 01:00' --until '2023-11-02 02:00' --device 1654",
                  "[.events[].code]"),
        "[6]");
    assert_string_equal(top_query(EVENTS " --since 2023-11-01 --device 165", ".events"), "[]");
    assert_contains(top_errors(), "--device leaves out every event");
    assert_string_equal(
        top_query(EVENTS " --since 2023-11-01 --device nvidia2", "[.events[].code]"), "[13,48,4]");
}

static void severity_is_the_least_that_is_shown(void **state) {
    (void)state;
    make_travelling_card();
    record(second, "event", NOON + DAY + 4 * HOUR, "type=clear code=0 severity=okay");
    static const char *const shown[][2] = {{"", "[13,79,6,48,4,0]"},
                                           {"--severity warning", "[13,79,6,48,4]"},
                                           {"--severity Failure", "[79,6,48,4]"}};
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        assert_string_equal(
            top_query(format("events --month 2023-11 %s", shown[i][0]), "[.events[].code]"),
            shown[i][1]);
    top("events --severity critical");
    assert_int_equal(run_status, 2);
    assert_contains(top_errors(), "--severity is warning or failure");
}

static void a_burst_counts_once_and_a_jobs_own_xid_never(void **state) {
    (void)state;
    fit_host(3);
    for (int i = 0; i < 20; i++)
        xid(gpu(0), NOON + 600L * i, 31, "severity=warning job=slurm_1");
    enter(gpu(0), NOON + 700, 3);
    xid(gpu(1), NOON + 600, 48, "severity=failure");
    xid(gpu(1), NOON + 601, 63, "severity=warning");
    record(gpu(1), "event", NOON + 610, "type=ecc code=0 severity=failure");
    enter(gpu(1), NOON + 610, 4);
    hours(gpu(1), NOON, 2, "writer=b state=4");
    xid(gpu(1), NOON + HOUR, 154, "severity=failure");
    enter(gpu(1), NOON + HOUR + 900, 6);
    record(gpu(1), "device", NOON + HOUR, "writer=c state=6");
    enter(gpu(1), NOON + 2 * HOUR, 0);
    assert_string_equal(top_query(INVENTORY, FAILED), "[[\"nvidia1\",1]]");
    xid(gpu(1), NOON + 3 * HOUR, 48, "severity=failure");
    assert_string_equal(top_query(INVENTORY, FAILED), "[[\"nvidia1\",2]]");
}

static void a_fault_that_outlasts_a_hosts_days_off_is_one(void **state) {
    (void)state;
    hours(first, NOON, 1, FIT);
    enter(first, NOON + HOUR, 6);
    hours(first, NOON + HOUR, 1, LOST);
    enter(first, NOON + 3 * DAY + 10, 6);
    hours(first, NOON + 3 * DAY, 1, LOST);
    assert_string_equal(top_query(INVENTORY, FAILED), "[[\"nvidia0\",1]]");
}

static void trouble_of_a_whole_host_is_no_cards_failure(void **state) {
    (void)state;
    fit_host(8);
    hours((struct slot){"n1", "amd0", ""}, NOON, 4, FIT);
    for (int i = 0; i < 8; i++) {
        enter(gpu(i), NOON + 30L * i, 5);
        enter(gpu(i), NOON + 1800, 0);
        enter(gpu(i), NOON + HOUR, 6);
        enter(gpu(i), NOON + HOUR + 1800, 0);
        xid(gpu(i), NOON + 3 * HOUR + 1, 154, "severity=failure");
        enter(gpu(i), NOON + 3 * HOUR + 5, 4);
    }
    assert_string_equal(top_query(INVENTORY, FAILED), "[]");
    assert_contains(top(INVENTORY), "\nNo failure in 36.00 device-hours.\n");
    xid(gpu(2), NOON + 3 * HOUR, 79, "severity=failure");
    assert_string_equal(top_query(INVENTORY, FAILED), "[[\"nvidia2\",1]]");
}

static void a_card_that_hangs_alone_has_failed_unless_it_soon_answers(void **state) {
    (void)state;
    fit_host(3);
    enter(gpu(0), NOON + 100, 5);
    enter(gpu(0), NOON + 200, 0);
    enter(gpu(1), NOON + HOUR, 5);
    enter(gpu(1), NOON + 2 * HOUR, 0);
    assert_string_equal(top_query(INVENTORY, FAILED), "[[\"nvidia1\",1]]");
}

static void a_lone_card_is_not_blamed_for_its_driver(void **state) {
    (void)state;
    fit_host(1);
    enter(gpu(0), NOON + HOUR, 6);
    books_line("n1", "2023-11-01",
               "kind=event host=n1 time=1698843600 backend=nvidia type=state code=4 "
               "severity=failure end=1");
    assert_string_equal(top_query(INVENTORY, FAILED), "[]");
    xid(gpu(0), NOON + HOUR, 79, "severity=failure");
    assert_string_equal(top_query(INVENTORY, FAILED), "[[\"nvidia0\",1]]");
}

static void a_sound_card_that_is_moved_has_not_failed(void **state) {
    (void)state;
    hours(first, NOON, 2, FIT);
    enter(first, NOON + 3 * HOUR, 6);
    hours(first, NOON + 3 * HOUR, 5, LOST);
    assert_string_equal(top_query(INVENTORY, FAILED), "[[\"nvidia0\",1]]");
    hours(second, NOON + 3 * HOUR, 2, FIT);
    assert_string_equal(top_query(INVENTORY, "[.inventory[] | .host, .failures]"), "[\"n3\",0]");
}

static void cards_without_a_uuid_are_known_by_serial_number_or_by_place(void **state) {
    (void)state;
    struct slot radeon = {"n1", "amd0", ""}, twin = {"n2", "amd0", ""};
    hours(radeon, NOON - DAY, 1, "seen_ms=3600000");
    record(radeon, "card", NOON, "model=\"Radeon RX 6800\"");
    hours(radeon, NOON, 2, FIT);
    record(radeon, "event", NOON + 100, "type=error code=3 severity=failure");
    record(radeon, "card", NOON + DAY + 10, "model=\"Radeon RX 7900\"");
    hours(radeon, NOON + DAY, 4, FIT);
    record(twin, "card", NOON, "model=\"Radeon RX 6800\"");
    hours(twin, NOON, 2, FIT);
    for (int i = 0; i < 2; i++) {
        struct slot numbered = {format("n%d", 1 + i), "amd1", ""};
        record(numbered, "card", NOON + i * DAY, "model=W7900 serial=S1");
        hours(numbered, NOON + i * DAY, 3, FIT);
    }
    assert_string_equal(
        top_query(INVENTORY, "[.inventory[] | [.hosts[], .model, .seen_hours, .failures]]"),
        "[[\"n1\",\"Radeon RX 6800\",3,1],[\"n1\",\"Radeon RX 7900\",4,0],"
        "[\"n2\",\"Radeon RX 6800\",2,0],[\"n1\",\"n2\",\"W7900\",6,0]]");
    assert_string_equal(top_query(EVENTS " --device s1", ".events"), "[]");
}

static void a_uuid_that_several_hosts_have_at_once_joins_no_cards(void **state) {
    (void)state;
    for (int i = 1; i <= 3; i++)
        hours((struct slot){format("n%d", i), "intel0", "8086-0bd5"}, NOON, 2, FIT);
    assert_string_equal(top_query(INVENTORY, "[.inventory[].hosts]"),
                        "[[\"n1\"],[\"n2\"],[\"n3\"]]");
}

static void a_record_that_was_written_again_counts_once(void **state) {
    (void)state;
    static const char *const copies[][2] = {{"2023-11-01", "to=1698841800 seen_ms=1800000"},
                                            {"2023-11-01", "to=1698843600 seen_ms=3600000"},
                                            {"now", "to=1698842700 seen_ms=2700000"}};
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        books_line(
            "n1", copies[i][0],
            format("kind=device host=n1 from=1698840000 %s device=amd0 ecc_corrected=5 end=1",
                   copies[i][1]));
    assert_string_equal(top_query(INVENTORY, "[.inventory[] | .seen_hours, .ecc_corrected]"),
                        "[1,5]");
}

static void a_journal_of_version_0_1_0_gives_what_it_can(void **state) {
    (void)state;
    run("cp -r tests/data/0.1.0/accel-journal %s", scratch("."));
    top_set_clock(1793600000);
    assert_string_equal(
        top_query("inventory", "[.inventory[] | [.uuid[:12], .serial, .seen_hours, .unfit_hours, "
                               ".failures, .jobs_hit]]" ROUNDED),
        "[[\"GPU-0000003b\",null,2.581,null,1,1],[\"GPU-0000003c\",null,2.532,null,0,0]]");
    /* The serial number comes only later, and on another host. */
    struct slot moved = {"n2", "nvidia5", "GPU-0000003b-1111-2222-3333-444444444444"};
    record(moved, "card", 1793590000, "serial=1654");
    assert_string_equal(top_query("events --device 1654", "[.events[] | .code, .uuid[:12]]"),
                        "[48,\"GPU-0000003b\",4,\"GPU-0000003b\"]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_card_is_one_row_wherever_it_has_been),
        TEST(the_table_fits_any_terminal),
        TEST(the_window_is_90_days_and_has_the_failures_that_began_in_it),
        TEST(events_follow_a_card_by_its_serial_number_or_uuid),
        TEST(severity_is_the_least_that_is_shown),
        TEST(a_burst_counts_once_and_a_jobs_own_xid_never),
        TEST(a_fault_that_outlasts_a_hosts_days_off_is_one),
        TEST(trouble_of_a_whole_host_is_no_cards_failure),
        TEST(a_card_that_hangs_alone_has_failed_unless_it_soon_answers),
        TEST(a_lone_card_is_not_blamed_for_its_driver),
        TEST(a_sound_card_that_is_moved_has_not_failed),
        TEST(cards_without_a_uuid_are_known_by_serial_number_or_by_place),
        TEST(a_uuid_that_several_hosts_have_at_once_joins_no_cards),
        TEST(a_record_that_was_written_again_counts_once),
        TEST(a_journal_of_version_0_1_0_gives_what_it_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
