/* The backend on npu-smi: the forms that the captures lack, and sub-commands that fail. */
#include "backends/ascend/smi_parse.h"
#include "tests/support/npus.h"

#define TWO_CARDS "ascend=2 0.npu_pids=11,12 1.npu_pids=21"

static char *table_of(const char *words) {
    script("%s", words);
    stand_ins_attach();
    return run("build/sim/npu-smi info");
}

static void the_library_and_the_command_give_the_same_series(void **state) {
    (void)state;
    static const char only_by_library[] = "temperature-memory frequency-memory voltage-core "
                                          "errors-ecc_corrected errors-ecc_uncorrected "
                                          "count-retired_pages ";
    for (size_t family = 0; family < COUNT_OF(npu_families); family++) {
        const char *name = npu_families[family];
        const char *words = format(TWO_CARDS " family=%s 0.card=7 1.load=0.83 1.health=3", name);
        const char *unprinted =
            format("%s%s%s", only_by_library, *name == '3' ? "count-cores " : "",
                   family < 2 ? "frequency-core frequency-core_max " : "");
        struct sample expected[8];
        const struct answer *answer = npus_by_library(words);
        size_t count = answer->count;
        REQUIRE(count >= 2 && count <= COUNT_OF(expected) && answer->samples);
        double process_memory =
            answer->samples->process_count ? answer->samples->processes->memory : 0;
        for (size_t i = 0; i < count; i++)
            expected[i] = npu_copy(answer, i);
        answer = npus_by_command(words);
        REQUIRE(answer->count == count);
        for (size_t i = 0; i < count; i++) {
            const struct sample *chip = &answer->samples[i];
            for (enum series_id id = 0; id < SERIES_COUNT; id++)
                if (strstr(unprinted, format("%s ", device_series[id].name)))
                    expected[i].readings[id].status = STATUS_UNSUPPORTED;
            assert_string_equal(npu_differences(chip, &expected[i]), "");
            assert_string_equal(chip->key, expected[i].key);
            assert_string_equal(chip->label, expected[i].label);
            assert_string_equal(chip->meter, expected[i].meter);
            assert_string_equal(chip->reason, expected[i].reason);
            assert_int_equal(chip->state, i == 1 ? STATE_CRITICAL : STATE_OK);
            for (enum info kind = 0; kind < INFO_COUNT; kind++) {
                bool printed = kind != INFO_UUID && kind != INFO_SERIAL && kind != INFO_FIRMWARE;
                assert_string_equal(chip->info[kind], printed ? expected[i].info[kind] : "");
            }
        }
        if (answer->samples->process_count)
            assert_near(answer->samples->processes->memory, process_memory, 0);
    }
}

static void a_sub_command_that_fails_costs_only_its_own_values(void **state) {
    (void)state;
    static const char *const mishaps[][2] = {{"-8005", "code -8005"}, {"segv", "crashed"}};
    static const char *const costs[][2] = {
        {"usages", "percent-utilization percent-memory_bandwidth percent-engine_vector "
                   "percent-engine_ai_cpu percent-engine_ctrl_cpu "},
        {"common", "frequency-core "}};
    const struct answer *answer = npus_by_command(TWO_CARDS);
    struct sample sound[] = {npu_copy(answer, 0), npu_copy(answer, 1)};
    for (size_t i = 0; i < COUNT_OF(costs); i++)
        for (size_t how = 0; how < COUNT_OF(mishaps); how++) {
            script(TWO_CARDS " 1.smi.%s=%s", costs[i][0], mishaps[how][0]);
            answer = probe_read();
            REQUIRE(answer->count == 2 && answer->notices.bytes);
            assert_string_equal(npu_differences(&answer->samples[0], &sound[0]), "");
            assert_string_equal(npu_differences(&answer->samples[1], &sound[1]), costs[i][1]);
            assert_contains(answer->notices.bytes, format("info -t %s -i 1", costs[i][0]));
            assert_contains(answer->notices.bytes, mishaps[how][1]);
        }
    answer = npus_by_command(TWO_CARDS " smi.map=-8005 health=2 smi.health=-8005");
    REQUIRE(answer->count == 2);
    assert_string_equal(npu_differences(answer->samples, &sound[0]), "");
    assert_contains(answer->samples->reason, "its health is Alarm. See");
}

