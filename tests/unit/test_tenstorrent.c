#include "tests/support/rig.h"
#include "tests/support/sysfs_trees.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#define BUS "0000:41:00.0"

static time_t *skipped_s; /* shared with the probe */

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now) {
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (skipped_s && clock == CLOCK_MONOTONIC)
        now->tv_sec += *skipped_s;
    return result;
}

static char *hwmon_of(const char *node) {
    return format("%s/device/hwmon/hwmon4", node);
}

static const struct sample *first_read(void) {
    probe_open(VENDOR_tenstorrent, "");
    return probe_sample(0);
}

static void a_chip_gives_its_sensors_and_no_load(void **state) {
    (void)state;
    tree_tenstorrent(3, BUS);
    const struct sample *chip = first_read();
    assert_string_equal(chip->key, BUS);
    assert_string_equal(chip->label, "3");
    assert_string_equal(chip->info[INFO_MODEL], "p150a");
    assert_string_equal(chip->info[INFO_UUID], "12AB000000000003");
    assert_string_equal(chip->info[INFO_DRIVER], "2.6.0");
    assert_reading(chip, TEMP_CORE, 60.5);
    assert_reading(chip, POWER, 80);
    assert_reading(chip, POWER_LIMIT, 150);
    assert_reading(chip, VOLTAGE, 0.8);
    assert_reading(chip, FAN_RPM, 2500);
    assert_reading(chip, CLOCK_CORE, 1350e6);
    assert_reading(chip, PCIE_WIDTH, 8);
    assert_reading(chip, PCIE_GENERATION_MAX, 4);
    assert_reading(chip, PROCESSES, 0);
    assert_status(chip, UTILIZATION, UNSUPPORTED);
    assert_status(chip, MEMORY_USED, UNSUPPORTED);
}

static void markers_are_no_identity_and_no_fan(void **state) {
    (void)state;
    char *node = tree_tenstorrent(0, BUS);
    put_files(node, "tt_card_type=unknown tt_asic_id=FFFFFFFFFFFFFFFF");
    put_files(hwmon_of(node), "fan1_input=4294967295");
    const struct sample *chip = first_read();
    assert_string_equal(chip->info[INFO_MODEL], "");
    assert_string_equal(chip->info[INFO_UUID], "");
    assert_status(chip, FAN_RPM, UNSUPPORTED);
}

static void a_process_counts_once_and_a_hidden_one_voids_the_list(void **state) {
    (void)state;
    tree_tenstorrent(1, BUS);
    write_file(scratch("root/proc/driver/tenstorrent/1/pids"), "70\n71\n70\n");
    assert_reading(first_read(), PROCESSES, 2);
    write_file(scratch("root/proc/driver/tenstorrent/1/pids"), "70\n0\n");
    assert_status(probe_sample(0), PROCESSES, DENIED);
}

static void a_still_heartbeat_first_costs_the_figures_and_then_the_state(void **state) {
    (void)state;
    char *node = tree_tenstorrent(0, BUS);
    put_files(node, "tt_heartbeat=17");
    const struct sample *chip = first_read();
    assert_reading(chip, POWER, 80);
    WAIT_UNTIL((chip = probe_sample(0))->readings[SERIES_POWER].status == STATUS_FAILED);
    assert_int_equal(chip->state, STATE_OK);
    WAIT_UNTIL(probe_sample(0)->state == STATE_UNRESPONSIVE);
    put_files(node, "tt_heartbeat=18");
    chip = probe_sample(0);
    assert_int_equal(chip->state, STATE_OK);
    assert_reading(chip, POWER, 80);
}

static void a_reset_is_a_pause_and_all_ones_are_silence(void **state) {
    (void)state;
    char *hwmon = hwmon_of(tree_tenstorrent(0, BUS));
    write_file(format("%s/in0_input", hwmon), "%s", ""); /* which reads as ENODATA */
    assert_int_equal(first_read()->state, STATE_PAUSED);
    put_files(hwmon, "in0_input=4294967295");
    const struct sample *chip = probe_sample(0);
    assert_int_equal(chip->state, STATE_UNRESPONSIVE);
    assert_status(chip, POWER, FAILED);
}

