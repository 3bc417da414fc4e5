/* Which cards the backend finds, and which of their files it opens. */
#include "tests/support/amd_tree.h"

#define CARD_FOLDERS scratch("root/sys/class/drm/card1/device/{.,ras,hwmon/hwmon3}")

static char *opened_by_a_read(void) {
    int watch = watch_files(CARD_FOLDERS);
    probe_read();
    return files_opened(watch);
}

static void files_that_sleep_or_clear_are_never_opened(void **state) {
    (void)state;
    amd_sim_card(0);
    write_file(amd_file(1, "pcie_bw"), "1 2 256\n");
    write_file(amd_file(1, "xgmi_error"), "0\n");
    settings.groups = GROUP_BIT(GROUP_COUNT) - 1;
    probe_open(VENDOR_amd, "");
    const char *opened = opened_by_a_read();
    assert_int_equal(occurrences(opened, "gpu_metrics"), 1);
    assert_lacks(opened, "pcie_bw");
    assert_lacks(opened, "xgmi_error");
}

static void static_facts_and_skipped_groups_cost_no_reads(void **state) {
    (void)state;
    amd_sim_card(0);
    amd_first_read();
    const char *opened = opened_by_a_read();
    assert_lacks(opened, "unique_id");
    assert_lacks(opened, "pp_dpm_sclk");
    settings.groups = GROUP_BIT(GROUP_ALWAYS) | GROUP_BIT(GROUP_MEMORY);
    amd_first_read();
    assert_string_equal(opened_by_a_read(),
                        "uevent\nmem_info_vram_used\nmem_info_vram_total\nevent_state\n");
}

static void a_suspended_card_gets_no_sensor_read(void **state) {
    (void)state;
    amd_sim_card(0);
    write_file(amd_file(1, "pcie_replay_count"), "31\n");
    write_file(amd_file(1, "ras/gpu_vram_bad_pages"), "%s", "");
    write_file(amd_file(1, "power/runtime_status"), "suspended\n");
    probe_open(VENDOR_amd, "");
    assert_string_equal(opened_by_a_read(),
                        "uevent\nproduct_name\nserial_number\nvbios_version\nunique_id\nmem_info_"
                        "vram_used\nmem_info_vram_total\n");
    assert_int_equal(probe_sample(0)->state, STATE_ASLEEP);
    assert_reading(probe_sample(0), MEMORY_USED, 80 * 0x1p30);
    write_file(amd_file(1, "power/runtime_status"), "active\n");
    assert_int_equal(probe_sample(0)->state, STATE_OK);
    assert_reading(probe_sample(0), POWER, 400);
}

static void nothing_stays_open_between_reads(void **state) {
    (void)state;
    amd_sim_card(0);
    amd_first_read();
    write_file(amd_file(1, "ras/gpu_vram_bad_pages"), "?\n");
    probe_read();
    const char *open =
        run("for pid in $(pgrep -P %d); do ls -l /proc/$pid/fd; done 2>&1", getpid());
    assert_contains(open, "socket:");
    assert_lacks(open, scratch("root"));
}

static void only_amdgpu_devices_on_pci_are_gpus(void **state) {
    (void)state;
    amd_sim_card(0);
    write_file(amd_file(0, "uevent"),
               "DRIVER=radeon\nPCI_ID=1002:6818\nPCI_SLOT_NAME=0000:01:00.0\n");
    write_file(amd_file(3, "uevent"), "DRIVER=amdgpu\nMODALIAS=platform:amdgpu_xcp_1\n");
    run("cd %s && cp -r card1 card1-DP-1 && cp -r card1 renderD128", scratch("root/sys/class/drm"));
    probe_open(VENDOR_amd, "");
    assert_int_equal(probe_read()->count, 1);
    assert_string_equal(probe_sample(0)->key, "0000:80:00.0");
}