static void a_sub_command_that_hangs_is_killed(void **state) {
    (void)state;
    const struct answer *answer = npus_by_command(TWO_CARDS " 0.smi.usages=hang");
    REQUIRE(answer->count == 2);
    assert_int_equal(STATUS(&answer->samples[0], ENGINE_VECTOR), STATUS_FAILED);
    assert_near(VALUE(&answer->samples[0], POWER), 235, 0);
    assert_near(VALUE(&answer->samples[1], ENGINE_VECTOR), 30, 0);
    for (char *rest = calls(); *rest;)
        assert_int_not_equal(
            access(format("/proc/%ld", strtol(text_cut(&rest, '\n'), NULL, 10)), F_OK), 0);
}

static void facts_are_asked_for_once_and_skipped_groups_never(void **state) {
    (void)state;
    settings.groups = GROUP_BIT(GROUP_ALWAYS) | GROUP_BIT(GROUP_INFO) | GROUP_BIT(GROUP_POWER);
    npus_by_command("ascend=1");
    assert_near(VALUE(probe_sample(0), CORES), 20, 0);
    assert_string_equal(run("cut -d' ' -f3 %s | sort", scratch("calls")),
                        "smi.common\nsmi.info\nsmi.info\nsmi.map\n");
}

static void a_card_mapped_as_minus_one_is_lost(void **state) {
    (void)state;
    const struct answer *answer = npus_by_command("ascend=2 family=A3 0.card=-1");
    REQUIRE(answer->count == 3);
    assert_string_equal(answer->samples[1].label, "1_1");
    assert_int_equal(answer->samples[2].state, STATE_LOST);
    assert_contains(answer->samples[2].reason, "failed to start");
}

static void no_process_name_changes_a_value(void **state) {
    (void)state;
    static const char *const names[] = {"",           "two words",  "|",          "a | 99 | b | 7",
                                        "+---+",      "\033[2J\r;", "\xe4\xb8",   "a\\nb",
                                        "Process id", "Health",     "Version: 9", "ret is -8005"};
    const char *table = table_of(TWO_CARDS);
    struct sample sound = npu_copy(npus_from_table(table), 0);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        write_file(scratch("table"), "%s", npu_edit(table, "python", names[i]));
        const struct sample *chip = probe_sample(0);
        assert_string_equal(npu_differences(chip, &sound), "");
        assert_string_equal(chip->info[INFO_DRIVER], "25.2.0");
        REQUIRE(chip->process_count == 2);
        assert_int_equal(chip->processes[0].pid, 11);
        assert_near(chip->processes[0].memory / NPU_MIB, 8192, 0);
    }
}

static double listed_mib(const struct sample *chip) {
    double bytes = 0;
    for (size_t i = 0; i < chip->process_count; i++)
        bytes += chip->processes[i].memory;
    return bytes / NPU_MIB;
}

static void a_full_list_in_the_table_is_asked_for_in_whole(void **state) {
    (void)state;
    static const char *const families[] = {"910B", "A3", "950"};
    static const unsigned counts[] = {7, 8, 9, 16, 63};
    for (size_t family = 0; family < COUNT_OF(families); family++)
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            write_file(scratch("calls"), "%s", "");
            const struct answer *answer =
                npus_by_command(format("ascend=2 family=%s 1.npu_pids=%s", families[family],
                                       run("seq -s, %u", counts[i])));
            REQUIRE(answer->count >= 2);
            assert_reading(&answer->samples[0], PROCESSES, 0);
            assert_reading(&answer->samples[1], PROCESSES, counts[i]);
            assert_near(listed_mib(&answer->samples[1]),
                        VALUE(&answer->samples[1], MEMORY_USED) / NPU_MIB / 2, counts[i]);
            assert_int_equal(occurrences(calls(), "smi.proc-mem"), counts[i] >= 8);
        }
    const char *most = format("ascend=1 npu_pids=%s", run("seq -s, 64"));
    assert_status(npus_by_command(most)->samples, PROCESSES, FAILED);
}

static void eight_alone_stand_if_they_explain_the_memory(void **state) {
    (void)state;
    const char *table = table_of("ascend=1 load=0.95 share=0.942 npu_pids=1,2,3,4,5,6,7,8");
    const struct sample *chip = npus_from_table(table)->samples;
    assert_reading(chip, PROCESSES, 8);
    assert_near(listed_mib(chip), 8 * 6983, 0);

    table = table_of("ascend=1 load=0.95 share=0.942 npu_pids=1,2,3,4,5,6,7,8,9");
    assert_status(npus_from_table(table)->samples, PROCESSES, FAILED);
}

