/* What the operator sees of what the drivers report, and of their silence. */
#include "tests/support/node.h"
#include "tests/support/nvidia.h"

static bool is_faulty;

static void brake(size_t card, struct sample *sample) {
    rig_value(sample, SERIES_THROTTLE_POWER, 1);
    rig_value(sample, SERIES_THROTTLE_HARDWARE, card == 1 && is_faulty);
}

static void a_brake_is_a_warning_after_a_minute_until_it_lifts(void **state) {
    (void)state;
    node.complete = brake;
    for (int reads = 0; reads < 20; reads++) {
        is_faulty = reads % 2;
        node_read(1);
    }
    node_read(5);
    assert_lacks(fake_notifications(), "/state-");
    node_read(1);
    rig_restart(false);
    node_read(1);
    assert_check("1 ACCEL WARNING: n1 nvidia1 warning (a hardware brake has held its clocks down");
    assert_lacks(fake_notifications(), "nvidia1 is ok");
    is_faulty = false;
    node_read(1);
    assert_ok();
}

static enum presence fabric;

static void wait_for_fabric(size_t card, struct sample *sample) {
    sample->findings[FINDING_FABRIC] = (struct finding){card == 1 ? fabric : PRESENCE_ABSENT,
                                                        STATE_CRITICAL, 300, "no fabric. Start it"};
}

static void a_finding_counts_once_it_has_lasted_and_silence_does_not_end_it(void **state) {
    (void)state;
    node.complete = wait_for_fabric;
    fabric = PRESENCE_PRESENT;
    node_read(29);
    node_pause(); /* in which the GPU may have started anew */
    node.trouble = TROUBLE_NONE;
    node_read(15);
    rig_restart(false);
    node_read(15);
    assert_lacks(fake_notifications(), "/state-4");
    node_read(1);
    assert_check("2 ACCEL CRITICAL: n1 nvidia1 critical (no fabric. Start it)");
    fabric = PRESENCE_UNKNOWN;
    node_pause();
    rig_restart(false);
    node.trouble = TROUBLE_NONE;
    node_read(2);
    assert_check("2 ACCEL CRITICAL: n1 nvidia1 critical (no fabric. Start it)");
    fabric = PRESENCE_ABSENT;
    node_read(1);
    assert_ok();
}

static const struct links *links;

static void report_links(size_t card, struct sample *sample) {
    sample->links = links[card];
}

#define SWITCHED(up) \
    { up, 0xf & ~(up), up, .wired = true }
#define MESH(up) \
    { up, 0xf & ~(up), .wired = true }
#define BRIDGED(up) \
    { up, 0xf & ~(up), .wired = false }
#define UNDER_MIG \
    { .basis = 1 }

static void take_the_backends_findings(size_t card, struct sample *sample) {
    if (card == 1)
        memcpy(sample->findings, probe_sample(0)->findings, sizeof sample->findings);
}

/* The real backend reads the stand-in library, and the rig lets the minutes pass. */
static void a_fabric_that_nvml_never_joins_drains_the_node_after_five_minutes(void **state) {
    (void)state;
    nvidia_first("", "fabric=2:0:0");
    node.complete = take_the_backends_findings;
    node_read(30);
    assert_ok();
    node_read(1);
    assert_check("2 ACCEL CRITICAL: n1 nvidia1 critical (it has not joined the NVLink fabric");
    script("nvidia=1");
    node_read(1);
    assert_ok();
}

