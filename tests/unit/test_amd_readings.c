/* What the backend makes of energy, throttling, links and RAS, on cards built for the purpose. */
#include "tests/support/amd_tree.h"

#define BUS "0000:03:00.0"

static const struct sample *read_with(const struct amd_table *table) {
    amd_table_write(0, table);
    return probe_sample(0);
}

static void open_card(unsigned pci_id) {
    amd_bare_card(0, pci_id, BUS);
    probe_open(VENDOR_amd, "");
}

static void energy_is_counted_only_where_its_unit_is_known(void **state) {
    (void)state;
    static const struct {
        unsigned pci_id, content, size, offset;
        double microjoules;
    } cards[] = {
        {0x7408, 3, 120, 24, 3e6},  {MI250_ID, 3, 120, 24, 3e6},  {0x740f, 3, 120, 24, 3e6},
        {0x7410, 3, 120, 24, 3e6},  {MI300X_ID, 4, 288, 24, 3e6}, {MI300X_ID, 5, 360, 88, 3e6},
        {0x75a0, 8, 3872, 24, 3e6}, {0x738c, 3, 120, 24, NAN},    {NAVI21_ID, 3, 120, 24, NAN},
    };
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        struct amd_table table = amd_table(1, cards[i].content, cards[i].size);
        amd_table_put(&table, cards[i].offset, 8, UINT64_C(3) << 16);
        open_card(cards[i].pci_id);
        assert_reading(read_with(&table), ENERGY, cards[i].microjoules);
    }
}

static void records_give_readings_in_the_schemas_units(void **state) {
    (void)state;
    struct amd_table table = amd_table(1, 9, 8);
    amd_table_add(&table, 3, 2, 1, 930);
    amd_table_add(&table, 7, 6, 1, UINT64_C(5) << 16);
    amd_table_add(&table, 17, 2, 1, 320);
    amd_table_add(&table, 33, 2, 8, 2000);
    amd_table_add(&table, 42, 2, 4, 10);
    open_card(0x75a0);
    const struct sample *sample = read_with(&table);
    assert_reading(sample, POWER, 930);
    assert_reading(sample, ENERGY, 5e6);
    assert_reading(sample, PCIE_GENERATION, 5);
    assert_reading(sample, CLOCK_CORE, 2003.5e6);
    assert_reading(sample, ENGINE_MEDIA, 11.5);
}

static void fields_of_doubtful_unit_are_left_out(void **state) {
    (void)state;
    struct amd_table table = amd_table(2, 2, 128);
    amd_table_put(&table, 28, 2, 50);
    amd_table_put(&table, 40, 2, 9000);
    open_card(0x1636);
    assert_status(read_with(&table), POWER, UNSUPPORTED);
    open_card(0x163f);
    assert_reading(read_with(&table), POWER, 9);
    assert_status(read_with(&table), UTILIZATION, UNSUPPORTED);
}

static void write_die(unsigned node, const char *serial, bool first) {
    struct amd_table table = amd_table(1, 3, 120);
    amd_table_put(&table, 22, 2, first ? 90 : 0);
    amd_table_put(&table, 24, 8, first ? 65536 : 0);
    amd_bare_card(node, MI250_ID, format("0000:c%u:00.0", node));
    amd_table_write(node, &table);
    write_file(amd_file(node, "serial_number"), "%s\n", serial);
    write_file(amd_file(node, "hwmon/hwmon0/power1_average"), "%d\n", first ? 90000000 : 0);
    write_file(amd_file(node, "hwmon/hwmon0/power1_cap"), "%d\n", first ? 560000000 : 0);
}

static void assert_unmetered(const struct sample *sample, const char *meter) {
    assert_status(sample, POWER, UNSUPPORTED);
    assert_status(sample, POWER_LIMIT, UNSUPPORTED);
    assert_status(sample, POWER_MODULE, UNSUPPORTED);
    assert_status(sample, ENERGY, UNSUPPORTED);
    assert_string_equal(sample->meter, meter);
}

