/* The parsers and the backend on real outputs of npu-smi. */
#include "backends/ascend/smi_parse.h"
#include "tests/support/npus.h"

#include <glob.h>

#define TABLE_COUNT 26
#define NO NAN /* the series must not exist */

static struct smi_table table;

static char *text_of(const char *name) {
    char *text = read_file(capture("ascend/%s.txt", name));
    REQUIRE(*text);
    return text;
}

static void for_each_table(void (*check)(const char *text, char *expected)) {
    glob_t found;
    REQUIRE(glob(format("%s/info_*.txt", capture("ascend")), 0, NULL, &found) == 0);
    char *paths[TABLE_COUNT];
    REQUIRE(found.gl_pathc == TABLE_COUNT);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        paths[i] = format("%.*s", (int)strlen(found.gl_pathv[i]) - 4, found.gl_pathv[i]);
    globfree(&found);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        check(read_file(format("%s.txt", paths[i])),
              read_file(format("%s.expected.tsv", paths[i])));
}

static char *cell(struct figure figure, int decimals) {
    REQUIRE(figure.status != STATUS_FAILED);
    return figure_known(figure) ? format("\t%.*f", decimals, figure.value) : format("\t-");
}

static char *chip_line(const struct smi_chip *chip) {
    static const enum smi_field fields[] = {
        SMI_POWER,    SMI_TEMPERATURE, SMI_AI_CORE,  SMI_DDR_USED,    SMI_DDR_TOTAL,
        SMI_HBM_USED, SMI_HBM_TOTAL,   SMI_LOGIC_ID, SMI_PHYSICAL_ID, SMI_WHOLE_LOAD};
    char *line = format("chip\t%d\t%d\t%s\t%s\t%s", chip->card, chip->number, chip->name,
                        chip->health, *chip->bus ? chip->bus : "-");
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        bool is_ddr = fields[i] == SMI_DDR_USED || fields[i] == SMI_DDR_TOTAL;
        line = format("%s%s", line,
                      is_ddr && chip->figures[SMI_DDR_TOTAL].value == 0
                          ? "\t-"
                          : cell(chip->figures[fields[i]], fields[i] == SMI_POWER));
    }
    return line;
}

static void check_parse(const char *text, char *expected) {
    REQUIRE(smi_parse_table(text, strlen(text), &table));
    assert_int_equal(table.damaged, 0);
    assert_int_equal(table.count, occurrences(expected, "\nchip\t"));
    size_t processes = 0;
    for (const struct smi_chip *chip = table.chips; chip < table.chips + table.count; chip++) {
        if (!strcasestr(expected, format("\n%s\n", chip_line(chip))))
            fail_msg("%s\nis not among\n%s", chip_line(chip), expected);
        for (size_t i = 0; i < chip->process_count; i++, processes++)
            assert_contains(expected, format("\nproc\t%d\t%d\t%u\t%s%s\n", chip->card, chip->number,
                                             chip->processes[i].pid, chip->processes[i].name,
                                             cell(chip->processes[i].mib, 0)));
    }
    assert_int_equal(processes, occurrences(expected, "\nproc\t"));
}

static void every_table_parses_to_its_expected_values(void **state) {
    (void)state;
    for_each_table(check_parse);
}

static void check_other_forms(const char *text, char *expected) {
    char *crlf = format("%s", ""), *indented = crlf;
    for (char *rest = format("%s", text); *rest;) {
        const char *line = text_cut(&rest, '\n');
        crlf = format("%s%s\r\n", crlf, line);
        indented = format("%s\t%s  \n\n", indented, line);
    }
    check_parse(crlf, expected);
    check_parse(indented, expected);
    check_parse(format("%.*s", (int)strlen(text) - 1, text), expected);
    check_parse(format("%s[WARNING]The driver package may not be completely installed.\n", text),
                expected);
}

static void line_ends_blanks_and_text_after_the_table_change_nothing(void **state) {
    (void)state;
    for_each_table(check_other_forms);
}

