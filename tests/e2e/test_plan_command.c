/* accel-probe plan, as a user runs it. */
#include "tests/sim/plan_check.h"
#include "tests/support/test.h"

#define NO_FILTERS "\ngpu:\nrange:\nkernel:\n"

static char *said;

static char *plan(const char *arguments) {
    char *output = try_run("cd %s && %s plan %s 2>stderr", scratch("."),
                           absolute("build/accel-probe"), arguments);
    said = read_file(scratch("stderr"));
    return output;
}

static char *plan_text(const char *options, const char *text) {
    write_file(scratch("in.txt"), "%s", text);
    return plan(format("%s in.txt", options));
}

static size_t pass_of(const char *output, const char *counter) {
    const char *found = strstr(output, counter);
    REQUIRE(found);
    return occurrences(format("%.*s", (int)(found - output), output), "\n");
}

static void real_inputs_pack_into_the_lower_bound(void **state) {
    (void)state;
    static const struct {
        const char *folder, *arch;
        size_t passes;
    } cases[] = {{"vega10", "vega10", 16},         {"mi50", "mi50", 16},
                 {"mi100", "mi100", 16},           {"mi200", "mi200", 16},
                 {"roofline", "mi200", 3},         {"recorded/MI200", "gfx90a", 14},
                 {"recorded/MI350", "gfx950", 13}, {"recorded/MI300X_A1", "mi300", 14}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *folder = capture("amd/perfmon/%s", cases[i].folder);
        const char *output = plan(format("--arch %s %s", cases[i].arch, folder));
        struct verdict verdict = plan_check(run("awk 1 %s/*.txt", folder), output);
        assert_string_equal(verdict.fault, "");
        assert_int_equal(verdict.passes, cases[i].passes);
        assert_int_equal(verdict.bound, cases[i].passes);
        assert_contains(said,
                        format("in %zu passes (lower bound %zu)", verdict.passes, verdict.bound));
        assert_string_equal(plan(format("--arch %s $(ls -r %s/*.txt)", cases[i].arch, folder)),
                            output);
    }
}

static void real_ratios_share_a_pass(void **state) {
    (void)state;
    static const char *const archs[] = {"mi50", "mi100", "mi200"};
    static const char *const ratios[][2] = {{"TCC_EA_RDREQ_LEVEL_sum", "TCC_EA_RDREQ_sum"},
                                            {"TCC_EA_WRREQ_LEVEL_sum", "TCC_EA_WRREQ_sum"},
                                            {"TCC_EA_WRREQ_64B_sum", "TCC_EA_WRREQ_sum"},
                                            {"TCC_HIT_sum", "TCC_MISS_sum"},
                                            {"SQ_INST_LEVEL_VMEM ", "SQ_INSTS_VMEM "}};
    for (size_t a = 0; a < COUNT_OF(archs); a++) {
        const char *output =
            plan(format("--arch %s %s", archs[a], capture("amd/perfmon/%s", archs[a])));
        for (size_t i = 0; i < COUNT_OF(ratios); i++)
            assert_int_equal(pass_of(output, ratios[i][0]), pass_of(output, ratios[i][1]));
    }
}

static void files_are_read_as_people_keep_them(void **state) {
    (void)state;
    static const char *const texts[] = {
        "pmc: SQ_WAVES TCC_HIT[1]",
        "\xef\xbb\xbfpmc: SQ_WAVES TCC_HIT[1]\r\n\r\ngpu: \r\nrange:\r\nkernels:\r\n",
        "# waves\r\tpmc :\tSQ_WAVES\t# pmc: TA_NOT\rPMC:TCC_HIT[01]\r",
        "pmc:\npmc: TCC_HIT[1],\xc2\xa0SQ_WAVES, SQ_WAVES\n\npmc: TCC_HIT[1]  \n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_string_equal(plan_text("--arch MI50", texts[i]),
                            "pmc: SQ_WAVES TCC_HIT[1]\n" NO_FILTERS);
}

