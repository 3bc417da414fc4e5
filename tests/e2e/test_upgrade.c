/* What version 0.1.0 wrote, and the bills that its accel-top made of that. These files must never
 * be edited. */
#include "plugin/storage/journal_files.h"
#include "tests/support/daemon.h"
#include "tests/support/fake_proc.h"
#include "tests/support/rig.h"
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
    fake_user(1007, "alice");
    fake_process(7, 1007, "train", NULL);
    script("nvidia=2 0.compute=7:100:90");
    daemon_run_briefly((struct daemon){0});
    run("rm %s", scratch("accel-journal/" TEST_HOST));
    assert_the_same_bills();
    assert_lacks(daemon_log(), "damaged");
    assert_near(points_of("accel_user-alice/derive-energy_mj").values[0],
                strtod(run("awk '$1 $2 == \"useralice\" { print $6 }' " DATA "/accel.state"), NULL),
                0);
}

/* It is killed for the upgrade, and the host reboots. Jo.ann then draws 360 W for an hour, at first
 * while the directory is down. */
static void a_month_that_the_old_version_began_has_one_row_for_each_user(void **state) {
    (void)state;
    run("cp -r " DATA "/accel-journal %s", scratch("."));
    char *old_state = read_file(DATA "/accel.state");
    text_copy(rig.saved.boot, sizeof rig.saved.boot, "another");
    assert_int_equal(state_decode(old_state, strlen(old_state), &rig.saved), 0);
    rig.has_writer = true;
    rig.epoch_ns = UINT64_C(1793580000) * SECOND_NS;
    for (int reads = 0; reads <= 360; reads++) {
        struct sample *sample = rig_device(VENDOR_nvidia, 0x3b);
        rig_meter(sample, 360);
        rig_process(sample, 8, reads < 3 ? "" : "jo.ann", "python3", 10, 50)->uid = 1008;
        rig_read();
    }
    struct journal_files files;
    struct buffer now = {0};
    journal_files_init(&files, scratch("accel-journal"), &(struct journal){.host = "n1"}, 400);
    files.rescue_now = true;
    state_print_open(&rig.saved, true, &now);
    assert_int_equal(
        journal_files_write(&files, rig.saved.journal.writer, &rig.days, rig.days.length, &now), 0);
    buffer_free(&now);

    assert_string_equal(
        top_query(format("usage --journal %s --month 2026-11", scratch("accel-journal")),
                  "[.usage[] | [.name, (.kwh * 3.6e9 | round)]] | sort"),
        "[[\"_idle\",377417101],[\"alice\",1981307650],[\"bob\",1449151299],[\"jo."
        "ann\",3063323950]]");
    assert_string_equal(top_errors(), "");
    assert_near(sent("accel_user-jo_ann_1008/derive-energy_mj").last, 1767323950 + 1296e6, 0);
    assert_int_equal(sent_series("accel_user-jo*/derive-energy_mj"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_month_that_the_old_version_began_has_one_row_for_each_user),
        TEST(an_old_journal_gives_the_same_bills),
        TEST(an_old_state_file_gives_its_open_records_and_its_totals)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
