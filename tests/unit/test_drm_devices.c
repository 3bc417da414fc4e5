/* The drm backend. */
#include "tests/support/fake_proc.h"
#include "tests/support/rig.h"
#include "tests/support/sysfs_trees.h"

#include <poll.h>

static const struct sample *first_read(void) {
    probe_open(VENDOR_drm, "");
    return probe_sample(0);
}

static char *add_gpu(const char *driver, const char *name, unsigned minor) {
    static const char compatible[] = "acme,soc-gpu\0arm,other";
    char *gpu = tree_bound_device("platform", driver, name);
    if (minor)
        tree_node(gpu, "drm", format("renderD%u", minor));
    write_bytes(format("%s/of_node/compatible", gpu), compatible, sizeof compatible);
    put_files(format("%s/devfreq/%s", gpu, name), "cur_freq=300000000 max_freq=800000000");
    return gpu;
}

static char *add_pci(const char *driver, const char *class, const char *node) {
    char *device = tree_bound_device("pci", driver, "0000:00:0b.0");
    tree_node(device, class, node);
    return device;
}

static char *add_ivpu(void) {
    char *npu = add_pci("intel_vpu", "accel", "accel0");
    put_files(npu, "npu_busy_time_us=1000 npu_memory_utilization=4096 npu_max_frequency_mhz=1400 "
                   "npu_current_frequency_mhz=700 power/runtime_status=suspended");
    return npu;
}

static char *add_nouveau(void) {
    char *card = add_pci("nouveau", "drm", "renderD128");
    put_files(format("%s/hwmon/hwmon2", card),
              "temp1_input=41000 power1_input=25000000 in0_input=900 fan1_input=1100");
    return card;
}

static void put_queues(const char *gpu, unsigned at_ms, unsigned bin_ms, unsigned render_ms) {
    static const char *const queues[] = {"bin", "render", "tfu", "csd", "cache_clean", "cpu"};
    const unsigned busy_ms[] = {bin_ms, render_ms, 0, at_ms / 10, 0, at_ms};
    char *text = format("queue\ttimestamp\tjobs\truntime\n");
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        text = format("%s%s\t%u000000\t7\t%u000000\n", text, queues[i], at_ms, busy_ms[i]);
    write_file(format("%s/gpu_stats", gpu), "%s", text);
}

static void each_driver_is_found_has_a_sign_and_counts_from_zero(void **state) {
    (void)state;
    tree_bound_device("platform", "vc4-drm", "axi:gpu");
    probe_open(VENDOR_drm, "");
    const char *why = format("%s,", probe_read()->fault.why);
    size_t drivers = 0;
    for (const char *const *sign = vendor_signs[VENDOR_drm]; *sign; sign++, drivers++) {
        assert_contains(why, format(" %s,", basename(*sign)));
        tree_bound_device(strstr(*sign, "/pci/") ? "pci" : "platform", basename(*sign),
                          strstr(*sign, "/pci/") ? format("0000:0%zu:00.0", drivers)
                                                 : format("Soc@%zu.gpu", drivers));
    }
    assert_int_equal(occurrences(why, ","), drivers);
    add_gpu("v3d", "soc@9.gpu", 0);
    probe_open(VENDOR_drm, "");
    const struct answer *answer = probe_read();
    char *labels = format("%s", "");
    for (size_t i = 0; i < answer->count; i++)
        labels = format("%s%s ", labels, answer->samples[i].label);
    assert_string_equal(labels, "ivpu-0 amdxdna-0 nouveau-0 v3d-0 v3d-1 panfrost-0 panthor-0 "
                                "adreno-0 rknpu-0 ");
    assert_string_equal(answer->samples[3].key, "soc_3.gpu");
    assert_string_equal(answer->samples[4].info[INFO_MODEL], "acme,soc-gpu");
}

static void add_labelled(unsigned slot, const char *label) {
    text_copy(rig_device(VENDOR_drm, slot)->label, LABEL_SIZE, label);
}

static void names_are_the_drivers_and_outlast_a_restart(void **state) {
    (void)state;
    add_labelled(2, "v3d-0");
    add_labelled(3, "ivpu-0");
    rig_read();
    rig_restart(true);
    add_labelled(1, "v3d-0"); /* a newcomer that the driver lists first */
    add_labelled(2, "v3d-1");
    add_labelled(3, "ivpu-0");
    rig_read();
    const struct registry *registry = &rig.saved.registries[VENDOR_drm];
    assert_int_equal(registry->count, 3);
    assert_string_equal(registry->devices[0]->id.name, "v3d0");
    assert_string_equal(registry->devices[1]->id.name, "ivpu0");
    assert_string_equal(registry->devices[2]->id.name, "v3d1");
    assert_int_equal(registry->devices[2]->id.position, 0);
}

