#include "tests/support/fake_proc.h"
#include "tests/support/sysfs_trees.h"

static const struct sample *first_read(const char *words) {
    script("gaudi=1 %s", words);
    probe_open(VENDOR_gaudi, "");
    return probe_sample(0);
}

static void a_card_has_its_figures_from_the_library_and_its_place_from_sysfs(void **state) {
    (void)state;
    tree_gaudi(1, 0);
    tree_gaudi(0, 1);
    const struct sample *card = first_read("gaudi=2 1.celsius=70 throttle=2 ecc=3");
    assert_string_equal(card->key, "0000:30:00.0");
    assert_string_equal(card->label, "1");
    assert_string_equal(card->info[INFO_MODEL], "HL-225");
    assert_string_equal(card->info[INFO_DRIVER], "1.20.0-test");
    assert_reading(card, UTILIZATION, 60);
    assert_reading(card, MEMORY_USED, 0x1p30);
    assert_reading(card, MEMORY_TOTAL, 0x1p36);
    assert_reading(card, TEMP_CORE, 45);
    assert_reading(card, POWER, 300);
    assert_reading(card, POWER_LIMIT, 600);
    assert_reading(card, CLOCK_CORE, 1.6e9);
    assert_reading(card, CLOCK_CORE_MAX, 1.8e9);
    assert_reading(card, THROTTLE_POWER, 0);
    assert_reading(card, THROTTLE_THERMAL, 1);
    assert_reading(card, ECC_UNCORRECTED, 3);
    assert_reading(card, PCIE_REPLAYS, 4);
    assert_reading(card, PCIE_GENERATION, 4);
    assert_reading(probe_sample(1), TEMP_CORE, 70);
}

static void the_energy_counter_is_used_only_once_it_has_agreed_with_the_power(void **state) {
    (void)state;
    tree_gaudi(0, 0);
    assert_status(first_read(""), ENERGY, UNSUPPORTED);
    const struct sample *card;
    WAIT_UNTIL((card = probe_sample(0))->readings[SERIES_ENERGY].status == STATUS_COUNT);
    assert_near(reading_of(card, SERIES_ENERGY) / 1e6 / to_seconds(card->time_ns), 300, 30);

    static const char *const wrong[] = {"energy_scale=1000", "energy_scale=0.001",
                                        "energy_scale=0"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        first_read(wrong[i]);
        const struct answer *answer;
        for (int reads = 0; !(answer = probe_read())->notices.length; reads++) {
            assert_in_range(reads, 0, 30);
            assert_status(answer->samples, ENERGY, UNSUPPORTED);
            assert_reading(answer->samples, POWER, 300);
        }
        assert_contains(answer->notices.bytes, "does not agree");
    }
}

static void the_driver_gives_the_state_and_an_unready_card_is_not_asked(void **state) {
    (void)state;
    static const struct {
        const char *status;
        enum state state;
    } cases[] = {{"In+reset", STATE_PAUSED},
                 {"In+reset+after+device+release", STATE_PAUSED},
                 {"In+device+creation", STATE_PAUSED},
                 {"Needs+reset", STATE_CRITICAL},
                 {"Disabled", STATE_CRITICAL}};
    char *device = tree_gaudi(0, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        put_files(device, "status=%s", cases[i].status);
        assert_int_equal(first_read("")->state, cases[i].state);
    }
    assert_lacks(calls(), "power_usage");
    put_files(device, "status=Operational");
    assert_reading(probe_sample(0), POWER, 300);
}

static void no_call_follows_one_that_the_firmware_did_not_answer(void **state) {
    (void)state;
    tree_gaudi(0, 0);
    assert_int_equal(first_read("power_usage=10")->state, STATE_UNRESPONSIVE);
    assert_lacks(calls(), "temperature");
    script("gaudi=1 temperature=15");
    assert_int_equal(probe_sample(0)->state, STATE_LOST);
    script("gaudi=1");
    assert_int_equal(probe_sample(0)->state, STATE_OK);
}

static void a_failed_call_costs_only_its_own_readings(void **state) {
    (void)state;
    static const struct {
        const char *function;
        size_t readings;
    } getters[] = {{"name", 0},
                   {"uuid", 0},
                   {"total_energy_consumption", 0},
                   {"utilization_rates", 1},
                   {"memory_info", 2},
                   {"temperature", 1},
                   {"clock_info", 1},
                   {"max_clock_info", 1},
                   {"power_usage", 1},
                   {"pcie_replay_counter", 1},
                   {"current_clocks_throttle_reasons", 2},
                   {"total_ecc_errors", 1},
                   {"handle_by_pci_bus_id", 11},
                   {"init", 11}};
    static const char *const results[] = {"3", "21", "49"};
    tree_gaudi(0, 0);
    const struct sample sound = *first_read("");
    for (size_t i = 0; i < COUNT_OF(getters) * COUNT_OF(results); i++) {
        size_t at = i / COUNT_OF(results), lost = 0;
        const struct sample *card =
            first_read(format("%s=%s", getters[at].function, results[i % COUNT_OF(results)]));
        assert_int_equal(card->state, STATE_OK);
        for (enum series_id id = 0; id < SERIES_COUNT; id++)
            if (isnan(reading_of(card, id)))
                lost += !isnan(reading_of(&sound, id));
            else
                assert_near(reading_of(card, id), reading_of(&sound, id), 0);
        assert_int_equal(lost, getters[at].readings);
    }
    assert_true(probe_read()->partial);
}

static void markers_stay_out_of_range(void **state) {
    (void)state;
    tree_gaudi(0, 0);
    const struct sample *card = first_read("*=ones");
    assert_false(series_in_range(SERIES_POWER, reading_of(card, SERIES_POWER)));
    assert_status(card, THROTTLE_POWER, FAILED);
    assert_true(card->readings[SERIES_PCIE_REPLAYS].count == UINT64_MAX);
}