static void an_impossible_voltage_taints_the_rest_even_if_its_group_is_skipped(void **state) {
    (void)state;
    put_files(hwmon_of(tree_tenstorrent(0, BUS)), "in0_input=70000");
    settings.groups = DEFAULT_GROUPS & ~GROUP_BIT(GROUP_CLOCKS);
    const struct sample *chip = first_read();
    assert_int_equal(chip->state, STATE_OK);
    assert_false(series_in_range(SERIES_POWER, reading_of(chip, SERIES_POWER)));
    assert_false(series_in_range(SERIES_TEMP_CORE, reading_of(chip, SERIES_TEMP_CORE)));
}

/* The driver gives ENODATA for good once it has waited two minutes for a Wormhole's firmware. */
static void a_reset_that_never_ends_is_no_pause(void **state) {
    (void)state;
    skipped_s =
        mmap(NULL, sizeof *skipped_s, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(skipped_s != MAP_FAILED);
    char *hwmon = hwmon_of(tree_tenstorrent(0, BUS));
    first_read();
    for (int resets = 0; resets < 2; resets++) {
        write_file(format("%s/in0_input", hwmon), "%s", "");
        assert_int_equal(probe_sample(0)->state, STATE_PAUSED);
        *skipped_s += 150;
        assert_int_equal(probe_sample(0)->state, STATE_PAUSED);
        *skipped_s += 151;
        assert_int_equal(probe_sample(0)->state, STATE_UNRESPONSIVE);
        put_files(hwmon, "in0_input=800");
        assert_int_equal(probe_sample(0)->state, STATE_OK);
    }
}

static void a_damaged_file_costs_only_its_own_readings(void **state) {
    (void)state;
    tree_tenstorrent(0, BUS);
    /* An empty in0_input is a reset, in which the link is not read either. */
    assert_int_equal(fail_each_file(VENDOR_tenstorrent, 5), 13);
}

static const struct sample *replay(const char *name, const char *const labels[3]) {
    const char *text = read_file(capture("tenstorrent/sensors-%s.txt", name));
    char *hwmon = hwmon_of(tree_tenstorrent(0, BUS));
    unlink(format("%s/power1_max", hwmon));
    put_files(hwmon, "in0_input=%.0f temp1_input=%.0f power1_input=%.0f",
              1e3 * sensors_figure(text, labels[0]), 1e3 * sensors_figure(text, labels[1]),
              1e6 * sensors_figure(text, labels[2]));
    return first_read();
}

static const char *const blackhole[] = {"vcore", "asic_temp", "power"};

static void captured_sensors_come_through(void **state) {
    (void)state;
    static const char *const wormhole[] = {"vcore1", "asic1_temp", "power1"};
    const struct sample *chip = replay("blackhole", blackhole);
    assert_reading(chip, POWER, 34);
    assert_reading(chip, TEMP_CORE, 56.2);
    assert_reading(replay("grayskull", blackhole), VOLTAGE, 0.74);
    assert_reading(replay("wormhole", wormhole), POWER, 12);
    run("cd %s && cp -r hwmon4 hwmon5",
        scratch("root/sys/bus/pci/drivers/tenstorrent/" BUS "/hwmon"));
    assert_int_equal(probe_read()->count, 1);
    assert_reading(probe_sample(0), POWER, 12);
}

static void the_captured_four_kilowatts_are_rejected_with_all_beside_them(void **state) {
    (void)state;
    const struct sample *chip = replay("blackhole-garbage", blackhole);
    memcpy(rig_device(VENDOR_tenstorrent, 0)->readings, chip->readings, sizeof chip->readings);
    rig_read();
    assert_near(sent("accel-tenstorrent0/power-draw").last, NAN, 0);
    assert_near(sent("accel-tenstorrent0/temperature-core").last, NAN, 0);
    assert_near(sent("accel_backend-tenstorrent/errors-rejected").last, 5, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_chip_gives_its_sensors_and_no_load),
        TEST(markers_are_no_identity_and_no_fan),
        TEST(a_process_counts_once_and_a_hidden_one_voids_the_list),
        TEST(a_still_heartbeat_first_costs_the_figures_and_then_the_state),
        TEST(a_reset_is_a_pause_and_all_ones_are_silence),
        TEST(an_impossible_voltage_taints_the_rest_even_if_its_group_is_skipped),
        TEST(a_reset_that_never_ends_is_no_pause),
        TEST(a_damaged_file_costs_only_its_own_readings),
        TEST(captured_sensors_come_through),
        RIG_TEST(the_captured_four_kilowatts_are_rejected_with_all_beside_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