static void an_intel_npu_in_suspend_is_idle_and_not_asleep(void **state) {
    (void)state;
    char *npu = add_ivpu();
    const struct sample *sample = first_read();
    assert_string_equal(sample->info[INFO_MODEL], "Intel NPU 643e");
    assert_int_equal(sample->state, STATE_OK);
    assert_reading(sample, MEMORY_USED, 4096);
    assert_reading(sample, CLOCK_CORE, 700e6);
    assert_status(sample, UTILIZATION, UNSUPPORTED);
    uint64_t before_ns = now_ns();
    assert_reading(probe_sample(0), UTILIZATION, 0);
    put_files(npu, "npu_busy_time_us=51000");
    poll(NULL, 0, 100);
    double load = reading_of(probe_sample(0), SERIES_UTILIZATION);
    assert_true(load <= 50 && load >= 5 / to_seconds(now_ns() - before_ns));
    put_files(npu, "npu_busy_time_us=3");
    assert_reading(probe_sample(0), UTILIZATION, NAN);
}

static void v3d_is_as_busy_as_its_busiest_queue_but_the_cpus(void **state) {
    (void)state;
    char *gpu = add_gpu("v3d", "1002000000.v3d", 128);
    put_queues(gpu, 1000, 100, 100);
    first_read();
    put_queues(gpu, 3000, 1300, 900);
    const struct sample *sample = probe_sample(0);
    assert_reading(sample, UTILIZATION, 60);
    assert_reading(sample, ENGINE_RENDER, 40);
    assert_reading(sample, ENGINE_COMPUTE, 10);
}

static void open_client(const char *driver, unsigned minor, const char *lines) {
    tree_open_node(70, 3, format("/dev/dri/renderD%u", minor),
                   format("drm-driver:\t%s\ndrm-client-id:\t9\n%s", driver, lines));
}

static void mali_gives_no_load_until_it_is_profiled(void **state) {
    (void)state;
    char *gpu = add_gpu("panthor", "fb000000.gpu", 129);
    put_files(gpu, "profiling=1"); /* cycles alone */
    tree_zone(4, "gpu_thermal", "44000");
    fake_process(70, 1000, "game", NULL);
    open_client("panthor", 129, "drm-cycles-panthor:\t5\ndrm-resident-memory:\t2 MiB\n");
    const struct sample *sample = first_read();
    assert_status(sample, UTILIZATION, UNSUPPORTED);
    assert_reading(sample, TEMP_CORE, 44);
    assert_reading(sample, CLOCK_CORE_MAX, 800e6);
    assert_near(sample->processes[0].memory, 0x1p21, 0);
    assert_contains(probe_read()->notices.bytes, "writes 2 to /sys/bus/platform/drivers/panthor/");

    put_files(gpu, "profiling=3");
    open_client("panthor", 129, "drm-engine-panthor:\t0 ns\ndrm-cycles-panthor:\t5\n");
    assert_reading(probe_sample(0), UTILIZATION, 0);
    open_client("panthor", 129, "drm-engine-panthor:\t90000000000 ns\ndrm-cycles-panthor:\t6\n");
    assert_reading(probe_sample(0), UTILIZATION, 100);
    fake_exit(70);
    assert_reading(probe_sample(0), UTILIZATION, 0);
}

static void times_that_the_driver_prints_but_does_not_keep_are_no_load(void **state) {
    (void)state;
    static const struct {
        const char *driver, *model, *engine;
        double load;
    } cases[] = {{"panfrost", "rockchip,rk3399-mali", "fragment", NAN}, /* Linux 6.7 to 6.9 */
                 {"adreno", "amd,imageon-200.0", "gpu", NAN},
                 {"adreno", "qcom,adreno-306.0", "gpu", NAN},
                 {"adreno", "qcom,adreno-530.2", "gpu", NAN},
                 {"adreno", "qcom,adreno-618.0", "gpu", 0},
                 {"adreno", "qcom,adreno-43050a01", "gpu", 0}};
    fake_process(70, 1000, "game", NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        run("rm -rf %s", scratch("root/sys"));
        write_bytes(format("%s/of_node/compatible", add_gpu(cases[i].driver, "1000.gpu", 128)),
                    cases[i].model, strlen(cases[i].model) + 1);
        open_client(i ? "msm" : "panfrost", 128,
                    format("drm-engine-%s:\t0 ns\ndrm-resident-memory:\t2 MiB\n", cases[i].engine));
        first_read();
        const struct sample *sample = probe_sample(0);
        assert_reading(sample, UTILIZATION, cases[i].load);
        assert_reading(sample, PROCESSES, 1);
        assert_near(sample->processes[0].utilization, cases[i].load, 0);
        assert_near(sample->processes[0].memory, 0x1p21, 0);
    }
}

