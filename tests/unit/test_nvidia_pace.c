/* How much the nvidia backend asks of the driver, and what it repeats from memory. */
#include "tests/support/nvidia.h"

#define ONE "compute=11:100:50 "
#define CHANGED \
    ONE "links_down=1 field142=9 field163=3 jpeg=1 encoder=2 bar1_used=5 width=8 sram_exceeded=1 "

/* Long enough to take in the minute in which missing features are asked for again. */
static void no_minute_asks_more_of_the_driver_than_its_limits(void **state) {
    (void)state;
    for (int minute = 0; minute < 13; minute++) {
        struct nvidia_demand demand = nvidia_next_minute(minute == 0);
        print_message("%.1f calls, %.1f field entries, %.1f lists\n", demand.calls,
                      demand.field_entries, demand.process_lists);
        assert_true(demand.calls <= nvidia_demand_limit.calls);
        assert_true(demand.field_entries > 0 &&
                    demand.field_entries <= nvidia_demand_limit.field_entries);
        assert_true(demand.process_lists <= nvidia_demand_limit.process_lists);
    }
}

static void check_slow_readings(const struct sample *gpu, bool changed) {
    assert_int_equal(gpu->links.up, changed ? 0x3fffe : 0x3ffff);
    assert_int_equal(gpu->state, changed ? STATE_CRITICAL : STATE_OK);
    assert_reading(gpu, REMAPPED_ROWS, changed ? 10 : 3);
    assert_reading(gpu, LINK_ERRORS, changed ? 18 * 4 : 18 * 3);
    assert_reading(gpu, ENGINE_JPEG, changed ? 1 : 13);
    assert_reading(gpu, ENGINE_ENCODE, changed ? 2 : 11);
    assert_reading(gpu, BAR1_USED, (changed ? 5 : 4) * MIB);
    assert_reading(gpu, PCIE_WIDTH, changed ? 8 : 16);
}

static void slow_readings_are_repeated_until_they_are_due(void **state) {
    (void)state;
    nvidia_first_of_many(ONE);
    check_slow_readings(nvidia_next(CHANGED), false);
    check_slow_readings(nvidia_refresh(CHANGED), true);
    check_slow_readings(probe_sample(0), true);
}

static void an_event_or_a_sleep_makes_them_due_at_once(void **state) {
    (void)state;
    const char *const events[] = {"xids=74", "recovery=0"};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        nvidia_first_of_many(ONE);
        check_slow_readings(nvidia_next(format(CHANGED "%s", events[i])), true);
    }
    nvidia_set_power(0, "suspended");
    nvidia_next(ONE);
    nvidia_set_power(0, "active");
    check_slow_readings(nvidia_next(ONE), false);
}

static void a_slow_reading_that_failed_is_asked_for_again_at_once(void **state) {
    (void)state;
    nvidia_first_of_many(ONE);
    const struct sample *gpu = nvidia_refresh(
        ONE "DeviceGetFieldValues=999 DeviceGetJpgUtilization=ones DeviceGetBAR1MemoryInfo=999");
    assert_status(gpu, LINK_ERRORS, FAILED);
    check_slow_readings(nvidia_next(ONE), false);
}

static void the_memory_clock_and_the_link_follow_the_performance_state(void **state) {
    (void)state;
    nvidia_first_of_many("pstate=8 memory_clock=405 generation=1");
    const struct sample *gpu = nvidia_next("");
    assert_reading(gpu, CLOCK_MEMORY, 2619e6);
    assert_reading(gpu, PCIE_GENERATION, 5);
}

static void the_thermal_margin_follows_either_temperature(void **state) {
    (void)state;
    nvidia_first_of_many("temperature=50");
    assert_reading(nvidia_next("temperature=50 margin=1"), THERMAL_MARGIN, 37);
    assert_reading(nvidia_next("temperature=50 field82=90 margin=5"), THERMAL_MARGIN, 5);
    assert_reading(nvidia_next("temperature=85 field82=90"), THERMAL_MARGIN, 2);
}

