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

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(part_has_its_own_readings_and_names_its_processes),
        TEST(watts_come_from_energy_unless_the_counter_was_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
