/* The processes that the nvidia backend finds, and their figures. */
#include "tests/support/fake_proc.h"
#include "tests/support/nvidia.h"

#define THREE "compute=11:100:60,12:200:0,13:-:- "
#define NO_V2 "DeviceGetComputeRunningProcesses_v2=3 "

/* "PID MIB PERCENT PART" of each. */
static const char *listing(const struct sample *gpu) {
    char *text = format("%s", "");
    for (const struct process *at = gpu->processes; at < gpu->processes + gpu->process_count; at++)
        text = format("%s%u %g %g%s%s;", text, at->pid, fabs(at->memory) / MIB,
                      fabs(at->utilization), at->part == NO_PART ? "" : " ",
                      at->part == NO_PART ? "" : gpu->parts[at->part].part);
    return text;
}

static void entries_of_all_three_sizes_are_read(void **state) {
    (void)state;
    const char *const drivers[][2] = {
        {nvidia_old_driver(), ""},
        {"", ""},
        {"", NO_V2},
        {"", NO_V2 "driver=535.43.02 stride=32"},
        {"", NO_V2 "driver=535.86.10 stride=32"},
        {"", NO_V2 "driver=535.104.05"},
    };
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        const struct sample *gpu = nvidia_first(drivers[i][0], format(THREE "%s", drivers[i][1]));
        assert_string_equal(listing(gpu), "11 100 60;12 200 0;13 nan nan;");
        assert_reading(gpu, PROCESSES, 3);
    }
}

static void entries_of_unknown_size_are_not_guessed_at(void **state) {
    (void)state;
    const struct sample *gpu = nvidia_first("", THREE NO_V2 "stride=32 SystemGetDriverVersion=999");
    assert_status(gpu, PROCESSES, FAILED);
    assert_int_equal(gpu->process_count, 0);
}

static void a_process_in_two_lists_counts_once(void **state) {
    (void)state;
    const struct sample *gpu = nvidia_first("", "compute=11:100:60 graphics=11:100:60,12:5:20");
    assert_string_equal(listing(gpu), "11 100 60;12 5 20;");
    assert_reading(gpu, PROCESSES, 2);
}

static void an_mps_client_without_a_sample_is_not_called_idle(void **state) {
    (void)state;
    assert_string_equal(listing(nvidia_first("", "compute=10:30:90 mps=11:100:0,12:200:0")),
                        "10 30 90;11 100 nan;12 200 nan;");
    assert_string_equal(listing(nvidia_next("compute=10:30:0")), "10 30 0;");
}

static void samples_of_nonsense_are_ignored(void **state) {
    (void)state;
    const char *words = "compute=11:1:60,12:1:2619 ghosts=0:0:50,98:0:4000,11:0:101,11:0:40";
    assert_string_equal(listing(nvidia_first("", words)), "11 1 50;12 1 nan;");
}

static void a_load_that_cannot_be_read_is_unknown(void **state) {
    (void)state;
    assert_string_equal(listing(nvidia_first("", "compute=11:1:60 DeviceGetProcessUtilization=3")),
                        "11 1 nan;");
}

static void one_failed_list_spoils_the_count(void **state) {
    (void)state;
    assert_status(nvidia_first("", THREE "DeviceGetGraphicsRunningProcesses_v2=999"), PROCESSES,
                  FAILED);
    assert_status(nvidia_next(THREE "DeviceGetMPSComputeRunningProcesses_v2=4"), PROCESSES, DENIED);
    assert_status(nvidia_next(NO_V2 "DeviceGetComputeRunningProcesses_v3=3 graphics=5"), PROCESSES,
                  UNSUPPORTED);
}

static void under_mig_each_process_is_in_its_instance(void **state) {
    (void)state;
    const char *const callers[] = {"", "unprivileged=1"};
    for (size_t i = 0; i < COUNT_OF(callers); i++) {
        const struct sample *gpu = nvidia_first(
            "", format("mig=1:3,1:3,5:2,9:1 compute=11:100:60:1,12:200:9:1 mps=13:50:9:5 %s",
                       callers[i]));
        assert_string_equal(listing(gpu), "11 100 nan mig1;12 200 nan mig1;13 50 nan mig5;");
        assert_reading(gpu, PROCESSES, 3);
        for (size_t part = 0; part < 3; part++)
            assert_reading(&gpu->parts[part], PROCESSES, 2 - (double)part);
    }
}

static void an_instance_that_cannot_be_listed_spoils_the_count(void **state) {
    (void)state;
    assert_status(nvidia_first("", "mig=1:3,2:99 unprivileged=1 compute=11:1:1:1,12:1:1:2"),
                  PROCESSES, FAILED);
}

static void no_probe_counts_on_a_gpu_or_in_an_instance(void **state) {
    (void)state;
    fake_process(12, 0, "accel-probe", NULL);
    nvidia_first("", "");
    const char *words = format("mig=1:3,5:2 compute=%ld:9:-:1,11:100:-:1,12:9:-:5,13:50:-:1",
                               strtol(calls(), NULL, 10));
    const struct sample *gpu = nvidia_next(words);
    assert_string_equal(listing(gpu), "11 100 nan mig1;13 50 nan mig1;");
    assert_reading(gpu, PROCESSES, 2);
    assert_reading(&gpu->parts[0], PROCESSES, 2);
    assert_reading(&gpu->parts[1], PROCESSES, 0);
    gpu = nvidia_next(format("%s DeviceGetGraphicsRunningProcesses_v2=999", words));
    assert_status(gpu, PROCESSES, FAILED);
}

static void a_bystander_does_not_get_the_work_of_an_unlisted_process(void **state) {
    (void)state;
    const struct sample *gpu = nvidia_first("", "compute=11:100:0 ghosts=99:0:99");
    assert_string_equal(listing(gpu), "11 100 0;99 nan 99;");
    assert_reading(gpu, PROCESSES, 1);
}

static void a_process_is_as_busy_as_its_busiest_engine(void **state) {
    (void)state;
    assert_string_equal(listing(nvidia_first("", "compute=11:1:0:-:15,12:1:60:-:5")),
                        "11 1 15;12 1 60;");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(entries_of_all_three_sizes_are_read),
        TEST(entries_of_unknown_size_are_not_guessed_at),
        TEST(a_process_in_two_lists_counts_once),
        TEST(an_mps_client_without_a_sample_is_not_called_idle),
        TEST(samples_of_nonsense_are_ignored),
        TEST(a_load_that_cannot_be_read_is_unknown),
        TEST(one_failed_list_spoils_the_count),
        TEST(under_mig_each_process_is_in_its_instance),
        TEST(an_instance_that_cannot_be_listed_spoils_the_count),
        TEST(no_probe_counts_on_a_gpu_or_in_an_instance),
        TEST(a_bystander_does_not_get_the_work_of_an_unlisted_process),
        TEST(a_process_is_as_busy_as_its_busiest_engine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
