#include "tests/support/fake_proc.h"
#include "tests/support/sysfs_trees.h"

#include <inttypes.h>
#include <poll.h>

static const struct sample *first_read(void) {
    probe_open(VENDOR_neuron, "");
    return probe_sample(0);
}

static void chips_go_by_their_numbers_and_give_memory_but_no_power(void **state) {
    (void)state;
    tree_neuron(10, 31);
    tree_neuron(2, 31);
    const struct sample *chip = first_read();
    assert_string_equal(chip->label, "2");
    assert_string_equal(chip->info[INFO_MODEL], "Inferentia2");
    assert_string_equal(chip->info[INFO_UUID], "00000000c0ffee02");
    assert_reading(chip, CORES, 2);
    assert_reading(chip, MEMORY_USED, 3000);
    assert_reading(chip, MEMORY_TOTAL, 32 * 0x1p30);
    assert_status(chip, POWER, UNSUPPORTED);
    assert_int_equal(probe_read()->count, 2);
    assert_string_equal(probe_sample(1)->label, "10");
}

/* The load after the first of two cores has gained so much, and the bounds of the time that took.
 */
static double load_after(unsigned minor, uint64_t from, uint64_t gain, double seconds[2]) {
    char *core = format("%s/neuron_core0/stats/%sother_info/nc_time_in_use", tree_neuron(0, minor),
                        minor > 30 ? "application/" : "");
    put_files(core, "total=%" PRIu64, from);
    uint64_t before_ns = now_ns();
    assert_status(first_read(), UTILIZATION, UNSUPPORTED);
    uint64_t first_ns = now_ns();
    put_files(core, "total=%" PRIu64, from + gain);
    poll(NULL, 0, 100);
    seconds[0] = to_seconds(now_ns() - first_ns);
    double load = reading_of(probe_sample(0), SERIES_UTILIZATION);
    seconds[1] = to_seconds(now_ns() - before_ns);
    return load;
}

static void load_is_the_mean_of_the_cores_from_driver_2_30(void **state) {
    (void)state;
    const uint64_t gain_ps = 100 * MILLISECOND_NS * 1000;
    double seconds[2];
    assert_near(load_after(24, 0, gain_ps, seconds), NAN, 0);
    for (unsigned minor = 30; minor <= 31; minor++) {
        double load = load_after(minor, UINT64_MAX - 5, gain_ps, seconds);
        assert_true(load <= 5 / seconds[0] && load >= 5 / seconds[1]);
    }
    assert_near(load_after(31, 7, 0, seconds), 0, 0);
    assert_near(load_after(31, gain_ps, -gain_ps, seconds), NAN, 0);    /* cleared */
    assert_near(load_after(31, 0, gain_ps / 1000000, seconds), NAN, 0); /* microseconds */
}

static void memory_that_was_cleared_and_went_below_zero_is_no_value(void **state) {
    (void)state;
    put_files(tree_neuron(0, 24), "neuron_core1/stats/memory_usage/device_mem/total=%" PRIu64,
              UINT64_MAX - 10);
    assert_status(first_read(), MEMORY_USED, FAILED);
}

static void errors_are_summed_and_corrected_ones_alone_set_no_state(void **state) {
    (void)state;
    static const struct {
        const char *components;
        unsigned repairable;
        enum state state;
    } cases[] = {{"", 0, STATE_OK},
                 {"hbm,sram", 0, STATE_OK},
                 {"hbm", 2, STATE_WARNING},
                 {"hbm,link_efa", 0, STATE_WARNING},
                 {"device_unreachable", 0, STATE_LOST}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        bool moved = i >= COUNT_OF(cases);
        size_t at = i % COUNT_OF(cases);
        char *chip = tree_neuron(0, moved ? 31 : 30);
        put_files(format("%s/%s", chip, moved ? "health_status/ecc_counters" : "stats/hardware"),
                  "mem_ecc_corrected=4 sram_ecc_corrected=1 mem_ecc_repairable_uncorrected=%u",
                  cases[at].repairable);
        put_files(chip, "%shealth_status/unhealthy_components=%s", moved ? "" : "stats/hardware/",
                  cases[at].components);
        const struct sample *sample = first_read();
        assert_int_equal(sample->state, cases[at].state);
        assert_reading(sample, ECC_CORRECTED, 5);
        assert_reading(sample, ECC_UNCORRECTED, cases[at].repairable);
    }
}

static void the_holders_of_a_node_are_its_chips_processes(void **state) {
    (void)state;
    tree_neuron(0, 31);
    tree_neuron(1, 31);
    fake_process(70, 1000, "serve", NULL);
    tree_open_node(70, 3, "/dev/neuron1", "");
    tree_open_node(70, 4, "/dev/neuron1", "");
    assert_reading(first_read(), PROCESSES, 0);
    const struct sample *chip = probe_sample(1);
    assert_reading(chip, PROCESSES, 1);
    assert_string_equal(chip->processes[0].command, "serve");
    assert_near(chip->processes[0].memory, NAN, 0);
}

