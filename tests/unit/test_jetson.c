#include "tests/support/fake_proc.h"
#include "tests/support/nvidia.h"
#include "tests/support/sysfs_trees.h"

static const struct sample *first_read(void) {
    probe_open(VENDOR_jetson, "");
    return probe_sample(0);
}

static const char *notices(void) {
    const char *text = probe_read()->notices.bytes;
    return text ? text : "";
}

static void an_orin_gives_load_clock_heat_and_its_rails(void **state) {
    (void)state;
    tree_jetson();
    const struct sample *gpu = first_read();
    assert_string_equal(gpu->key, "17000000.gpu");
    assert_string_equal(gpu->info[INFO_MODEL], "Test Orin Kit");
    assert_string_equal(gpu->info[INFO_DRIVER], "36.4.3");
    assert_string_equal(gpu->info[INFO_BUS], "");
    assert_reading(gpu, UTILIZATION, 42.5);
    assert_reading(gpu, CLOCK_CORE, 510e6);
    assert_reading(gpu, CLOCK_CORE_MAX, 625e6);
    assert_reading(gpu, TEMP_CORE, 51.5);
    assert_reading(gpu, POWER, 4);
    assert_reading(gpu, POWER_MODULE, 10);
    assert_reading(gpu, PROCESSES, 0);
    assert_status(gpu, MEMORY_TOTAL, UNSUPPORTED);
    assert_contains(notices(), "VDD_CPU_GPU_CV also feeds the CPU");
}

static void a_sensor_that_is_off_gives_no_value_and_no_failure(void **state) {
    (void)state;
    tree_jetson();
    tree_zone(1, "GPU-therm", "-256000");
    assert_status(first_read(), TEMP_CORE, UNSUPPORTED);
    tree_zone(1, "GPU-therm", "-5000");
    assert_reading(probe_sample(0), TEMP_CORE, -5);
}

static void l4t_32_has_its_rails_under_iio(void **state) {
    (void)state;
    tree_bound_device("platform", "gk20a", "57000000.gpu");
    put_files(scratch("root/sys/bus/i2c/drivers/ina3221x/6-0040/iio:device0"),
              "rail_name_0=POM_5V_IN in_power0_input=2100 rail_name_1=POM_5V_GPU "
              "in_power1_input=120 rail_name_2=POM_5V_CPU in_power2_input=400");
    const struct sample *gpu = first_read();
    assert_reading(gpu, POWER, 0.12);
    assert_reading(gpu, POWER_MODULE, 2.1);
    assert_status(gpu, PROCESSES, UNSUPPORTED);
    assert_string_equal(notices(), "");
}

static void a_process_has_the_sum_of_its_clients_whatever_its_name(void **state) {
    (void)state;
    tree_jetson();
    tree_nvmap(format("%s%s%s%s%s", nvmap_client("two words", 70, 100),
                      nvmap_client("\n 70 999999K\n", 71, 5), nvmap_client("kernel", 0, 9),
                      nvmap_client("daemon", 72, 0), nvmap_client("two words", 70, 20)));
    const struct sample *gpu = first_read();
    assert_reading(gpu, PROCESSES, 2);
    assert_int_equal(gpu->processes[0].pid, 70);
    assert_near(gpu->processes[0].memory, 120 * 1024, 0);
    assert_int_equal(gpu->processes[1].pid, 71);
    assert_near(gpu->processes[1].memory, 5 * 1024, 0);

    run("sed -i '$d' %s", scratch("root/sys/kernel/debug/nvmap/iovmm/clients"));
    assert_status(probe_sample(0), PROCESSES, FAILED);
}

static void a_skipped_group_costs_no_transfer(void **state) {
    (void)state;
    tree_jetson();
    int watch = watch_files(scratch("root/sys/class/hwmon/*"));
    first_read();
    assert_lacks(files_opened(watch), "curr3_input");
    settings.groups = DEFAULT_GROUPS & ~GROUP_BIT(GROUP_POWER);
    watch = watch_files(scratch("root/sys/class/hwmon/*"));
    first_read();
    assert_string_equal(files_opened(watch), "");
}

static void a_damaged_file_costs_only_its_own_readings(void **state) {
    (void)state;
    tree_jetson();
    tree_nvmap(nvmap_client("infer", 70, 100));
    assert_int_equal(fail_each_file(VENDOR_jetson, 2), 13);
}

static void nvidia_leaves_the_gpu_to_it_but_not_a_card_beside_it(void **state) {
    (void)state;
    tree_jetson();
    script("nvidia=1 name=Orin+(nvgpu)");
    probe_open(VENDOR_nvidia, "");
    assert_int_equal(probe_read()->fault.kind, FAULT_ABSENT);
    assert_string_equal(calls(), "");
    nvidia_set_power(0, "active");
    probe_open(VENDOR_nvidia, "");
    assert_int_equal(probe_read()->count, 1);
}

static void captured_rails_give_their_watts(void **state) {
    (void)state;
    static const struct {
        const char *board, *chip, *labels[2];
        double watts, module_w;
    } cases[] = {
        {"orin-nano", "", {"VDD_IN", "VDD_CPU_GPU_CV"}, 0.685, 4.848},
        {"orin-nx", "", {"VDD_IN", "VDD_CPU_GPU_CV"}, 1.394, 6.125},
        {"agx-orin", "ina3221-i2c-1-40", {"VDD_GPU_SOC", "VDD_CPU_CV"}, 4.795, NAN},
    };
    tree_jetson();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text =
            strstr(read_file(capture("jetson/sensors-%s.txt", cases[i].board)), cases[i].chip);
        REQUIRE(text);
        for (unsigned n = 1; n <= 2; n++)
            put_files(scratch("root/sys/class/hwmon/hwmon1"),
                      "in%u_label=%s in%u_input=%.0f curr%u_input=%.0f", n, cases[i].labels[n - 1],
                      n, 1e3 * sensors_figure(text, cases[i].labels[n - 1]), n,
                      1e3 * sensors_figure(text, format("curr%u", n)));
        const struct sample *gpu = first_read();
        assert_near(reading_of(gpu, SERIES_POWER), cases[i].watts, 1e-3);
        assert_near(reading_of(gpu, SERIES_POWER_MODULE), cases[i].module_w, 1e-3);
    }
}

static void captured_clients_and_release_are_understood(void **state) {
    (void)state;
    tree_jetson();
    write_file(scratch("root/sys/kernel/debug/nvmap/iovmm/clients"), "%s",
               read_file(capture("jetson/nvmap-clients-orin.txt")));
    write_file(scratch("root/etc/nv_tegra_release"), "%s",
               read_file(capture("jetson/nv_tegra_release-thor.txt")));
    const struct sample *gpu = first_read();
    assert_string_equal(gpu->info[INFO_DRIVER], "38.2.0");
    assert_reading(gpu, PROCESSES, 1);
    assert_int_equal(gpu->processes[0].pid, 1366348);
    assert_near(gpu->processes[0].memory, 111604.0 * 1024, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_orin_gives_load_clock_heat_and_its_rails),
        TEST(a_sensor_that_is_off_gives_no_value_and_no_failure),
        TEST(l4t_32_has_its_rails_under_iio),
        TEST(a_process_has_the_sum_of_its_clients_whatever_its_name),
        TEST(a_skipped_group_costs_no_transfer),
        TEST(a_damaged_file_costs_only_its_own_readings),
        TEST(nvidia_leaves_the_gpu_to_it_but_not_a_card_beside_it),
        TEST(captured_rails_give_their_watts),
        TEST(captured_clients_and_release_are_understood),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
