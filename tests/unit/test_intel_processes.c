/* The processes on an Intel GPU, and engine load from their fdinfo. */
#include "tests/support/fake_proc.h"
#include "tests/support/intel_tree.h"

#define DENIED "zesDeviceEnumEngineGroups=0x70010000"
/* Above any real PID, so that none is the probe's own. */
#define FIRST 5000001
#define SECOND 5000002
#define BOTH "clients=5000001,5000002"

static const struct process *process_of(const struct sample *gpu, uint32_t pid) {
    for (size_t i = 0; i < gpu->process_count; i++)
        if (gpu->processes[i].pid == pid)
            return &gpu->processes[i];
    give_up(__FILE__, __LINE__, "no process %u", pid);
}

static void card_with_a_process(const char *driver) {
    intel_card(0, driver, INTEL_BUS);
    fake_drm_node("renderD128", INTEL_BUS);
    fake_process(FIRST, 1000, "train", NULL);
}

static void xe_client(unsigned cycles, unsigned total) {
    fake_drm_client(FIRST, 5, (struct fake_client){"renderD128", "xe", INTEL_BUS, 7},
                    "drm-resident-vram0:\t3 MiB\ndrm-cycles-ccs:\t%u\ndrm-total-cycles-ccs:\t%u\n",
                    cycles, total);
}

/* Between the two reads the client keeps its compute engine 30 % busy. */
static const struct sample *read_xe_client(const char *options, const char *words) {
    card_with_a_process("xe");
    probe_open(VENDOR_intel, options);
    xe_client(100, 1000);
    intel_read_at(100, words);
    xe_client(400, 2000);
    return intel_read_at(110, words);
}

static void level_zero_lists_processes_but_not_the_probe(void **state) {
    (void)state;
    const struct sample *gpu = intel_second_read(BOTH);
    assert_reading(gpu, PROCESSES, 2);
    assert_int_equal(gpu->process_count, 2);
    assert_near(process_of(gpu, SECOND)->memory, 0x1p31, 0);
    assert_near(process_of(gpu, SECOND)->utilization, NAN, 0);
    assert_reading(intel_second_read(""), PROCESSES, 0);
    assert_near(process_of(intel_second_read(BOTH " integrated=1"), FIRST)->memory, NAN, 0);
}

static void a_process_that_both_sources_list_is_one(void **state) {
    (void)state;
    card_with_a_process("i915");
    fake_drm_client(FIRST, 5, (struct fake_client){"renderD128", "i915", INTEL_BUS, 7},
                    "drm-engine-compute:\t900 ns\n");
    const struct sample *gpu = intel_second_read(BOTH);
    assert_reading(gpu, PROCESSES, 2);
    assert_near(process_of(gpu, FIRST)->memory, 0x1p30, 0);
    assert_near(process_of(gpu, FIRST)->utilization, 0, 0);
    assert_reading(intel_second_read("zesDeviceProcessesGetState=0x78000003"), PROCESSES, 1);
}

static void on_xe_the_librarys_search_of_the_host_is_not_used(void **state) {
    (void)state;
    const struct sample *gpu = read_xe_client("", BOTH);
    assert_reading(gpu, PROCESSES, 1);
    assert_near(process_of(gpu, FIRST)->memory, 3 * 0x1p20, 0);
    assert_near(process_of(gpu, FIRST)->utilization, 30, 0.001);
    assert_lacks(calls(), "Processes");
}

static void fdinfo_gives_the_load_where_counters_are_denied_or_absent(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"", DENIED},
                                           {"", "zesEngineGetActivity=0x70010000"},
                                           {"", "zesDeviceEnumEngineGroups=0x78000003"},
                                           {NO_LOADER, ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct sample *gpu = read_xe_client(cases[i][0], cases[i][1]);
        assert_reading(gpu, UTILIZATION, 30);
        assert_reading(gpu, ENGINE_COMPUTE, 30);
    }
}

static void fdinfo_gives_the_load_with_processes_off(void **state) {
    (void)state;
    settings.groups = DEFAULT_GROUPS & ~GROUP_BIT(GROUP_PROCESSES);
    const struct sample *gpu = read_xe_client("", DENIED);
    assert_reading(gpu, UTILIZATION, 30);
    assert_int_equal(gpu->process_count, 0);
}

static void fdinfo_never_stands_in_for_counters_that_exist(void **state) {
    (void)state;
    assert_reading(read_xe_client("", ""), UTILIZATION, 50);
    xe_client(700, 3000);
    assert_status(intel_read_at(110, ""), UTILIZATION, FAILED);
}

static void a_gpu_without_a_drm_node_is_not_taken_for_idle(void **state) {
    (void)state;
    fake_process(FIRST, 1000, "train", NULL);
    assert_status(intel_second_read(DENIED), UTILIZATION, DENIED);
}

static void an_integrated_gpus_process_holds_host_memory(void **state) {
    (void)state;
    card_with_a_process("i915");
    fake_drm_client(FIRST, 5, (struct fake_client){"renderD128", "i915", INTEL_BUS, 7},
                    "drm-resident-system0:\t9 MiB\n");
    const struct sample *gpu = intel_second_read("integrated=1 " BOTH);
    assert_true(gpu->shares_memory);
    assert_near(process_of(gpu, FIRST)->memory, 9 * 0x1p20, 0);
    gpu = intel_second_read("");
    assert_false(gpu->shares_memory);
    assert_near(process_of(gpu, FIRST)->memory, NAN, 0);
}

