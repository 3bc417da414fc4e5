/* What the nvidia backend reads of a whole GPU, and which calls that takes. */
#include "tests/support/nvidia.h"

#define STEADY "frozen=1000 fans=1 field138=10 field139=20 "

static const struct {
    enum series_id id;
    double value, of_old_driver;
} expected[] = {
    {SERIES_CORES, 16896, NAN},
    {SERIES_UTILIZATION, 50, 50},
    {SERIES_MEMORY_BANDWIDTH, 30, 30},
    {SERIES_ENGINE_ENCODE, 11, 11},
    {SERIES_ENGINE_DECODE, 12, 12},
    {SERIES_ENGINE_JPEG, 13, NAN},
    {SERIES_ENGINE_OFA, 14, NAN},
    {SERIES_MEMORY_USED, 30000 * MIB, 30512 * MIB},
    {SERIES_MEMORY_RESERVED, 512 * MIB, NAN},
    {SERIES_MEMORY_TOTAL, 81920 * MIB, 81920 * MIB},
    {SERIES_BAR1_USED, 4 * MIB, 4 * MIB},
    {SERIES_BAR1_TOTAL, 256 * MIB, 256 * MIB},
    {SERIES_POWER, 380, 380},
    {SERIES_POWER_LIMIT, 700, 700},
    {SERIES_ENERGY, 1e9, 1e9},
    {SERIES_TEMP_CORE, 55, 55},
    {SERIES_TEMP_MEMORY, 60, 60},
    {SERIES_FAN_PERCENT, 104, 104},
    {SERIES_FAN_RPM, 2100, NAN},
    {SERIES_CLOCK_CORE, 1680e6, 1680e6},
    {SERIES_CLOCK_CORE_MAX, 1980e6, 1980e6},
    {SERIES_CLOCK_MEMORY, 2619e6, 2619e6},
    {SERIES_PSTATE, 0, 0},
    {SERIES_THROTTLE_POWER, 0, 0},
    {SERIES_THROTTLE_THERMAL, 0, 0},
    {SERIES_THROTTLE_HARDWARE, 0, 0},
    {SERIES_TIME_POWER, 5000, 5000},
    {SERIES_TIME_THERMAL, 0, 0},
    {SERIES_ECC_CORRECTED, 3, 3},
    {SERIES_ECC_UNCORRECTED, 0, 0},
    {SERIES_PCIE_REPLAYS, 7, 7},
    {SERIES_LINK_ERRORS, 18 * 3, NAN},
    {SERIES_XID, 0, 0},
    {SERIES_REMAPPED_ROWS, 3, NAN},
    {SERIES_LINK_RX, 20 * 1024, 20 * 1024},
    {SERIES_LINK_TX, 10 * 1024, 10 * 1024},
    {SERIES_PCIE_GENERATION, 5, 5},
    {SERIES_PCIE_WIDTH, 16, 16},
    {SERIES_PROCESSES, 0, 0},
    {SERIES_PCIE_WIDTH_MAX, 16, 16},
    {SERIES_PCIE_GENERATION_MAX, 5, 5},
    {SERIES_THERMAL_MARGIN, 32, NAN},
    {SERIES_TIME_HARDWARE, 0, NAN},
};

static void check_all(const struct sample *gpu, bool old_driver) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        double value = NAN;
        for (size_t i = 0; i < COUNT_OF(expected); i++)
            if (expected[i].id == id)
                value = old_driver ? expected[i].of_old_driver : expected[i].value;
        check_near(__FILE__, __LINE__, device_series[id].name, reading_of(gpu, id), value, 1e-6);
        assert_true(!isnan(value) || gpu->readings[id].status == STATUS_UNSUPPORTED);
    }
    assert_int_equal(gpu->state, STATE_OK);
    assert_string_equal(gpu->key, "0000:3b:00.0");
    assert_string_equal(gpu->info[INFO_BUS], "0000:3b:00.0");
    assert_string_equal(gpu->info[INFO_MODEL], "NVIDIA H100 80GB HBM3");
    assert_string_equal(gpu->info[INFO_UUID], "GPU-0000003b-1111-2222-3333-444444444444");
    assert_string_equal(gpu->info[INFO_DRIVER], "580.82.07");
}

static void every_reading_comes_in_its_unit_from_old_and_new_drivers(void **state) {
    (void)state;
    for (int old = 0; old <= 1; old++) {
        check_all(nvidia_first(old ? nvidia_old_driver() : "", STEADY), old);
        check_all(nvidia_next(STEADY), old);
    }
}

