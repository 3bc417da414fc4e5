/* The intel backend when Level Zero is missing, old, broken or lying. */
#include "backends/intel/api.h"
#include "tests/support/intel_tree.h"

#define UNSUPPORTED "0x78000003"
#define DENIED "0x70010000"
#define UNKNOWN "0x7ffffffe"
#define LEGACY "zesInit=" UNSUPPORTED

#define ENGINE_SERIES "utilization engine_compute engine_render engine_copy engine_media"
#define CLOCK_SERIES                                                                \
    "frequency-core frequency-memory voltage-core throttle_power throttle_thermal " \
    "throttle_hardware"

/* What the failure of each call costs, by the ends of the series' names. */
static const struct call {
    const char *function, *cost; /* NULL for the whole GPU */
} all_calls[] = {
    {"zesInit", ""},
    {"zesDriverGet", NULL},
    {"zesDeviceGet", NULL},
    {"zeInit", NULL},
    {"zeDriverGet", NULL},
    {"zeDeviceGet", NULL},
    {"zesDeviceGetProperties", NULL},
    {"zesDevicePciGetProperties", NULL},
    {"zesDeviceGetState", ""},
    {"zesDevicePciGetState", "pcie_generation pcie_width"},
    {"zesDevicePciGetStats", "pcie_rx pcie_tx pcie_replay"},
    {"zesDeviceProcessesGetState", "processes"},
    {"zesDeviceEnumFirmwares", ""},
    {"zesFirmwareGetProperties", ""},
    {"zesDeviceEnumEngineGroups", ENGINE_SERIES},
    {"zesEngineGetProperties", ENGINE_SERIES},
    {"zesEngineGetActivity", ENGINE_SERIES},
    {"zesDeviceEnumPowerDomains", "energy_mj limit"},
    {"zesPowerGetProperties", "energy_mj limit"},
    {"zesPowerGetEnergyCounter", "energy_mj"},
    {"zesPowerGetLimits", "limit"},
    {"zesDeviceEnumMemoryModules", "memory-used memory_total"},
    {"zesMemoryGetProperties", "memory-used memory_total"},
    {"zesMemoryGetState", "memory-used memory_total"},
    {"zesDeviceEnumTemperatureSensors", "temperature-core temperature-memory"},
    {"zesTemperatureGetProperties", "temperature-core temperature-memory"},
    {"zesTemperatureGetState", "temperature-core temperature-memory"},
    {"zesDeviceEnumFrequencyDomains", "core_max " CLOCK_SERIES},
    {"zesFrequencyGetProperties", "core_max " CLOCK_SERIES},
    {"zesFrequencyGetState", CLOCK_SERIES},
    {"zesDeviceEnumRasErrorSets", "ecc_corrected ecc_uncorrected"},
    {"zesRasGetProperties", "ecc_corrected ecc_uncorrected"},
    {"zesRasGetState", "ecc_corrected ecc_uncorrected"},
    {"zesDeviceEnumFabricPorts", "link_rx link_tx"},
    {"zesFabricPortGetProperties", "link_rx link_tx"},
    {"zesFabricPortGetState", ""},
    {"zesFabricPortGetThroughput", "link_rx link_tx"},
};

/* Of a GPU and its two tiles. */
struct readings {
    double of[3][SERIES_COUNT];
};

/* NaN for what the plugin would not send. */
static struct readings readings_of(const struct sample *gpu) {
    struct readings readings;
    for (size_t scope = 0; scope < COUNT_OF(readings.of); scope++)
        for (enum series_id id = 0; id < SERIES_COUNT; id++) {
            double value = scope > gpu->part_count
                               ? (double)NAN
                               : reading_of(scope ? &gpu->parts[scope - 1] : gpu, id);
            bool valid =
                device_series[id].kind == KIND_TOTAL ? value < 0x1p64 : series_in_range(id, value);
            readings.of[scope][id] = valid ? value : (double)NAN;
        }
    return readings;
}

static bool costs(const char *cost, enum series_id id) {
    const struct series *series = &device_series[id];
    const char *words = format(" %s ", cost);
    return strstr(words, format(" %s ", series->name)) ||
           strstr(words, format(" %s ", series->instance));
}

