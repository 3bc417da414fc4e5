/* Options, names and the state file, through collectd's own parser. */
#include "tests/support/daemon.h"
#include "tests/support/stand_in.h"

static void test_configuration(struct daemon daemon) {
    daemon_configure(&daemon);
    unlink(scratch("log"));
    try_run("/usr/sbin/collectd -T -C %s 2>&1", scratch("collectd.conf"));
}

static char *folders(void) {
    return run("cd %s && echo accel-*", scratch("csv/" TEST_HOST));
}

static void each_mistake_is_named_with_what_is_allowed(void **state) {
    (void)state;
    const char *const mistakes[][2] = {
        {"Bakends \"nvidia\"", "unknown option Bakends; allowed are Backends, Backend, NameBy,"},
        {"Backends \"nvidia\" \"radeon\"",
         "Backends must be one of nvidia, amd, intel, ascend, jetson, drm, tenstorrent, neuron, "
         "gaudi, not"},
        {"Backends \"nvidia amd\"", "not \"nvidia amd\""},
        {"NameBy \"serial\"", "NameBy must be one of index, bus, uuid, not \"serial\""},
        {"NameBy \"bus\" \"uuid\"", "NameBy takes one value: index, bus, uuid"},
        {"Skip \"always\"", "Skip must be one of info, utilization, engines,"},
        {"Collect \"clocks\"", "Collect must be one of profile, sampled_links, not \"clocks\""},
        {"Timeout 0", "Timeout must be a number of seconds from 0.01 to 86400, not \"0\""},
        {"Timeout \"30s\"", "not \"30s\""},
        {"Timeout \"nan\"", "not \"nan\""},
        {"IgnoreSelected \"maybe\"", "IgnoreSelected must be one of true, false,"},
        {"Device \"/[/\"", "Device must be a name or a valid /regex/"},
        {"Device 3", "Device must be a device's name, such as nvidia0, or a /regex/"},
        {"SysRoot \"host\"", "SysRoot must be an absolute path"},
        {"JournalDays 0", "JournalDays must be a whole number of days from 1 to 36500"},
        {"StateFile \"\"", "StateFile must be a path"},
        {"PauseFile false", "PauseFile must be a path"},
        {"<Backend \"tpu\">\n</Backend>", "Backend must be one of nvidia, amd,"},
        {"<Backend>\nInterval 5\n</Backend>", "Backend takes one value: nvidia, amd,"},
        {"<Backend \"intel\">\nCommand \"/x\"\n</Backend>",
         "unknown option Command in <Backend \"intel\">; allowed are Interval, Timeout, Library"},
        {"<Backend \"nvidia\">\nLibrary \"lib/x.so\"\n</Backend>",
         "Library must be a soname or an absolute path"},
        {"<Backend \"ascend\">\nCommand \"npu-smi\"\n</Backend>",
         "Command must be an absolute path"},
        {"<Backend \"nvidia\">\nInterval -1\n</Backend>", "Interval must be a number of seconds"},
        {"Processes \"all\"", "Processes must be one of command, pid, off"},
        {"MaxNames 2.5", "MaxNames must be a whole number"},
        {"MaxNames -1", "MaxNames must be a whole number"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        test_configuration((struct daemon){.options = mistakes[i][0]});
        assert_contains(daemon_log(), mistakes[i][1]);
        assert_int_equal(run_status, 1);
    }
}

static void a_mistake_disables_only_this_plugin(void **state) {
    (void)state;
    struct daemon daemon = {.options = "NameBy \"serial\""};
    daemon_start(&daemon);
    daemon_wait_reads(3);
    assert_no_gap(&daemon, "load/load");
    assert_contains(daemon_log(), "disabled until its configuration is mended: NameBy must be");
    assert_string_equal(calls(), "");
}

static void missing_hardware_and_loose_spelling_are_no_mistakes(void **state) {
    (void)state;
    script("nvidia=0");
    test_configuration((struct daemon){.backends = "amd intel"});
    assert_int_not_equal(access(scratch("accel.state"), F_OK), 0);
    test_configuration((struct daemon){
        .backends = "NVIDIA amd intel ascend",
        .options = "nameby BUS\ntimeout \"5\"\nIgnoreSelected on\nProcesses off\nReportJobs yes"});
    assert_int_equal(run_status, 0);
    assert_lacks(daemon_log(), "[error]");
}

static void the_shipped_configuration_loads_with_every_option_switched_on(void **state) {
    (void)state;
    const char *edits[] = {"", "s/^\\( *\\)#\\([A-Z<]\\)/\\1\\2/"};
    write_file(scratch("pause"), "%s", ""); /* so that no real driver is opened */
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        write_file(scratch("collectd.conf"),
                   "BaseDir \"%s\"\nHostname h\nPluginDir \"%s\"\n%s"
                   "<Plugin accel>\nPauseFile \"pause\"\n</Plugin>\n",
                   scratch("."), absolute("build"), run("sed '%s' conf/accel.conf", edits[i]));
        assert_lacks(run("/usr/sbin/collectd -T -C %s 2>&1", scratch("collectd.conf")), "must be");
    }
}

