/* The backend on libdcmi: what each family gives, and what each failing call costs. */
#include "tests/support/npus.h"

#define NO NAN /* the series must not exist */
#define ALL_GROUPS (GROUP_BIT(GROUP_COUNT) - 1)

static void each_family_gives_its_series_in_our_units(void **state) {
    (void)state;
    // clang-format off
    static const struct {
        enum series_id id;
        double unit, values[COUNT_OF(npu_families)];
    } rows[] = {
        /*                                    310    310B   310P   Duo    910A   910B   A3     950 */
        {SERIES_CORES,            1,         {NO,    1,     8,     8,     32,    20,    24,    32}},
        {SERIES_UTILIZATION,      1,         {40,    40,    40,    40,    40,    50,    50,    50}},
        {SERIES_MEMORY_BANDWIDTH, 1,         {35,    35,    35,    35,    35,    35,    35,    35}},
        {SERIES_ENGINE_COMPUTE,   1,         {40,    40,    40,    40,    40,    40,    40,    40}},
        {SERIES_ENGINE_VECTOR,    1,         {NO,    NO,    30,    30,    NO,    30,    30,    30}},
        {SERIES_ENGINE_AI_CPU,    1,         {5,     5,     5,     5,     5,     5,     5,     5}},
        {SERIES_ENGINE_CTRL_CPU,  1,         {7,     7,     7,     7,     7,     7,     7,     7}},
        {SERIES_MEMORY_USED,      NPU_MIB,   {2048,  2894,  5381,  11070, 16384, 32768, 32768, 65536}},
        {SERIES_MEMORY_TOTAL,     NPU_MIB,   {8192,  11577, 21527, 44280, 32768, 65536, 65536, 131072}},
        {SERIES_DDR_USED,         NPU_MIB,   {NO,    NO,    NO,    NO,    3759,  NO,    NO,    NO}},
        {SERIES_DDR_TOTAL,        NPU_MIB,   {NO,    NO,    NO,    NO,    15038, NO,    NO,    NO}},
        {SERIES_POWER,            1,         {40,    16,    45,    97,    185,   235,   460,   400}},
        {SERIES_POWER_MODULE,     1,         {40,    NO,    NO,    97,    NO,    NO,    460,   NO}},
        {SERIES_TEMP_CORE,        1,         {56,    56,    56,    56,    56,    56,    56,    56}},
        {SERIES_TEMP_MEMORY,      1,         {NO,    NO,    NO,    NO,    52,    52,    52,    52}},
        {SERIES_CLOCK_CORE,       1e6,       {510,   918,   810,   810,   750,   1350,  1387,  1237}},
        {SERIES_CLOCK_CORE_MAX,   1e6,       {680,   1224,  1080,  1080,  1000,  1800,  1850,  1650}},
        {SERIES_CLOCK_MEMORY,     1e6,       {2133,  2133,  2133,  2133,  1600,  1600,  1600,  1600}},
        {SERIES_VOLTAGE,          0.01,      {85,    85,    85,    85,    85,    85,    85,    85}},
        {SERIES_ECC_CORRECTED,    1,         {3,     3,     3,     3,     3,     3,     3,     3}},
        {SERIES_ECC_UNCORRECTED,  1,         {1,     1,     1,     1,     1,     1,     1,     1}},
        {SERIES_RETIRED_PAGES,    1,         {NO,    NO,    6,     6,     6,     6,     6,     6}},
        {SERIES_PCIE_RX,    1000 * NPU_MIB,  {NO,    NO,    NO,    NO,    NO,    6,     NO,    6}},
        {SERIES_PCIE_TX,    1000 * NPU_MIB,  {NO,    NO,    NO,    NO,    NO,    2,     NO,    2}},
        {SERIES_LINK_RX,          0x1p30,    {NO,    NO,    NO,    NO,    NO,    25,    25,    NO}},
        {SERIES_LINK_TX,          0x1p30,    {NO,    NO,    NO,    NO,    NO,    12.5,  12.5,  NO}},
        {SERIES_PROCESSES,        1,         {2,     NO,    2,     2,     2,     2,     2,     2}},
    };
    // clang-format on
    for (size_t family = 0; family < COUNT_OF(npu_families); family++) {
        settings.groups = ALL_GROUPS;
        struct sample chip = npu_copy(
            npus_by_library(format("ascend=1 npu_pids=7,8 family=%s", npu_families[family])), 0);
        for (size_t i = 0; i < COUNT_OF(rows); i++) {
            enum series_id id = rows[i].id;
            check_near(__FILE__, __LINE__,
                       format("%s of a %s", device_series[id].name, npu_families[family]),
                       reading_of(&chip, id) / rows[i].unit, rows[i].values[family], 1e-3);
            assert_int_not_equal(chip.readings[id].status, STATUS_FAILED);
        }
        assert_int_equal(chip.state, STATE_OK);
        assert_int_equal(probe_events()->count, 0);
        assert_string_equal(chip.info[INFO_UUID], "00005a6b-00000001-00000002-00000003-00000000");
        assert_string_equal(chip.info[INFO_DRIVER], "25.2.0");
    }
}