static void passes_follow_the_hardware(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"pmc: TA_A[0] TA_A[15] TA_A_sum TA_A TA_A_max TA_B TCA_CYCLE_sum",
         "pmc: TA_A TA_A[0] TA_A[15] TA_A_max TA_A_sum TA_B TCA_CYCLE_sum\n"},
        {"pmc: SPI_A SPI_B SPI_C SPI_D SPI_E SPI_F", "pmc: SPI_A SPI_B SPI_C SPI_D SPI_E SPI_F\n"},
        {"pmc: SQ_A SQ_B SQ_C SQ_D SQ_E\npmc: SQC_A SQC_B SQC_C SQC_D",
         "pmc: SQ_A SQ_B SQ_C SQ_D SQ_E\npmc: SQC_A SQC_B SQC_C SQC_D\n"},
        {"pmc: SQ_L SQ_ACCUM_PREV\npmc: SQ_L SQ_Z SQ_A TA_A\npmc: SQ_L SQ_ACCUM_PREV",
         "pmc: SQ_A SQ_L SQ_ACCUM_PREV SQ_Z TA_A\n"},
        {"pmc: SQ_L SQ_ACCUM_PREV_HIRES\npmc: SQ_L SQ_ACCUM_PREV",
         "pmc: SQ_L SQ_ACCUM_PREV\npmc: SQ_L SQ_ACCUM_PREV_HIRES\n"},
        {"pmc: SQ_A SQ_B SQ_C SQ_D SQ_E SQ_F SQ_G SQ_L SQ_ACCUM_PREV",
         "pmc: SQ_L SQ_ACCUM_PREV\npmc: SQ_A SQ_B SQ_C SQ_D SQ_E SQ_F SQ_G\n"},
        /* Whole lines would take three passes. */
        {"pmc: TCP_A TCP_B TCP_C\npmc: TCP_D TCP_E TCP_F\npmc: TCP_G TCP_H",
         "pmc: TCP_A TCP_B TCP_C TCP_F\npmc: TCP_D TCP_E TCP_G TCP_H\n"},
        {"pmc: TA_A_LEVEL TA_B\npmc: TA_A TA_C", "pmc: TA_A TA_C\npmc: TA_A_LEVEL TA_B\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(plan_text("--arch gfx90a", cases[i][0]),
                            format("%s" NO_FILTERS, cases[i][1]));
}