static void work_from_an_earlier_spell_of_profiling_is_no_load(void **state) {
    (void)state;
    char *gpu = add_gpu("panfrost", "ff9a0000.gpu", 128);
    put_files(gpu, "profiling=0");
    fake_process(70, 1000, "game", NULL);
    open_client("panfrost", 128, "");
    first_read();
    put_files(gpu, "profiling=1");
    open_client("panfrost", 128, "drm-engine-fragment:\t90000000000 ns\n");
    const struct sample *sample = probe_sample(0);
    assert_reading(sample, UTILIZATION, NAN);
    assert_near(sample->processes[0].utilization, NAN, 0);
    assert_reading(probe_sample(0), UTILIZATION, 0);
}

static void an_adreno_has_the_display_controllers_clients_and_its_hottest_zone(void **state) {
    (void)state;
    add_gpu("adreno", "3d00000.gpu", 0);
    tree_zone(1, "gpuss0-thermal", "40000");
    tree_zone(2, "gpuss1-thermal", "43000");
    fake_process(70, 1000, "game", NULL);
    open_client("msm", 128, "drm-engine-gpu:\t0 ns\n");
    assert_status(first_read(), PROCESSES, UNSUPPORTED);
    tree_node(tree_bound_device("platform", "msm_dpu", "ae01000.display-controller"), "drm",
              "renderD128");
    const struct sample *sample = first_read();
    assert_reading(sample, PROCESSES, 1);
    assert_reading(sample, TEMP_CORE, 43);

    add_gpu("panfrost", "ff9a0000.gpu", 129);
    sample = probe_sample(0);
    assert_status(sample, TEMP_CORE, UNSUPPORTED);
    assert_reading(sample, PROCESSES, 0);
}

static void a_driver_that_times_nobody_gives_no_load_even_when_idle(void **state) {
    (void)state;
    put_files(add_pci("amdxdna", "accel", "accel0"), "vbnv=RyzenAI-npu4");
    const struct sample *sample = first_read();
    assert_string_equal(sample->info[INFO_MODEL], "RyzenAI-npu4");
    assert_reading(sample, PROCESSES, 0);
    assert_status(sample, UTILIZATION, UNSUPPORTED);
}

static void xdna_sensors_are_not_read_since_each_read_leaks_kernel_memory(void **state) {
    (void)state;
    char *npu = add_pci("amdxdna", "accel", "accel0");
    put_files(format("%s/hwmon/hwmon1", npu), "temp1_input=45000 power1_input=1118000");
    int watch = watch_files(format("%s/hwmon/*", npu));
    assert_status(first_read(), POWER, UNSUPPORTED);
    assert_string_equal(files_opened(watch), "");
}

static void nouveau_sleeps_and_prints_errors_as_values(void **state) {
    (void)state;
    char *card = add_nouveau();
    assert_reading(first_read(), POWER, 25);
    put_files(card, "hwmon/hwmon2/temp1_input=-19");
    assert_status(probe_sample(0), TEMP_CORE, FAILED);
    put_files(card, "power/runtime_status=suspended");
    int watch = watch_files(format("%s/hwmon/*", card));
    assert_int_equal(probe_sample(0)->state, STATE_ASLEEP);
    assert_string_equal(files_opened(watch), "");
}

static void a_damaged_file_costs_only_its_own_reading(void **state) {
    (void)state;
    const char *sys = scratch("root/sys");
    add_ivpu();
    assert_int_equal(fail_each_file(VENDOR_drm, 1), 3);
    run("rm -r %s", sys);
    add_nouveau();
    assert_int_equal(fail_each_file(VENDOR_drm, 1), 4);
    run("rm -r %s", sys);
    put_queues(add_gpu("v3d", "1002000000.v3d", 128), 1000, 1, 1);
    assert_int_equal(fail_each_file(VENDOR_drm, 1), 2);
    run("rm -r %s", sys);
    put_files(add_gpu("panfrost", "ff9a0000.gpu", 128), "profiling=1");
    assert_int_equal(fail_each_file(VENDOR_drm, 1), 2);
    run("rm -r %s", sys);
    add_gpu("RKNPU", "fdab0000.npu", 0);
    tree_zone(6, "npu-thermal", "39000");
    put_files(sys, "kernel/debug/rknpu/load=NPU+load:+30%%");
    assert_int_equal(fail_each_file(VENDOR_drm, 1), 5);
}

