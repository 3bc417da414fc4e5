/* The bill from a journal that has been copied, compressed, moved and saved again. */
#include "tests/support/top_books.h"

#define BILL "usage --month 2023-11 --by host --csv"
#define KWH "[.usage[] | [.name, .kwh]]" ROUNDED

static void write_use(const char *host, const char *stem, const char *writer, int64_t from,
                      int64_t to, long long wh) {
    const char *start = format("host=%s from=%lld to=%lld writer=%s device=nvidia0", host,
                               (long long)from, (long long)to, writer);
    books_line(host, stem,
               format("kind=use %s user=ann job=slurm_1 run=1698796800 energy_mj=%lld end=1", start,
                      wh * 3600000));
    books_line(host, stem, format("kind=device %s end=1", start));
}

static void write_hour(const char *host, const char *writer, int64_t from, long long wh) {
    write_use(host, format("%s.%s", books_day(from), writer), writer, from, from + HOUR, wh);
}

/* 7 kWh on n1 and 70 on n2. */
static void make_site(void) {
    run("rm -rf %s", scratch("accel-journal"));
    for (int i = 0; i < 2; i++) {
        const char *host = i ? "n2" : "n1", *writer = i ? "bbbbbbbb" : "aaaaaaaa";
        long long wh = i ? 10000 : 1000;
        write_hour(host, writer, NOVEMBER, wh);
        write_hour(host, writer, NOVEMBER + DAY, 2 * wh);
        write_use(host, "now", writer, NOVEMBER + DAY + HOUR, NOVEMBER + DAY + 2 * HOUR, 4 * wh);
    }
}

static void change(const char *command) {
    run("cd %s && %s", scratch("accel-journal"), command);
}

static void however_the_files_are_kept_the_bill_is_the_same(void **state) {
    (void)state;
    static const char *const changes[] = {
        "gzip -r .",
        "gzip -k n1/2*",
        "gzip -c n1/2* >both && rm n1/2* && mv both n1/2023-11-01.gz",
        "sed -z -i 's/\\n/\\r/g' */*",
        "for file in */2*; do mv $file $file.1; done",
        "sed -i 's/$/\\r/' */*",
        "sed -i '1s/^/\\xef\\xbb\\xbf/' */*",
        "sed -i 's/$/ \\t\\n/; s/^/  /' */*",
        "truncate -s -1 */*",
        "cp -r n1 backup && cp n1/2* n2",
        "mv n1 gathered-1",
        "mv n1/*-01.* n2",
        "cat n2/*-01.* >>n1/2023-11-01.aaaaaaaa.log && rm n2/*-01.*",
        "mkdir all && mv n*/2* all && cat n*/now.log >all/now.log && rm -r n1 n2",
        "mv n1/* . && rmdir n1"};
    make_site();
    assert_string_equal(top_query("usage --month 2023-11 --by host", KWH),
                        "[[\"n2\",70],[\"n1\",7]]");
    const char *bill = top(BILL), *job = top("job 1 --csv");
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        make_site();
        change(changes[i]);
        if (strcmp(top(BILL), bill) != 0 || *top_errors() || strcmp(top("job 1 --csv"), job) != 0)
            fail_msg("after %s:\n%s%s", changes[i], top(BILL), top_errors());
    }
    make_site();
    change("mv n1 gathered-1");
    assert_string_equal(top_query("usage --month 2023-11 --host n1", KWH), "[[\"ann\",7]]");
}

static void an_event_in_another_hosts_folder_is_its_own_hosts(void **state) {
    (void)state;
    make_site();
    for (int i = 0; i < 3; i++)
        books_line(
            "n2", "2023-11-01.bbbbbbbb",
            format("kind=event host=n1 time=1698796900 writer=%s device=nvidia0 type=xid end=1",
                   i ? "aaaaaaaa" : "cccccccc"));
    assert_string_equal(top_query("events --month 2023-11", "[.events[].host]"), "[\"n1\",\"n1\"]");
}

static void whatever_is_skipped_is_counted(void **state) {
    (void)state;
    make_site();
    change("echo 'kind=use host=n1 fro' | tee -a n1/*-01.* >>n2/2023-11-02.bbbbbbbb.log && "
           "touch n1/notes n2/notes && gzip n2/*-01.* && truncate -s -8 n2/*.gz");
    assert_string_equal(top_query("usage --month 2023-11", KWH), "[[\"ann\",77]]");
    assert_contains(top_errors(), "skipped 2 lines (42 bytes) of ");
    assert_contains(top_errors(), "/notes and 1 more like it: its name does not start with a day");
    assert_contains(top_errors(), "2023-11-01.bbbbbbbb.log.gz: only in part");
}

static void two_machines_of_one_name_are_both_billed_and_clash(void **state) {
    (void)state;
    write_hour("localhost", "aaaaaaaa", NOVEMBER, 1000);
    write_use("localhost", "2023-11-01.bbbbbbbb", "bbbbbbbb", NOVEMBER + HOUR - 10,
              NOVEMBER + 2 * HOUR, 2000);
    assert_string_equal(top_query("usage --month 2023-11", KWH), "[[\"ann\",3]]");
    assert_string_equal(top_errors(), "");
    write_hour("localhost", "cccccccc", NOVEMBER, 4000);
    assert_string_equal(top_query("usage --month 2023-11", KWH), "[[\"ann\",7]]");
    assert_contains(top_errors(), "two machines named localhost clash");
    assert_contains(top_errors(), "the writers aaaaaaaa and cccccccc");
}

static void a_writers_open_records_count_until_they_are_closed(void **state) {
    (void)state;
    write_use("n1", "2023-11-01.aaaaaaaa", "aaaaaaaa", NOVEMBER, NOVEMBER + HOUR, 1000);
    change("mv n1/2023-11-01.aaaaaaaa.log n1/2023-11-01.aaaaaaaa.open");
    assert_string_equal(top_query("usage --month 2023-11", KWH), "[[\"ann\",1]]");
    write_hour("n1", "aaaaaaaa", NOVEMBER, 2000);
    change("mv n1/2023-11-01.aaaaaaaa.log n1/2023-11-01.ffffffff.log");
    assert_string_equal(top_query("usage --month 2023-11", KWH), "[[\"ann\",2]]");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(however_the_files_are_kept_the_bill_is_the_same),
                                       TEST(an_event_in_another_hosts_folder_is_its_own_hosts),
                                       TEST(whatever_is_skipped_is_counted),
                                       TEST(two_machines_of_one_name_are_both_billed_and_clash),
                                       TEST(a_writers_open_records_count_until_they_are_closed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