static void card_ids_are_opaque_and_chips_on_one_bus_differ(void **state) {
    (void)state;
    static const char *const names[][2] = {{"1792_0", "0000:c1:00.0_0"},
                                           {"1792_1", "0000:c1:00.0_1"},
                                           {"32896_0", "0000:c3:00.0_0"},
                                           {"32896_1", "0000:c3:00.0_1"}};
    const struct answer *answer =
        npus_by_library("ascend=2 family=310P-duo 0.card=1792 2.card=32896 3.temperature=71");
    REQUIRE(answer->count == COUNT_OF(names));
    for (size_t i = 0; i < answer->count; i++) {
        const struct sample *chip = &answer->samples[i];
        assert_string_equal(chip->label, names[i][0]);
        assert_string_equal(chip->key, names[i][1]);
        assert_string_equal(chip->meter, i % 2 ? names[i - 1][1] : "");
        assert_near(VALUE(chip, POWER), i % 2 ? (double)NO : 97, 0);
        assert_near(VALUE(chip, TEMP_CORE), i == 3 ? 71 : 56, 0);
    }
    assert_string_equal(npu_copy(npus_by_library("ascend=1 family=310B"), 0).key, "card0_0");
}

static void a_card_listed_as_minus_one_is_lost_and_the_rest_are_read(void **state) {
    (void)state;
    const struct answer *answer = npus_by_library("ascend=2 0.card=-1");
    REQUIRE(answer->count == 2);
    assert_int_equal(answer->samples[0].state, STATE_LOST);
    assert_contains(answer->samples[0].reason, "failed to start");
    assert_string_equal(answer->samples[1].label, "1_0");
    assert_near(VALUE(&answer->samples[1], POWER), 235, 0);
}

#define HBM \
    "percent-memory_bandwidth memory-used bytes-memory_total temperature-memory frequency-memory "
#define ECC "errors-ecc_corrected errors-ecc_uncorrected count-retired_pages "

static const struct call {
    const char *family, *name, *series;
} costs[] = {
    {"910B", "load2", "percent-engine_compute "},
    {"910B", "load3", "percent-engine_ai_cpu "},
    {"910B", "load4", "percent-engine_ctrl_cpu "},
    {"910B", "load12", "percent-engine_vector "},
    {"910B", "load13", "percent-utilization "},
    {"910B", "clock7", "frequency-core "},
    {"910B", "power", "power-draw "},
    {"910B", "temperature", "temperature-core "},
    {"910B", "voltage", "voltage-core "},
    {"910B", "hbm", HBM},
    {"910B", "ecc", ECC},
    {"910B", "processes", "count-processes "},
    {"910B", "pcie_traffic", "total_bytes-pcie_rx total_bytes-pcie_tx "},
    {"910B", "hccs_traffic", "total_bytes-link_rx total_bytes-link_tx "},
    {"910A", "ddr", "bytes-ddr_used bytes-ddr_total "},
    {"310P", "ddr", "memory-used bytes-memory_total frequency-memory "},
    {"310P", "load2", "percent-utilization percent-engine_compute "},
    {"310P", "load5", "percent-memory_bandwidth "},
    {"310P", "card_power", "power-draw "},
    {"950", "hbm", HBM},
    {"950", "power", "power-draw "},
    {"950", "processes", "count-processes "},
};

static void each_failing_call_costs_only_its_own_values(void **state) {
    (void)state;
    static const struct {
        int code;
        enum status status;
    } failures[] = {{-8005, STATUS_FAILED}, {-8006, STATUS_FAILED}, {87, STATUS_FAILED},
                    {-8002, STATUS_DENIED}, {-8013, STATUS_DENIED}, {-8255, STATUS_UNSUPPORTED}};
    for (const struct call *call = costs; call < costs + COUNT_OF(costs); call++) {
        const char *words = format("ascend=2 npu_pids=7 family=%s", call->family);
        settings.groups = ALL_GROUPS;
        const struct answer *answer = npus_by_library(words);
        struct sample sound = npu_copy(answer, 0), neighbour = npu_copy(answer, 1);
        for (size_t i = 0; i < COUNT_OF(failures); i++) {
            script("%s 0.dcmi.%s=%d", words, call->name, failures[i].code);
            answer = probe_read();
            struct sample chip = npu_copy(answer, 0);
            assert_string_equal(npu_differences(&chip, &sound), call->series);
            for (enum series_id id = 0; id < SERIES_COUNT; id++)
                if (chip.readings[id].status != sound.readings[id].status)
                    assert_int_equal(chip.readings[id].status, failures[i].status);
            assert_int_equal(chip.state, STATE_OK);
            assert_string_equal(npu_differences(&answer->samples[1], &neighbour), "");
        }
        script("%s", words);
        assert_string_equal(npu_differences(probe_sample(0), &sound), "");
    }
}