static void the_second_die_points_to_the_meter_of_its_board(void **state) {
    (void)state;
    write_die(0, "6922A", true);
    write_die(1, "6922B", false);
    write_die(2, "6922A", false);
    write_die(3, "6922B", true);
    const struct sample *dies = amd_first_read();
    assert_reading(&dies[0], POWER, 90);
    assert_reading(&dies[0], POWER_MODULE, 90);
    assert_reading(&dies[3], POWER_LIMIT, 560);
    assert_reading(&dies[3], ENERGY, 1e6);
    assert_string_equal(dies[0].meter, "");
    assert_unmetered(&dies[1], "0000:c3:00.0");
    assert_unmetered(&dies[2], "0000:c0:00.0");

    write_file(amd_file(2, "hwmon/hwmon0/power1_average"), "?\n");
    write_file(amd_file(2, "gpu_metrics"), "?");
    assert_unmetered(probe_sample(2), "0000:c0:00.0");
}

static void dies_that_cannot_be_paired_name_no_meter(void **state) {
    (void)state;
    write_die(0, "", true);
    write_die(1, "", false);
    for (unsigned node = 2; node < 6; node++)
        write_die(node, "0000", node % 2 == 0);
    const struct sample *dies = amd_first_read();
    for (unsigned node = 1; node < 6; node += 2)
        assert_unmetered(&dies[node], "");
}

static void each_throttle_bit_sets_its_own_flag(void **state) {
    (void)state;
    struct amd_table table = amd_table(1, 3, 120);
    open_card(NAVI21_ID);
    assert_status(read_with(&table), THROTTLE_POWER, UNSUPPORTED);
    amd_table_put(&table, 6, 2, 105);
    for (unsigned bit = 0; bit < 64; bit++) {
        amd_table_put(&table, 112, 8, UINT64_C(1) << bit);
        const struct sample *sample = read_with(&table);
        assert_reading(sample, THROTTLE_POWER, bit < 8 || (bit >= 16 && bit < 24));
        assert_reading(sample, THROTTLE_THERMAL, bit >= 32 && bit < 44);
        assert_reading(sample, THROTTLE_HARDWARE, bit >= 44 && bit < 48);
    }
    amd_table_put(&table, 6, 2, 54);
    amd_table_put(&table, 112, 8, UINT64_C(1) << 36);
    assert_reading(read_with(&table), THROTTLE_THERMAL, 0);
}

static const struct sample *read_ticks(uint32_t all, uint32_t prochot, uint32_t power,
                                       uint32_t memory_heat) {
    struct amd_table table = amd_table(1, 7, 2208);
    const uint32_t ticks[] = {all, prochot, power, 0, 0, memory_heat};
    for (size_t i = 0; i < COUNT_OF(ticks); i++)
        amd_table_put(&table, 40 + 4 * i, 4, ticks[i]);
    return read_with(&table);
}

static void residencies_give_the_throttled_share_through_a_wrap(void **state) {
    (void)state;
    open_card(MI300X_ID);
    assert_status(read_ticks(UINT32_MAX - 399, 5, UINT32_MAX - 49, 7), THROTTLE_POWER, UNSUPPORTED);
    const struct sample *sample = read_ticks(600, 5, 200, 107);
    assert_reading(sample, THROTTLE_POWER, 1);
    assert_reading(sample, TIME_POWER, 250);
    assert_reading(sample, TIME_THERMAL, 100);
    assert_reading(sample, THROTTLE_HARDWARE, 0);
    sample = read_ticks(1600, 6, 200, 107);
    assert_reading(sample, THROTTLE_POWER, 0);
    assert_reading(sample, TIME_POWER, 0);
    assert_reading(sample, THROTTLE_HARDWARE, 1);
    assert_reading(sample, TIME_HARDWARE, 1);
}

static void residencies_that_reset_or_freeze_give_no_time(void **state) {
    (void)state;
    open_card(MI300X_ID);
    read_ticks(9000, 0, 800, 0);
    for (int frozen = 0; frozen <= 1; frozen++) {
        const struct sample *sample = read_ticks(100, 0, 10, 0);
        assert_status(sample, THROTTLE_POWER, FAILED);
        assert_reading(sample, TIME_POWER, NAN);
    }
    assert_reading(read_ticks(200, 0, 60, 0), TIME_POWER, 500);
    assert_reading(read_ticks(300, 0, 600, 0), TIME_POWER, NAN);
}