static void getters_stand_in_for_missing_fields(void **state) {
    (void)state;
    check_all(nvidia_first("", STEADY "field83=!3 field185=!3 field186=!2 field190=!3 field3=!3 "
                                      "field4=!999 field94=!6"),
              false);
    assert_reading(nvidia_first("", "field185=!3"), POWER, 381);
}

static void what_a_gpu_lacks_is_no_reading(void **state) {
    (void)state;
    const struct sample *gpu = nvidia_first("", "links=0 field82=0 pstate=32 field143=!3");
    const enum series_id absent[] = {SERIES_FAN_PERCENT,  SERIES_FAN_RPM,     SERIES_LINK_RX,
                                     SERIES_LINK_ERRORS,  SERIES_TEMP_MEMORY, SERIES_PSTATE,
                                     SERIES_REMAPPED_ROWS};
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        assert_int_equal(gpu->readings[absent[i]].status, STATUS_UNSUPPORTED);
}

static void nvlink_5_is_asked_for_all_links_at_once_and_apart_from_ecc(void **state) {
    (void)state;
    const char *blackwell = "links=36 field138=!3 field139=!3 field161=!3 field162=!3 field163=!3 "
                            "field202=100 field204=300 field208=2 gb200=1 field144=1";
    const struct sample *gpu = nvidia_first("", format("%s field215=1", blackwell));
    assert_reading(gpu, LINK_TX, 3600);
    assert_reading(gpu, LINK_RX, 10800);
    assert_reading(gpu, LINK_ERRORS, 108);
    assert_int_equal(gpu->state, STATE_WARNING);
    assert_status(nvidia_next(format("%s field215=!999", blackwell)), LINK_ERRORS, FAILED);
}

static void a_sum_that_loses_a_link_has_another_basis(void **state) {
    (void)state;
    uint32_t basis = nvidia_first("", "")->readings[SERIES_LINK_ERRORS].basis;
    assert_int_equal(nvidia_next("")->readings[SERIES_LINK_ERRORS].basis, basis);
    const struct sample *gpu = nvidia_next("links=17");
    assert_reading(gpu, LINK_ERRORS, 17 * 3);
    assert_int_not_equal(gpu->readings[SERIES_LINK_ERRORS].basis, basis);
}

static void throttle_reasons_fall_into_three_kinds(void **state) {
    (void)state;
    const int cases[][4] = {{0x113, 0, 0, 0}, {0x4, 1, 0, 0},  {0x8, 0, 0, 1},
                            {0x20, 0, 1, 0},  {0x40, 0, 1, 1}, {0x80, 0, 0, 1}};
    probe_open(VENDOR_nvidia, "");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct sample *gpu = nvidia_next(format("reasons=%d", cases[i][0]));
        assert_reading(gpu, THROTTLE_POWER, cases[i][1]);
        assert_reading(gpu, THROTTLE_THERMAL, cases[i][2]);
        assert_reading(gpu, THROTTLE_HARDWARE, cases[i][3]);
    }
}

static void the_drivers_verdict_is_the_state(void **state) {
    (void)state;
    const struct {
        const char *words, *reason;
        enum state state;
    } cases[] = {
        {"field31=1", "repair is pending", STATE_WARNING},
        {"field144=1", "repair is pending", STATE_WARNING},
        {"field144=1 field145=1", "could not be remapped", STATE_CRITICAL},
        {"field230=1", "a reset", STATE_CRITICAL},
        {"field230=2", "a reboot", STATE_CRITICAL},
        {"field230=3", "peer-to-peer", STATE_WARNING},
        {"field230=4", "a reset", STATE_CRITICAL},
        {"field230=9", "recovery action 9", STATE_WARNING},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        settings.groups = GROUP_BIT(GROUP_ALWAYS);
        const struct sample *gpu = nvidia_first("", cases[i].words);
        assert_int_equal(gpu->state, cases[i].state);
        assert_contains(gpu->reason, cases[i].reason);
        gpu = nvidia_next(format("%s DeviceGetFieldValues=ones", cases[i].words));
        assert_int_equal(gpu->state, cases[i].state);
        assert_int_equal(nvidia_next("field31=0")->state, STATE_OK);
    }
}

static void host_memory_is_never_passed_off_as_the_gpus(void **state) {
    (void)state;
    const char *const unified[] = {"name=NVIDIA_GB10", "name=Orin",
                                   "DeviceGetMemoryInfo_v2=3 DeviceGetMemoryInfo=3 integrated=1"};
    for (size_t i = 0; i < COUNT_OF(unified); i++) {
        const struct sample *gpu = nvidia_first("CudaContext=true", unified[i]);
        assert_status(gpu, MEMORY_TOTAL, UNSUPPORTED);
        assert_status(gpu, MEMORY_USED, UNSUPPORTED);
        assert_reading(gpu, POWER, 380);
    }
    assert_status(nvidia_first("", "name=NVIDIA_GB100"), MEMORY_TOTAL, VALUE);
    write_file(scratch("root/proc/meminfo"), "MemTotal:       %d kB\nMemFree: 1 kB\n", 81920 << 10);
    assert_status(nvidia_first("", ""), MEMORY_TOTAL, UNSUPPORTED);
}

