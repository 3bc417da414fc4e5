/* The intel backend on i915's and xe's sysfs: real trees, and the forms that they lack. */
#include "tests/support/intel_tree.h"

#define NO NAN /* the series must not exist */
#define HWMON "device/hwmon/hwmon2"

static const struct sample *read_without_loader(void) {
    probe_open(VENDOR_intel, NO_LOADER);
    return probe_sample(0);
}

static void real_trees_give_their_readings_and_no_others(void **state) {
    (void)state;
    static const struct {
        enum series_id series;
        double unit;
    } columns[] = {
        {SERIES_ENERGY, 1},           {SERIES_POWER_LIMIT, 1},      {SERIES_TEMP_CORE, 1},
        {SERIES_TEMP_MEMORY, 1},      {SERIES_FAN_RPM, 1},          {SERIES_VOLTAGE, 1e-3},
        {SERIES_CLOCK_CORE, 1e6},     {SERIES_CLOCK_CORE_MAX, 1e6}, {SERIES_THROTTLE_POWER, 1},
        {SERIES_THROTTLE_THERMAL, 1}, {SERIES_THROTTLE_HARDWARE, 1}};
    // clang-format off
    static const struct {
        const char *name, *bus, *model;
        double values[COUNT_OF(columns)];
    } trees[] = {
        {"a380-i915", "0b:00.0", "56a5", {25637161804, 55, 55, NO, 0,   603, 600, 2450, 0,  0,  0}},
        {"a380-xe",   "08:00.0", "56a5", {59540970520, 55, 56, 54, 945, 605, 0,   2450, 0,  0,  0}},
        {"b580-6.16", "0b:00.0", "e20b", {29523753173, NO, 46, 48, 0,   NO,  400, 2850, 0,  0,  0}},
        {"cometlake", "00:02.0", "9b41", {NO,          NO, NO, NO, NO,  NO,  300, 1150, NO, NO, NO}},
    };
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(trees); i++) {
        use_drm_capture(capture("intel/sysfs/%s", trees[i].name));
        struct sample gpu = *read_without_loader();
        assert_int_equal(gpu.state, STATE_OK);
        assert_int_equal(gpu.part_count, 0);
        assert_string_equal(gpu.key, format("0000:%s", trees[i].bus));
        assert_string_equal(gpu.info[INFO_MODEL], format("Intel 8086:%s", trees[i].model));
        for (size_t column = 0; column < COUNT_OF(columns); column++) {
            enum series_id id = columns[column].series;
            check_near(__FILE__, __LINE__,
                       format("%s of %s", device_series[id].name, trees[i].name),
                       reading_of(&gpu, id) / columns[column].unit, trees[i].values[column], 0.001);
            if (!isnan(trees[i].values[column]))
                gpu.readings[id].status = STATUS_UNSUPPORTED;
        }
        /* The test's /proc has no client, which leaves these two at 0. */
        for (enum series_id id = 0; id < SERIES_COUNT; id++)
            if (gpu.readings[id].status && id != SERIES_UTILIZATION && id != SERIES_PROCESSES)
                fail_msg("%s has %s", trees[i].name, device_series[id].name);
    }
}

static void a_real_tree_and_level_zero_are_one_gpu(void **state) {
    (void)state;
    use_drm_capture(capture("intel/sysfs/a380-xe"));
    script("intel=1 bus=8 tiles=0 name=A380");
    probe_open(VENDOR_intel, "");
    const struct answer *answer = probe_read();
    REQUIRE(answer->count == 1);
    assert_string_equal(answer->samples->info[INFO_MODEL], "A380");
    assert_string_equal(answer->samples->info[INFO_DRIVER], "xe 6.12.0");
    assert_reading(answer->samples, MEMORY_TOTAL, 0x1p36);
    assert_reading(answer->samples, FAN_RPM, 945);
    assert_reading(answer->samples, ENERGY, 59540970520);
}

static void sysfs_serves_where_level_zero_finds_nothing_or_fails(void **state) {
    (void)state;
    static const char *const scripts[] = {"intel=0", "zesInit=0x7ffffffe zeInit=0x7ffffffe",
                                          "zesDeviceGet=0x7ffffffe",
                                          "zesTemperatureGetState=0x70010000"};
    intel_card(0, "xe", INTEL_BUS);
    intel_files(0, HWMON, "name=xe temp2_input=41000");
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        assert_reading(intel_second_read(scripts[i]), TEMP_CORE, 41);
}

static void other_drivers_and_connectors_are_no_gpus(void **state) {
    (void)state;
    intel_card(0, "amdgpu", "0000:01:00.0");
    intel_card(10, "i915", "0000:00:02.0");
    intel_card(2, "xe", "0000:03:00.0");
    run("cd %s && cp -r card2 card2-DP-1 && cp -r card2 renderD128", scratch("root/sys/class/drm"));
    probe_open(VENDOR_intel, NO_LOADER);
    const struct answer *answer = probe_read();
    REQUIRE(answer->count == 2);
    assert_string_equal(answer->samples[0].key, "0000:00:02.0");
    assert_string_equal(answer->samples[1].key, "0000:03:00.0");
}