static void apu_residencies_give_flags_but_no_time(void **state) {
    (void)state;
    struct amd_table table = amd_table(3, 0, 264);
    amd_table_put(&table, 236, 4, 92382);
    amd_table_put(&table, 248, 4, 3);
    open_card(0x150e);
    read_with(&table);
    amd_table_put(&table, 236, 4, 92400);
    const struct sample *sample = read_with(&table);
    assert_reading(sample, THROTTLE_POWER, 1);
    assert_reading(sample, THROTTLE_THERMAL, 0);
    assert_status(sample, TIME_POWER, UNSUPPORTED);
}

static void xgmi_is_summed_and_a_changed_set_of_links_is_a_new_basis(void **state) {
    (void)state;
    struct amd_table table = amd_table(1, 5, 360);
    amd_table_put(&table, 176 + 8, 8, 3);
    amd_table_put(&table, 176 + 56, 8, 4);
    amd_table_put(&table, 240 + 8, 8, 10);
    open_card(MI300X_ID);
    const struct sample *sample = read_with(&table);
    assert_reading(sample, LINK_RX, 7168);
    assert_reading(sample, LINK_TX, 10240);
    uint32_t basis = sample->readings[SERIES_LINK_RX].basis;
    amd_table_put(&table, 176 + 8, 8, 5);
    assert_int_equal(read_with(&table)->readings[SERIES_LINK_RX].basis, basis);
    amd_table_put(&table, 176 + 16, 8, 900);
    assert_int_not_equal(read_with(&table)->readings[SERIES_LINK_RX].basis, basis);
}

static void replays_come_from_the_table_if_it_has_them(void **state) {
    (void)state;
    struct amd_table table = amd_table(1, 5, 360);
    write_file(amd_file(0, "pcie_replay_count"), "40\n");
    open_card(MI300X_ID);
    assert_reading(read_with(&table), PCIE_REPLAYS, 40);
    amd_table_put(&table, 152, 8, 6);
    assert_reading(read_with(&table), PCIE_REPLAYS, 6);
    table.size = 100;
    assert_status(read_with(&table), PCIE_REPLAYS, FAILED);
}

static void the_link_is_never_the_one_inside_the_chip(void **state) {
    (void)state;
    write_file(amd_file(0, "current_link_speed"), "16.0 GT/s PCIe\n");
    write_file(amd_file(0, "current_link_width"), "16\n");
    open_card(0x7340);
    assert_status(probe_sample(0), PCIE_WIDTH, UNSUPPORTED);
    write_file(amd_file(0, "pp_dpm_pcie"), "0: 2.5GT/s, x1 81Mhz \n1: 8.0GT/s, x4 619Mhz *\n");
    assert_reading(probe_sample(0), PCIE_GENERATION, 3);
    assert_reading(probe_sample(0), PCIE_WIDTH, 4);
    write_file(amd_file(0, "pp_dpm_pcie"), "0: 2.5GT/s, x1 *\n1: 8.0GT/s, x4 *\n");
    assert_reading(probe_sample(0), PCIE_WIDTH, NAN);
}

static void a_boosted_clock_is_not_taken_for_the_highest_level(void **state) {
    (void)state;
    write_file(amd_file(0, "pp_dpm_sclk"), "0: 500Mhz\n1: 2900Mhz *\n2: 2219Mhz\n");
    open_card(0x744c);
    assert_reading(probe_sample(0), CLOCK_CORE, 2900e6);
    assert_reading(probe_sample(0), CLOCK_CORE_MAX, 2219e6);
}

