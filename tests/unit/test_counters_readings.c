/* The amd_counters backend against a stand-in SDK that works. */
#include "tests/sim/counters_reader.h"

static void counts_are_rates_and_ratios_are_left_alone(void **state) {
    (void)state;
    counters_open("SQ_WAVES GRBM_COUNT TCC_HIT TCC_HIT_sum TA_BUSY_avr ValuOps GPU_UTIL L2CacheHit "
                  "HitsPerMiss ValuOpsPerCycle VmemLatency SIMD_NUM");
    assert_rate(0, "SQ_WAVES", SQ_WAVES_RATE);
    assert_rate(0, "GRBM_COUNT", 800 * 2000.0);
    assert_rate(0, "TCC_HIT", TCC_HIT_RATE);
    assert_rate(0, "TCC_HIT_sum", TCC_HIT_RATE);
    assert_rate(0, "TA_BUSY_avr", 15 * 1500.0);
    assert_rate(0, "ValuOps", 64 * 10 * 1000 * 48.0);
    assert_ratio(0, "GPU_UTIL", 75);
    assert_ratio(0, "L2CacheHit", 75);
    assert_ratio(0, "HitsPerMiss", 3);
    assert_ratio(0, "ValuOpsPerCycle", 64 * 10 * 48 / 1600.0);
    assert_ratio(0, "VmemLatency", 300);
    assert_ratio(0, "SIMD_NUM", 1216);
    assert_int_equal(counters_find(0, "SQ_WAVES")->reads, 1);
}

static void passes_rotate_and_each_counter_comes_once_a_round(void **state) {
    (void)state;
    counters_open(THREE_PASSES " SQ_WAVES SQ_WAVES");
    assert_int_equal(counters_read()->samples[0].counter_count, 0);
    size_t sets = occurrences(calls(), "create_counter_config"), total = 0, waves = 0;
    for (int read = 0; read < 6; read++) {
        total += counters_read()->samples[0].counter_count;
        waves += counters_find(0, "SQ_WAVES") != NULL;
    }
    assert_int_equal(total, 12);
    assert_int_equal(waves, 2);
    assert_rate(0, "TA_TA_BUSY", TA_RATE(15));
    assert_rate(0, "TA_FLAT_READ_WAVEFRONTS", TA_RATE(19));
    assert_int_equal(counters_await(0, "SQ_WAVES").reads, 3);
    assert_int_equal(occurrences(calls(), "create_counter_config"), sets);
    probe_close();
    assert_int_equal(occurrences(calls(), "start_context"), occurrences(calls(), "stop_context"));
}

static void a_term_of_two_ratios_is_counted_in_both_passes(void **state) {
    (void)state;
    counters_open("GPU_UTIL SpiUtil");
    assert_ratio(0, "GPU_UTIL", 75);
    assert_ratio(0, "SpiUtil", 100 / 3.0);
    assert_int_equal(counters_find(0, "SpiUtil")->reads, 2);
}

/* The SDK would accept both sets as one pass, and then give false values. */
static void accumulators_take_two_slots_and_a_pass_each(void **state) {
    (void)state;
    static const char *const sets[] = {
        "WavesFine WavesCoarse", "WavesFine SQ_WAVES SQ_WAVE_CYCLES SQ_INSTS_VMEM SQ_INSTS_VALU "
                                 "SQ_INSTS_SALU SQ_INSTS_SMEM SQ_INSTS_LDS"};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        counters_open(sets[i]);
        assert_ratio(0, "WavesFine", 15);
        assert_int_equal(counters_find(0, "WavesFine")->reads, 2);
    }
}

