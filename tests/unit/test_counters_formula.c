/* Telling counts from ratios by a counter's definition. */
#include "backends/amd_counters/formula.h"
#include "tests/support/test.h"

static const char *read_expression(const char *expression, struct formula *formula) {
    struct sdk_counter_info counters[] = {
        {.name = "IT", .block = "", .expression = expression},
        {.name = "A", .block = "TA", .expression = ""},
        {.name = "B", .block = "TA", .expression = ""},
        {.name = "CLOCK", .block = "GRBM", .expression = ""},
        {.name = "SQ_LEVEL_WAVES", .block = "SQ", .expression = ""},
        {.name = "RATIO", .block = "", .expression = "A/B"},
        {.name = "CU_NUM", .block = "", .expression = "simd_count/simd_per_cu"},
    };
    return formula_read(&(struct catalogue){COUNT_OF(counters), counters}, counters, formula);
}

static void expression_gives_terms_power_and_merge(void **state) {
    (void)state;
    static const struct {
        const char *expression;
        size_t terms;
        int time_power;
        enum merge merge;
    } cases[] = {
        {"A", 1, 1, MERGE_SUM},
        {"CLOCK*2", 1, 1, MERGE_MAX},
        {"(A*32 + (B - A)*64)/1024", 2, 1, MERGE_SUM},
        {"100*A/(A+B)", 2, 0, MERGE_MEAN},
        {"100 - RATIO*0.5", 2, 0, MERGE_MEAN},
        {"A/RATIO", 2, 1, MERGE_SUM},
        {"A/B*CLOCK/CU_NUM", 3, 1, MERGE_SUM},
        {"A/reduce(CLOCK,max)", 2, 0, MERGE_SUM},
        {"reduce(A, sum, [DIMENSION_XCC])", 1, 1, MERGE_SUM},
        {"select(A, [DIMENSION_XCC=[0]])", 1, 1, MERGE_SUM},
        {"1/reduce(A,sum)", 1, -1, MERGE_MEAN},
        {"reduce(accumulate(SQ_LEVEL_WAVES, HIGH_RES),sum)/reduce(CLOCK,max)", 2, 0, MERGE_MEAN},
        {"CU_NUM", 0, 0, MERGE_MEAN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct formula formula;
        assert_null(read_expression(cases[i].expression, &formula));
        assert_int_equal(formula.term_count, cases[i].terms);
        assert_int_equal(formula.time_power, cases[i].time_power);
        assert_int_equal(formula.merge, cases[i].merge);
    }
}

static void unsound_definitions_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"IT+1", "cannot be read"},  {"(A", "cannot be read"},
        {"A)", "cannot be read"},    {"A^2", "cannot be read"},
        {"A+C", "lacks one of its"}, {"reduce(SQ_LEVEL_WAVES,sum)", "a level counter"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct formula formula;
        const char *why = read_expression(cases[i][0], &formula);
        REQUIRE(why);
        assert_contains(why, cases[i][1]);
    }
}

static struct catalogue real_catalogue(const char *arch) {
    static struct sdk_counter_info counters[1024];
    struct catalogue catalogue = {0, counters};
    for (char *rest =
             run("grep '^%s' %s | cut -f 2,3,5", arch, capture("amd/perfmon/counters.tsv"));
         *rest;) {
        char *row = text_cut(&rest, '\n');
        struct sdk_counter_info *counter = &counters[catalogue.count++];
        counter->name = text_cut(&row, '\t');
        counter->block = text_cut(&row, '\t');
        counter->expression = row;
    }
    return catalogue;
}

static void every_real_definition_is_a_count_or_a_ratio(void **state) {
    (void)state;
    static const char *const archs[] = {"gfx906", "gfx908",  "gfx90a",  "gfx942",
                                        "gfx950", "gfx1030", "gfx1100", "gfx1201"};
    static const char counts[] = " FETCH_SIZE WRITE_SIZE MfmaFlops TOTAL_64_OPS TCC_HIT_sum ",
                      ratios[] = " GPU_UTIL MfmaUtil OccupancyPercent VmemLatency BANDWIDTH_EA ";
    for (size_t a = 0; a < COUNT_OF(archs); a++) {
        struct catalogue catalogue = real_catalogue(archs[a]);
        REQUIRE(catalogue.count > 50);
        for (size_t i = 0; i < catalogue.count; i++) {
            struct formula formula;
            const char *name = catalogue.at[i].name, *word = format(" %s ", name);
            const char *why = formula_read(&catalogue, &catalogue.at[i], &formula);
            if (why && !(*catalogue.at[i].block && text_starts(why, "a level counter")))
                fail_msg("%s on %s: %s", name, archs[a], why);
            /* This one divides a count by two others. */
            int least = strcmp(name, "ALUStalledByLDS") == 0 ? -1 : strstr(counts, word) != NULL;
            if (!why && (formula.time_power < least || formula.time_power > !strstr(ratios, word)))
                fail_msg("%s on %s has power %d: %s", name, archs[a], formula.time_power,
                         catalogue.at[i].expression);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(expression_gives_terms_power_and_merge),
        TEST(unsound_definitions_are_refused),
        TEST(every_real_definition_is_a_count_or_a_ratio),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