static void ras_blocks_are_summed_once_under_either_name(void **state) {
    (void)state;
    write_file(amd_file(0, "ras/umc_err_count"), "ue: 1\nce: 10\nde: 2\n");
    write_file(amd_file(0, "ras/aca_umc"), "ue: 1\nce: 10\nde: 2\n");
    write_file(amd_file(0, "ras/aca_gfx"), "ue: 4\nce: 20\nde: 0\n");
    write_file(amd_file(0, "ras/sdma_err_count"), "ce: 40\nue: 8\n");
    write_file(amd_file(0, "ras/aca_xgmi_wafl"), "ue: 100\nce: 200\nde: 0\n");
    write_file(amd_file(0, "ras/features"), "feature mask: 0x3fff\n");
    open_card(MI300X_ID);
    const struct sample *sample = probe_sample(0);
    assert_reading(sample, ECC_CORRECTED, 70);
    assert_reading(sample, ECC_UNCORRECTED, 15);
    assert_reading(sample, LINK_ERRORS, 300);

    static const char *const unusable[] = {"Query currently inaccessible\n", "ue: 4\n",
                                           "ue: 4\nce: 20\nde: x\n"};
    for (size_t i = 0; i < COUNT_OF(unusable); i++) {
        write_file(amd_file(0, "ras/aca_gfx"), "%s", unusable[i]);
        assert_status(probe_sample(0), ECC_UNCORRECTED, FAILED);
        assert_reading(probe_sample(0), LINK_ERRORS, 300);
    }
}

static const struct sample *read_pages(unsigned retired, const char *more) {
    char *list = format("%s", "");
    for (unsigned page = 0; page < retired; page++)
        list = format("%s0x%08x : 0x00001000 : R\n", list, page);
    write_file(amd_file(0, "ras/gpu_vram_bad_pages"), "%s%s", list, more);
    return probe_sample(0);
}

#define PENDING "0x00ff0000 : 0x00001000 : P\n"
#define NOT_RETIRED "0x00ff0001 : 0x00001000 : F\n"

static void bad_pages_are_counted_and_give_the_state(void **state) {
    (void)state;
    open_card(MI300X_ID);
    amd_ras_events(0, 0, 0);
    assert_status(probe_sample(0), RETIRED_PAGES, UNSUPPORTED);
    assert_reading(read_pages(0, ""), RETIRED_PAGES, 0);
    assert_reading(read_pages(300, ""), RETIRED_PAGES, 300);
    assert_int_equal(probe_sample(0)->state, STATE_OK);
    assert_int_equal(read_pages(300, PENDING)->state, STATE_WARNING);
    assert_int_equal(read_pages(1, NOT_RETIRED PENDING)->state, STATE_CRITICAL);
    settings.groups = GROUP_BIT(GROUP_ALWAYS);
    assert_int_equal(amd_first_read()->state, STATE_CRITICAL);
}

static void a_failed_health_read_is_no_recovery(void **state) {
    (void)state;
    open_card(MI300X_ID);
    amd_ras_events(0, 0, 0);
    read_pages(1, NOT_RETIRED);
    const struct sample *sample = read_pages(1, "0x00ff0001 : 0x0");
    assert_status(sample, RETIRED_PAGES, FAILED);
    assert_int_equal(sample->state, STATE_CRITICAL);
    assert_contains(sample->reason, "could not be retired");
    unlink(amd_file(0, "ras/gpu_vram_bad_pages"));
    assert_int_equal(probe_sample(0)->state, STATE_CRITICAL);
    assert_int_equal(read_pages(2, "")->state, STATE_OK);
}

static void a_torn_table_gives_no_temperature_and_no_alarm(void **state) {
    (void)state;
    struct amd_table table = amd_table(1, 3, 120);
    open_card(NAVI21_ID);
    amd_table_put(&table, 4, 2, 41);
    amd_table_put(&table, 6, 2, 2112);
    amd_table_put(&table, 8, 2, 0xffff);
    amd_table_put(&table, 112, 8, UINT64_C(1) << 36);
    const struct sample *sample = read_with(&table);
    assert_reading(sample, TEMP_CORE, 41);
    assert_reading(sample, TEMP_HOTSPOT, 2112); /* for the plugin to reject and count */
    assert_false(series_in_range(SERIES_TEMP_HOTSPOT, 2112));
    assert_status(sample, TEMP_MEMORY, UNSUPPORTED);
    assert_reading(sample, THROTTLE_THERMAL, 0);
    assert_int_equal(sample->state, STATE_OK);
}