/* With no `cost`, any reading may be missing, but none may be different. */
static void compare(const char *what, const struct sample *gpu, const struct readings *sound,
                    const char *cost) {
    struct readings got = readings_of(gpu);
    assert_int_equal(gpu->state, STATE_OK);
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        bool lost = cost && *cost && costs(cost, id);
        for (size_t scope = 0; scope < COUNT_OF(got.of); scope++) {
            double value = got.of[scope][id], expected = lost ? (double)NAN : sound->of[scope][id];
            if (!(fabs(value - expected) < 0.001) && !(isnan(value) && (!cost || isnan(expected))))
                fail_msg("%s: %s is %g in scope %zu, not %g", what, device_series[id].name, value,
                         scope, expected);
        }
    }
}

static const struct answer *two_reads(const char *words) {
    script("intel=2 clock=100 %s", words);
    probe_read();
    script("intel=2 clock=110 %s", words);
    return probe_read();
}

static char *breaking(const struct call *call, const char *code) {
    bool legacy = !text_starts(call->function, "zes");
    return format("%s 1.%s=0 %s=%s", legacy ? LEGACY : "", call->function, call->function, code);
}

static void the_table_has_every_call(void **state) {
    (void)state;
#define AS_NAME(name, parameters) #name,
    static const char *const names[] = {L0_FUNCTIONS(AS_NAME) L0_NEWER_FUNCTIONS(AS_NAME)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t rows = 0;
        for (size_t row = 0; row < COUNT_OF(all_calls); row++)
            rows += strcmp(all_calls[row].function, names[i]) == 0;
        assert_int_equal(rows, 1);
    }
}

static void each_call_that_fails_costs_only_its_own_values(void **state) {
    (void)state;
    static const char *const codes[] = {UNSUPPORTED, DENIED, UNKNOWN};
    struct readings sound = readings_of(intel_second_read(""));
    for (const struct call *call = all_calls; call < all_calls + COUNT_OF(all_calls); call++)
        for (size_t i = 0; i < COUNT_OF(codes); i++) {
            const char *words = breaking(call, codes[i]);
            probe_open(VENDOR_intel, "");
            const struct answer *answer = two_reads(words);
            assert_int_equal(answer->count, call->cost ? 2 : strstr(words, "Properties") != NULL);
            bool left_to_fdinfo = strstr(words, "ProcessesGetState=" UNSUPPORTED);
            if (call->cost)
                compare(words, answer->samples, &sound, left_to_fdinfo ? "" : call->cost);
            if (answer->count)
                compare(words, &answer->samples[answer->count - 1], &sound, "");
            else
                assert_contains(answer->fault.why, codes[i]);
        }
}

static void each_call_that_failed_is_tried_again(void **state) {
    (void)state;
    struct readings sound = readings_of(intel_second_read(""));
    for (const struct call *call = all_calls; call < all_calls + COUNT_OF(all_calls); call++) {
        if (strcmp(call->function, "zeInit") == 0) /* that is for a fresh probe */
            continue;
        probe_open(VENDOR_intel, "");
        two_reads(breaking(call, UNKNOWN));
        const struct answer *answer = two_reads("");
        REQUIRE(answer->count == 2);
        compare(call->function, answer->samples, &sound, "");
    }
}

static void all_ones_from_any_call_become_no_value(void **state) {
    (void)state;
    struct readings sound = readings_of(intel_second_read(""));
    for (const struct call *call = all_calls; call < all_calls + COUNT_OF(all_calls); call++) {
        const char *words = breaking(call, "ones");
        probe_open(VENDOR_intel, "");
        const struct answer *answer = two_reads(words);
        if (answer->count)
            compare(words, answer->samples, &sound, NULL);
        else
            assert_contains(answer->fault.why, "more than can be true");
        if (call->cost) { /* and when they follow sound answers */
            probe_open(VENDOR_intel, "");
            intel_read_at(100, "");
            compare(words, intel_read_at(110, words), &sound, NULL);
        }
    }
}

static void denied_and_failed_are_told_apart(void **state) {
    (void)state;
    const struct sample *gpu =
        intel_second_read("zesDeviceEnumEngineGroups=" DENIED " zesPowerGetEnergyCounter=" DENIED
                          " zesMemoryGetState=" UNKNOWN " zesTemperatureGetState=" UNSUPPORTED);
    assert_status(gpu, UTILIZATION, DENIED);
    assert_status(gpu, ENERGY, DENIED);
    assert_status(gpu, MEMORY_USED, FAILED);
    assert_status(gpu, TEMP_CORE, UNSUPPORTED);
}

