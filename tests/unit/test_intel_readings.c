/* What the intel backend makes of Level Zero's answers. */
#include "tests/support/intel_tree.h"

#define GIB 0x1p30

static void a_gpu_gives_its_identity_and_every_reading(void **state) {
    (void)state;
    const struct sample *gpu = intel_second_read("errors=5");
    assert_int_equal(gpu->state, STATE_OK);
    assert_string_equal(gpu->key, INTEL_BUS);
    assert_string_equal(gpu->info[INFO_MODEL], "Intel(R) Data Center GPU Max 1550");
    assert_string_equal(gpu->info[INFO_UUID], "a0010203-0405-0607-0809-0a0b0c0d0e0f");
    assert_string_equal(gpu->info[INFO_DRIVER], "I915_24.6.5");
    assert_reading(gpu, MEMORY_TOTAL, 128 * GIB);
    assert_reading(gpu, MEMORY_USED, (25 + 13) * GIB);
    assert_reading(gpu, ENERGY, 340 * 110 * 1e6);
    assert_reading(gpu, POWER_LIMIT, 600);
    assert_reading(gpu, TEMP_CORE, 60);
    assert_reading(gpu, TEMP_MEMORY, 54);
    assert_reading(gpu, CLOCK_CORE, 1350e6);
    assert_reading(gpu, CLOCK_CORE_MAX, 1600e6);
    assert_reading(gpu, CLOCK_MEMORY, 3200e6);
    assert_reading(gpu, VOLTAGE, 0.85);
    assert_reading(gpu, ECC_CORRECTED, 2 * 7);
    assert_reading(gpu, ECC_UNCORRECTED, 2 * 5);
    assert_reading(gpu, PCIE_REPLAYS, 3);
    assert_reading(gpu, PCIE_RX, 220e9);
    assert_reading(gpu, PCIE_TX, 55e9);
    assert_reading(gpu, PCIE_GENERATION, 5);
    assert_reading(gpu, PCIE_WIDTH, 16);
    assert_reading(gpu, LINK_RX, 3 * 1.5 * 4e9 * 55);
    assert_reading(gpu, LINK_TX, 3 * 1.5 * 2e9 * 55);
}

static void tiles_are_parts_with_readings_of_their_own(void **state) {
    (void)state;
    const struct sample *gpu = intel_second_read("");
    REQUIRE(gpu->part_count == 2);
    const struct sample *tile = &gpu->parts[1];
    assert_string_equal(tile->part, "tile1");
    assert_near(tile->share, 0.5, 0);
    assert_reading(tile, UTILIZATION, 25);
    assert_reading(tile, ENGINE_COMPUTE, 20);
    assert_reading(tile, MEMORY_USED, 13 * GIB);
    assert_reading(tile, MEMORY_TOTAL, 64 * GIB);
    assert_reading(tile, ENERGY, 0.4 * 340 * 110 * 1e6);
    assert_reading(tile, TEMP_CORE, 50);
    assert_reading(tile, CLOCK_CORE, 1300e6);
    assert_reading(tile, ECC_CORRECTED, 7);
    assert_status(tile, PCIE_RX, UNSUPPORTED);

    gpu = intel_second_read("tiles=0");
    assert_int_equal(gpu->part_count, 0);
    assert_reading(gpu, MEMORY_USED, 25 * GIB);
    assert_int_equal(intel_second_read("tiles=1")->part_count, 0);
}

static void utilization_is_the_busiest_single_engine_and_a_class_its_mean(void **state) {
    (void)state;
    const struct sample *gpu = intel_second_read("load=0.8");
    assert_reading(gpu, UTILIZATION, 80);
    assert_reading(gpu, ENGINE_COMPUTE, (64 + 32) / 2.0);
    assert_reading(gpu, ENGINE_RENDER, (16 + 8) / 2.0);
    assert_reading(gpu, ENGINE_COPY, (16 + 8) / 2.0);
}

static void a_video_engine_counts_once_under_all_its_names(void **state) {
    (void)state;
    assert_reading(intel_second_read("tiles=0 load=1"), ENGINE_MEDIA, 30);
    assert_reading(intel_second_read("tiles=0 load=1 codec=1"), ENGINE_MEDIA, 30);
}

static void load_covers_the_time_since_the_read_before(void **state) {
    (void)state;
    probe_open(VENDOR_intel, "");
    assert_status(intel_read_at(100, "busy=90"), UTILIZATION, UNSUPPORTED);
    assert_reading(intel_read_at(110, "busy=91"), UTILIZATION, 10);
    assert_reading(intel_read_at(120, "busy=91"), UTILIZATION, 0);
    assert_reading(intel_read_at(130, "busy=101.1"), UTILIZATION, 100);
}

static void a_stalled_backward_or_leaping_engine_counter_gives_no_load(void **state) {
    (void)state;
    static const char *const faults[] = {"clock=110 busy=55", "clock=120 busy=3", "clock=5 busy=60",
                                         "clock=120 busy=900"};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        intel_second_read("");
        const struct sample *gpu = intel_read_at(0, faults[i]);
        assert_status(gpu, UTILIZATION, FAILED);
        assert_status(gpu, ENGINE_COMPUTE, FAILED);
        assert_status(&gpu->parts[0], UTILIZATION, FAILED);
        intel_read_at(200, "");
        assert_reading(intel_read_at(210, ""), UTILIZATION, 50);
    }
}

