/* What accel-probe prints of parts and meters. */
#include "backends/backend.h"
#include "backends/probe/show.h"
#include "tests/support/test.h"

static char *shown(const struct sample *sample, const struct sample *before) {
    FILE *out = fopen(scratch("out"), "we");
    REQUIRE(out);
    settings.vendor = VENDOR_intel;
    settings.sysroot = scratch("root");
    show_sample(out, sample, before);
    fclose(out);
    return run("tr -s ' ' <%s", scratch("out"));
}

static void part_has_its_own_readings_and_names_its_processes(void **state) {
    (void)state;
    struct sample device = {.label = "0"};
    struct sample *tile = report_part(&device, "tile", 1, 0.5);
    report_value(tile, SERIES_UTILIZATION, 40);
    report_process(&device, tile, 10, 0x1p20, 40);
    report_process(&device, NULL, 11, 0x1p64, 2619);
    const char *out = shown(&device, NULL);
    sample_free(&device);
    assert_contains(out, "intel0_tile1: ok\n percent-utilization 40 %\n");
    assert_contains(out, " intel0_tile1 10 ? ? 1 MiB 40 % ");
    assert_contains(out, " intel0 11 ? ? - - ");
}

static void watts_come_from_energy_unless_the_counter_was_reset(void **state) {
    (void)state;
    struct sample before = {.time_ns = SECOND_NS}, now = {.time_ns = 3 * SECOND_NS};
    report_count(&before, SERIES_ENERGY, 100000000, 0);
    report_count(&now, SERIES_ENERGY, 400000000, 0);
    assert_contains(shown(&now, &before), " power-draw 150 W\n");
    now.readings[SERIES_ENERGY].count = 5;
    assert_lacks(shown(&now, &before), "power-draw");
}

static void an_allocation_shows_its_share_its_end_and_harmless_names(void **state) {
    (void)state;
    struct allocation given = {NO_PART, .share = 0.25, .job = "pod_1", .account = "生物 lab"};
    /* An escape, a control of C1, a stray byte, and a right-to-left override. */
    text_format(given.name, sizeof given.name, "a\033[2J\xc2\x9b\xff\xe2\x80%c", 0xae);
    struct allocation ended[] = {{NO_PART, .since_ms = 1000, .until_ms = 3500, .share = 1,
                                  .job = "slurm_2", .user = "jo.ann"},
                                 {NO_PART, .until_ms = 900, .share = 1, .job = "slurm_1"}};
    struct sample device = {.label = "0",
                            .listed_ms = 10500,
                            .allocation_count = 1,
                            .ended_count = 2,
                            .allocations = &given,
                            .ended = ended};
    assert_string_equal(
        shown(&device, NULL),
        "intel0: ok\n allocated 25 % of intel0 to pod_1 (user -, account 生物 lab, name "
        "a?[2J?????\?)\n"
        " ended intel0 to slurm_2 (user jo.ann, account -) for 2.5 s, until 7 s ago\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(part_has_its_own_readings_and_names_its_processes),
        TEST(watts_come_from_energy_unless_the_counter_was_reset),
        TEST(an_allocation_shows_its_share_its_end_and_harmless_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