/* Driver 2.24 keeps 16 bits of each register, and adds up those of the two HBM stacks. */
static void a_chip_whose_registers_read_all_ones_has_no_errors_to_count(void **state) {
    (void)state;
    static const char *const cases[] = {"mem_ecc_uncorrected=131070 sram_ecc_uncorrected=65535",
                                        "mem_ecc_uncorrected=131070", "sram_ecc_uncorrected=65535"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        put_files(format("%s/stats/hardware", tree_neuron(0, 24)), "%s", cases[i]);
        const struct sample *chip = first_read();
        assert_status(chip, ECC_UNCORRECTED, FAILED);
        assert_int_equal(chip->state, STATE_UNRESPONSIVE);
    }
}

static void a_listed_memory_is_excused_only_by_its_own_counters(void **state) {
    (void)state;
    static const struct {
        const char *counters;
        enum state state;
        const char *reason;
    } cases[] = {{"mem_ecc_corrected=1", STATE_OK, ""},
                 {"mem_ecc_uncorrected=1", STATE_WARNING, "hbm"},
                 {"sram_ecc_uncorrected=1", STATE_WARNING, "sram"},
                 {"mem_ecc_uncorrected=", STATE_WARNING, "hbm"}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        char *chip = tree_neuron(0, 31);
        put_files(chip, "health_status/unhealthy_components=hbm,sram health_status/ecc_counters/%s",
                  cases[i / 2].counters);
        settings.groups = i % 2 ? DEFAULT_GROUPS & ~GROUP_BIT(GROUP_ERRORS) : DEFAULT_GROUPS;
        const struct sample *sample = first_read();
        assert_int_equal(sample->state, cases[i / 2].state);
        assert_contains(sample->reason, cases[i / 2].reason);
    }
}

/* The address map of driver 2.25 has four stacks of 36 GiB. */
static void a_trainium3_has_its_size_before_the_driver_shows_it(void **state) {
    (void)state;
    put_files(tree_neuron(0, 25), "info/architecture/device_name=Trainium3");
    assert_reading(first_read(), MEMORY_TOTAL, 144 * 0x1p30);
}

static void a_damaged_file_costs_only_its_own_readings(void **state) {
    (void)state;
    tree_neuron(0, 24);
    assert_int_equal(fail_each_file(VENDOR_neuron, 1), 6);
    run("rm -r %s", scratch("root/sys"));
    tree_neuron(0, 31);
    assert_int_equal(fail_each_file(VENDOR_neuron, 1), 8);
}

/* The capture lists names only. What neuron-ls showed of the same chip is 2 cores and 32 GB. */
static void the_captured_inferentia_has_what_neuron_ls_shows(void **state) {
    (void)state;
    char *class = scratch("root/sys/class/neuron_device");
    run("mkdir -p %s && cd %s && sed 's/neuronN/neuron0/; s/coreN/core{0,1}/' %s | "
        "while read -r line; do eval \"printf '%%s\\n' $line\"; done >../names && "
        "xargs dirname <../names | xargs mkdir -p && while read -r name; do echo 5 >$name; done "
        "<../names",
        class, class, capture("neuron/inf2-files.txt"));
    put_files(class, "neuron0/info/architecture/device_name=%s",
              run("awk '/device_name/ { printf $3 }' %s", capture("neuron/inf2-values.txt")));
    const struct sample *chip = first_read();
    assert_contains(read_file(capture("neuron/inf2-neuron-ls.txt")),
                    format("| %-6.0f | 0-1      | %.0f GB", reading_of(chip, SERIES_CORES),
                           reading_of(chip, SERIES_MEMORY_TOTAL) / 0x1p30));
    assert_reading(chip, MEMORY_USED, 10);
    assert_status(probe_sample(0), UTILIZATION, UNSUPPORTED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(chips_go_by_their_numbers_and_give_memory_but_no_power),
        TEST(load_is_the_mean_of_the_cores_from_driver_2_30),
        TEST(memory_that_was_cleared_and_went_below_zero_is_no_value),
        TEST(errors_are_summed_and_corrected_ones_alone_set_no_state),
        TEST(the_holders_of_a_node_are_its_chips_processes),
        TEST(a_chip_whose_registers_read_all_ones_has_no_errors_to_count),
        TEST(a_listed_memory_is_excused_only_by_its_own_counters),
        TEST(a_trainium3_has_its_size_before_the_driver_shows_it),
        TEST(a_damaged_file_costs_only_its_own_readings),
        TEST(the_captured_inferentia_has_what_neuron_ls_shows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