static void an_old_driver_calls_pages_failed_that_it_retired_well(void **state) {
    (void)state;
    open_card(MI250_ID);
    const struct sample *sample = read_pages(0, NOT_RETIRED);
    assert_int_equal(sample->state, STATE_OK);
    assert_reading(sample, RETIRED_PAGES, 1);
}

static void xgmi_links_are_up_or_down_and_a_disabled_one_is_neither(void **state) {
    (void)state;
    struct amd_table table = amd_table(1, 7, 2208);
    for (size_t link = 1; link < 8; link++)
        amd_table_put(&table, 264 + 2 * link, 2, link != 3 && link != 6);
    open_card(MI300X_ID);
    const struct sample *sample = read_with(&table);
    assert_int_equal(sample->links.up, 0xb6);
    assert_int_equal(sample->links.down, 0x48);
    table = amd_table(1, 9, 8);
    amd_table_add(&table, 31, 2, 3, 0);
    sample = read_with(&table);
    assert_int_equal(sample->links.up, 2);
    assert_int_equal(sample->links.down, 1);
    table.size = 3;
    sample = read_with(&table);
    assert_int_equal(sample->links.up | sample->links.down, 0);
}

static const struct sample *read_sums(uint32_t ticks, uint32_t gfx, uint32_t memory) {
    struct amd_table table = amd_table(1, 6, 1664);
    amd_table_put(&table, 32, 4, ticks);
    amd_table_put(&table, 68, 4, gfx);
    amd_table_put(&table, 72, 4, memory);
    return read_with(&table);
}

static void load_is_the_mean_since_the_last_read_where_the_sums_are_sound(void **state) {
    (void)state;
    write_file(amd_file(0, "gpu_busy_percent"), "7\n");
    open_card(MI300X_ID);
    assert_reading(read_sums(5000, UINT32_MAX - 99999, 10), UTILIZATION, 7);
    const struct sample *sample = read_sums(15000, 525000, 200010);
    assert_reading(sample, UTILIZATION, 62.5);
    assert_reading(sample, MEMORY_BANDWIDTH, 20);
    assert_reading(read_sums(25000, 525000, 0), UTILIZATION, 0);
    assert_reading(read_sums(35000, 1525050, 0), UTILIZATION, 100);
    assert_reading(read_sums(35000, 1525050, 0), UTILIZATION, 7); /* frozen */
    assert_reading(read_sums(100, 900, 0), UTILIZATION, 7);       /* reset */
    assert_reading(read_sums(200, 90000, 0), UTILIZATION, 7);     /* impossible */
    read_sums(300, 0, 0);
    assert_reading(read_sums(400, 0, 0), UTILIZATION, 7); /* not kept */
}

static void write_port(const char *folder, unsigned vendor, const char *speed, unsigned lanes) {
    write_file(format("%s/vendor", folder), "%#06x\n", vendor);
    write_file(format("%s/max_link_speed", folder), "%s\n", speed);
    write_file(format("%s/max_link_width", folder), "%u\n", lanes);
}

