/* The amd_counters backend when each call of the SDK fails in turn. */
#include "tests/sim/counters_reader.h"

static void assert_fault(enum fault_kind kind, const char *why) {
    const struct answer *answer = counters_read();
    assert_int_equal(answer->fault.kind, kind);
    assert_contains(answer->fault.why, why);
    assert_int_equal(answer->count, 0);
}

static void a_failure_to_start_names_its_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"get_version=1", "gives no rocprofiler-sdk version"},
        {"version=4", "is rocprofiler-sdk 0.4.0; counters need 0.6 (ROCm 6.4)"},
        {"version=5", "is rocprofiler-sdk 0.5.0"},
        {"version=200", "is rocprofiler-sdk 2.0.0"},
        {"version=6", "lacks rocprofiler_create_counter_config"},
        {"force_configure=16", "failed while registering: error (status 16)"},
        {"query_available_agents=99", "failed while listing its GPUs: unknown (status 99)"},
        {"hsa_init=0x1008", "hsa_init failed with status 0x1008"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        script("%s", cases[i][0]);
        counters_open("SQ_WAVES");
        assert_fault(FAULT_BROKEN, cases[i][1]);
    }
}

static void missing_things_are_named(void **state) {
    (void)state;
    counters_open_with("");
    assert_fault(FAULT_ABSENT, "Set Counters or CounterFile");
    counters_open_with(format("CounterFile=%s", scratch("none.txt")));
    assert_fault(FAULT_BROKEN, "none.txt: cannot read it");
    counters_open("");
    assert_fault(FAULT_BROKEN, "none on a pmc: line");
    counters_open_with(format("Counters=SQ_WAVES Library=%s", scratch("none.so")));
    assert_fault(FAULT_ABSENT, "Install ROCm 6.4 or later");
    assert_string_equal(calls(), "");
    script("gpus=0");
    counters_open("SQ_WAVES");
    assert_fault(FAULT_ABSENT, "finds no GPU");
}

static void a_probe_with_nothing_to_count_lets_go(void **state) {
    (void)state;
    script("partitions=8");
    counters_open("SQ_WAVES");
    assert_fault(FAULT_ABSENT, "every GPU is split into partitions");
    assert_lacks(calls(), "hsa_init");
    script("%s", "");
    counters_open("NO_SUCH");
    counters_read();
    assert_fault(FAULT_BROKEN, "none of the counters can be sampled on gfx942");
}

static const char *const gpu_calls[][2] = {
    {"start_context", "starting a pass"},
    {"set_config", "choosing a pass"},
    {"sample_device_counting_service", "sampling"},
    {"stop_context", "stopping a pass"},
    {"query_record_counter_id", "reading a record"},
    {"query_counter_info", "reading a record"},
};

static void a_failed_call_costs_one_value_and_keeps_the_rotation(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(gpu_calls); i++) {
        script("%s", "");
        counters_open("GPU_UTIL SpiUtil");
        assert_ratio(0, "GPU_UTIL", 75);
        script("%s=1", gpu_calls[i][0]);
        counters_read();
        double first = counters_find(0, "SpiUtil")->value;
        script("%s", "");
        counters_read();
        assert_int_equal(!!isnan(first) + !!isnan(counters_find(0, "GPU_UTIL")->value), 1);
        assert_contains(counters_seen.notices, format("0000:80:00.0: %s failed", gpu_calls[i][1]));
        counters_read();
        assert_near(counters_find(0, "SpiUtil")->value, 100 / 3.0, 1e-6);
    }
}

static void a_gpu_that_stops_working_asks_for_a_new_probe(void **state) {
    (void)state;
    script("gpus=2");
    counters_open("GPU_UTIL");
    assert_ratio(1, "GPU_UTIL", 75);
    script("1.sample_device_counting_service=1");
    for (int read = 0; read < 3; read++)
        assert_ratio(0, "GPU_UTIL", 75);
    assert_fault(FAULT_BROKEN, "0000:81:00.0: sampling failed");
}

static void a_gpu_that_never_works_costs_the_others_nothing(void **state) {
    (void)state;
    static const char *const failing[] = {"configure_device_counting_service",
                                          "iterate_agent_supported_counters",
                                          "create_counter_config", "start_context"};
    for (size_t i = 0; i < COUNT_OF(failing); i++) {
        script("gpus=2 0.%s=39", failing[i]);
        counters_open("GPU_UTIL");
        for (int read = 0; read < 5; read++)
            assert_ratio(1, "GPU_UTIL", 75);
        const struct counter *counter = counters_find(0, "GPU_UTIL");
        REQUIRE(!counter || isnan(counter->value));
        assert_int_equal(occurrences(counters_seen.notices, "0000:80:00.0: "), 1);
    }
}

static void no_gpu_working_is_a_fault(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"create_context", "making a context failed"},
        {"query_counter_info", "listing its counters failed"},
        {"create_counter_config", "making a counter set failed"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        script("%s=1", cases[i][0]);
        counters_open("GPU_UTIL");
        for (int read = 0; read < 3; read++)
            assert_int_equal(counters_read()->samples[0].counter_count, 0);
        assert_fault(FAULT_BROKEN, cases[i][1]);
    }
}

static void planning_is_tried_again(void **state) {
    (void)state;
    script("create_counter_config=29");
    counters_open("GPU_UTIL SpiUtil");
    counters_read();
    script("destroy_counter_config=1");
    assert_ratio(0, "GPU_UTIL", 75);
}

static void markers_silence_and_slow_calls_give_no_number(void **state) {
    (void)state;
    static const char *const cases[] = {"sample_device_counting_service=ones", "no_records=1",
                                        "sample_device_counting_service=slow:1000"};
    counters_open("SQ_WAVES GRBM_COUNT");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        script("%s", "");
        assert_rate(0, "SQ_WAVES", SQ_WAVES_RATE);
        script("%s", cases[i]);
        counters_read();
        assert_near(counters_find(0, "SQ_WAVES")->value, (double)NAN, 0);
        assert_near(counters_find(0, "GRBM_COUNT")->value, (double)NAN, 0);
    }
    assert_contains(counters_seen.notices, "raise Interval");
}

static void a_driver_without_the_profiler_interface_is_warned_of(void **state) {
    (void)state;
    write_file(scratch("root/sys/module/amdgpu/refcnt"), "1\n");
    counters_open("SQ_WAVES");
    counters_read();
    assert_contains(counters_seen.notices, "amdgpu-dkms");
    write_file(scratch("root/sys/module/amdgpu/version"), "6.12.12\n");
    counters_open("SQ_WAVES");
    counters_read();
    assert_lacks(counters_seen.notices, "amdgpu-dkms");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_failure_to_start_names_its_cause),
        TEST(missing_things_are_named),
        TEST(a_probe_with_nothing_to_count_lets_go),
        TEST(a_failed_call_costs_one_value_and_keeps_the_rotation),
        TEST(a_gpu_that_stops_working_asks_for_a_new_probe),
        TEST(a_gpu_that_never_works_costs_the_others_nothing),
        TEST(no_gpu_working_is_a_fault),
        TEST(planning_is_tried_again),
        TEST(markers_silence_and_slow_calls_give_no_number),
        TEST(a_driver_without_the_profiler_interface_is_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