static void the_plugin_links_only_libc_and_exports_one_symbol(void **state) {
    (void)state;
    assert_string_equal(run("nm -D --defined-only build/accel.so | cut -d' ' -f3"),
                        "module_register\n");
    assert_string_equal(
        run("objdump -p build/accel.so | awk '/NEEDED/ && !/ld-linux/ { print $2 }'"),
        "libc.so.6\n");
}

static void a_device_option_that_matches_nothing_lists_the_names_there_are(void **state) {
    (void)state;
    daemon_run_briefly((struct daemon){.options = "Device \"gpu0\" \"nvidia1\""});
    assert_int_equal(occurrences(daemon_log(), "matches nothing"), 1);
    assert_contains(daemon_log(),
                    "Device \"gpu0\" matches nothing; the devices here are nvidia0, nvidia1");
}

static void devices_can_be_chosen_and_left_out(void **state) {
    (void)state;
    script("nvidia=4");
    daemon_run_briefly((struct daemon){.options = "Device \"nvidia0\"\nDevice \"/[23]$/\""});
    assert_string_equal(folders(), "accel-nvidia0 accel-nvidia2 accel-nvidia3\n");

    unlink(scratch("calls"));
    daemon_run_briefly((struct daemon){.options = "Device \"nvidia3\"\nIgnoreSelected true"});
    assert_string_equal(folders(), "accel-nvidia0 accel-nvidia1 accel-nvidia2\n");
    assert_lacks(calls(), " 3 DeviceGetFieldValues");
    assert_near(last_of("accel_backend-nvidia/count-devices"), 3, 0);
    assert_near(last_of("accel_backend-nvidia/count-devices_missing"), 0, 0);
}

/* More values in one read than host.c hands over at once. */
static void each_of_many_devices_gets_its_own_values(void **state) {
    (void)state;
    script("nvidia=24 temperature=40 11.temperature=51 23.temperature=63");
    daemon_run_briefly((struct daemon){0});
    assert_string_equal(run("for d in %s*; do ls $d | sed 's/-....-..-..$//' | sort -u | wc -l; "
                            "done | uniq -c | awk '{ print $1, ($2 > 40) }'",
                            scratch("csv/" TEST_HOST "/accel-")),
                        "24 1\n");
    for (int i = 0; i < 24; i++) {
        double expected = i == 11 || i == 23 ? 40 + i : 40;
        assert_within(format("accel-nvidia%d/temperature-core", i), expected, expected);
    }
}

static void groups_and_a_backends_interval_are_obeyed(void **state) {
    (void)state;
    daemon_run_briefly(
        (struct daemon){.options = "Skip \"clocks\" \"info\"\nCollect \"sampled_links\"",
                        .nvidia = "Interval 1.5"});
    const char *series = run("ls %s", scratch("csv/" TEST_HOST "/accel-nvidia0"));
    assert_lacks(series, "frequency");
    assert_lacks(series, "info");
    assert_lacks(calls(), "ClockInfo");
    struct points received = points_of("accel-nvidia0/total_bytes-pcie_rx");
    REQUIRE(received.count >= 2);
    assert_true(received.times[1] - received.times[0] > 1);
    assert_near(received.values[1] / (received.times[1] - received.times[0]), 3000 * 1024, 30e3);
    /* Sent more often than it grows, a total would show spikes between zeros. */
    assert_in_range(count_of("accel_user-_idle/derive-energy_mj"), 2, received.count + 2);
}