static void the_longer_list_is_taken_only_if_it_is_sound(void **state) {
    (void)state;
#define LINE(pid, name) "\tProcess id:" pid " Process name:" name " Process memory(MB):5\n"
    static const struct {
        const char *text;
        enum status status;
        size_t count;
    } cases[] = {
        {LINE("7", "not support") "\tGet pid name failed.\n" LINE("8", ""), STATUS_VALUE, 2},
        {LINE("7", "Process id 9") LINE("8", "memory(MB) 9"), STATUS_VALUE, 2},
        {"\tNo process in device.\n", STATUS_VALUE, 1},
        {LINE("7", "a") LINE("8", "a") "\tProcess id:9 Process na", STATUS_FAILED, 1},
        {LINE("7", "a") LINE("8x", "a"), STATUS_FAILED, 1},
        {"", STATUS_FAILED, 1},
        {"This device does not support querying proc-mem.\n", STATUS_UNSUPPORTED, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct smi_chip chip = {.process_count = 1, .list_is_full = true};
        assert_int_equal(smi_parse_processes(cases[i].text, strlen(cases[i].text), &chip),
                         cases[i].status);
        assert_int_equal(chip.process_count, cases[i].count);
        assert_int_equal(chip.list_is_full, cases[i].status != STATUS_VALUE);
        if (chip.process_count == 2)
            assert_true(chip.processes[1].pid == 8 && chip.processes[1].mib.value == 5);
    }
}

static void damage_costs_only_the_values_in_it(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"235.0 ", "23x.0 ", "power-draw "},
        {"235.0 ", "235,0 ", "power-draw "},
        {"235.0 ", "", "power-draw temperature-core "},
        {" 56 ", " 0 ", "temperature-core "},
        {"32768/", "NA/", "memory-used "},
        {"32768/ 65536", "0 / 0", "memory-used bytes-memory_total "},
        {"0000:C1:00.0", "0000:00:00.0", ""},
        {"0000:C1:00.0", "NA", ""},
        {"| 11 ", "| 1x ", "count-processes "},
        {"Hugepages-Usage(page)", "Something-new", ""},
    };
    const char *table = table_of(TWO_CARDS);
    struct sample sound = npu_copy(npus_from_table(table), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file(scratch("table"), "%s", npu_edit(table, cases[i][0], cases[i][1]));
        const struct sample *chip = probe_sample(0);
        assert_string_equal(npu_differences(chip, &sound), cases[i][2]);
        assert_string_equal(chip->key, sound.key);
    }
    const struct answer *answer = npus_from_table(npu_edit(table, "0000:C1:00.0", "?"));
    REQUIRE(answer->count == 2);
    assert_near(VALUE(&answer->samples[0], PROCESSES), 1, 0);
    assert_contains(answer->samples[1].reason, "cannot be read: \"| 0 910B3 | OK");
}

static void a_row_of_zeros_is_a_lost_chip(void **state) {
    (void)state;
    const char *table = table_of("ascend=2 family=950");
    const char *zeros =
        npu_edit(npu_edit(npu_edit(table, "400.0       56", "0.0 0"), ":C1:", ":00:"),
                 "65536/ 131072", "0 / 0");
    npus_from_table(table);
    write_file(scratch("table"), "%s", zeros);
    const struct sample *chip = probe_sample(0);
    assert_int_equal(chip->state, STATE_LOST);
    assert_string_equal(chip->key, "0000:c1:00.0_0");
    assert_string_equal(npu_differences(chip, &(struct sample){0}), "");

    struct sample stranger = npu_copy(npus_from_table(zeros), 0);
    assert_int_equal(stranger.state, STATE_LOST);
    assert_string_equal(stranger.key, "");
    write_file(scratch("table"), "%s", table);
    assert_int_equal(probe_sample(0)->state, STATE_OK);
}

static void loads_that_were_never_measured_are_not_zero(void **state) {
    (void)state;
    const char *words = format("ascend=1 smi.usages.file=%s", scratch("usages"));
    write_file(scratch("usages"), "Aicore Usage Rate(%%) : 0\nAivector Usage Rate(%%) : 0\n"
                                  "NPU Utilization(%%) : 0\nChip ID : 0\n");
    struct sample chip = npu_copy(npus_by_command(words), 0);
    assert_near(VALUE(&chip, UTILIZATION), 40, 0);
    assert_int_equal(STATUS(&chip, ENGINE_VECTOR), STATUS_FAILED);

    write_file(scratch("usages"), "Ctrlcpu Usage Rate(%%) : 3\nChip ID : 0\n"); /* a split chip */
    assert_int_equal(STATUS(probe_sample(0), UTILIZATION), STATUS_UNSUPPORTED);
    script("%s smi.usages=-8005", words);
    assert_int_equal(STATUS(probe_sample(0), ENGINE_COMPUTE), STATUS_UNSUPPORTED);
}

