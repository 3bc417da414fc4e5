/* The intel backend through the system's real Level Zero loader, with a stand-in driver under it.
 */
#include "tests/support/intel_tree.h"

#define REAL_LOADER "Library=libze_loader.so.1"

static void use_driver(const char *path) {
    setenv("ZE_ENABLE_ALT_DRIVERS", path, 1);
    probe_open(VENDOR_intel, REAL_LOADER);
}

static void assert_same(const struct sample *got, const struct sample *direct) {
    assert_int_equal(got->state, STATE_OK);
    assert_memory_equal(got->info, direct->info, sizeof got->info);
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        assert_int_equal(got->readings[id].status, direct->readings[id].status);
        assert_near(reading_of(got, id), reading_of(direct, id), 0);
    }
}

/* `layer` is a variable that makes the loader put one between us and the driver. */
static void compare_with_the_stand_in(const char *layer) {
    const char *words = "clients=5000001";
    const struct sample *gpu = intel_second_read(words);
    REQUIRE(gpu->part_count == 2);
    struct sample direct = *gpu, direct_tile = gpu->parts[1];
    if (layer)
        setenv(layer, "1", 1);
    use_driver(absolute("build/sim/libze_stand_in_driver.so"));
    if (layer)
        unsetenv(layer);
    intel_read_at(100, words);
    gpu = intel_read_at(110, words);
    REQUIRE(gpu->part_count == 2);
    assert_reading(gpu, UTILIZATION, 50);
    assert_same(gpu, &direct);
    assert_same(&gpu->parts[1], &direct_tile);
}

static void every_reading_comes_through_the_real_loader(void **state) {
    (void)state;
    compare_with_the_stand_in(NULL);
}

static void every_reading_comes_through_when_it_wraps_the_handles(void **state) {
    (void)state;
    compare_with_the_stand_in("ZE_ENABLE_LOADER_INTERCEPT");
}

static void every_call_passes_its_validation_layer(void **state) {
    (void)state;
    setenv("ZE_ENABLE_PARAMETER_VALIDATION", "1", 1);
    compare_with_the_stand_in("ZE_ENABLE_VALIDATION_LAYER");
}

static void the_real_loader_without_a_driver_leaves_sysfs(void **state) {
    (void)state;
    use_driver("/nonexistent/driver.so");
    const struct answer *answer = probe_read();
    assert_int_equal(answer->fault.kind, FAULT_ABSENT);
    assert_contains(answer->fault.why, "no driver has a GPU");
    intel_card(0, "i915", INTEL_BUS);
    intel_files(0, ".", "gt_act_freq_mhz=350");
    assert_reading(probe_sample(0), CLOCK_CORE, 350e6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_reading_comes_through_the_real_loader),
        TEST(every_reading_comes_through_when_it_wraps_the_handles),
        TEST(every_call_passes_its_validation_layer),
        TEST(the_real_loader_without_a_driver_leaves_sysfs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
