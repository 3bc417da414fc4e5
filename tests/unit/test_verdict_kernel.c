/* What the operator sees after each kind of line in the kernel log. */
#include "tests/support/node.h"

#define FAILURES(pattern) occurrences(rig_journal(), pattern " severity=failure")

static void assert_no_event(void) {
    assert_ok();
    assert_lacks(rig_journal(), "kind=event");
    assert_string_equal(fake_notifications(), "");
}

static void a_card_that_never_starts_is_named_whether_or_not_it_has_neighbours(void **state) {
    static const struct {
        enum vendor_id vendor;
        const char *line;
    } cases[] = {{VENDOR_nvidia, "NVRM: GPU 0000:03:00.0: RmInitAdapter failed! (0x23:0x65:1552)"},
                 {VENDOR_nvidia,
                  "NVRM: The NVIDIA GPU 0000:03:00.0\\x0aNVRM: (PCI ID: 10de:2330) installed "
                  "in this system has\\x0aNVRM: fallen off the bus and is not responding to "
                  "commands."},
                 {VENDOR_amd, "amdgpu: probe of 0000:03:00.0 failed with error -110"},
                 {VENDOR_intel, "xe 0000:03:00.0: probe with driver xe failed with error -71"}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        REQUIRE(rig_teardown(state) == 0 && node_setup(state) == 0);
        node.vendor = cases[i / 2].vendor;
        node.cards[2].unlisted = true;
        node.trouble = i % 2 ? TROUBLE_ABSENT : TROUBLE_NONE;
        node_kernel_says("%s", cases[i / 2].line);
        node_kernel_says("NVRM: loading NVIDIA UNIX x86_64 Kernel Module  570.86.15");
        for (int starts = 0; starts < 2; starts++) {
            node_read(2);
            assert_contains(node_check(""),
                            format("2 ACCEL CRITICAL: n1 backend %s critical (0000:03:00.0: it "
                                   "would not start: look in the kernel log",
                                   vendors[node.vendor].name));
            rig_restart(false);
            node_kernel_says("%s", cases[i / 2].line); /* each client makes the driver try again */
        }
        assert_int_equal(FAILURES("type=error code=5"), 1);
        assert_contains(fake_notifications(), "/state-4: ");
        assert_lacks(fake_log(), format("%s: try modprobe", vendors[node.vendor].name));
    }
}

static void a_card_that_failed_to_start_once_and_is_listed_now_is_well(void **state) {
    (void)state;
    node_kernel_says("NVRM: GPU 0000:03:00.0: RmInitAdapter failed! (0x23:0x65:1552)");
    rig_read(); /* the first answer is late */
    node_read(1);
    node_kernel_says("NVRM: GPU 0000:03:00.0: rm_init_adapter failed, device minor number 2");
    node_read(2);
    assert_no_event();
}

static void a_card_that_starts_at_last_or_is_cleared_ends_the_fault(void **state) {
    (void)state;
    for (size_t card = 2; card < 4; card++) {
        node.cards[card].unlisted = true;
        node_kernel_says("NVRM: GPU 0000:%02zx:00.0: RmInitAdapter failed! (0x1)", card + 1);
    }
    node_read(1);
    assert_contains(node_check(""), ". Also at fault: 0000:04:00.0)");
    node.cards[2].unlisted = false;
    node_pause();
    assert_check("2 ACCEL CRITICAL: n1 backend nvidia critical (0000:03:00.0: ");
    node.trouble = TROUBLE_NONE;
    node_read(1);
    assert_check("2 ACCEL CRITICAL: n1 backend nvidia critical (0000:04:00.0: ");
    assert_string_equal(node_clear("0000:04:00.0"),
                        "nvidia: cleared the fault at 0000:04:00.0 (error 5)\n");
    node_read(1);
    assert_ok();
    assert_contains(rig_journal(), " backend=nvidia type=clear code=0 severity=okay text=\"an ");
}

