/* inventory and a job's findings, from a journal that the plugin itself has written. */
#include "tests/support/node.h"
#include "tests/support/top_tree.h"

#define MINUTES(count) ((count)*60 / RIG_INTERVAL_S)
#define FAILED "[.inventory[] | select(.failures > 0) | [.uuid, .failures, .jobs_hit]]"
#define FOUND "[.jobs[].findings[].text]"

static char *ask(const char *arguments, const char *filter) {
    rig_write_journal();
    top_set_clock((int64_t)(rig_unix_ms() / 1000));
    return top_query(arguments, filter);
}

/* It has the first two cards, and works on the second. */
static void run_job(size_t card, struct sample *sample) {
    rig_value(sample, SERIES_UTILIZATION, card == 1 ? 60 : 0);
    rig_value(sample, SERIES_MEMORY_TOTAL, 80.0 * (1 << 30));
    if (card < 2)
        rig_allocation(sample, "slurm_1", "ann");
    if (card == 1) {
        struct process *process = rig_process(sample, 7, "ann", "python3", 1 << 30, 60);
        text_copy(process->job, sizeof process->job, "slurm_1");
    }
}

static void start_job(void) {
    node.complete = run_job;
    node_read(MINUTES(15));
}

static void a_jobs_own_xids_leave_it_to_blame(void **state) {
    (void)state;
    node.cards[1].reset_call = RESET_CALL_NONE;
    start_job();
    static const unsigned codes[] = {13, 31, 43, 45, 109};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        node_xid(1, codes[i]);
        node_read(3);
    }
    assert_string_equal(ask("inventory", FAILED), "[]");
    assert_string_equal(ask("job 1", "[.jobs[] | (.events | length), .findings[].type]"),
                        "[5,\"unused_device\",\"low_memory\"]");
}

static void a_card_that_falls_off_the_bus_twice_has_two_failures(void **state) {
    (void)state;
    for (int faults = 0; faults < 2; faults++) {
        start_job();
        node_xid(1, 79);
        for (size_t card = 0; card < NODE_CARDS; card++)
            node_kernel_says("NVRM: Xid (PCI:0000:%02zx:00): 154, GPU recovery action changed from "
                             "0x0 (None) to 0x1 (GPU Reset Required)",
                             card + 1);
        node_read(1);
        node.cards[1].unlisted = true;
        node_read(MINUTES(10));
        assert_int_equal(node_state(0), STATE_CRITICAL);
        node.complete = NULL;
        rig_wait(HOUR_S);
        node_reboot();
        node_read(MINUTES(10));
        rig_wait(HOUR_S);
        node.cards[1].unlisted = false;
        node_reboot();
    }
    assert_string_equal(ask("inventory", FAILED), "[[\"GPU-1\",2,1]]");
    assert_contains(ask("job 1", FOUND),
                    "[\"The hardware failed, not the job: nvidia1 on n1 had xid 79");
}

static void a_driver_that_stalls_or_is_missing_breaks_no_card(void **state) {
    (void)state;
    static const enum trouble troubles[] = {TROUBLE_HUNG, TROUBLE_BROKEN, TROUBLE_ABSENT};
    for (size_t i = 0; i < COUNT_OF(troubles); i++) {
        node.trouble = TROUBLE_NONE;
        node_read(MINUTES(10));
        node.trouble = troubles[i];
        node_read(MINUTES(20));
    }
    assert_string_equal(ask("inventory", "[.inventory[] | .failures, (.unfit_hours * 10 | round)]"),
                        "[0,10,0,10,0,10,0,10]");
}

static void a_fatal_error_of_a_switch_is_the_hardwares_but_no_cards(void **state) {
    (void)state;
    start_job();
    node_kernel_says("nvidia-nvswitch2: SXid (PCI:0000:c5:00.0): 24007, Fatal, Link 62 an error");
    node_read(2);
    assert_string_equal(ask("inventory", FAILED), "[]");
    assert_contains(ask("job 1", FOUND), "not the job: backend nvidia on n1 had sxid 24007 at ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        NODE_TEST(a_jobs_own_xids_leave_it_to_blame),
        NODE_TEST(a_card_that_falls_off_the_bus_twice_has_two_failures),
        NODE_TEST(a_driver_that_stalls_or_is_missing_breaks_no_card),
        NODE_TEST(a_fatal_error_of_a_switch_is_the_hardwares_but_no_cards)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
