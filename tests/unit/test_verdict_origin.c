/* A state file that came with another host's disk image, and those that only look like one. */
#include "tests/support/node.h"

static void be_host(const char *name, const char *board) {
    write_file(scratch("sys/class/dmi/id/product_uuid"), "%s", board);
    rig.saved.origin.here = origin_marks(name, rig.config.sysroot);
}

static void run_a_job(size_t card, struct sample *sample) {
    rig_process(sample, 100 + (uint32_t)card, "ann", "python3", 1, 50);
}

static void a_state_is_dropped_only_on_two_signs_of_another_host(void **state) {
    enum cards { SAME, OTHERS, NONE };
    static const struct {
        const char *name, *board;
        enum cards cards;
        bool keeps_totals, keeps_records;
    } cases[] = {{"n2", "two", OTHERS, false, false}, /* a clone */
                 {"n2", "", OTHERS, false, false},    /* one whose mainboard cannot be told */
                 {"n2", "two", NONE, false, false},   /* one without cards */
                 {"n1", "two", OTHERS, false, true},  /* the disk has moved to another machine */
                 {"n1", "one", SAME, true, true},     /* a reboot */
                 {"n2", "one", SAME, true, true},     /* a new name */
                 {"n2", "two", SAME, true, true},     /* and a new mainboard */
                 {"n1", "one", OTHERS, true, true},   /* new cards */
                 {"n1", "one", NONE, true, true},     /* the cards have died */
                 {"n2", "one", NONE, true, true},     /* and it has a new name */
                 {"n1", "two", NONE, true, true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        REQUIRE(rig_teardown(state) == 0 && node_setup(state) == 0);
        rig.has_writer = true;
        be_host("n1", "one");
        node.complete = run_a_job;
        rig.disk_full = true;
        node_read(3);
        node_reboot();
        const char *writer = format("%s", rig.saved.journal.writer);

        be_host(cases[i].name, cases[i].board);
        fake_output_reset();
        rig.disk_full = false;
        node.complete = NULL;
        node.trouble = cases[i].cards == NONE ? TROUBLE_ABSENT : TROUBLE_NONE;
        node.cards[3].unlisted = cases[i].cards == OTHERS;
        for (size_t card = 0; cases[i].cards == OTHERS && card < NODE_CARDS; card++)
            node.cards[card].uuid[0] = 'X';
        rig_read(); /* the first answer is late */
        node_read(2);

        bool keeps = cases[i].keeps_totals;
        assert_int_equal(occurrences(fake_log(), "StateFile is another host's"), !keeps);
        assert_int_equal(sent("accel_user-ann/derive-energy_mj").count > 0, keeps);
        assert_int_equal(node_state(3) == STATE_LOST, keeps && cases[i].cards != SAME);
        assert_int_equal(occurrences(rig_journal(), "user=ann") > 0, cases[i].keeps_records);
        /* Even where the signs are too few, the other machine may go on under that writer. */
        bool is_in_no_doubt =
            strcmp(cases[i].name, "n1") == 0 && strcmp(cases[i].board, "one") == 0;
        assert_int_equal(strcmp(rig.saved.journal.writer, writer) == 0, is_in_no_doubt);
        if (cases[i].cards != NONE)
            assert_int_equal(sent("accel-nvidia0/derive-energy_mj").first > 0, keeps);
        if (!keeps && cases[i].cards == OTHERS)
            assert_string_equal(node_check(""), "0 ACCEL OK: 3 devices on n1\n");
        rig_restart(false);
        assert_false(origin_is_in_question(&rig.saved.origin));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        NODE_TEST(a_state_is_dropped_only_on_two_signs_of_another_host)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
