/* Random requests, judged by a checker that knows nothing of the planner. */
#include "backends/amd_counters/plan/plan.h"
#include "tests/sim/plan_check.h"
#include "tests/support/test.h"

#define ROUNDS 200
#define MAX_LINES 24

static const struct {
    const char *prefix;
    unsigned slots;
} kinds[] = {{"SQ", 8},  {"TA", 2},  {"TD", 2},   {"TCP", 4}, {"TCC", 4}, {"TCA", 4},
             {"CPC", 2}, {"CPF", 2}, {"GRBM", 2}, {"SPI", 6}, {"GDS", 4}, {"SQC", 8}};

struct input {
    size_t count;
    char lines[MAX_LINES][2048];
};

static struct input input;

static void add_name(char *line, const char *prefix, uint64_t number, const char *ending) {
    size_t length = strlen(line);
    REQUIRE(text_format(line + length, sizeof *input.lines - length, " %s_E%u%s", prefix,
                        (unsigned)number, ending));
}

static char *shuffled(uint64_t *seed) {
    const char *order[MAX_LINES];
    struct buffer text = {0};
    for (size_t i = 0; i < input.count; i++) {
        size_t other = random_below(seed, i + 1);
        order[i] = input.lines[i];
        order[i] = order[other];
        order[other] = input.lines[i];
    }
    for (size_t i = 0; i < input.count; i++) {
        buffer_add(&text, "pmc:");
        buffer_add(&text, order[i]);
        buffer_add(&text, "\n");
    }
    char *copy = format("%s", text.bytes);
    buffer_free(&text);
    return copy;
}

static char *planned(const char *text, struct plan *plan) {
    struct pmc pmc = {0};
    pmc_parse(&pmc, "input", format("%s", text), strlen(text));
    REQUIRE(plan_make(plan, &pmc, arch_find("mi200"), ALL_BLOCKS));
    char *copy = format("%s", plan->text.bytes);
    buffer_free(&plan->text);
    pmc_free(&pmc);
    return copy;
}

static void draw_any_lines(uint64_t *seed) {
    static const char *const endings[] = {"", "_sum", "[0]", "[1]", "_LEVEL_sum"};
    uint64_t events = 1 + random_below(seed, 30), kind_count = 1 + random_below(seed, 12);
    input = (struct input){.count = 1 + random_below(seed, MAX_LINES)};
    for (size_t i = 0; i < input.count; i++)
        for (uint64_t words = 1 + random_below(seed, 10); words--;) {
            size_t kind = random_below(seed, kind_count);
            const char *ending = kind == 1 || kind == 4 ? endings[random_below(seed, 5)] : "";
            uint64_t event = random_below(seed, events);
            if (kind == 0 && random_below(seed, 6) == 0)
                ending = event % 2 ? " SQ_ACCUM_PREV" : " SQ_ACCUM_PREV_HIRES";
            add_name(input.lines[i], kinds[kind].prefix, event, ending);
        }
}

static void every_plan_is_complete_within_limits_and_shortest(void **state) {
    (void)state;
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t seed = round;
        struct plan plan;
        draw_any_lines(&seed);
        const char *text = shuffled(&seed), *output = planned(text, &plan);
        struct verdict verdict = plan_check(text, output);
        if (*verdict.fault || verdict.passes != verdict.bound)
            fail_msg("seed %d: %s\n%s\n%s", (int)round, verdict.fault, text, output);
        assert_int_equal(plan.passes, verdict.passes);
        assert_int_equal(plan.bound, verdict.bound);
        assert_string_equal(planned(shuffled(&seed), &plan), output);
    }
}

/* Each line fits in a pass, and fills one block, so no plan is shorter than the lines. */
static void lines_that_cost_no_pass_stay_whole(void **state) {
    (void)state;
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t seed = round, full = random_below(&seed, 11), event = 0;
        input = (struct input){.count = 1 + random_below(&seed, 8)};
        for (size_t i = 0; i < input.count; i++)
            for (size_t kind = 0; kind < 11; kind++)
                for (uint64_t n = kind == full ? kinds[kind].slots
                                               : random_below(&seed, kinds[kind].slots + 1);
                     n--;)
                    add_name(input.lines[i], kinds[kind].prefix, event++ * 7919 % 1000, "");
        struct plan plan;
        char *output = planned(shuffled(&seed), &plan);
        assert_int_equal(plan.whole_lines, input.count);
        for (size_t pass = 0; pass < input.count; pass++) {
            const char *line = text_cut(&output, '\n');
            size_t matches = 0;
            for (size_t i = 0; i < input.count; i++)
                matches += !*plan_check(format("pmc:%s", input.lines[i]), line).fault;
            assert_int_equal(matches, 1);
        }
    }
}

static void checker_finds_each_kind_of_bad_plan(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"pmc: TA_A TA_B", "pmc: TA_A", "TA_B is missing"},
        {"pmc: TA_A", "pmc: TA_A TA_B", "TA_B was not asked for"},
        {"pmc: TA_A TA_B TA_C", "pmc: TA_A TA_B TA_C", "pass 1 is empty or over"},
        {"pmc: TA_A", "pmc: TA_A\npmc:", "pass 2 is empty or over"},
        {"pmc: TA_A", "pmc: TA_A TA_A", "collected twice"},
        {"pmc: TA_A_sum TA_A[0] TA_B", "pmc: TA_A_sum\npmc: TA_B TA_A[0]", "collected twice"},
        {"pmc: SQ_B SQ_A SQ_ACCUM_PREV", "pmc: SQ_A SQ_B SQ_ACCUM_PREV", "not asked for"},
        {"pmc: SQ_A SQ_ACCUM_PREV SQ_B SQ_ACCUM_PREV", "pmc: SQ_A SQ_ACCUM_PREV SQ_B SQ_ACCUM_PREV",
         "over a limit"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct verdict verdict = plan_check(cases[i][0], cases[i][1]);
        assert_contains(verdict.fault, cases[i][2]);
    }
}

static void damaged_files_give_a_plan_or_an_error(void **state) {
    (void)state;
    static const char bytes[] = "[]:#_, \n\r\xef\xc2"
                                "9Sa";
    size_t refused = 0;
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t seed = round;
        draw_any_lines(&seed);
        char *text = shuffled(&seed);
        size_t size = strlen(text);
        text[random_below(&seed, size)] = bytes[random_below(&seed, sizeof bytes)];
        struct pmc pmc = {0};
        struct plan plan;
        pmc_parse(&pmc, "input", text, size);
        if (!plan_make(&plan, &pmc, arch_find("mi50"), ALL_BLOCKS)) {
            REQUIRE(text_starts(pmc.errors.bytes, "input:"));
            refused++;
        }
        plan_free(&plan);
        pmc_free(&pmc);
    }
    assert_in_range(refused, 1, ROUNDS - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_plan_is_complete_within_limits_and_shortest),
        TEST(lines_that_cost_no_pass_stay_whole),
        TEST(checker_finds_each_kind_of_bad_plan),
        TEST(damaged_files_give_a_plan_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