static void markers_never_pass_for_readings(void **state) {
    (void)state;
    for (const struct call *call = costs; call < costs + COUNT_OF(costs); call++) {
        settings.groups = ALL_GROUPS;
        struct sample chip = npu_copy(
            npus_by_library(format("ascend=1 family=%s dcmi.%s=ones", call->family, call->name)),
            0);
        for (char *rest = format("%s", call->series); *rest;) {
            enum series_id id = series_find(text_cut(&rest, ' '));
            const struct reading *reading = &chip.readings[id];
            if (reading->status == STATUS_COUNT ? reading->count != UINT64_MAX
                                                : series_in_range(id, reading_of(&chip, id)))
                fail_msg("%s from %s passes", device_series[id].name, call->name);
        }
    }
    static const char *const mcu_markers[] = {"3276.55", "3276.75"}; /* 0x7ffd and 0x7fff */
    for (size_t i = 0; i < COUNT_OF(mcu_markers); i++)
        assert_int_equal(
            STATUS(
                npus_by_library(format("ascend=1 family=310P watts=%s", mcu_markers[i]))->samples,
                POWER),
            STATUS_FAILED);
}

static void facts_that_fail_at_first_are_asked_for_until_they_come(void **state) {
    (void)state;
    static const char *const names[] = {"version", "chip_count", "pci", "model",
                                        "die",     "clock9",     "hbm", "load13"};
    struct sample sound = npu_copy(npus_by_library("ascend=1"), 0);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct sample chip =
            npu_copy(npus_by_library(format("ascend=1 dcmi.%s=-8005", names[i])), 0);
        assert_true(*npu_differences(&chip, &sound) ||
                    memcmp(chip.info, sound.info, sizeof chip.info) != 0);
        assert_string_equal(chip.key, chip.state == STATE_LOST ? "" : sound.key);
        script("ascend=1");
        chip = npu_copy(probe_read(), 0);
        assert_string_equal(npu_differences(&chip, &sound), "");
        for (enum info kind = 0; kind < INFO_COUNT; kind++)
            assert_string_equal(chip.info[kind], sound.info[kind]);
    }
    write_file(scratch("calls"), "\n");
    probe_read();
    static const char *const once[] = {"version", "pci", "model", "die", "clock9"};
    for (size_t i = 0; i < COUNT_OF(once); i++)
        assert_lacks(calls(), format("dcmi.%s\n", once[i]));
}

static void health_and_silence_set_the_state(void **state) {
    (void)state;
    static const struct {
        const char *words, *reason;
        enum state state;
    } cases[] = {
        {"health=1", "Warning, with error code 80E01801", STATE_WARNING},
        {"health=2 family=950", "Alarm, with error code 80E01801", STATE_WARNING},
        {"health=3 dcmi.error_codes=-8005", "Critical. See", STATE_CRITICAL},
        {"dcmi.health=-8005", "cannot tell", STATE_WARNING},
        {"dcmi.health=-8255", "", STATE_OK},
        {"dcmi.health=ones", "gone", STATE_LOST},
        {"dcmi.voltage=-8008", "gone", STATE_LOST},
        {"*=-8010 dcmi.chip_count=0", "code -8010", STATE_LOST},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        npus_by_library(format("ascend=1 %s", strstr(cases[i].words, "950") ? "family=950" : ""));
        script("ascend=1 %s", cases[i].words);
        const struct sample *chip = probe_sample(0);
        assert_int_equal(chip->state, cases[i].state);
        assert_contains(chip->reason, cases[i].reason);
        assert_string_equal(chip->key, "0000:c1:00.0_0");
        if (chip->state != STATE_LOST)
            assert_near(VALUE(chip, TEMP_CORE), 56, 0);
    }
}