static void a_fault_of_the_bus_is_one_failure_of_the_card_below_it(void **state) {
    (void)state;
    static const struct {
        const char *lines[2], *event, *reason;
    } cases[] = {
        {{"NVRM: GPU 0000:02:00.0: GPU has fallen off the bus."}, "error-4", "fallen off the bus"},
        {{"NVRM: GPU at 0000:02:00.0 has fallen off the bus."}, "error-4", "fallen off the bus"},
        {{"NVRM: Xid (PCI:0000:02:00): 79, GPU has fallen off the bus.",
          "NVRM: GPU 0000:02:00.0: GPU has fallen off the bus."},
         "xid-79",
         "Xid 79"},
        {{"pcieport 0000:00:02.0: pciehp: Slot(7): Link Down",
          "pcieport 0000:00:02.0: pciehp: Slot(7): Card not present"},
         "error-7",
         "its slot's link went down"},
        {{"pcieport 0000:00:02.0: AER: Uncorrected (Fatal) error received: 0000:00:02.0",
          "pcieport 0000:00:02.0: PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction "
          "Layer, (Receiver ID)"},
         "error-6",
         "a fatal PCIe error"},
        {{"snd_hda_intel 0000:02:00.1: AER: PCIe Bus Error: severity=Uncorrectable (Fatal), "
          "type=Inaccessible, (Unregistered Agent ID)"},
         "error-6",
         "a fatal PCIe error"},
        {{"pcieport 0000:00:02.0: DPC: containment event, status:0x1f05, ERR_FATAL received from "
          "0000:02:00.0"},
         "error-6",
         "a fatal PCIe error"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        node_read(2);
        assert_ok();
        fake_output_reset();
        for (size_t line = 0; line < 2 && cases[i].lines[line]; line++)
            node_kernel_says("%s", cases[i].lines[line]);
        node_read(2);
        assert_contains(node_check(""),
                        format("2 ACCEL CRITICAL: n1 nvidia1 critical (%s: re", cases[i].reason));
        assert_contains(fake_notifications(), format("3 accel-nvidia1/%s: ", cases[i].event));
        assert_int_equal(occurrences(fake_notifications(), "\n"), 2);
        rig_wait(8 * DAY_S);
        node_reboot();
    }
}

static void a_card_that_has_left_sysfs_still_gets_its_ports_event(void **state) {
    (void)state;
    node_read(1);
    node_bind(1, NULL);
    node.cards[1].unlisted = true;
    node_kernel_says("pcieport 0000:00:02.0: pciehp: Slot(7): Link Down");
    node_read(1);
    assert_check("2 ACCEL CRITICAL: n1 nvidia1 lost");
    assert_int_equal(FAILURES("device=nvidia1 uuid=GPU-1 type=error code=7"), 1);
}

static void a_link_that_bounced_before_the_driver_took_the_card_is_no_fault(void **state) {
    (void)state;
    node_kernel_says("pcieport 0000:00:02.0: pciehp: Slot(7): Link Down");
    node_kernel_says("pci 0000:02:00.0: [10de:2330] type 00 class 0x030200 PCIe Endpoint");
    node_read(1);
    assert_ok();
    assert_string_equal(fake_notifications(), "");
}

static void errors_of_the_bus_that_harm_no_card_are_no_events(void **state) {
    (void)state;
    node_read(1);
    for (int i = 0; i < 200; i++)
        node_kernel_says("pcieport 0000:00:02.0: PCIe Bus Error: severity=Corrected, type=Physical "
                         "Layer, (Receiver ID)");
    node_kernel_says("nvidia 0000:02:00.0: PCIe Bus Error: severity=Uncorrected (Non-Fatal), x");
    node_kernel_says("pcieport 0000:00:02.1: pciehp: Slot(9): Card not present");
    node_kernel_says("pcieport 0000:00:09.0: DPC: containment event, status:0x0005 source:0x4400");
    /* A disk shares the root port. */
    node_kernel_says("pcieport 0000:00:02.0: AER: Uncorrectable (Fatal) error message received "
                     "from 0000:44:00.0");
    node_kernel_says("nvme 0000:44:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), x");
    node_kernel_says("nvidia-nvswitch: probe of 0000:a9:00.0 failed with error -1");
    node_read(2);
    assert_no_event();
}

static void only_a_fatal_sxid_drains_and_it_does_until_the_driver_is_loaded_anew(void **state) {
    (void)state;
    const char *start = "nvidia-nvswitch2: SXid (PCI:0000:c5:00.0): ";
    node_read(1);
    node_kernel_says("%s12028, Non-fatal, Link 32 egress non-posted PRIV error (First)", start);
    node_kernel_says("%s12028, Severity 0 Engine instance 32 Sub-engine instance 00", start);
    node_kernel_says("%s12028, Data {0x00000100, 0x00000100}", start);
    node_read(1);
    assert_ok();
    assert_contains(fake_notifications(), "4 accel_backend-nvidia/sxid-12028: ");

    node_kernel_says("%s24007, Fatal, Link 28 sourcetrack timeout error (First)", start);
    node_kernel_says("%s24007, Severity 1 Engine instance 28 Sub-engine instance 00", start);
    node_read(1);
    node_pause();
    rig_restart(false);
    node_read(1);
    assert_check("2 ACCEL CRITICAL: n1 backend nvidia critical (0000:c5:00.0: fatal SXid 24007: ");
    assert_int_equal(FAILURES("backend=nvidia type=sxid code=24007"), 1);
    assert_contains(fake_notifications(),
                    "3 accel_backend-nvidia/sxid-24007: nvidia had SXid 24007 "
                    "(a fatal error of the NVSwitch at 0000:c5:00.0)");
    node_kernel_says("NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  595.45.04");
    node.trouble = TROUBLE_NONE;
    node_read(1);
    assert_ok();
}

static void
a_fatal_xid_of_a_card_that_was_never_listed_is_the_backends_and_then_its_own(void **state) {
    (void)state;
    node.cards[3].unlisted = true;
    node_xid(3, 79);
    node_read(1);
    assert_check("2 ACCEL CRITICAL: n1 backend nvidia critical (0000:04:00: Xid 79: ");
    node.cards[3].unlisted = false;
    node_read(1);
    assert_check("2 ACCEL CRITICAL: n1 nvidia3 critical (Xid 79: ");
}

static void three_in_a_hive(size_t card, struct sample *sample) {
    sample->in_hive = card < 3;
}

static void a_card_that_only_took_its_hives_interrupt_has_not_failed(void **state) {
    (void)state;
    node.vendor = VENDOR_amd;
    node.complete = three_in_a_hive;
    node_read(1);
    rig_restart(false);
    for (int bus = 3; bus <= 4; bus++)
        node_kernel_says("amdgpu 0000:0%d:00.0: {1}uncorrectable hardware "
                         "error(ERREVENT_ATHUB_INTERRUPT) detected!",
                         bus);
    rig_read();
    rig_event(VENDOR_amd, 1, EVENT_ERROR, 1)->severity = SEVERITY_FAILURE;
    node_read(1);
    assert_contains(fake_notifications(), "3 accel-amd0/error-1: ");
    assert_contains(fake_notifications(), "3 accel-amd3/error-1: ");
    assert_lacks(fake_notifications(), "amd2");
}

static void the_kernels_word_on_bad_pages_outlasts_a_reset(void **state) {
    (void)state;
    node.vendor = VENDOR_amd;
    node_kernel_says("amdgpu 0000:01:00.0: amdgpu: RAS records:120 exceeds 90%% of threshold:128");
    node_kernel_says("[drm] Initialized amdgpu 3.59.0 for 0000:01:00.0 on minor 1");
    node_read(1);
    assert_check("1 ACCEL WARNING: n1 amd0 warning (it is near its limit of bad pages: plan");
    node_kernel_says(
        "amdgpu 0000:01:00.0: amdgpu: Saved bad pages 130 reaches threshold value 128");
    node_kernel_says("amdgpu 0000:01:00.0: amdgpu: GPU reset(1) succeeded!");
    node_read(1);
    rig_restart(false);
    node_read(1);
    assert_check("2 ACCEL CRITICAL: n1 amd0 critical (it has reached its limit of bad pages: repl");
}

static void the_fatal_xid_at_the_end_of_a_flood_counts_in_the_same_read(void **state) {
    (void)state;
    node_read(1);
    for (unsigned i = 0; i < 16000; i++)
        node_xid(i % NODE_CARDS, 1 + i % 41);
    node_xid(2, 79);
    node_read(1);
    assert_check("2 ACCEL CRITICAL: n1 nvidia2 critical (Xid 79");
    assert_contains(fake_notifications(), "3 accel-nvidia2/state-4: ");
    assert_contains(fake_log(), "nvidia2 had Xid 79");
    assert_in_range(occurrences(fake_log(), "\n"), 1, 300);
}

static void records_that_were_overwritten_are_counted_in_the_log(void **state) {
    (void)state;
    write_file(scratch("dev/kmsg"), "6,500,1,-;the ring has wrapped before\n6,501,2,-;a\n");
    node_read(1);
    assert_lacks(fake_log(), "overwrote");
    run("echo '6,549,3,-;b' >>%s", scratch("dev/kmsg"));
    node_read(2);
    assert_int_equal(occurrences(fake_log(), "the kernel log overwrote 47 records"), 1);
}

static void a_log_that_is_absent_is_not_blamed_on_a_privilege(void **state) {
    (void)state;
    unlink(scratch("dev/kmsg"));
    node_read(1);
    assert_contains(fake_log(), "cannot read dev/kmsg under SysRoot: No such file");
    assert_lacks(fake_log(), "CAP_SYSLOG");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        NODE_TEST(a_card_that_never_starts_is_named_whether_or_not_it_has_neighbours),
        NODE_TEST(a_card_that_failed_to_start_once_and_is_listed_now_is_well),
        NODE_TEST(a_card_that_starts_at_last_or_is_cleared_ends_the_fault),
        NODE_TEST(a_fault_of_the_bus_is_one_failure_of_the_card_below_it),
        NODE_TEST(a_card_that_has_left_sysfs_still_gets_its_ports_event),
        NODE_TEST(a_link_that_bounced_before_the_driver_took_the_card_is_no_fault),
        NODE_TEST(errors_of_the_bus_that_harm_no_card_are_no_events),
        NODE_TEST(only_a_fatal_sxid_drains_and_it_does_until_the_driver_is_loaded_anew),
        NODE_TEST(a_fatal_xid_of_a_card_that_was_never_listed_is_the_backends_and_then_its_own),
        NODE_TEST(a_card_that_only_took_its_hives_interrupt_has_not_failed),
        NODE_TEST(the_kernels_word_on_bad_pages_outlasts_a_reset),
        NODE_TEST(the_fatal_xid_at_the_end_of_a_flood_counts_in_the_same_read),
        NODE_TEST(records_that_were_overwritten_are_counted_in_the_log),
        NODE_TEST(a_log_that_is_absent_is_not_blamed_on_a_privilege),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