static void each_throttle_file_has_its_series(void **state) {
    (void)state;
    static const char *const names[] = {"pl1",     "pl2",           "pl4",  "vr_tdc",
                                        "thermal", "vr_thermalert", "ratl", "prochot"};
    static const char series[] = "ppppttth";
    static const char *const drivers[][4] = {
        {"i915", "gt/gt0", "throttle_reason_status=1", "throttle_reason_"},
        {"xe", "device/tile0/gt0/freq0/throttle", "status=1", "reason_"}};
    for (size_t i = 0; i < COUNT_OF(drivers) * COUNT_OF(names); i++) {
        const char *const *driver = drivers[i / COUNT_OF(names)];
        size_t reason = i % COUNT_OF(names);
        intel_card(0, driver[0], INTEL_BUS);
        for (size_t file = 0; file < COUNT_OF(names); file++)
            intel_files(0, driver[1],
                        format("%s %s%s=%d", driver[2], driver[3], names[file], file == reason));
        /* Level Zero knows fewer reasons, so its "none" must not win. */
        const struct sample *gpu = intel_second_read("tiles=0");
        assert_reading(gpu, THROTTLE_POWER, series[reason] == 'p');
        assert_reading(gpu, THROTTLE_THERMAL, series[reason] == 't');
        assert_reading(gpu, THROTTLE_HARDWARE, series[reason] == 'h');
    }
}

static void tiles_are_found_in_sysfs_but_a_video_block_is_none(void **state) {
    (void)state;
    intel_card(0, "xe", "0000:03:00.0");
    intel_files(
        0, "device",
        "tile0/gt0/freq0/act_freq=1000 tile0/gt1/freq0/act_freq=1 tile1/gt2/freq0/act_freq=600");
    intel_card(1, "i915", "0000:04:00.0");
    intel_files(1, "gt", "gt0/rps_act_freq_mhz=1000 gt1/rps_act_freq_mhz=1");
    const struct sample *gpu = read_without_loader();
    REQUIRE(gpu->part_count == 2);
    assert_reading(gpu, CLOCK_CORE, 800e6);
    assert_reading(&gpu->parts[1], CLOCK_CORE, 600e6);
    gpu = probe_sample(1);
    assert_int_equal(gpu->part_count, 0);
    assert_reading(gpu, CLOCK_CORE, 1000e6);
}

static void the_limit_is_the_sustained_one_if_that_is_on(void **state) {
    (void)state;
    intel_card(0, "xe", INTEL_BUS);
    intel_files(0, HWMON, "name=xe power1_max=190000000 power1_cap=200000000");
    assert_reading(read_without_loader(), POWER_LIMIT, 190);
    intel_files(0, HWMON, "power1_max=?");
    assert_status(probe_sample(0), POWER_LIMIT, FAILED);
    intel_files(0, HWMON, "power1_max=0");
    assert_reading(probe_sample(0), POWER_LIMIT, 200);
}

static void a_damaged_file_costs_only_its_value(void **state) {
    (void)state;
    static const char *const damage[] = {"hot", "41000x", "99999999999999999999999", "0x10"};
    intel_card(0, "xe", INTEL_BUS);
    for (size_t i = 0; i < COUNT_OF(damage); i++) {
        intel_files(0, HWMON, format("name=xe fan1_input=900 temp2_input=%s", damage[i]));
        const struct sample *gpu = read_without_loader();
        assert_status(gpu, TEMP_CORE, FAILED);
        assert_reading(gpu, FAN_RPM, 900);
    }
}

static void a_suspended_gpu_is_not_woken(void **state) {
    (void)state;
    intel_card(0, "i915", INTEL_BUS);
    intel_files(0, HWMON, "name=i915 energy1_input=5");
    intel_files(0, ".", "gt_act_freq_mhz=300 device/power/runtime_status=suspended");
    int watch = watch_files(scratch("root/sys/class/drm/card0/{.," HWMON "}"));
    assert_int_equal(intel_second_read("")->state, STATE_ASLEEP);
    assert_string_equal(files_opened(watch), "name\n");
    assert_string_equal(calls(), "");

    intel_files(0, ".", "device/power/runtime_status=active");
    assert_reading(intel_read_at(120, ""), TEMP_CORE, 60);
    intel_files(0, ".", "device/power/runtime_status=suspended");
    write_file(scratch("calls"), "%s", "");
    assert_int_equal(intel_read_at(130, "")->state, STATE_ASLEEP);
    assert_string_equal(calls(), "");
}

static void a_card_that_leaves_and_returns_renumbered_is_read_again(void **state) {
    (void)state;
    intel_card(0, "i915", "0000:00:02.0");
    intel_card(1, "xe", INTEL_BUS);
    intel_files(1, HWMON, "name=xe energy2_input=900");
    read_without_loader();
    run("rm -r %s", scratch("root/sys/class/drm/card1"));
    assert_int_equal(probe_read()->count, 1);
    intel_card(1, "xe", INTEL_BUS);
    intel_files(1, "device/hwmon/hwmon7", "name=xe energy2_input=40");
    assert_reading(probe_sample(1), ENERGY, 40);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(real_trees_give_their_readings_and_no_others),
        TEST(a_real_tree_and_level_zero_are_one_gpu),
        TEST(sysfs_serves_where_level_zero_finds_nothing_or_fails),
        TEST(other_drivers_and_connectors_are_no_gpus),
        TEST(each_throttle_file_has_its_series),
        TEST(tiles_are_found_in_sysfs_but_a_video_block_is_none),
        TEST(the_limit_is_the_sustained_one_if_that_is_on),
        TEST(a_damaged_file_costs_only_its_value),
        TEST(a_suspended_gpu_is_not_woken),
        TEST(a_card_that_leaves_and_returns_renumbered_is_read_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