static void no_library_is_started_while_every_gpu_sleeps(void **state) {
    (void)state;
    nvidia_set_power(0, "suspended");
    const struct sample *gpu = nvidia_first("", "");
    assert_int_equal(gpu->state, STATE_ASLEEP);
    assert_string_equal(gpu->key, "0000:3b:00.0");
    assert_int_equal(nvidia_next("")->state, STATE_ASLEEP);
    assert_string_equal(calls(), "");
    nvidia_set_power(0, "active");
    check_all(nvidia_next(STEADY), false);
}

static void a_suspended_gpu_gets_no_call(void **state) {
    (void)state;
    nvidia_set_power(0, "active");
    probe_open(VENDOR_nvidia, "");
    for (int round = 0; round < 2; round++) { /* before it is attached, and after */
        nvidia_set_power(1, "suspended");
        nvidia_take_calls();
        const struct answer *answer = probe_read();
        assert_int_equal(answer->samples[1].state, STATE_ASLEEP);
        assert_string_equal(answer->samples[1].key, "0000:3c:00.0");
        assert_reading(&answer->samples[0], POWER, 380);
        assert_lacks(calls(), " 1 ");
        assert_int_equal(occurrences(calls(), " EventSetWait"), round);
        nvidia_set_power(1, "active");
        assert_reading(probe_sample(1), POWER, 380);
    }
}

static void a_skipped_group_makes_no_calls(void **state) {
    (void)state;
    const char *const made_for[GROUP_COUNT][3] = {
        [GROUP_INFO] = {"NumGpuCores"},
        [GROUP_UTILIZATION] = {"UtilizationRates", "GetSamples"},
        [GROUP_ENGINES] = {"coderUtilization", "Jpg", "Ofa"},
        [GROUP_MEMORY] = {"MemoryInfo"},
        [GROUP_POWER] = {"Energy", "PowerUsage", "PowerLimit"},
        [GROUP_THERMAL] = {"Temperature", "Fan"},
        [GROUP_CLOCKS] = {"ClockInfo", "PerformanceState"},
        [GROUP_THROTTLE] = {"Reasons"},
        [GROUP_ERRORS] = {"TotalEcc", "Replay", " EventSet"},
        [GROUP_LINKS] = {"PcieLink", "PcieThroughput"},
        [GROUP_PROCESSES] = {"RunningProcesses", "ProcessUtilization"},
        [GROUP_PROFILE] = {"Gpm"},
        [GROUP_SAMPLED_LINKS] = {"PcieThroughput"},
    };
    const uint32_t all = GROUP_BIT(GROUP_COUNT) - 1;
    for (enum group group = GROUP_INFO; group < GROUP_COUNT; group++)
        for (uint32_t skipped = 0; skipped <= 1; skipped++) {
            settings.groups = all & ~(skipped << group);
            nvidia_first("", "compute=7:1:1 DeviceGetFieldValues=3");
            for (size_t i = 0; i < 3 && made_for[group][i]; i++)
                check_contains(__FILE__, __LINE__, calls(), made_for[group][i], !skipped);
        }
}

static void with_every_group_skipped_only_health_is_asked(void **state) {
    (void)state;
    settings.groups = GROUP_BIT(GROUP_ALWAYS);
    nvidia_first("", "mig=1:7 compute=7:1:1:1");
    nvidia_take_calls();
    probe_read();
    assert_string_equal(
        run("cut -d' ' -f3 %s", scratch("calls")),
        "SystemEventSetWait\nDeviceGetCount_v2\nDeviceGetMigMode\nDeviceGetFieldValues\n"
        "DeviceGetSramEccErrorStatus\nDeviceGetUnrepairableMemoryFlag_v1\n"
        "DeviceGetRepairStatus\nDeviceGetGpuFabricInfoV\n");
}