static void only_a_card_that_lacks_links_that_its_siblings_have_gets_a_warning(void **state) {
    static const struct {
        struct links links[NODE_CARDS];
        int lacking; /* of the second card */
    } cases[] = {{{SWITCHED(0xf), SWITCHED(0xd), SWITCHED(0xf), SWITCHED(0xf)}, 1},
                 {{SWITCHED(0xf), SWITCHED(0), SWITCHED(0xf), UNDER_MIG}, 4},
                 {{MESH(0xc), MESH(0), MESH(0x9), MESH(0x7)}, 3},
                 {{MESH(0xe), MESH(0xd), MESH(0xb), MESH(0x7)}, 0},
                 {{MESH(0xe), MESH(0x5), MESH(0x3), UNDER_MIG}, 0},
                 {{BRIDGED(0xf), BRIDGED(0), BRIDGED(0xf), BRIDGED(0)}, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        REQUIRE(rig_teardown(state) == 0 && node_setup(state) == 0);
        node.complete = report_links;
        links = cases[i].links;
        node_read(2);
        assert_ok();
        node_read(1);
        if (cases[i].lacking)
            assert_contains(node_check(""), format("1 ACCEL WARNING: n1 nvidia1 warning (it lacks "
                                                   "%d of the links that its siblings have. Reset",
                                                   cases[i].lacking));
        assert_int_equal(occurrences(fake_notifications(), "\n"), cases[i].lacking > 0);
    }
}

static void a_link_that_went_down_says_what_to_do_and_outlasts_a_pause(void **state) {
    (void)state;
    struct links bridges[NODE_CARDS] = {BRIDGED(0xf), BRIDGED(0xf)};
    node.complete = report_links;
    links = bridges;
    node_read(1);
    bridges[1] = (struct links)BRIDGED(0x7);
    node_read(1);
    node_pause();
    node.trouble = TROUBLE_NONE;
    node_read(2);
    assert_check("1 ACCEL WARNING: n1 nvidia1 warning (link 3 is down. Reset the devices when");
    assert_string_equal(node_clear("nvidia1"), "nvidia1: cleared its links that are down\n");
    node_read(1);
    assert_ok();
}

static void report_links_beside_mig(size_t card, struct sample *sample) {
    report_links(card, sample);
    if (sample->links.basis)
        rig_part(sample, "mig1", 0.5);
}

static void
links_to_a_peer_that_is_put_under_mig_are_no_fault_but_the_others_still_count(void **state) {
    (void)state;
    struct links bridges[NODE_CARDS] = {BRIDGED(0xf), BRIDGED(0xf)};
    node.complete = report_links_beside_mig;
    links = bridges;
    node_read(1);
    bridges[0] = (struct links)UNDER_MIG;
    node_read(1);
    bridges[1] = (struct links)BRIDGED(0xc);
    node_read(5);
    assert_string_equal(fake_notifications(), "");
    bridges[1] = (struct links)BRIDGED(0x8);
    node_read(1);
    rig_restart(false);
    node_read(1);
    assert_check("1 ACCEL WARNING: n1 nvidia1 warning (link 2 is down. ");
}

static void whatever_the_driver_said_stands_through_a_pause_a_restart_and_a_crash(void **state) {
    (void)state;
    node_read(1);
    node.cards[1].reset_call = RESET_CALL_MADE;
    node.cards[3].unlisted = true;
    node_read(1);
    const char *before = node_check("");
    assert_contains(before, "critical (the driver asks for a reset); n1 nvidia3 lost (the driver");
    node_pause();
    assert_string_equal(node_check(""), before);
    rig_restart(false);
    node_read(1);
    assert_string_equal(node_check(""), before);
    node.trouble = TROUBLE_CRASHED_ONCE;
    node_read(1);
    assert_string_equal(node_check(""), before);
}

static void a_library_that_will_not_start_is_critical_with_its_remedy_in_a_pause_too(void **state) {
    (void)state;
    node.trouble = TROUBLE_BROKEN;
    node_read(1);
    assert_check("2 ACCEL CRITICAL: n1 backend nvidia critical (try modprobe)");
    node_pause();
    rig_restart(false);
    node_read(1);
    assert_check("2 ACCEL CRITICAL: n1 backend nvidia critical (try modprobe)");
}

static void a_driver_that_lists_nothing_is_critical_only_where_devices_are_expected(void **state) {
    (void)state;
    node.trouble = TROUBLE_ABSENT;
    rig.outcomes[VENDOR_nvidia].status.lists_none = true;
    node_read(1);
    assert_string_equal(node_check("--expect 8"), "2 ACCEL CRITICAL: n1 has 0 of 8 devices\n");
    assert_check("3 ACCEL UNKNOWN");
    assert_near(sent("accel_backend-nvidia/gauge-state").last, STATE_OK, 0);
    assert_near(sent("accel_backend-nvidia/count-devices").last, 0, 0);
    node_pause();
    assert_string_equal(node_check("--expect 8"), "2 ACCEL CRITICAL: n1 has 0 of 8 devices\n");
}

static void unidentified(size_t card, struct sample *sample) {
    if (card != 1)
        return;
    *sample = (struct sample){.position = 1, .state = STATE_LOST, .reason = "error 999. Look"};
}

static void a_listed_device_that_never_gives_its_address_is_not_passed_over(void **state) {
    (void)state;
    node.complete = unidentified;
    node_read(1);
    assert_check("1 ACCEL WARNING: n1 backend nvidia warning (device 1 cannot be identified: err");
}

static void no_step_of_the_clock_forgets_a_lost_card_but_clear_does(void **state) {
    (void)state;
    node_read(1);
    node.cards[3].unlisted = true;
    node_read(2);
    for (int restarts = 0; restarts < 2; restarts++) {
        rig_step_clock(8 * DAY_S);
        node_read(2);
        assert_check("2 ACCEL CRITICAL: n1 nvidia3 lost (the driver no longer lists it. ");
        node_reboot();
    }
    node_read(1);
    assert_string_equal(node_clear("nvidia3"),
                        "nvidia3: cleared the lost card, which is now forgotten\n");
    node_read(1);
    assert_string_equal(node_check(""), "0 ACCEL OK: 3 devices on n1\n");
}

static void run_a_job(size_t card, struct sample *sample) {
    rig_process(sample, 100 + (uint32_t)card, "ann", "python3", 1000, 50);
}

static void a_card_that_is_given_to_a_virtual_machine_and_taken_back_is_no_fault(void **state) {
    (void)state;
    node.complete = run_a_job;
    node_read(2);
    node_bind(1, "vfio-pci");
    node.cards[1].unlisted = true;
    node_read(1);
    node_kernel_says("pcieport 0000:00:02.0: pciehp: Slot(7): Link Down");
    rig_wait(8 * DAY_S);
    rig_restart(false);
    node_read(2);
    assert_string_equal(
        node_check("--expect 4"),
        "0 ACCEL OK: 4 devices on n1; n1 nvidia1 paused (it is given to a virtual machine)\n");
    assert_near(sent("accel_user-ann/memory-used").last, 3000, 0);
    node_bind(1, "nvidia");
    node_read(5); /* until a new probe has found it */
    node.cards[1].unlisted = false;
    node_read(1);
    assert_int_equal(node_state(1), STATE_OK);
    assert_lacks(rig_journal(), "kind=event");
}

static void a_host_may_give_all_its_cards_away_but_one_that_leaves_the_bus_is_lost(void **state) {
    (void)state;
    node_read(1);
    for (size_t card = 0; card < NODE_CARDS; card++)
        node_bind(card, "vfio-pci");
    node.trouble = TROUBLE_BROKEN; /* NVML does not start without a GPU */
    node_read(2);
    assert_ok();
    node_bind(2, NULL);
    node_read(1);
    assert_check("2 ACCEL CRITICAL: n1 nvidia2 lost");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        NODE_TEST(a_brake_is_a_warning_after_a_minute_until_it_lifts),
        NODE_TEST(a_finding_counts_once_it_has_lasted_and_silence_does_not_end_it),
        NODE_TEST(a_fabric_that_nvml_never_joins_drains_the_node_after_five_minutes),
        NODE_TEST(only_a_card_that_lacks_links_that_its_siblings_have_gets_a_warning),
        NODE_TEST(a_link_that_went_down_says_what_to_do_and_outlasts_a_pause),
        NODE_TEST(links_to_a_peer_that_is_put_under_mig_are_no_fault_but_the_others_still_count),
        NODE_TEST(whatever_the_driver_said_stands_through_a_pause_a_restart_and_a_crash),
        NODE_TEST(a_library_that_will_not_start_is_critical_with_its_remedy_in_a_pause_too),
        NODE_TEST(a_driver_that_lists_nothing_is_critical_only_where_devices_are_expected),
        NODE_TEST(a_listed_device_that_never_gives_its_address_is_not_passed_over),
        NODE_TEST(no_step_of_the_clock_forgets_a_lost_card_but_clear_does),
        NODE_TEST(a_card_that_is_given_to_a_virtual_machine_and_taken_back_is_no_fault),
        NODE_TEST(a_host_may_give_all_its_cards_away_but_one_that_leaves_the_bus_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