/* Without CONFIG_DRM_ACCEL, Intel's driver makes a node with no parent and a major number of its
 * own. The node's `device` is then a plain folder with the driver's files. */
static void a_card_is_found_where_the_driver_makes_the_accel_class_itself(void **state) {
    (void)state;
    char *pci = tree_gaudi(0, 0), *node = scratch("root/sys/class/accel/accel0");
    run("cd %s && rm -r accel status device_type max_power %s", pci, node);
    run("cd %s && mkdir devices && ln -s %s devices", scratch("root/sys/bus/pci"), pci);
    put_files(node, "dev=509:0 device/pci_addr=0000:30:00.0 device/status=Operational "
                    "device/device_type=GAUDI2 device/max_power=600000");
    fake_process(70, 1000, "train", NULL);
    tree_open_node(70, 3, "/dev/accel/accel0", "");
    const struct sample *card = first_read("");
    assert_string_equal(card->key, "0000:30:00.0");
    assert_reading(card, POWER, 300);
    assert_reading(card, POWER_LIMIT, 600);
    assert_reading(card, PCIE_GENERATION, 4);
    assert_reading(card, PROCESSES, 1);
    put_files(node, "device/status=Needs+reset");
    assert_int_equal(probe_sample(0)->state, STATE_CRITICAL);

    put_files(node, "device/pci_addr=0000:00:00.0"); /* as a simulated card has */
    assert_int_equal(probe_read()->count, 0);
}

/* In a /dev of its own, /dev/null plays the node, so the numbers are 1 and 3. */
static void a_holder_counts_only_if_its_node_has_the_major_number_in_sysfs(void **state) {
    (void)state;
    need_private_mounts();
    tree_gaudi(3, 0);
    fake_process(70, 1000, "train", NULL);
    tree_open_node(70, 3, "/dev/accel/accel3", "");
    write_file(scratch("dev/accel/accel3"), "%s", "");
    const char *command = format("unshare -rm sh -c 'mount --bind /dev/null %s && mount --rbind %s "
                                 "/dev && exec build/accel-probe --sysroot %s gaudi' 2>&1",
                                 scratch("dev/accel/accel3"), scratch("dev"), scratch("root"));
    put_files(scratch("root/sys/class/accel/accel3"), "dev=1:3");
    assert_contains(try_run("%s", command), "train");
    put_files(scratch("root/sys/class/accel/accel3"), "dev=261:3");
    assert_contains(try_run("%s | tr -s ' '", command), " count-processes 0");
}

static void a_damaged_file_costs_only_its_own_readings(void **state) {
    (void)state;
    tree_gaudi(0, 0);
    script("gaudi=1");
    assert_int_equal(fail_each_file(VENDOR_gaudi, 4), 7);
}

static void without_the_library_sysfs_and_the_holder_remain(void **state) {
    (void)state;
    tree_gaudi(2, 0);
    fake_process(70, 1000, "train", NULL);
    fake_process(71, 0, "hl-smi", NULL);
    tree_open_node(70, 3, "/dev/accel/accel2", "");
    tree_open_node(71, 3, "/dev/accel/accel_controlD2", "");
    probe_open(VENDOR_gaudi, "Library=/nonexistent/libhlml.so");
    const struct answer *answer = probe_read();
    assert_contains(answer->notices.bytes, "not found");
    assert_false(answer->partial);
    assert_string_equal(answer->samples->info[INFO_MODEL], "GAUDI2");
    assert_reading(answer->samples, POWER_LIMIT, 600);
    assert_reading(answer->samples, PROCESSES, 1);
    assert_int_equal(answer->samples->processes[0].pid, 70);
}

static void captured_cards_read_as_in_hl_smi(void **state) {
    (void)state;
    static const struct {
        const char *file;
        double used_mib, total_mib, watts, celsius;
    } cases[] = {{"gaudi2", 768, 98304, 105, 36}, {"gaudi3", 672, 131072, 264, 43}};
    tree_gaudi(0, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct sample *card =
            first_read(run("awk '/MiB/ && !seen++ { print \"celsius=\" $3 + 0, \"watts=\" $5 + 0, "
                           "\"used_mib=\" $9 + 0, \"total_mib=\" $11 + 0, \"busy=\" $13 + 0 }' %s",
                           capture("gaudi/hl-smi-%s.txt", cases[i].file)));
        assert_reading(card, MEMORY_USED, cases[i].used_mib * 0x1p20);
        assert_reading(card, MEMORY_TOTAL, cases[i].total_mib * 0x1p20);
        assert_reading(card, POWER, cases[i].watts);
        assert_reading(card, TEMP_CORE, cases[i].celsius);
        assert_reading(card, UTILIZATION, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_card_has_its_figures_from_the_library_and_its_place_from_sysfs),
        TEST(the_energy_counter_is_used_only_once_it_has_agreed_with_the_power),
        TEST(the_driver_gives_the_state_and_an_unready_card_is_not_asked),
        TEST(no_call_follows_one_that_the_firmware_did_not_answer),
        TEST(a_failed_call_costs_only_its_own_readings),
        TEST(markers_stay_out_of_range),
        TEST(a_card_is_found_where_the_driver_makes_the_accel_class_itself),
        TEST(a_holder_counts_only_if_its_node_has_the_major_number_in_sysfs),
        TEST(a_damaged_file_costs_only_its_own_readings),
        TEST(without_the_library_sysfs_and_the_holder_remain),
        TEST(captured_cards_read_as_in_hl_smi),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