static void the_encoder_is_read_while_a_process_uses_it_and_once_more(void **state) {
    (void)state;
    nvidia_first_of_many(ONE "encoder=0");
    assert_reading(nvidia_next("compute=11:100:0:-:70 encoder=70"), ENGINE_ENCODE, 70);
    assert_reading(nvidia_next(ONE "encoder=0"), ENGINE_ENCODE, 0);
}

static void a_process_shows_at_the_read_after_it_starts_or_ends(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {ONE, "compute=11:100:50,12:5:0"},
        {ONE, ONE "graphics=12:5:0"},
        {ONE, ONE "mps=12:5:0"},
        {ONE, ONE "graphics=12:0:9"},                       /* only its load tells */
        {"utilization=0", "graphics=11:0:0,12:0:0"},        /* only the GPU's load tells */
        {ONE "name=Orin", ONE "name=Orin graphics=12:5:0"}, /* memory cannot tell */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double before = reading_of(nvidia_first_of_many(cases[i][0]), SERIES_PROCESSES);
        nvidia_next(cases[i][0]);
        assert_reading(nvidia_next(cases[i][1]), PROCESSES, 2);
        assert_reading(nvidia_next(cases[i][1]), PROCESSES, 2);
        assert_reading(nvidia_next(cases[i][0]), PROCESSES, before);
    }
}

static void a_vacant_gpu_is_not_asked_for_the_loads_of_processes(void **state) {
    (void)state;
    nvidia_first_of_many("utilization=0");
    assert_reading(nvidia_next("utilization=0"), PROCESSES, 0);
    assert_null(strstr(calls(), "ProcessUtilization"));
}

static void a_process_that_fills_a_gpu_alone_has_the_gpus_load(void **state) {
    (void)state;
    const struct {
        const char *before, *now;
        double load;
    } cases[] = {
        {"compute=11:1:99", "compute=11:1:1 utilization=95", 95},
        {"compute=11:1:99", "compute=11:1:1 utilization=80", 1},
        {"compute=11:1:99", "compute=12:1:1 utilization=95", 1},
        {"compute=11:1:99", "compute=11:1:1 graphics=12:1:94 utilization=95", 1},
        {"compute=11:1:50", "compute=11:1:1 utilization=95", 1},
        {"compute=11:1:99:-:5", "compute=11:1:1 utilization=95", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        nvidia_first_of_many(cases[i].before);
        assert_near(nvidia_next(cases[i].now)->processes[0].utilization, cases[i].load, 0);
    }
    nvidia_first_of_many(cases[0].before);
    assert_near(nvidia_refresh(cases[0].now)->processes[0].utilization, 1, 0);
}

static void a_list_that_failed_is_not_taken_for_empty(void **state) {
    (void)state;
    nvidia_first_of_many(ONE "DeviceGetGraphicsRunningProcesses_v2=999");
    assert_status(probe_sample(0), PROCESSES, FAILED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(no_minute_asks_more_of_the_driver_than_its_limits),
        TEST(slow_readings_are_repeated_until_they_are_due),
        TEST(an_event_or_a_sleep_makes_them_due_at_once),
        TEST(a_slow_reading_that_failed_is_asked_for_again_at_once),
        TEST(the_memory_clock_and_the_link_follow_the_performance_state),
        TEST(the_thermal_margin_follows_either_temperature),
        TEST(the_encoder_is_read_while_a_process_uses_it_and_once_more),
        TEST(a_process_shows_at_the_read_after_it_starts_or_ends),
        TEST(a_vacant_gpu_is_not_asked_for_the_loads_of_processes),
        TEST(a_process_that_fills_a_gpu_alone_has_the_gpus_load),
        TEST(a_list_that_failed_is_not_taken_for_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