static void captured_rknpu_loads_are_means_and_nonsense_stays_out_of_range(void **state) {
    (void)state;
    static const double expected[] = {4.0 / 3, 77, 429496, 0, 48};
    char *lines = read_file(capture("drm/rknpu-load.txt"));
    add_gpu("RKNPU", "fdab0000.npu", 0);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        write_file(scratch("root/proc/rknpu/load"), "%s\n", text_cut(&lines, '\n'));
        assert_near(reading_of(first_read(), SERIES_UTILIZATION), expected[i], 1e-3);
    }
}

static void captured_sysfs_of_intel_and_v3d_is_understood(void **state) {
    (void)state;
    char *npu = add_ivpu();
    put_files(
        npu, "%s",
        run("awk -F / '/ACCEL.npu_/ { name = $2; getline; printf \"%%s=%%s \", name, $0 }' %s",
            capture("drm/sysfs-intel_vpu-lunar-lake.txt")));
    char *stats = format("%s/gpu_stats", add_gpu("v3d", "1002000000.v3d", 128));
    write_file(stats, "%s", read_file(capture("drm/gpu_stats-v3d.txt")));
    const struct sample *sample = first_read();
    assert_reading(sample, MEMORY_USED, 68714496);
    assert_reading(sample, CLOCK_CORE, 0);
    assert_reading(sample, CLOCK_CORE_MAX, 1.9e9);
    run("sed -i 's/239043069420/240043069420/; s/27284814161/27534814161/' %s", stats);
    assert_reading(probe_sample(1), UTILIZATION, 25);
}

static void captured_clients_have_their_memory_and_are_timed_if_the_driver_can(void **state) {
    (void)state;
    static const struct {
        const char *file, *driver;
        double kib, load;
    } cases[] = {{"panfrost", "panfrost", 36496, 0},
                 {"panthor", "panthor", 16480, 0},
                 {"msm", "adreno", NAN, 0},
                 {"v3d", "v3d", 15168, 0},
                 {"amdxdna-mainline", "amdxdna", 67588, NAN},
                 {"amdxdna-vendor", "amdxdna", 0, 0},
                 {"amdxdna-no-keys", "amdxdna", NAN, NAN}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool accel = strcmp(cases[i].driver, "amdxdna") == 0;
        run("rm -rf %s", scratch("root/sys"));
        if (accel)
            tree_node(tree_bound_device("pci", "amdxdna", "0000:c5:00.1"), "accel", "accel0");
        else
            put_files(add_gpu(cases[i].driver, "1000.gpu", 128), "profiling=3");
        fake_process(70, 1000, "client", NULL);
        tree_open_node(70, 3, accel ? "/dev/accel/accel0" : "/dev/dri/renderD128",
                       read_file(capture("drm/fdinfo-%s.txt", cases[i].file)));
        first_read();
        const struct sample *sample = probe_sample(0);
        assert_reading(sample, PROCESSES, 1);
        assert_near(sample->processes[0].memory, cases[i].kib * 1024, 0);
        assert_near(sample->processes[0].utilization, cases[i].load, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_driver_is_found_has_a_sign_and_counts_from_zero),
        RIG_TEST(names_are_the_drivers_and_outlast_a_restart),
        TEST(an_intel_npu_in_suspend_is_idle_and_not_asleep),
        TEST(v3d_is_as_busy_as_its_busiest_queue_but_the_cpus),
        TEST(mali_gives_no_load_until_it_is_profiled),
        TEST(times_that_the_driver_prints_but_does_not_keep_are_no_load),
        TEST(work_from_an_earlier_spell_of_profiling_is_no_load),
        TEST(an_adreno_has_the_display_controllers_clients_and_its_hottest_zone),
        TEST(a_driver_that_times_nobody_gives_no_load_even_when_idle),
        TEST(xdna_sensors_are_not_read_since_each_read_leaks_kernel_memory),
        TEST(nouveau_sleeps_and_prints_errors_as_values),
        TEST(a_damaged_file_costs_only_its_own_reading),
        TEST(captured_rknpu_loads_are_means_and_nonsense_stays_out_of_range),
        TEST(captured_sysfs_of_intel_and_v3d_is_understood),
        TEST(captured_clients_have_their_memory_and_are_timed_if_the_driver_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