static void each_architecture_has_its_channels(void **state) {
    (void)state;
    static const struct {
        const char *names;
        int channels;
    } cases[] = {{"gfx900 vega10 gfx906 mi50", 16},
                 {"gfx908 mi100 gfx90a mi200", 32},
                 {"gfx940 gfx941 gfx942 mi300 gfx950", 128}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (char *names = format("%s", cases[i].names); *names;) {
            const char *option = format("--arch %s", text_cut(&names, ' '));
            for (int over = 0; over < 2; over++) {
                plan_text(option, format("pmc: TCC_HIT[%d]", cases[i].channels - 1 + over));
                assert_int_equal(run_status, over);
            }
        }
}

static void filters_are_carried_over(void **state) {
    (void)state;
    assert_string_equal(
        plan_text("--arch mi50", "kernel: ns::gemm copy \ngpu: 0, 1\npmc: TA_A\nrange: 1:4\ngpu:"),
        "pmc: TA_A\n\ngpu: 0, 1\nrange: 1:4\nkernel: ns::gemm copy\n");
}

static void blocks_keeps_sums_and_channels_and_counts_the_rest(void **state) {
    (void)state;
    const char *text = "pmc: SQC_A SQ_L SQ_ACCUM_PREV TCC_A_sum TCC_B[3] TA_A TA_A";
    assert_string_equal(plan_text("--arch mi50 --blocks tcc", text),
                        "pmc: TCC_A_sum TCC_B[3]\n" NO_FILTERS);
    assert_contains(said, "left out 4 counters");
    assert_string_equal(plan_text("--arch mi50 --blocks SQ,ta", text),
                        "pmc: SQC_A SQ_L SQ_ACCUM_PREV TA_A\n" NO_FILTERS);
    assert_string_equal(plan_text("--arch mi50 --blocks GDS", text), "");
    assert_int_equal(run_status, 1);
}

static void derived_counter_has_a_pass_of_its_own_and_a_note(void **state) {
    (void)state;
    const char *text = "pmc: WRITE_SIZE SQ_A L2CacheHit\npmc: TA_A WRITE_SIZE\npmc: L2CacheHit";
    assert_string_equal(plan_text("--arch gfx90a", text),
                        "pmc: SQ_A TA_A\npmc: L2CacheHit\npmc: WRITE_SIZE\n" NO_FILTERS);
    assert_int_equal(run_status, 0);
    assert_int_equal(occurrences(said, "WRITE_SIZE has a pass of its own"), 1);
    assert_contains(said, "4 counters in 3 passes (lower bound 1); 1 of 3 lines whole");
    assert_string_equal(plan_text("--arch gfx90a --blocks TA", text), "pmc: TA_A\n" NO_FILTERS);
    assert_string_equal(plan_text("--arch gfx90a", "pmc: VALUBusy"), "pmc: VALUBusy\n" NO_FILTERS);
}

static void our_own_sets_are_planned_with_every_name(void **state) {
    (void)state;
    static const char names[] = "grep -h ^pmc: %s | tr ' ' '\\n' | sort -u";
    plan(format("--arch gfx90a %s >plan", absolute("conf/counters")));
    assert_int_equal(run_status, 0);
    assert_string_equal(run(names, scratch("plan")), run(names, "conf/counters/*.txt"));
}

static void device_qualifier_is_kept(void **state) {
    (void)state;
    assert_string_equal(
        plan_text("--arch gfx90a",
                  "pmc: TA_A:device=2 TA_B[1]:device=0\npmc: TA_A:device=0 TA_A:device=2"),
        "pmc: TA_A:device=0 TA_A:device=2 TA_B[1]:device=0\n" NO_FILTERS);
}

static void yaml_and_json_get_one_message(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"# mine\n\njobs:\n  - pmc: [SQ_A]\n  - pmc:\n    - TA_A\n", "YAML"},
        {"---\njobs:\n- pmc: [SQ_A]\n", "YAML"},
        {"\xef\xbb\xbf{\n \"jobs\": [\n  {\"pmc\": [\"SQ_A\"]}\n ]\n}\n", "JSON"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(plan_text("--arch gfx90a", cases[i][0]), "");
        assert_int_equal(run_status, 1);
        assert_contains(said, format("in.txt: this is rocprofv3's %s format", cases[i][1]));
        assert_contains(said, "give a text file");
        assert_int_equal(occurrences(said, "\n"), 1);
    }
}

static void folder_is_only_read_and_other_files_are_named(void **state) {
    (void)state;
    write_file(scratch("set/b.txt"), "pmc: TA_B");
    write_file(scratch("set/a.txt"), "pmc: TA_A");
    write_file(scratch("set/a.txt~"), "pmc: TA_OLD");
    assert_string_equal(plan("--arch mi50 set/"), "pmc: TA_A TA_B\n" NO_FILTERS);
    assert_contains(said, "set/a.txt~: not read");
    assert_string_equal(run("cd %s && ls -A . set", scratch(".")),
                        ".:\nset\nstderr\n\nset:\na.txt\na.txt~\nb.txt\n");
}