static void host_memory_is_not_device_memory(void **state) {
    (void)state;
    static const char *const scripts[] = {"integrated=1", "location=0"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        const struct sample *gpu = intel_second_read(scripts[i]);
        assert_status(gpu, MEMORY_USED, UNSUPPORTED);
        assert_status(gpu, MEMORY_TOTAL, UNSUPPORTED);
    }
}

static void memory_that_is_all_free_is_denied_and_more_than_that_fails(void **state) {
    (void)state;
    const struct sample *gpu = intel_second_read("free=0x1p36");
    assert_status(gpu, MEMORY_USED, DENIED);
    assert_reading(gpu, MEMORY_TOTAL, 128 * GIB);
    assert_status(intel_read_at(120, "free=0x1p37"), MEMORY_USED, FAILED);
    assert_reading(intel_read_at(130, "free=0"), MEMORY_USED, 128 * GIB);
}

static void what_the_driver_marks_as_unknown_gives_no_series(void **state) {
    (void)state;
    const struct sample *gpu = intel_second_read("mhz=-1 temperature=0 limit=0 integrated=1");
    static const enum series_id unknown[] = {SERIES_CLOCK_CORE,  SERIES_TEMP_CORE,
                                             SERIES_POWER_LIMIT, SERIES_PCIE_RX,
                                             SERIES_PCIE_WIDTH,  SERIES_PCIE_REPLAYS};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_int_equal(gpu->readings[unknown[i]].status, STATUS_UNSUPPORTED);
}

static void each_throttle_reason_has_its_series(void **state) {
    (void)state;
    static const char series_of_bit[] = "pppth---tp";
    probe_open(VENDOR_intel, "");
    for (unsigned bit = 0; series_of_bit[bit]; bit++) {
        const struct sample *gpu = intel_read_at(100, format("reasons=%u", 1U << bit));
        assert_reading(gpu, THROTTLE_POWER, series_of_bit[bit] == 'p');
        assert_reading(gpu, THROTTLE_THERMAL, series_of_bit[bit] == 't');
        assert_reading(gpu, THROTTLE_HARDWARE, series_of_bit[bit] == 'h');
    }
}

static void the_drivers_verdict_is_the_state(void **state) {
    (void)state;
    static const struct {
        const char *script, *reason;
        enum state state;
    } verdicts[] = {
        {"health=0", "", STATE_OK},
        {"health=2", "corrected errors", STATE_WARNING},
        {"health=3", "out of use", STATE_CRITICAL},
        {"health=4", "Replace", STATE_CRITICAL},
        {"reset=1", "wedged", STATE_CRITICAL},
        {"reset=2", "repair", STATE_WARNING},
        {"zesMemoryGetState=0x70000006", "needs a reset", STATE_CRITICAL},
    };
    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        const struct sample *gpu = intel_second_read(verdicts[i].script);
        assert_int_equal(gpu->state, verdicts[i].state);
        assert_contains(gpu->reason, verdicts[i].reason);
        assert_reading(gpu, TEMP_CORE, 60);
    }
}

static void gpus_come_in_pci_order_and_an_npu_is_left_out(void **state) {
    (void)state;
    script("intel=3 0.bus=0xb0 1.type=5 2.bus=3");
    probe_open(VENDOR_intel, "");
    const struct answer *answer = probe_read();
    REQUIRE(answer->count == 2);
    assert_string_equal(answer->samples[0].key, "0000:03:00.0");
    assert_string_equal(answer->samples[1].key, "0000:b0:00.0");
    assert_string_equal(answer->samples[1].label, "1");
}

static void skipped_groups_make_no_calls(void **state) {
    (void)state;
    settings.groups = GROUP_BIT(GROUP_ALWAYS) | GROUP_BIT(GROUP_THERMAL);
    assert_reading(intel_second_read(""), TEMP_CORE, 60);
    static const char *const unwanted[] = {"Engine", "Power",  "Memory",     "Frequency",
                                           "Ras",    "Fabric", "PciGetStat", "Processes"};
    for (size_t i = 0; i < COUNT_OF(unwanted); i++)
        assert_lacks(calls(), unwanted[i]);
}

static void static_facts_are_asked_for_once(void **state) {
    (void)state;
    intel_second_read("");
    write_file(scratch("calls"), "%s", "");
    intel_read_at(120, "");
    assert_contains(calls(), "zesEngineGetActivity");
    assert_lacks(calls(), "Enum");
    assert_lacks(calls(), "Properties");
    assert_lacks(calls(), "zesDeviceGet\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_gpu_gives_its_identity_and_every_reading),
        TEST(tiles_are_parts_with_readings_of_their_own),
        TEST(utilization_is_the_busiest_single_engine_and_a_class_its_mean),
        TEST(a_video_engine_counts_once_under_all_its_names),
        TEST(load_covers_the_time_since_the_read_before),
        TEST(a_stalled_backward_or_leaping_engine_counter_gives_no_load),
        TEST(host_memory_is_not_device_memory),
        TEST(memory_that_is_all_free_is_denied_and_more_than_that_fails),
        TEST(what_the_driver_marks_as_unknown_gives_no_series),
        TEST(each_throttle_reason_has_its_series),
        TEST(the_drivers_verdict_is_the_state),
        TEST(gpus_come_in_pci_order_and_an_npu_is_left_out),
        TEST(skipped_groups_make_no_calls),
        TEST(static_facts_are_asked_for_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