static void an_unknown_layout_is_never_read_as_no_devices(void **state) {
    (void)state;
    const char *table = table_of(TWO_CARDS);
    const char *const cases[][2] = {
        {"", "first line is \"\""},
        {"{\"npus\": []}\n", "{\"npus\": []}"},
        {"\033[2Jboo\n", "?[2Jboo"},
        {npu_edit(table, "Power(W)", "Power(mW)"), "npu-smi 25.2.0"},
        {npu_edit(table, "Bus-Id", "Slot"), "npu-smi 25.2.0"},
        {npu_edit(table, "| Health", "| More | Health"), "npu-smi 25.2.0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct answer *answer = npus_from_table(cases[i][0]);
        assert_int_equal(answer->fault.kind, FAULT_BROKEN);
        assert_contains(answer->fault.why, "a layout that is not known");
        assert_contains(answer->fault.why, cases[i][1]);
    }
    assert_int_equal(npus_by_command("ascend=0")->fault.kind, FAULT_EMPTY);
}

static void columns_are_found_by_their_titles(void **state) {
    (void)state;
    struct sample chip =
        npu_copy(npus_from_table("| Health | Name NPU | Temp(C) Fan(%) Power(W) |\n"
                                 "| Bus-Id | Chip | HBM-Usage(MB) AICore(%) |\n"
                                 "| UNKNOWN | 910B9 3 | 41 77 99.5 |\n"
                                 "| 10000:0A:00.0 | 0 | 1024/ 4096 12 |\n"),
                 0);
    assert_string_equal(chip.label, "3_0");
    assert_string_equal(chip.key, "10000:0a:00.0_0");
    assert_int_equal(chip.state, STATE_WARNING);
    assert_near(VALUE(&chip, TEMP_CORE), 41, 0);
    assert_near(VALUE(&chip, POWER), 99.5, 0);
    assert_near(VALUE(&chip, UTILIZATION), 12, 0);
    assert_near(VALUE(&chip, MEMORY_USED) / NPU_MIB, 1024, 0);
}

static void random_damage_never_makes_up_a_chip_or_a_process(void **state) {
    (void)state;
    static struct smi_table table;
    static const char bytes[] = "|+/ \n\r-.:9N\xff"; /* and its NUL */
    const char *sound = table_of(TWO_CARDS " family=A3");
    size_t size = strlen(sound);
    char *text = format("%s", sound);
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        memcpy(text, sound, size + 1);
        for (uint64_t left = 1 + random_below(&seed, 8); left; left--)
            text[random_below(&seed, size)] = bytes[random_below(&seed, sizeof bytes)];
        smi_parse_details(text, size, &(struct smi_details){0});
        smi_parse_map(text, size, &(struct smi_map){0});
        smi_parse_error(text, size, &(struct smi_error){0});
        smi_parse_table(text, size, &table);
        size_t processes = 0;
        for (size_t i = 0; i < table.count; i++)
            processes += table.chips[i].process_count;
        assert_true(table.count <= 4 && processes <= 3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_library_and_the_command_give_the_same_series),
        TEST(a_sub_command_that_fails_costs_only_its_own_values),
        TEST(a_sub_command_that_hangs_is_killed),
        TEST(facts_are_asked_for_once_and_skipped_groups_never),
        TEST(a_card_mapped_as_minus_one_is_lost),
        TEST(no_process_name_changes_a_value),
        TEST(a_full_list_in_the_table_is_asked_for_in_whole),
        TEST(eight_alone_stand_if_they_explain_the_memory),
        TEST(the_longer_list_is_taken_only_if_it_is_sound),
        TEST(damage_costs_only_the_values_in_it),
        TEST(a_row_of_zeros_is_a_lost_chip),
        TEST(loads_that_were_never_measured_are_not_zero),
        TEST(an_unknown_layout_is_never_read_as_no_devices),
        TEST(columns_are_found_by_their_titles),
        TEST(random_damage_never_makes_up_a_chip_or_a_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
