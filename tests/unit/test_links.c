/* When a link between devices counts as down, and whose state that sets. */
#include "tests/support/rig.h"

#define LAST(series) sent("accel-nvidia0/" series).last

static void read_links(struct links links, enum state peer) {
    rig_device(VENDOR_nvidia, 0)->links = links;
    rig_device(VENDOR_nvidia, 1)->state = peer;
    rig_read();
}

static void a_link_is_down_once_it_was_seen_up_even_across_a_restart(void **state) {
    (void)state;
    read_links((struct links){.down = 0xf}, STATE_OK);
    assert_int_equal(sent_series("*links*"), 0);
    read_links((struct links){.up = 0x7, .down = 0x8}, STATE_OK);
    assert_near(LAST("count-links_up"), 3, 0);
    assert_near(LAST("count-links_down"), 0, 0);
    read_links((struct links){.up = 0x3}, STATE_OK); /* a refused query */
    assert_near(LAST("gauge-state"), STATE_OK, 0);

    for (int restarts = 0; restarts < 2; restarts++) {
        rig_restart(false);
        read_links((struct links){.up = 0x3, .down = 0xc}, STATE_OK);
        assert_near(LAST("count-links_down"), 1, 0);
        assert_near(LAST("gauge-state"), STATE_WARNING, 0);
    }
    assert_int_equal(occurrences(fake_notifications(), "/link-2: nvidia0: link 2 is down"), 1);
    read_links((struct links){.up = 0x7, .down = 0x8}, STATE_OK);
    assert_near(LAST("gauge-state"), STATE_OK, 0);
}

static void a_link_to_a_lost_peer_sets_no_state_but_one_to_a_switch_does(void **state) {
    (void)state;
    read_links((struct links){.up = 0x3, .switched = 0x2}, STATE_OK);
    read_links((struct links){.up = 0x2, .down = 0x1, .switched = 0x2}, STATE_LOST);
    assert_near(LAST("count-links_down"), 1, 0);
    assert_near(LAST("gauge-state"), STATE_OK, 0);
    assert_lacks(fake_notifications(), "nvidia0");
    read_links((struct links){.down = 0x3, .switched = 0x2}, STATE_LOST);
    assert_near(LAST("gauge-state"), STATE_WARNING, 0);
}

static void a_link_to_a_peer_that_has_been_forgotten_sets_no_state(void **state) {
    (void)state;
    read_links((struct links){.up = 0x3}, STATE_OK);
    for (int days = 0; days < 14; days++) {
        rig_device(VENDOR_nvidia, 0)->links = (struct links){.up = 0x2, .down = 0x1};
        rig_read();
        rig_wait(86400);
        assert_near(LAST("gauge-state"), STATE_OK, 0);
    }
    assert_contains(fake_log(), "forgotten");
}

static void a_pause_or_a_change_of_mode_starts_afresh(void **state) {
    (void)state;
    read_links((struct links){.up = 0x7}, STATE_OK);
    read_links((struct links){.up = 0x3, .down = 0x4, .basis = 1}, STATE_OK);
    assert_near(LAST("count-links_down"), 0, 0);
    rig.outcomes[VENDOR_nvidia].status.trouble = TROUBLE_PAUSED;
    rig_read();
    read_links((struct links){.up = 0x1, .down = 0x6, .basis = 1}, STATE_OK);
    assert_near(LAST("count-links_down"), 0, 0);
    assert_lacks(fake_notifications(), "link");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_link_to_a_peer_that_has_been_forgotten_sets_no_state),
        RIG_TEST(a_link_is_down_once_it_was_seen_up_even_across_a_restart),
        RIG_TEST(a_link_to_a_lost_peer_sets_no_state_but_one_to_a_switch_does),
        RIG_TEST(a_pause_or_a_change_of_mode_starts_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