static void a_library_that_will_not_start_says_why(void **state) {
    (void)state;
    static const struct {
        const char *words, *why;
        enum fault_kind kind;
    } cases[] = {
        {"dcmi.init=-8020", "another container holds the device", FAULT_BROKEN},
        {"dcmi.init=-8005 family=950", "code -8005", FAULT_BROKEN},
        {"dcmi.cards=-8012", "not ready", FAULT_BROKEN},
        {"dcmi.cards=ones", "lists -1 cards", FAULT_BROKEN},
        {"ascend=0", "lists no NPU", FAULT_EMPTY},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct answer *answer = npus_by_library(format("ascend=1 %s", cases[i].words));
        assert_int_equal(answer->fault.kind, cases[i].kind);
        assert_contains(answer->fault.why, cases[i].why);
    }
    assert_lacks(calls(), "smi.");
    probe_open(VENDOR_ascend, "Library=libm.so.6");
    assert_contains(probe_read()->fault.why, "lacks dcmi_init");
    probe_open(VENDOR_ascend, NO_LIBRARY " Command=/nonexistent/npu-smi");
    assert_int_equal(probe_read()->fault.kind, FAULT_ABSENT);
    assert_contains(probe_read()->fault.why, "nor command /nonexistent/npu-smi");
}

static void a_list_at_the_drivers_limit_stands_if_it_explains_the_memory(void **state) {
    (void)state;
    static const struct {
        const char *library;
        unsigned count;
        double share, expected;
    } cases[] = {{"libdcmi", 32, 0.5, 32},     {"libdcmi", 63, 0.5, 63},
                 {"libdcmi", 64, 0.5, NO},     {"libdcmi", 64, 0.9, 64},
                 {"libdcmi-old", 31, 0.5, 31}, {"libdcmi-old", 32, 0.5, NO},
                 {"libdcmi-old", 32, 0.9, 32}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        script("ascend=1 share=%g npu_pids=%s", cases[i].share, run("seq -s, %u", cases[i].count));
        probe_open(VENDOR_ascend,
                   format("Library=%s/%s.so", absolute("build/sim"), cases[i].library));
        const struct sample *chip = probe_sample(0);
        assert_near(VALUE(chip, PROCESSES), cases[i].expected, 0);
        REQUIRE(chip->process_count == cases[i].count);
        assert_int_equal(chip->processes[30].pid, 31);
        assert_near(chip->processes[30].memory / NPU_MIB,
                    floor(32768 * cases[i].share / cases[i].count), 0);
        assert_true(isnan(chip->processes[30].utilization));
    }
}

static void groups_that_are_off_cost_no_call(void **state) {
    (void)state;
    settings.groups = GROUP_BIT(GROUP_ALWAYS) | GROUP_BIT(GROUP_POWER);
    npus_by_library("ascend=1");
    write_file(scratch("calls"), "%s", "");
    probe_read();
    assert_string_equal(run("cut -d' ' -f3 %s", scratch("calls")),
                        "dcmi.cards\ndcmi.chip_count\ndcmi.health\ndcmi.power\n");
    npus_by_library("ascend=1");
    assert_lacks(calls(), "traffic");
}

static void structures_that_have_grown_overrun_nothing(void **state) {
    (void)state;
    struct sample usual = npu_copy(npus_by_library("ascend=1 family=910A"), 0);
    struct sample grown = npu_copy(npus_by_library("ascend=1 family=910A grown=1"), 0);
    assert_string_equal(npu_differences(&usual, &grown), "");
    assert_string_equal(grown.key, usual.key);
}

static void a_lone_duo_card_without_a_meter_is_two_chips_with_memory(void **state) {
    (void)state;
    const struct answer *answer =
        npus_by_library("ascend=1 family=310P-duo card=2 dcmi.card_power=-8255 dcmi.power=-8255");
    REQUIRE(answer->count == 2);
    const struct sample *chips = answer->samples;
    assert_string_equal(chips[0].info[INFO_BUS], chips[1].info[INFO_BUS]);
    assert_string_not_equal(chips[0].key, chips[1].key);
    for (size_t i = 0; i < 2; i++) {
        assert_string_equal(chips[i].label, format("2_%zu", i));
        assert_reading(&chips[i], MEMORY_TOTAL, 44280 * NPU_MIB);
        assert_status(&chips[i], POWER, UNSUPPORTED);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_family_gives_its_series_in_our_units),
        TEST(card_ids_are_opaque_and_chips_on_one_bus_differ),
        TEST(a_card_listed_as_minus_one_is_lost_and_the_rest_are_read),
        TEST(each_failing_call_costs_only_its_own_values),
        TEST(markers_never_pass_for_readings),
        TEST(facts_that_fail_at_first_are_asked_for_until_they_come),
        TEST(health_and_silence_set_the_state),
        TEST(a_library_that_will_not_start_says_why),
        TEST(a_list_at_the_drivers_limit_stands_if_it_explains_the_memory),
        TEST(groups_that_are_off_cost_no_call),
        TEST(structures_that_have_grown_overrun_nothing),
        TEST(a_lone_duo_card_without_a_meter_is_two_chips_with_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
