/* What version 0.1.0 wrote, and the bills that its accel-top made of that. These files must never
 * be edited. */
#include "tests/support/daemon.h"
#include "tests/support/stand_in.h"
#include "tests/support/top_tree.h"

#define DATA "tests/data/0.1.0"

static void assert_the_same_bills(void) {
    static const char *const groupings[] = {"user", "job", "account", "host", "day"};
    char *bills = format("%s", "");
    for (size_t i = 0; i < COUNT_OF(groupings); i++)
        bills = format("%s%s", bills,
                       top(format("usage --dir %s --by %s --since 2026-11-01 "
                                  "--until '2026-11-02 00:52' --csv",
                                  scratch("."), groupings[i])));
    assert_string_equal(bills, read_file(DATA "/bills.csv"));
}

static void an_old_journal_gives_the_same_bills(void **state) {
    (void)state;
    run("cp -r " DATA "/accel-journal %s", scratch("."));
    assert_the_same_bills();
}

/* The records that were open are only in the state file. */
static void an_old_state_file_gives_its_open_records_and_its_totals(void **state) {
    (void)state;
    run("cp -r " DATA "/accel-journal " DATA "/accel.state %s && rm %s", scratch("."),
        scratch("accel-journal/n1/now.log"));
    run("ln -s n1 %s", scratch("accel-journal/" TEST_HOST));
    script("nvidia=2");
    daemon_run_briefly((struct daemon){0});
    run("rm %s", scratch("accel-journal/" TEST_HOST));
    assert_the_same_bills();
    assert_lacks(daemon_log(), "damaged");
    assert_near(last_of("accel_user-bob/derive-energy_mj"),
                strtod(run("awk '$1 $2 == \"userbob\" { print $6 }' " DATA "/accel.state"), NULL),
                0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_old_journal_gives_the_same_bills),
        TEST(an_old_state_file_gives_its_open_records_and_its_totals)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