static void names_stay_with_their_cards_across_a_restart(void **state) {
    (void)state;
    script("nvidia=3 0.temperature=40 1.temperature=41 2.temperature=42");
    daemon_run_briefly((struct daemon){0});
    /* The first card is dead, the other two have swapped indices, and there is a new one. */
    script("nvidia=3 0.bus=61 0.temperature=42 1.bus=60 1.temperature=41 2.bus=9 2.temperature=43");
    daemon_run_briefly((struct daemon){0});
    assert_within("accel-nvidia0/gauge-state", 6, 6);
    assert_within("accel-nvidia1/temperature-core", 41, 41);
    assert_within("accel-nvidia2/temperature-core", 42, 42);
    assert_within("accel-nvidia3/temperature-core", 43, 43);
    assert_near(last_of("accel-nvidia3/gauge-info-bus-0000_09_00_0"), 1, 0);

    daemon_run_briefly((struct daemon){.options = "NameBy \"bus\""});
    assert_within("accel-nvidia_0000_3d_00_0/temperature-core", 42, 42);
}

static void a_damaged_state_file_is_kept_and_its_sound_lines_used(void **state) {
    (void)state;
    const char *damaged = "accel-state 1\ndevice nvidia 0000:3b:00.0 7 - 1 0 0\n"
                          "total nvidia 0000:3b:00.0 derive-energy_mj 5000000 0 0 0 0\n"
                          "device nvidia 0000:3c:00.0 8 - 1";
    write_file(scratch("accel.state"), "%s", damaged);
    write_file(scratch("accel.state.damaged"), "an earlier one");
    daemon_run_briefly((struct daemon){0});
    assert_string_equal(folders(), "accel-nvidia1 accel-nvidia7\n");
    assert_near(points_of("accel-nvidia7/derive-energy_mj").values[0], 5000, 0);
    assert_string_equal(read_file(scratch("accel.state.damaged.2")), damaged);
    assert_string_equal(read_file(scratch("accel.state.damaged")), "an earlier one");
    assert_contains(daemon_log(), "StateFile accel.state is damaged at line 4");
    assert_contains(read_file(scratch("accel.state")), "\nend\n");
}

static void a_state_file_that_cannot_be_used_costs_no_value(void **state) {
    (void)state;
    run("mkfifo %s", scratch("fifo"));
    daemon_run_briefly((struct daemon){.options = "StateFile \"fifo\""});
    assert_contains(daemon_log(), "cannot use StateFile fifo: it is not a regular file");
    assert_string_equal(run("stat -c %%F %s", scratch("fifo")), "fifo\n");

    daemon_run_briefly((struct daemon){.options = "StateFile \"missing/state\""});
    assert_int_equal(occurrences(daemon_log(), "cannot write missing/state: No such file"), 1);
    assert_string_equal(folders(), "accel-nvidia0 accel-nvidia1\n");
}

static void the_plugin_never_forks_inside_collectd(void **state) {
    (void)state;
    /* A forked child can meet a lock that another of collectd's threads held. */
    const char *imports = run("nm -D --undefined-only build/accel.so");
    assert_contains(imports, " posix_spawn@");
    assert_lacks(imports, " fork@");
}

static void the_probe_is_found_under_a_relative_plugin_folder(void **state) {
    (void)state;
    daemon_run_briefly((struct daemon){.plugin_folder = "build"});
    assert_lacks(daemon_log(), "cannot run");
    assert_near(last_of("accel_backend-nvidia/count-devices"), 2, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_device_option_that_matches_nothing_lists_the_names_there_are),
        TEST(each_mistake_is_named_with_what_is_allowed),
        TEST(a_mistake_disables_only_this_plugin),
        TEST(missing_hardware_and_loose_spelling_are_no_mistakes),
        TEST(the_shipped_configuration_loads_with_every_option_switched_on),
        TEST(the_plugin_links_only_libc_and_exports_one_symbol),
        TEST(devices_can_be_chosen_and_left_out),
        TEST(each_of_many_devices_gets_its_own_values),
        TEST(groups_and_a_backends_interval_are_obeyed),
        TEST(names_stay_with_their_cards_across_a_restart),
        TEST(a_damaged_state_file_is_kept_and_its_sound_lines_used),
        TEST(a_state_file_that_cannot_be_used_costs_no_value),
        TEST(the_plugin_never_forks_inside_collectd),
        TEST(the_probe_is_found_under_a_relative_plugin_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