static void the_sdks_limits_override_the_table(void **state) {
    (void)state;
    static const struct {
        const char *limits;
        uint32_t passes;
    } cases[] = {{"TA=1", 5}, {"TA=5", 1}, {"GL2C=1 TA=5", 2}, {"TA=5 total_slots=5", 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        script("%s", cases[i].limits);
        counters_open(THREE_PASSES " GL2C_HIT GL2C_MISS");
        assert_int_equal(counters_await(0, "TA_TA_BUSY").reads, cases[i].passes);
        assert_rate(0, "TA_FLAT_READ_WAVEFRONTS", TA_RATE(19));
        assert_rate(0, "GL2C_MISS", TA_RATE(21));
    }
}

static void a_bad_name_is_logged_once_and_the_rest_go_on(void **state) {
    (void)state;
    static const char *const notices[] = {
        "NO_SUCH is left out on gfx942: it has no such counter",
        "ThreeOfTA is left out on gfx942: its terms do not fit in one pass",
        "SQ_LEVEL_WAVES is left out on gfx942: a level counter",
        "SQ_ACCUM_PREV_HIRES is left out on gfx942: a level counter",
        "set.txt:1: \"TCC_HIT[x]\" is not a counter",
        "channels are not sent apart: TCC_HIT[n]",
        "\"gpu:\" in CounterFile has no effect",
    };
    counters_open("NO_SUCH ThreeOfTA SQ_LEVEL_WAVES SQ_ACCUM_PREV_HIRES TCC_HIT[x] TCC_HIT[0] "
                  "TCC_HIT[1]\ngpu: 0");
    assert_rate(0, "TCC_HIT", TCC_HIT_RATE);
    assert_int_equal(counters_read()->samples[0].counter_count, 1);
    for (size_t i = 0; i < COUNT_OF(notices); i++)
        assert_int_equal(occurrences(counters_seen.notices, notices[i]), 1);
}

static void gpus_go_by_their_pci_address(void **state) {
    (void)state;
    script("gpus=3 tagged=1 0.domain=1");
    counters_open_with("Counters=SQ_WAVES");
    assert_rate(0, "SQ_WAVES", 2 * SQ_WAVES_RATE);
    assert_rate(2, "SQ_WAVES", SQ_WAVES_RATE);
    assert_int_equal(counters_seen.answer->count, 3);
    assert_string_equal(counters_seen.answer->samples[0].key, "0000:81:00.0");
    assert_string_equal(counters_seen.answer->samples[2].key, "0001:80:00.0");
}

static void a_partitioned_gpu_is_left_alone(void **state) {
    (void)state;
    script("gpus=2 0.partitions=8");
    counters_open("SQ_WAVES");
    for (int read = 0; read < 5; read++)
        assert_rate(1, "SQ_WAVES", 2 * SQ_WAVES_RATE);
    assert_null(counters_find(0, "SQ_WAVES"));
    assert_contains(counters_seen.notices, "0000:80:00.0 is split into 8 partitions");
    assert_int_equal(occurrences(calls(), "configure_device_counting_service"), 1);
}

static void a_radeon_is_only_sampled_at_stable_clocks(void **state) {
    (void)state;
    const char *level =
        scratch("root/sys/bus/pci/devices/0000:80:00.0/power_dpm_force_performance_level");
    write_file(level, "auto\n");
    script("gfx=110000");
    counters_open("SQ_WAVES");
    counters_read();
    assert_contains(counters_seen.notices, "its counters would read 0");
    assert_lacks(calls(), "start_context");
    write_file(level, "profile_standard\n");
    assert_rate(0, "SQ_WAVES", SQ_WAVES_RATE);
    write_file(level, "auto\n");
    assert_int_equal(counters_read()->samples[0].counter_count, 0);
    assert_int_equal(occurrences(calls(), "start_context"), occurrences(calls(), "stop_context"));
}

static void both_versions_give_more_records_than_there_was_room_for(void **state) {
    (void)state;
    static const char *const libraries[] = {"librocprofiler-sdk.so.1",
                                            "rocm-6.4/librocprofiler-sdk.so.0"};
    script("channels=4100");
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        counters_open_with(
            format("Counters=HitsPerMiss Library=%s/%s", absolute("build/sim"), libraries[i]));
        assert_ratio(0, "HitsPerMiss", 3);
    }
    assert_contains(calls(), "create_profile_config");
}

static void shipped_sets_load_on_the_real_definitions(void **state) {
    (void)state;
    static const char *const archs[] = {"gfx90a", "gfx942", "gfx950"};
    static const struct {
        const char *name;
        size_t counters, passes;
    } sets[] = {{"overview", 8, 2}, {"roofline", 7, 3}};
    for (size_t a = 0; a < COUNT_OF(archs); a++)
        for (size_t i = 0; i < COUNT_OF(sets); i++) {
            script("arch=%s definitions=%s", archs[a], capture("amd/perfmon/counters.tsv"));
            counters_open_with(
                format("CounterFile=%s/%s.txt", absolute("conf/counters"), sets[i].name));
            size_t counters = 0;
            for (size_t read = 0; read <= sets[i].passes; read++)
                counters += counters_read()->samples[0].counter_count;
            assert_int_equal(counters, sets[i].counters);
            assert_int_equal(counters_seen.answer->samples[0].counters[0].reads, sets[i].passes);
            assert_lacks(counters_seen.notices, "left out");
            write_file(scratch("calls"), "%s", "");
        }
}

static void shipped_sets_are_well_formed(void **state) {
    (void)state;
    counters_open_with(format("CounterFile=%s", absolute("conf/counters")));
    assert_ratio(0, "GPU_UTIL", 75);
    assert_contains(counters_seen.notices, "TOTAL_64_OPS is left out");
    assert_lacks(counters_seen.notices, "conf/counters");
}

static void rocm_6_4_is_never_made_to_change_its_pass(void **state) {
    (void)state;
    write_file(scratch("pmc.txt"), "pmc: " THREE_PASSES "\n");
    counters_open_with(format("CounterFile=%s Library=%s", scratch("pmc.txt"),
                              absolute("build/sim/rocm-6.4/librocprofiler-sdk.so.0")));
    counters_read();
    for (int read = 0; read < 3; read++)
        assert_int_equal(counters_read()->samples[0].counter_count, 2);
    assert_int_equal(counters_await(0, "TA_TA_BUSY").reads, 1);
    assert_int_equal(occurrences(counters_seen.notices, "needs a second pass"), 3);
    assert_lacks(calls(), "misuse");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(counts_are_rates_and_ratios_are_left_alone),
        TEST(passes_rotate_and_each_counter_comes_once_a_round),
        TEST(a_term_of_two_ratios_is_counted_in_both_passes),
        TEST(accumulators_take_two_slots_and_a_pass_each),
        TEST(the_sdks_limits_override_the_table),
        TEST(a_bad_name_is_logged_once_and_the_rest_go_on),
        TEST(gpus_go_by_their_pci_address),
        TEST(a_partitioned_gpu_is_left_alone),
        TEST(a_radeon_is_only_sampled_at_stable_clocks),
        TEST(both_versions_give_more_records_than_there_was_room_for),
        TEST(shipped_sets_load_on_the_real_definitions),
        TEST(shipped_sets_are_well_formed),
        TEST(rocm_6_4_is_never_made_to_change_its_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