static void facts_are_read_once_and_missing_features_asked_for_seldom(void **state) {
    (void)state;
    assert_status(nvidia_first("", "DeviceGetBAR1MemoryInfo=3 field82=!3"), BAR1_USED, UNSUPPORTED);
    const struct sample *gpu = NULL;
    for (int i = 0; i < 70; i++)
        gpu = nvidia_next("");
    assert_reading(gpu, BAR1_USED, 4 * MIB);
    assert_reading(gpu, TEMP_MEMORY, 60);
    const char *const once[] = {"Init",  "HandleByIndex", "PciInfo",       "Name",           "UUID",
                                "Cores", "MaxClock",      "DriverVersion", " EventSetCreate"};
    for (size_t i = 0; i < COUNT_OF(once); i++)
        assert_int_equal(occurrences(calls(), once[i]), 1);
    assert_int_equal(occurrences(calls(), "DeviceRegisterEvents"), 3);
    assert_int_equal(occurrences(calls(), "FanSpeedRPM"), 2);
    assert_lacks(calls(), "Gpm"); /* these two are opt-in */
    assert_lacks(calls(), "PcieThroughput");
}

static void a_modules_energy_is_not_passed_off_as_the_gpus(void **state) {
    (void)state;
    const struct sample *gpu = nvidia_first("", "module=620");
    assert_reading(gpu, POWER_MODULE, 620);
    assert_reading(gpu, POWER, 380);
    assert_status(gpu, ENERGY, UNSUPPORTED);
    assert_status(nvidia_next("module=620 DeviceGetFieldValues=999 DeviceGetPowerUsage=999"),
                  ENERGY, UNSUPPORTED);
    assert_status(nvidia_first("", "module=620 field185=!3 field186=!3 DeviceGetPowerUsage=3"),
                  ENERGY, COUNT);
    gpu = nvidia_first("", "module=0");
    assert_status(gpu, POWER_MODULE, UNSUPPORTED);
    assert_status(gpu, ENERGY, COUNT);
}

static void a_field_without_its_type_is_still_an_integer(void **state) {
    (void)state;
    check_all(nvidia_first("", STEADY "untyped=1"), false);
    assert_reading(nvidia_next("untyped=1 field4=2"), ECC_UNCORRECTED, 2);
}

static void hardware_slowdowns_are_timed_by_the_fields_of_that_driver(void **state) {
    (void)state;
    const struct {
        const char *driver;
        double time_ms;
    } cases[] = {{"570.172.08", NAN}, {"575.51.03", 3},   {"580.65.06", 3},
                 {"580.82.07", 30},   {"580.105.08", 30}, {"590.48.01", 30}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *words = format("driver=%s field252=1e6 field253=2e6 field270=1e7 field271=2e7",
                                   cases[i].driver);
        assert_reading(nvidia_first("", words), TIME_HARDWARE, cases[i].time_ms);
    }
}

static void the_thermal_time_is_the_newer_field_where_the_driver_has_it(void **state) {
    (void)state;
    assert_reading(nvidia_first("", "field75=1e6 field269=2e6"), TIME_THERMAL, 2);
    assert_reading(nvidia_first("", "field75=1e6 field269=!3"), TIME_THERMAL, 1);
    assert_reading(nvidia_first("", "field75=1e6 field269=2e6 driver=580.65.06"), TIME_THERMAL, 1);
}

static void no_degrees_and_no_watts_together_are_no_reading(void **state) {
    (void)state;
    const struct sample *gpu = nvidia_first("", "temperature=0 sampled=0");
    assert_status(gpu, TEMP_CORE, FAILED);
    assert_status(gpu, POWER, FAILED);
    assert_status(gpu, THERMAL_MARGIN, FAILED);
    assert_reading(nvidia_next("temperature=0"), TEMP_CORE, 0);
    assert_reading(nvidia_next("sampled=0"), POWER, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_reading_comes_in_its_unit_from_old_and_new_drivers),
        TEST(getters_stand_in_for_missing_fields),
        TEST(what_a_gpu_lacks_is_no_reading),
        TEST(nvlink_5_is_asked_for_all_links_at_once_and_apart_from_ecc),
        TEST(a_sum_that_loses_a_link_has_another_basis),
        TEST(throttle_reasons_fall_into_three_kinds),
        TEST(the_drivers_verdict_is_the_state),
        TEST(host_memory_is_never_passed_off_as_the_gpus),
        TEST(no_library_is_started_while_every_gpu_sleeps),
        TEST(a_suspended_gpu_gets_no_call),
        TEST(a_skipped_group_makes_no_calls),
        TEST(with_every_group_skipped_only_health_is_asked),
        TEST(facts_are_read_once_and_missing_features_asked_for_seldom),
        TEST(a_modules_energy_is_not_passed_off_as_the_gpus),
        TEST(a_field_without_its_type_is_still_an_integer),
        TEST(hardware_slowdowns_are_timed_by_the_fields_of_that_driver),
        TEST(the_thermal_time_is_the_newer_field_where_the_driver_has_it),
        TEST(no_degrees_and_no_watts_together_are_no_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
