/* A host's folder of the journal: the files' names, and which are kept. */
#include "plugin/storage/journal_files.h"
#include "tests/support/test.h"

#include <sys/stat.h>

/* 1800057600 is the start of 2027-01-16. */
#define LATE "kind=use host=n1 from=1800057599 end=1\n"
#define EARLY "kind=event host=n1 time=1800057600 end=1\n"
#define OPEN "kind=use host=n1 from=1800057601 end=1\n"
#define STATE "kind=state host=n1 time=1800057602 end=1\n"

static struct journal_files files;

/* As at a start with a state file of the writer 0000000a. */
static void begin(uint64_t to_s, uint32_t days) {
    journal_files_init(&files, scratch("j"), &(struct journal){"n1", "0000000a", .to_s = to_s},
                       days);
}

static struct buffer text_of(const char *text) {
    return (struct buffer){format("%s", text), strlen(text), strlen(text), false};
}

static int write_records(const char *writer, const char *closed, const char *now) {
    struct buffer closed_text = text_of(closed), now_text = text_of(now);
    return journal_files_write(&files, writer, &closed_text, files.written + strlen(closed),
                               &now_text);
}

static char *contents(void) {
    return run("cd %s && grep -r '' . | LC_ALL=C sort", scratch("j/n1"));
}

static void files_are_named_by_utc_day_and_writer(void **state) {
    (void)state;
    begin(0, 400);
    write_file(scratch("j/n1/2027-01-15.0000000a.log"), "kind=use host=n1 from=18");
    assert_int_equal(write_records("0000000a", LATE EARLY, OPEN STATE), 0);
    assert_string_equal(contents(),
                        "./2027-01-15.0000000a.log:kind=use host=n1 from=18\n"
                        "./2027-01-15.0000000a.log:" LATE "./2027-01-16.0000000a.log:" EARLY
                        "./2027-01-16.0000000a.open:" OPEN "./now.log:" STATE "./now.log:" OPEN);
    assert_int_equal(write_records("0000000a", OPEN, STATE), 0);
    assert_lacks(contents(), ".open");
}

static void open_records_that_the_state_may_lack_are_kept_as_they_are(void **state) {
    (void)state;
    begin(0, 400);
    files.rescue_now = files.rescue_open = true;
    write_file(scratch("j/n1/now.log"), "kind=use host=n1 from=1800000001 end=1\r\n" STATE);
    write_file(scratch("j/n1/2027-01-16.0000000a.open"),
               "kind=use host=n1 from=1800057600 writer=0000000a end=1\n");
    for (int twice = 0; twice < 2; twice++)
        assert_int_equal(write_records("0000000a", "", OPEN), 0);
    assert_string_equal(run("cat %s/2*.log", scratch("j/n1")),
                        "kind=use host=n1 from=1800000001 end=1\n"
                        "kind=use host=n1 from=1800057600 writer=0000000a end=1\n");
}

static void journal_days_counts_days_whatever_their_files_are_called(void **state) {
    (void)state;
    begin(0, 3);
    run("mkdir -p %s && cd %s && touch notes.log 2026-01-01-notes.txt 2026-12-30.log.1 "
        "2026-12-31.log 2026-12-31.0000000b.log.gz 2026-12-31.0000000b.open 2027-01-01.log.gz "
        "2027-01-01.0000000b.log 2027-01-15.log 2027-01-15.0000000c.log 2027-01-18.0000000d.log "
        "2027-01-19.0000000d.log 2027-01-20.0000000d.log",
        scratch("j/n1"), scratch("j/n1"));
    write_file(scratch("j/n2/2020-01-01.log"), "another's\n");
    assert_int_equal(write_records("0000000a", EARLY, ""), 0);
    assert_string_equal(run("cd %s && export LC_ALL=C && echo * ../n2/*", scratch("j/n1")),
                        "2026-01-01-notes.txt 2027-01-01.0000000b.log 2027-01-01.log.gz "
                        "2027-01-15.0000000c.log 2027-01-15.log 2027-01-16.0000000a.log "
                        "2027-01-18.0000000d.log 2027-01-19.0000000d.log 2027-01-20.0000000d.log "
                        "notes.log now.log ../n2/2020-01-01.log\n");
}

static void a_file_is_never_started_twice(void **state) {
    (void)state;
    begin(1800057000, 400);
    assert_int_equal(write_records("0000000a", EARLY, OPEN), NEEDS_NEW_WRITER);
    assert_int_equal(write_records("0000000b", LATE EARLY, OPEN), 0);
    run("gzip %s", scratch("j/n1/2027-01-15.0000000b.log"));
    assert_int_equal(write_records("0000000b", EARLY, OPEN), 0);
    assert_int_equal(write_records("0000000b", LATE, OPEN), NEEDS_NEW_WRITER);
    assert_int_equal(write_records("0000000c", LATE, OPEN), 0);
    assert_string_equal(run("cd %s && echo 2*", scratch("j/n1")),
                        "2027-01-15.0000000b.log.gz 2027-01-15.0000000c.log "
                        "2027-01-16.0000000b.log 2027-01-16.0000000c.open\n");
}

static void under_any_umask_only_the_owner_may_write(void **state) {
    (void)state;
    mode_t before = umask(0);
    begin(0, 400);
    assert_int_equal(write_records("0000000a", EARLY, OPEN), 0);
    umask(before);
    assert_string_equal(run("find %s -printf '%%m\\n' | sort | xargs", scratch("j")),
                        "644 644 644 755 755\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(files_are_named_by_utc_day_and_writer),
        TEST(open_records_that_the_state_may_lack_are_kept_as_they_are),
        TEST(journal_days_counts_days_whatever_their_files_are_called),
        TEST(a_file_is_never_started_twice),
        TEST(under_any_umask_only_the_owner_may_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