static void an_absurd_count_is_refused_before_it_is_used(void **state) {
    (void)state;
    const struct sample *gpu = intel_second_read("claims=4e9");
    assert_status(gpu, UTILIZATION, FAILED);
    assert_status(gpu, MEMORY_TOTAL, FAILED);
    assert_reading(gpu, PCIE_WIDTH, 16);
    assert_lacks(calls(), "zesEngineGetProperties");
}

static void the_legacy_way_in_gives_the_same_readings(void **state) {
    (void)state;
    struct readings sound = readings_of(intel_second_read(""));
    assert_lacks(calls(), " zeInit");
    compare("legacy", intel_second_read(LEGACY), &sound, "");
    assert_contains(calls(), " zeDeviceGet");
}

static void a_lost_gpu_is_left_alone_and_its_neighbour_read(void **state) {
    (void)state;
    struct readings sound = readings_of(intel_second_read(""));
    probe_open(VENDOR_intel, "");
    two_reads("");
    write_file(scratch("calls"), "%s", "");
    const struct answer *answer = two_reads("0.*=0x70000001");
    REQUIRE(answer->count == 2);
    assert_int_equal(answer->samples[0].state, STATE_LOST);
    assert_contains(answer->samples[0].reason, "kernel log");
    assert_int_equal(occurrences(calls(), " 0 zes"), 2);
    compare("neighbour", &answer->samples[1], &sound, "");
    compare("back", two_reads("")->samples, &sound, "");
}

static void a_gpu_that_answers_nothing_is_lost(void **state) {
    (void)state;
    intel_second_read("");
    assert_int_equal(intel_read_at(120, "*=" UNKNOWN)->state, STATE_LOST);
}

static void a_gpu_in_a_low_power_state_is_asleep_with_its_tiles(void **state) {
    (void)state;
    intel_second_read("");
    const struct sample *gpu = intel_read_at(120, "*=0x70000007");
    assert_int_equal(gpu->state, STATE_ASLEEP);
    assert_int_equal(gpu->parts[1].state, STATE_ASLEEP);
}

static void a_gpu_in_survivability_mode_is_critical(void **state) {
    (void)state;
    const struct sample *gpu = intel_second_read("*=0x78000020 zesDevicePciGetProperties=0");
    assert_string_equal(gpu->key, INTEL_BUS);
    assert_int_equal(gpu->state, STATE_CRITICAL);
    assert_contains(gpu->reason, "Update its firmware");
}

static void without_a_gpu_the_fault_says_why(void **state) {
    (void)state;
    static const struct {
        const char *options, *script, *why;
        enum fault_kind kind;
    } cases[] = {
        {NO_LOADER, "", "libze1", FAULT_ABSENT},
        {"", "", "no driver has a GPU", FAULT_ABSENT},
        {"", "intel=1 type=5", "Level Zero lists no GPU", FAULT_ABSENT},
        {"", "zesInit=" DENIED, "permission denied", FAULT_BROKEN},
        {"Library=libm.so.6", "", "Check that Library", FAULT_BROKEN},
        {"Library=/etc/passwd", "", "cannot load", FAULT_BROKEN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        script("%s", cases[i].script);
        probe_open(VENDOR_intel, cases[i].options);
        const struct answer *answer = probe_read();
        assert_contains(answer->fault.why, cases[i].why);
        assert_int_equal(answer->fault.kind, cases[i].kind);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_table_has_every_call),
        TEST(each_call_that_fails_costs_only_its_own_values),
        TEST(each_call_that_failed_is_tried_again),
        TEST(all_ones_from_any_call_become_no_value),
        TEST(denied_and_failed_are_told_apart),
        TEST(an_absurd_count_is_refused_before_it_is_used),
        TEST(the_legacy_way_in_gives_the_same_readings),
        TEST(a_lost_gpu_is_left_alone_and_its_neighbour_read),
        TEST(a_gpu_that_answers_nothing_is_lost),
        TEST(a_gpu_in_a_low_power_state_is_asleep_with_its_tiles),
        TEST(a_gpu_in_survivability_mode_is_critical),
        TEST(without_a_gpu_the_fault_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