static void bad_input_is_refused_with_file_line_and_counter(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"pmc: FETCH_SIZE[1]", "FETCH_SIZE[1]: FETCH_SIZE belongs to no known block"},
        {"pmc: SQ_A:device=", "\"SQ_A:device=\" is not a counter"},
        {"pmc: SQ_A:gpu=1", "\"SQ_A:gpu=1\" is not a counter"},
        {"pmc: sq_waves", "sq_waves is no event"},
        {"pmc: TCC_HIT[20]", "TCC_HIT[20]: the last TCC channel of gfx906 is 15"},
        {"pmc: TCC_HIT_sum[2]", "TCC_HIT_sum[2]: TCC_HIT_sum covers every channel"},
        {"pmc: TCC_HIT[-1]", "\"TCC_HIT[-1]\" is not a counter"},
        {"pmc: TCC_HIT[1", "\"TCC_HIT[1\" is not a counter"},
        {"pmc: TCC_HIT[4294967296]", "\"TCC_HIT[4294967296]\" is not a counter"},
        {"pmc: SQ_ACCUM_PREV_HIRES SQ_L", "SQ_ACCUM_PREV_HIRES has nothing before it"},
        {"pmc: TA_A SQ_ACCUM_PREV", "SQ_ACCUM_PREV cannot add up TA_A"},
        {"pmc: SQ_L SQ_ACCUM_PREV SQ_ACCUM_PREV", "SQ_ACCUM_PREV cannot add up SQ_ACCUM_PREV"},
        {"pmc: SQ_A SQ_L_ACCUM", "SQ_L_ACCUM cannot add up SQ_A"},
        {"SQ_WAVES \033[2J", "\"SQ_WAVES ?[2J\": a line starts with pmc:"},
        {"gpu: 1", "\"gpu: 1\" contradicts the earlier \"0\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(
            plan_text("--arch mi50", format("gpu: 0\r\npmc: SQ_OK\r\n%s\r\n", cases[i][0])), "");
        assert_int_equal(run_status, 1);
        assert_contains(said, format("in.txt:3: %s", cases[i][1]));
    }
}

static void unusable_files_and_wrong_usage_say_why(void **state) {
    (void)state;
    static const struct {
        const char *arguments, *why;
        int status;
    } cases[] = {
        {"--arch gfx1100 ok.txt", "no architecture \"gfx1100\"; there are gfx900", 2},
        {"--arch mi50 --blocks sq,l2 ok.txt", "no block \"l2\"; there are SQ", 2},
        {"ok.txt", "name the GPU with --arch", 2},
        {"--arch mi50", "name a pmc: file", 2},
        {"--arch mi50 ok.txt none.txt", "none.txt: cannot read it: No such file", 1},
        {"--arch mi50 /dev/null", "no counters to plan", 1},
        {"--arch mi50 /dev/zero", "File too large", 1},
        {"--arch mi50 wide.txt", "wide.txt: this is UTF-16", 1},
        {"--arch mi50 other", "other: this folder has no *.txt file", 1},
        {"--arch mi50 many.txt", "more than 1024 events", 1},
        {"--arch mi50 ok.txt >/dev/full", "cannot write the plan", 1},
    };
    write_file(scratch("ok.txt"), "pmc: SQ_WAVES");
    write_file(scratch("other/notes.md"), "pmc: SQ_WAVES");
    write_bytes(scratch("wide.txt"), "\xff\xfep\0m\0c\0", 8);
    try_run("seq -f 'pmc: SQ_E%%g' 1025 >%s", scratch("many.txt"));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(plan(cases[i].arguments), "");
        assert_int_equal(run_status, cases[i].status);
        assert_contains(said, cases[i].why);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(real_inputs_pack_into_the_lower_bound),
        TEST(real_ratios_share_a_pass),
        TEST(files_are_read_as_people_keep_them),
        TEST(passes_follow_the_hardware),
        TEST(each_architecture_has_its_channels),
        TEST(filters_are_carried_over),
        TEST(blocks_keeps_sums_and_channels_and_counts_the_rest),
        TEST(derived_counter_has_a_pass_of_its_own_and_a_note),
        TEST(our_own_sets_are_planned_with_every_name),
        TEST(device_qualifier_is_kept),
        TEST(yaml_and_json_get_one_message),
        TEST(folder_is_only_read_and_other_files_are_named),
        TEST(bad_input_is_refused_with_file_line_and_counter),
        TEST(unusable_files_and_wrong_usage_say_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
