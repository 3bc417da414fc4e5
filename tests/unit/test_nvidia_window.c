/* Which of the driver's samples a read takes, whatever clock stamps them. */
#include "tests/support/nvidia.h"

#define TWO "compute=11:100:90,12:100:10 "
#define BURST "utilization=0 samples=0,0,0,0,0,0,0,100,100,100 "

static void check_loads(const struct sample *gpu, double first, double second) {
    REQUIRE(gpu->process_count == 2);
    assert_near(gpu->processes[0].utilization, first, 0);
    assert_near(gpu->processes[1].utilization, second, 0);
}

static void let_a_second_pass(void) {
    uint64_t since_ns = now_ns();
    WAIT_UNTIL(now_ns() - since_ns > SECOND_NS);
}

static void loads_are_right_by_the_wall_clock_and_by_the_time_since_boot(void **state) {
    (void)state;
    static const char *const clocks[] = {"", "stamps=wall"};
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        check_loads(nvidia_first("", format(TWO "samples=70 %s", clocks[i])), 90, 10);
        const struct sample *gpu = probe_sample(0);
        check_loads(gpu, 90, 10);
        assert_reading(gpu, UTILIZATION, 70);
    }
}

static void the_first_read_takes_only_the_last_second(void **state) {
    (void)state;
    const struct sample *gpu =
        nvidia_first("", "compute=11:1:0,12:1:0 inherited=40 stamps=9 " BURST);
    check_loads(gpu, 0, 0);
    assert_reading(gpu, UTILIZATION, 0);
}

static void a_process_does_not_get_the_work_of_one_that_has_ended(void **state) {
    (void)state;
    static const char *const lists[] = {"compute", "graphics"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        nvidia_first_of_many(format("%s=10:1:50,11:1:0,12:1:30 stamps=100", lists[i]));
        const char *two = format("%s=11:1:0,12:1:30 inherited=21", lists[i]);
        check_loads(nvidia_next(format("%s stamps=110", two)), 0, 30);
        /* With the same processes as before, the whole interval is asked for. */
        check_loads(nvidia_next(format("%s stamps=120", two)), 21, 51);
    }
}

static void without_the_gpus_samples_only_lasting_processes_have_loads(void **state) {
    (void)state;
    check_loads(nvidia_first("", TWO "DeviceGetSamples=3"), NAN, NAN);
    check_loads(probe_sample(0), 90, 10);
}

static void utilization_is_the_mean_of_the_intervals_samples(void **state) {
    (void)state;
    nvidia_first("", "stamps=100");
    assert_reading(nvidia_next(BURST "stamps=110"), UTILIZATION, 30);
    const char *const without[] = {"samples=10,101", "DeviceGetSamples=6", "DeviceGetSamples=3"};
    for (size_t i = 0; i < COUNT_OF(without); i++) {
        nvidia_first("", "stamps=100");
        assert_reading(nvidia_next(format("stamps=110 %s", without[i])), UTILIZATION, 50);
    }
}

static void a_sample_counts_once_unless_reads_are_under_a_second_apart(void **state) {
    (void)state;
    nvidia_first("", TWO "stamps=100");
    let_a_second_pass();
    assert_reading(nvidia_next(TWO BURST "stamps=110"), UTILIZATION, 30);
    check_loads(probe_sample(0), 90, 10);
    let_a_second_pass();
    assert_reading(nvidia_next(TWO BURST "stamps=111"), UTILIZATION, 0);
    let_a_second_pass();
    check_loads(nvidia_next("compute=11:1:0,12:1:0 stamps=112"), 0, 0);
}

static void a_read_before_the_drivers_next_sample_has_the_last_one(void **state) {
    (void)state;
    nvidia_first("", TWO "stamps=100");
    check_loads(probe_sample(0), 90, 10);
}

static void a_clock_that_goes_back_is_followed(void **state) {
    (void)state;
    nvidia_first("", TWO "stamps=5000");
    let_a_second_pass();
    check_loads(nvidia_next(TWO "stamps=100"), 90, 10);
    check_loads(nvidia_next(TWO "stamps=101"), 90, 10);
    assert_reading(nvidia_next(TWO BURST "stamps=110"), UTILIZATION, 30);
}

static void each_gpu_has_its_own_clock(void **state) {
    (void)state;
    script("nvidia=2 " TWO "0.stamps=wall");
    probe_open(VENDOR_nvidia, "");
    probe_read();
    check_loads(probe_sample(0), 90, 10);
    check_loads(probe_sample(1), 90, 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(loads_are_right_by_the_wall_clock_and_by_the_time_since_boot),
        TEST(the_first_read_takes_only_the_last_second),
        TEST(a_process_does_not_get_the_work_of_one_that_has_ended),
        TEST(without_the_gpus_samples_only_lasting_processes_have_loads),
        TEST(utilization_is_the_mean_of_the_intervals_samples),
        TEST(a_sample_counts_once_unless_reads_are_under_a_second_apart),
        TEST(a_read_before_the_drivers_next_sample_has_the_last_one),
        TEST(a_clock_that_goes_back_is_followed),
        TEST(each_gpu_has_its_own_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