static void check_cuts(const char *text, char *expected) {
    for (size_t length = 0; length < strlen(text); length += 37) {
        if (!smi_parse_table(text, length, &table))
            continue;
        for (const struct smi_chip *chip = table.chips; chip < table.chips + table.count; chip++) {
            REQUIRE(strcasestr(expected, format("\n%s\n", chip_line(chip))));
            if (chip->process_list == STATUS_VALUE)
                assert_int_equal(
                    chip->process_count,
                    occurrences(expected, format("\nproc\t%d\t%d\t", chip->card, chip->number)));
        }
    }
}

static void a_table_that_is_cut_short_gives_nothing_false(void **state) {
    (void)state;
    for_each_table(check_cuts);
}

static double number(const char *text) {
    return *text == '-' ? (double)NO : strtod(text, NULL);
}

static void check_series(const char *text, char *expected) {
    enum { CARD = 1, CHIP, NAME, HEALTH, POWER = 6, TEMP, CORES, DDR, HBM = 11, WHOLE = 15 };
    const struct answer *answer = npus_from_table(text);
    size_t at = 0;
    while (*expected) {
        char *line = text_cut(&expected, '\n'), *cells[WHOLE + 1];
        for (size_t i = 0; i < COUNT_OF(cells); i++)
            cells[i] = text_cut(&line, '\t');
        if (strcmp(cells[0], "chip") != 0)
            continue;
        struct sample chip = npu_copy(answer, at++);
        size_t pool = *cells[HBM] == '-' ? DDR : HBM;
        double watts = number(cells[POWER]);
        assert_string_equal(chip.label, format("%s_%s", cells[CARD], cells[CHIP]));
        assert_string_equal(chip.info[INFO_MODEL], cells[NAME]);
        assert_int_equal(chip.state, strcmp(cells[HEALTH], "OK") == 0 ? STATE_OK : STATE_WARNING);
        assert_near(VALUE(&chip, POWER),
                    watts == 0 || strcmp(cells[NAME], "310") == 0 ? (double)NO : watts, 1e-3);
        assert_near(VALUE(&chip, TEMP_CORE), number(cells[TEMP]), 0);
        assert_near(VALUE(&chip, UTILIZATION), number(cells[*cells[WHOLE] == '-' ? CORES : WHOLE]),
                    0);
        assert_near(VALUE(&chip, MEMORY_USED) / NPU_MIB, number(cells[pool]), 0);
        assert_near(VALUE(&chip, MEMORY_TOTAL) / NPU_MIB, number(cells[pool + 1]), 0);
        assert_near(VALUE(&chip, DDR_USED) / NPU_MIB, pool == HBM ? number(cells[DDR]) : (double)NO,
                    0);
        for (size_t earlier = 0; earlier + 1 < at; earlier++)
            assert_string_not_equal(chip.key, answer->samples[earlier].key);
    }
    assert_int_equal(answer->count, at);
}

static void every_table_gives_its_series(void **state) {
    (void)state;
    for_each_table(check_series);
}

/* Its sub-commands answer as well, and every chip that is asked for error codes has one. */
static void check_verdicts(const char *text, char *expected) {
    const char *common = capture("ascend/common_910b1.txt");
    write_file(scratch("table"), "%s", text);
    write_file(scratch("health"), "Health Status : Warning\nError Code : 80E18402\n");
    const struct answer *answer = npus_by_command(
        format("smi.info.file=%s smi.health.file=%s smi.usages.file=%s smi.common.file=%s",
               scratch("table"), scratch("health"), capture("ascend/usages_910b1.txt"), common));
    size_t sick = occurrences(expected, "\nchip\t") - occurrences(expected, "\tOK\t");
    for (size_t read = 0; read < 2; read++, answer = probe_read()) {
        size_t not_ok = 0;
        for (size_t i = 0; i < answer->count; i++)
            not_ok += answer->samples[i].state != STATE_OK;
        assert_int_equal(not_ok, sick);
        assert_int_equal(probe_events()->count, read == 0 ? sick : 0);
    }
}

static void healthy_chips_give_state_0_and_no_event(void **state) {
    (void)state;
    for_each_table(check_verdicts);
}

