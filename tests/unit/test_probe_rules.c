/* How verify judges two figures, and what record takes out of a file. */
#include "backends/probe/record/scrub.h"
#include "backends/probe/verify/compare.h"
#include "tests/support/test.h"

static void moving_figure_is_neither_blamed_nor_passed(void **state) {
    (void)state;
    static const struct {
        double ours[ROUNDS + 1], theirs[ROUNDS];
        enum agreement agreement;
    } cases[] = {
        {{50, 50, 50, 50}, {60, 40, 99}, AGREEMENT_AGREES},
        {{0, 30, 60, 90}, {25, 55, 65}, AGREEMENT_AGREES},
        {{50, 50, 50, 50}, {61, 61, 61}, AGREEMENT_DIFFERS},
        {{0, 20, 0, 20}, {100, 60, 80}, AGREEMENT_DIFFERS},
        {{0, 100, 0, 100}, {50, 50, 50}, AGREEMENT_UNSTEADY},
        {{50, 50, 50, 50}, {50, 90, 90}, AGREEMENT_UNSTEADY},
        {{NAN, 50, NAN, NAN}, {50, NAN, NAN}, AGREEMENT_AGREES},
        {{NAN, NAN, NAN, NAN}, {0, 0, 0}, AGREEMENT_ONLY_THEIRS},
        {{0, 0, 0, 0}, {NAN, NAN, NAN}, AGREEMENT_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(
            compare_rounds(SERIES_UTILIZATION, cases[i].ours, cases[i].theirs).agreement,
            cases[i].agreement);
}

static enum agreement watched(const double watts[4], const uint64_t joules[4]) {
    struct energy_watch watch = {0};
    for (size_t i = 0; i < 4; i++) {
        struct sample sample = {.time_ns = i * SECOND_NS};
        sample.readings[SERIES_POWER] = (struct reading){STATUS_VALUE, .value = watts[i]};
        sample.readings[SERIES_ENERGY] =
            (struct reading){STATUS_COUNT, .count = joules[i] * 1000000};
        energy_watch_add(&watch, &sample);
    }
    return energy_watch_compare(&watch).agreement;
}

static void energy_is_judged_across_a_restart_of_the_counter_and_a_burst(void **state) {
    (void)state;
    const double steady[] = {100, 100, 100, 100}, burst[] = {100, 600, 100, 100},
                 none[] = {NAN, NAN, NAN, NAN};
    assert_int_equal(watched(steady, (uint64_t[]){900, 1000, 50, 150}), AGREEMENT_AGREES);
    assert_int_equal(watched(steady, (uint64_t[]){0, 120, 240, 360}), AGREEMENT_DIFFERS);
    assert_int_equal(watched(burst, (uint64_t[]){0, 500, 1000, 1500}), AGREEMENT_UNSTEADY);
    assert_int_equal(watched(none, (uint64_t[]){0, 100, 200, 300}), AGREEMENT_NONE);
}

static void identifiers_are_replaced_in_their_own_shape(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"sys/tt_asic_id", "00A1B2C3D4E5F607\n", "0000000000000001\n"},
        {"sys/info/serial_number", "0xdeadbeef\n", "0x00000002\n"},
        {"sys/unique_id", "00A1B2C3D4E5F607\n", "0000000000000001\n"},
        {"sys/unique_id", "0000000000000000\n", "0000000000000000\n"},
        {"sys/serial_number", "\n", "\n"},
        {"sys/serial_number", "unknown\n", "unknown\n"},
        {"sys/properties", "hive_id 0\nunique_id 98765\nsimd_count 1216",
         "hive_id 0\nunique_id 00003\nsimd_count 1216"},
        {"proc/driver/information", "GPU UUID: \tab-cd\n", "GPU UUID: \t00-04\n"},
        {"sys/kernel/debug/nvmap/iovmm/clients", "user  my model 7  12  34K\nsplit\ntotal   34K\n",
         "CLIENT                        PROCESS      PID        SIZE\n"
         "user                          command  12  34K\ntotal   34K\n"},
    };
    scrub_begin();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer content = {0};
        buffer_add(&content, cases[i][1]);
        scrub_file(cases[i][0], &content);
        assert_string_equal(content.bytes, cases[i][2]);
        buffer_free(&content);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(moving_figure_is_neither_blamed_nor_passed),
        TEST(energy_is_judged_across_a_restart_of_the_counter_and_a_burst),
        TEST(identifiers_are_replaced_in_their_own_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
