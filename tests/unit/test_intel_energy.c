/* Which meter the intel backend takes a GPU's energy from. */
#include "tests/support/intel_tree.h"

#define PACKAGE_UJ (200 * 110 * 1e6)
#define HWMON "device/hwmon/hwmon3"

static void the_card_comes_before_the_package_and_that_before_the_tiles(void **state) {
    (void)state;
    static const struct {
        const char *domains;
        double share;
    } cases[] = {
        {"card,package,tiles", 1.1}, {"package,tiles", 1}, {"unknown,tiles", 1}, {"tiles", 0.9}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct sample *gpu =
            intel_second_read(format("watts=200 domains=%s", cases[i].domains));
        assert_reading(gpu, ENERGY, cases[i].share * PACKAGE_UJ);
        assert_reading(&gpu->parts[0], ENERGY, 0.5 * PACKAGE_UJ);
    }
}

static void the_memorys_domain_never_stands_in_for_the_gpu(void **state) {
    (void)state;
    assert_status(intel_second_read("domains=none"), ENERGY, UNSUPPORTED);
}

static void a_chosen_meter_that_fails_is_not_replaced(void **state) {
    (void)state;
    uint32_t basis = intel_second_read("domains=card,package")->readings[SERIES_ENERGY].basis;
    for (int i = 0; i < 10; i++)
        assert_status(intel_read_at(120 + i, "dead=1"), ENERGY, FAILED);
    const struct sample *gpu = intel_read_at(200, "watts=10");
    assert_reading(gpu, ENERGY, 1.1 * 10 * 200 * 1e6);
    assert_int_equal(gpu->readings[SERIES_ENERGY].basis, basis);
}

static void a_wrapped_counter_stays_the_meter(void **state) {
    (void)state;
    const char *words = "domains=card,package watts=200";
    uint32_t basis = intel_second_read(words)->readings[SERIES_ENERGY].basis;
    const struct sample *gpu = intel_read_at(1, words);
    assert_reading(gpu, ENERGY, 220e6);
    assert_int_equal(gpu->readings[SERIES_ENERGY].basis, basis);
}

static void a_meter_that_fails_at_first_is_waited_for_but_not_for_ever(void **state) {
    (void)state;
    const char *dead = "domains=card,package watts=200 dead=1";
    assert_status(intel_second_read(dead), ENERGY, FAILED);
    const struct sample *gpu = intel_read_at(110, "watts=200");
    assert_reading(gpu, ENERGY, 1.1 * PACKAGE_UJ);
    uint32_t of_card = gpu->readings[SERIES_ENERGY].basis;

    intel_second_read(dead);
    intel_read_at(110, dead);
    assert_reading(intel_read_at(110, dead), ENERGY, PACKAGE_UJ);
    gpu = intel_read_at(110, "watts=200");
    assert_reading(gpu, ENERGY, PACKAGE_UJ);
    assert_int_not_equal(gpu->readings[SERIES_ENERGY].basis, of_card);
}

static void hwmon_comes_before_level_zero_for_the_same_domain(void **state) {
    (void)state;
    intel_card(0, "xe", INTEL_BUS);
    intel_files(0, HWMON, "name=xe energy1_input=7000 energy2_input=6000");
    assert_reading(intel_second_read("domains=card,package"), ENERGY, 7000);
    intel_files(0, HWMON, "energy1_input=0");
    assert_reading(intel_second_read("domains=card,package watts=200"), ENERGY, 1.1 * PACKAGE_UJ);
    assert_reading(intel_second_read("domains=package"), ENERGY, 6000);
}

static void a_sum_of_tiles_needs_all_of_them(void **state) {
    (void)state;
    intel_card(0, "i915", INTEL_BUS);
    intel_files(0, "device/hwmon",
                "hwmon4/name=i915_gt0 hwmon4/energy1_input=500 hwmon5/name=i915_gt1 "
                "hwmon5/energy1_input=30");
    intel_files(0, "gt", "gt0/rps_act_freq_mhz=900 gt1/rps_act_freq_mhz=700");
    probe_open(VENDOR_intel, NO_LOADER);
    const struct sample *gpu = probe_sample(0);
    REQUIRE(gpu->part_count == 2);
    assert_reading(gpu, ENERGY, 530);
    assert_reading(&gpu->parts[1], ENERGY, 30);
    intel_files(0, "device/hwmon", "hwmon5/energy1_input=garbage");
    assert_status(probe_sample(0), ENERGY, FAILED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_card_comes_before_the_package_and_that_before_the_tiles),
        TEST(the_memorys_domain_never_stands_in_for_the_gpu),
        TEST(a_chosen_meter_that_fails_is_not_replaced),
        TEST(a_wrapped_counter_stays_the_meter),
        TEST(a_meter_that_fails_at_first_is_waited_for_but_not_for_ever),
        TEST(hwmon_comes_before_level_zero_for_the_same_domain),
        TEST(a_sum_of_tiles_needs_all_of_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