static void usages_and_common_give_their_series(void **state) {
    (void)state;
    static const enum series_id ids[] = {
        SERIES_ENGINE_VECTOR, SERIES_ENGINE_CTRL_CPU, SERIES_MEMORY_BANDWIDTH,
        SERIES_CLOCK_CORE,    SERIES_CLOCK_CORE_MAX,  SERIES_CORES,
        SERIES_POWER,         SERIES_UTILIZATION};
    // clang-format off
    static const struct {
        const char *family, *usages, *common;
        size_t chip;
        double values[COUNT_OF(ids)]; /* the stand-in's table gives 7 W and a load of 0 */
    } cases[] = {
        {"310P-duo", "310p_duo",            "310p_duo", 0, {0,  2,  51, 960e6, 1080e6, NO, 45.2, 0}},
        {"310P-duo", "310p_duo",            "310p_duo", 1, {0,  3,  51, 960e6, 1080e6, NO, NO,   0}},
        {"910A",     "910a",                "910b1",    0, {NO, 0,  0,  800e6, 1800e6, 24, 7,    0}},
        {"910B",     "910b1",               "910b1",    0, {0,  0,  0,  800e6, 1800e6, 24, 7,    0}},
        {"A3",       "a3_26.1.1_firstchip", "910b1",    0, {0,  7,  0,  800e6, 1800e6, 24, 7,    0}},
        {"A3",       "a3_26.1.1_firstchip", "910b1",    1, {NO, NO, NO, NO,    NO,     NO, NO,   0}},
        {"950",      "950",                 "950",      0, {0,  40, 3,  100e6, 1650e6, 32, 7,    0}},
    };
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample chip =
            npu_copy(npus_by_command(format(
                         "ascend=1 load=0 watts=7 family=%s smi.usages.file=%s smi.common.file=%s",
                         cases[i].family, capture("ascend/usages_%s.txt", cases[i].usages),
                         capture("ascend/common_%s.txt", cases[i].common))),
                     cases[i].chip);
        for (size_t at = 0; at < COUNT_OF(ids); at++)
            check_near(__FILE__, __LINE__, format("%s of case %zu", device_series[ids[at]].name, i),
                       reading_of(&chip, ids[at]), cases[i].values[at], 1e-3);
    }
}

static void maps_give_their_chips_and_dead_cards(void **state) {
    (void)state;
    static const struct {
        const char *name;
        struct smi_map map;
    } cases[] = {{"map_310_mcu", {4, 0}},
                 {"map_310p_duo", {8, 0}},
                 {"map_910a", {8, 0}},
                 {"map_950", {1, 0}},
                 {"map_a3_missing_card", {4, 1}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct smi_map map;
        const char *text = text_of(cases[i].name);
        assert_true(smi_parse_map(text, strlen(text), &map));
        assert_memory_equal(&map, &cases[i].map, sizeof map);
    }
}

static void a_healthy_chip_has_no_error_code(void **state) {
    (void)state;
    struct smi_details details;
    const char *text = text_of("health_910a");
    assert_int_equal(smi_parse_details(text, strlen(text), &details), STATUS_VALUE);
    assert_int_equal(details.error_codes.count, 0);
}

static void errors_are_reported_with_their_first_line_and_a_remedy(void **state) {
    (void)state;
    static const struct {
        const char *name;
        int status;
        const char *remedy;
    } cases[] = {{"error_init_8005", 187, "/dev/davinci"},
                 {"error_in_use_8020", 172, "another container holds the device"},
                 {"error_in_use_8020_long", 172, "another container holds the device"},
                 {"error_board_type_9005", 211, "Run on the host"},
                 {"error_missing_library", 127, "the loader's path"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = text_of(cases[i].name);
        const struct answer *answer =
            npus_by_command(format("smi.info.file=%s smi.status=%d",
                                   capture("ascend/%s.txt", cases[i].name), cases[i].status));
        assert_int_equal(answer->fault.kind, FAULT_BROKEN);
        assert_contains(answer->fault.why, text_cut(&text, '\n'));
        assert_contains(answer->fault.why, cases[i].remedy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_table_parses_to_its_expected_values),
        TEST(line_ends_blanks_and_text_after_the_table_change_nothing),
        TEST(every_table_gives_its_series),
        TEST(healthy_chips_give_state_0_and_no_event),
        TEST(usages_and_common_give_their_series),
        TEST(maps_give_their_chips_and_dead_cards),
        TEST(a_healthy_chip_has_no_error_code),
        TEST(errors_are_reported_with_their_first_line_and_a_remedy),
        TEST(a_table_that_is_cut_short_gives_nothing_false),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