static void a_job_does_not_hold_a_card_that_its_runtime_only_opened(void **state) {
    (void)state;
    static const struct {
        const char *lines;
        unsigned processes;
    } cases[] = {
        {"drm-resident-vram0:\t2 MiB\ndrm-cycles-ccs:\t0\n", 0},
        {"drm-resident-vram0:\t2 MiB\ndrm-cycles-ccs:\t900\n", 0},
        {"drm-engine-compute:\t50000 ns\n", 0},
        {"drm-resident-vram0:\t900 MiB\ndrm-cycles-ccs:\t0\n", 1},
        {"drm-resident-vram0:\t2 MiB\ndrm-cycles-ccs:\t19200000\n", 1},
        {"drm-engine-compute:\t1000000000 ns\n", 1},
        {"\n", 1}, /* nothing says that it is idle */
    };
    const struct fake_client other = {"renderD129", "xe", "0000:9b:00.0", 8};
    card_with_a_process("xe");
    intel_card(1, "xe", other.bus);
    fake_drm_node(other.node, other.bus);
    fake_drm_client(FIRST, 6, other, "drm-resident-vram0:\t8000 MiB\ndrm-cycles-ccs:\t0\n");
    probe_open(VENDOR_intel, NO_LOADER);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fake_drm_client(FIRST, 5,
                        (struct fake_client){"renderD128", "xe", INTEL_BUS, 10 + (unsigned)i}, "%s",
                        cases[i].lines);
        const struct answer *answer = probe_read();
        REQUIRE(answer->count == 2);
        assert_reading(answer->samples, PROCESSES, cases[i].processes);
        assert_int_equal(answer->samples->process_count, cases[i].processes);
        assert_reading(&answer->samples[1], PROCESSES, 1);
    }
}

/* As Linux 6.1 shows it with GuC submission: no engines. */
static void untimed_client(const char *driver) {
    card_with_a_process(driver);
    fake_drm_client(FIRST, 5, (struct fake_client){"renderD128", driver, INTEL_BUS, 7}, "\n");
    probe_open(VENDOR_intel, NO_LOADER);
}

static void time_awake_is_the_load_where_engines_are_not_timed(void **state) {
    (void)state;
    static const char *const files[][2] = {{"i915", "gt/gt0/rc6_residency_ms"},
                                           {"i915", "power/rc6_residency_ms"},
                                           {"xe", "device/tile0/gt0/gtidle/idle_residency_ms"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        run("rm -rf %s", scratch("root/sys/class/drm/card0"));
        intel_files(0, ".", format("%s=5000", files[i][1]));
        untimed_client(files[i][0]);
        assert_status(probe_sample(0), UTILIZATION, UNSUPPORTED);
        assert_reading(probe_sample(0), UTILIZATION, 100);
        intel_files(0, ".", format("%s=900000", files[i][1]));
        assert_reading(probe_sample(0), UTILIZATION, 0);
        intel_files(0, ".", "device/power/runtime_suspended_time=900000");
        assert_reading(probe_sample(0), UTILIZATION, 0);
        intel_files(0, ".", format("%s=7", files[i][1]));
        assert_status(probe_sample(0), UTILIZATION, FAILED);
    }
}

static void time_awake_is_a_share_of_the_interval_and_of_the_busiest_gt(void **state) {
    (void)state;
    intel_files(0, "gt", "gt0/rc6_residency_ms=5000 gt1/rc6_residency_ms=5000");
    untimed_client("i915");
    uint64_t outer_ns = now_ns();
    probe_read();
    uint64_t inner_ns = now_ns();
    intel_files(0, "gt", "gt0/rc6_residency_ms=900000 gt1/rc6_residency_ms=5010");
    WAIT_UNTIL(now_ns() - inner_ns > 20 * MILLISECOND_NS);
    inner_ns = now_ns() - inner_ns;
    double idle = 1 - reading_of(probe_sample(0), SERIES_UTILIZATION) / 100;
    REQUIRE(idle > 0);
    assert_in_range(10e6 / idle, 0.99 * (double)inner_ns, 1.01 * (double)(now_ns() - outer_ns));
}

static void a_gpu_that_cannot_idle_is_not_taken_for_busy(void **state) {
    (void)state;
    static const char *const files[] = {"rc6_residency_ms=0", "rc6_residency_ms=70 rc6_enable=0"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        intel_files(0, "gt/gt0", files[i]);
        untimed_client("i915");
        probe_read();
        assert_status(probe_sample(0), UTILIZATION, UNSUPPORTED);
    }
}

static void time_awake_never_stands_in_for_engines_that_are_timed(void **state) {
    (void)state;
    intel_files(0, "device/tile0/gt0/gtidle", "idle_residency_ms=5000");
    assert_reading(read_xe_client(NO_LOADER, ""), UTILIZATION, 30);
    assert_status(probe_sample(0), UTILIZATION, FAILED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(level_zero_lists_processes_but_not_the_probe),
        TEST(a_process_that_both_sources_list_is_one),
        TEST(on_xe_the_librarys_search_of_the_host_is_not_used),
        TEST(fdinfo_gives_the_load_where_counters_are_denied_or_absent),
        TEST(fdinfo_gives_the_load_with_processes_off),
        TEST(fdinfo_never_stands_in_for_counters_that_exist),
        TEST(a_gpu_without_a_drm_node_is_not_taken_for_idle),
        TEST(an_integrated_gpus_process_holds_host_memory),
        TEST(a_job_does_not_hold_a_card_that_its_runtime_only_opened),
        TEST(time_awake_is_the_load_where_engines_are_not_timed),
        TEST(time_awake_is_a_share_of_the_interval_and_of_the_busiest_gt),
        TEST(a_gpu_that_cannot_idle_is_not_taken_for_busy),
        TEST(time_awake_never_stands_in_for_engines_that_are_timed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