static void the_best_link_is_that_of_the_board_and_its_slot(void **state) {
    (void)state;
    const char *uplink = scratch("root/sys/devices/pci0/uplink");
    const char *gpu = format("%s/slot/board/inner/gpu", uplink);
    write_port(gpu, 0x1002, "32.0 GT/s PCIe", 16);
    run("mkdir -p %s && ln -s %s %s", scratch("root/sys/class/drm/card0"), gpu,
        scratch("root/sys/class/drm/card0/device"));
    open_card(NAVI21_ID);
    assert_status(probe_sample(0), PCIE_WIDTH_MAX, UNSUPPORTED);
    write_port(format("%s/slot/board/inner", uplink), 0x1002, "32.0 GT/s PCIe", 16);
    write_port(format("%s/slot/board", uplink), 0x1022, "16.0 GT/s PCIe", 8);
    write_port(format("%s/slot", uplink), 0x1000, "8.0 GT/s PCIe", 16);
    write_port(uplink, 0x8086, "5.0 GT/s PCIe", 4);
    assert_reading(probe_sample(0), PCIE_WIDTH_MAX, 8);
    assert_reading(probe_sample(0), PCIE_GENERATION_MAX, 3);
    write_file(amd_file(0, "pp_dpm_pcie"), "0: 16.0GT/s, x4 *\n");
    assert_reading(probe_sample(0), PCIE_WIDTH_MAX, 8);
    assert_status(probe_sample(0), PCIE_GENERATION_MAX, UNSUPPORTED);
    write_port(format("%s/slot", uplink), 0x1000, "Unknown", 0);
    assert_status(probe_sample(0), PCIE_WIDTH_MAX, UNSUPPORTED);
}

static void the_thermal_margin_is_that_of_the_sensor_nearest_its_limit(void **state) {
    (void)state;
    amd_sim_card(0);
    write_file(amd_file(1, "hwmon/hwmon3/temp2_crit"), "100000\n");
    write_file(amd_file(1, "hwmon/hwmon3/temp3_crit"), "94000\n");
    assert_reading(amd_first_read(), THERMAL_MARGIN, 38);
    write_file(amd_file(1, "hwmon/hwmon3/temp3_input"), "96000\n");
    assert_reading(probe_sample(0), THERMAL_MARGIN, -2);
    write_file(amd_file(1, "hwmon/hwmon3/temp3_input"), "?\n");
    assert_status(probe_sample(0), THERMAL_MARGIN, FAILED);
}

static void an_apus_own_power_is_never_replaced_by_its_modules(void **state) {
    (void)state;
    struct amd_table table = amd_table(2, 2, 128);
    amd_table_put(&table, 46, 2, 6000);
    write_file(amd_file(0, "hwmon/hwmon0/in1_input"), "600\n");
    write_file(amd_file(0, "hwmon/hwmon0/power1_average"), "18000000\n");
    open_card(0x1636);
    assert_reading(read_with(&table), POWER, 18);
    open_card(0x163f);
    assert_reading(read_with(&table), POWER, 6);
    table.size = 3;
    assert_status(read_with(&table), POWER, FAILED);
    assert_reading(read_with(&table), POWER_MODULE, 18);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(energy_is_counted_only_where_its_unit_is_known),
        TEST(records_give_readings_in_the_schemas_units),
        TEST(fields_of_doubtful_unit_are_left_out),
        TEST(the_second_die_points_to_the_meter_of_its_board),
        TEST(dies_that_cannot_be_paired_name_no_meter),
        TEST(each_throttle_bit_sets_its_own_flag),
        TEST(residencies_give_the_throttled_share_through_a_wrap),
        TEST(residencies_that_reset_or_freeze_give_no_time),
        TEST(apu_residencies_give_flags_but_no_time),
        TEST(xgmi_is_summed_and_a_changed_set_of_links_is_a_new_basis),
        TEST(replays_come_from_the_table_if_it_has_them),
        TEST(the_link_is_never_the_one_inside_the_chip),
        TEST(a_boosted_clock_is_not_taken_for_the_highest_level),
        TEST(ras_blocks_are_summed_once_under_either_name),
        TEST(bad_pages_are_counted_and_give_the_state),
        TEST(a_failed_health_read_is_no_recovery),
        TEST(a_torn_table_gives_no_temperature_and_no_alarm),
        TEST(an_old_driver_calls_pages_failed_that_it_retired_well),
        TEST(xgmi_links_are_up_or_down_and_a_disabled_one_is_neither),
        TEST(load_is_the_mean_since_the_last_read_where_the_sums_are_sound),
        TEST(the_best_link_is_that_of_the_board_and_its_slot),
        TEST(the_thermal_margin_is_that_of_the_sensor_nearest_its_limit),
        TEST(an_apus_own_power_is_never_replaced_by_its_modules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