static void cards_come_and_go_in_bus_order(void **state) {
    (void)state;
    probe_open(VENDOR_amd, "");
    assert_int_equal(probe_read()->fault.kind, FAULT_ABSENT);
    assert_contains(probe_read()->fault.why, "modprobe amdgpu");
    amd_bare_card(0, NAVI21_ID, "10000:01:00.0");
    for (unsigned index = 0; index < 10; index++)
        amd_sim_card(index);
    assert_int_equal(probe_read()->count, 11);
    assert_string_equal(probe_sample(2)->info[INFO_UUID], "a1b2c3d4e5f60002");
    assert_string_equal(probe_sample(10)->key, "10000:01:00.0");
    run("rm -r %s", scratch("root/sys/class/drm/card9"));
    assert_int_equal(probe_read()->count, 10);
    assert_string_equal(probe_sample(1)->info[INFO_UUID], "a1b2c3d4e5f60002");
}

static void a_driver_reloaded_between_reads_is_met_afresh(void **state) {
    (void)state;
    amd_sim_card(0);
    amd_first_read();
    REQUIRE(rename(scratch("root/sys/class/drm/card1"), scratch("old")) == 0);
    amd_sim_card(0);
    REQUIRE(rename(amd_file(1, "hwmon/hwmon3"), amd_file(1, "hwmon/hwmon9")) == 0);
    write_file(scratch("root/sys/module/amdgpu/version"), "6.16.13\n");
    const struct sample *sample = probe_sample(0);
    assert_string_equal(sample->info[INFO_DRIVER], "6.16.13");
    assert_reading(sample, POWER, 400);
}

/* At this interval, a read is `slow_due` only if it is the first or asks to be. */
static void open_with_a_short_interval(void) {
    settings.groups = DEFAULT_GROUPS;
    settings.interval_ns = SECOND_NS / 10;
    probe_open(VENDOR_amd, "");
    settings.interval_ns = 0;
}

static void what_seldom_changes_is_repeated_until_it_is_due_or_an_event_comes(void **state) {
    (void)state;
    amd_sim_card(0);
    amd_ras_events(1, 0, 0);
    write_file(amd_file(1, "ras/gpu_vram_bad_pages"), "%s", "");
    write_file(amd_file(1, "hwmon/hwmon3/temp2_crit"), "100000\n");
    write_file(amd_file(1, "max_link_width"), "16\n");
    open_with_a_short_interval();
    probe_read();
    const char *opened = opened_by_a_read();
    static const char *const slow[] = {"_err_count", "bad_pages", "_crit", "max_link"};
    for (size_t i = 0; i < COUNT_OF(slow); i++)
        assert_lacks(opened, slow[i]);
    assert_reading(probe_sample(0), ECC_CORRECTED, 5);
    assert_reading(probe_sample(0), RETIRED_PAGES, 0);
    assert_reading(probe_sample(0), THERMAL_MARGIN, 38);

    write_file(amd_file(1, "ras/umc_err_count"), "ue: 0\nce: 6\nde: 0\n");
    assert_reading(probe_refresh()->samples, ECC_CORRECTED, 7);
    write_file(amd_file(1, "ras/umc_err_count"), "ue: 0\nce: 6\nde: 1\n");
    amd_ras_events(1, 0, 1);
    assert_reading(probe_sample(0), ECC_UNCORRECTED, 1);
    assert_int_equal(probe_events()->count, 0);
}

static void a_card_that_slept_through_its_turn_is_asked_when_it_wakes(void **state) {
    (void)state;
    amd_sim_card(0);
    write_file(amd_file(1, "power/runtime_status"), "suspended\n");
    open_with_a_short_interval();
    probe_read();
    write_file(amd_file(1, "power/runtime_status"), "active\n");
    assert_reading(probe_sample(0), ECC_CORRECTED, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(files_that_sleep_or_clear_are_never_opened),
        TEST(static_facts_and_skipped_groups_cost_no_reads),
        TEST(a_suspended_card_gets_no_sensor_read),
        TEST(nothing_stays_open_between_reads),
        TEST(only_amdgpu_devices_on_pci_are_gpus),
        TEST(cards_come_and_go_in_bus_order),
        TEST(a_driver_reloaded_between_reads_is_met_afresh),
        TEST(what_seldom_changes_is_repeated_until_it_is_due_or_an_event_comes),
        TEST(a_card_that_slept_through_its_turn_is_asked_when_it_wakes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
