/* conf/accel-thresholds.conf in collectd's threshold plugin, with stand-in devices. */
#include "tests/support/amd_tree.h"
#include "tests/support/receivers.h"

#define NVIDIA0 "accel, plugin_instance = nvidia0"
#define NVIDIA1 "accel, plugin_instance = nvidia1"
#define AMD0 "accel, plugin_instance = amd0"
#define BACKEND "accel_backend, plugin_instance = nvidia"

/* The severities so far, as in "OKAY FAILURE ". */
static char *severities(const char *source, const char *type, const char *instance) {
    return run("sed -n 's/.*severity = \\([A-Z]*\\),.* plugin = %s, type = %s, "
               "type_instance = %s,.*/\\1/p' %s | tr '\\n' ' '",
               source, type, instance, scratch("log"));
}

static void wait_for(const char *source, const char *type, const char *instance,
                     const char *expected) {
    WAIT_UNTIL(strlen(severities(source, type, instance)) >= strlen(expected));
    assert_string_equal(severities(source, type, instance), expected);
}

/* Timeout is how many intervals a value stays in the cache; 2 is too few for a loaded machine. */
static void start_with_thresholds(struct daemon *daemon, unsigned timeout) {
    daemon->extra =
        format("Timeout %u\nInclude \"%s\"", timeout, absolute("conf/accel-thresholds.conf"));
    daemon_start(daemon);
}

static void a_lost_device_raises_a_failure_that_clears_when_it_is_back(void **state) {
    (void)state;
    struct daemon daemon = {0};
    start_with_thresholds(&daemon, 20);
    wait_for(NVIDIA1, "gauge", "state", "OKAY ");
    assert_lacks(daemon_log(), "FAILURE");
    assert_lacks(daemon_log(), "WARNING");
    script("1.*=15");
    wait_for(NVIDIA1, "gauge", "state", "OKAY FAILURE ");
    wait_for(BACKEND, "count", "devices_missing", "OKAY FAILURE ");
    script("nvidia=2");
    wait_for(NVIDIA1, "gauge", "state", "OKAY FAILURE OKAY ");
    wait_for(BACKEND, "count", "devices_missing", "OKAY FAILURE OKAY ");
    daemon_stop(&daemon);
    assert_string_equal(severities(NVIDIA0, "gauge", "state"), "OKAY ");
}

static void a_hung_device_raises_a_failure_that_clears_when_it_answers(void **state) {
    (void)state;
    struct daemon daemon = {.options = "Timeout 1.5"};
    start_with_thresholds(&daemon, 20);
    wait_for(NVIDIA1, "gauge", "state", "OKAY ");
    script("1.DeviceGetMemoryInfo_v2=hang");
    wait_for(NVIDIA1, "gauge", "state", "OKAY FAILURE ");
    WAIT_UNTIL(strstr(severities(BACKEND, "errors", "restarts"), "WARNING"));
    script("nvidia=2");
    wait_for(NVIDIA1, "gauge", "state", "OKAY FAILURE OKAY ");
}

static void a_driver_that_will_not_start_raises_a_failure(void **state) {
    (void)state;
    struct daemon daemon = {0};
    script("Init_v2=18");
    start_with_thresholds(&daemon, 20);
    wait_for(BACKEND, "gauge", "state", "FAILURE ");
}

static void a_hot_device_warns_then_fails_and_does_not_flap(void **state) {
    (void)state;
    struct daemon daemon = {0};
    start_with_thresholds(&daemon, 20);
    wait_for(NVIDIA0, "temperature", "core", "OKAY ");
    script("0.temperature=88");
    wait_for(NVIDIA0, "temperature", "core", "OKAY WARNING ");
    script("0.temperature=86");
    WAIT_UNTIL(times_at("accel-nvidia0/temperature-core", 86) >= 2);
    script("0.temperature=101"); /* the stand-in's memory is 5 degrees hotter */
    wait_for(NVIDIA0, "temperature", "core", "OKAY WARNING FAILURE ");
    wait_for(NVIDIA0, "temperature", "memory", "OKAY FAILURE ");
    script("0.temperature=60");
    wait_for(NVIDIA0, "temperature", "core", "OKAY WARNING FAILURE OKAY ");
}

static void an_uncorrected_error_stays_raised_while_a_hotspot_clears(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "amd"};
    amd_sim_card(0);
    start_with_thresholds(&daemon, 20);
    wait_for(AMD0, "count", "ecc_uncorrected", "OKAY ");
    assert_true(sim_card_write(scratch("root"), &(struct sim_card){.uncorrected = 1}));
    write_file(amd_file(1, "hwmon/hwmon3/temp2_input"), "111000\n");
    wait_for(AMD0, "count", "ecc_uncorrected", "OKAY FAILURE ");
    wait_for(AMD0, "temperature", "hotspot", "OKAY FAILURE ");
    write_file(amd_file(1, "hwmon/hwmon3/temp2_input"), "70000\n");
    wait_for(AMD0, "temperature", "hotspot", "OKAY FAILURE OKAY ");
    wait_for_more("accel-amd0/count-ecc_uncorrected", 2);
    assert_string_equal(severities(AMD0, "count", "ecc_uncorrected"), "OKAY FAILURE ");
}

static void a_link_that_goes_down_and_a_thin_thermal_margin_warn(void **state) {
    (void)state;
    struct daemon daemon = {0};
    script("links=4");
    start_with_thresholds(&daemon, 20);
    wait_for(NVIDIA0, "count", "links_down", "OKAY ");
    script("links=4 0.links_down=2 0.margin=1 0.recovery=0");
    wait_for(NVIDIA0, "count", "links_down", "OKAY WARNING ");
    wait_for(NVIDIA0, "gauge", "state", "OKAY WARNING ");
    wait_for(NVIDIA0, "gauge", "thermal_margin", "OKAY WARNING ");
    wait_for(NVIDIA0, "link", "1", "WARNING ");
    assert_string_equal(severities(NVIDIA1, "gauge", "state"), "OKAY ");
}

/* As on a central collectd, and far faster than life. */
static void send_reads(int socket, const char *series, int *read, int count, int value) {
    for (; count > 0; count--, ++*read)
        collectd_command(socket, "PUTVAL n1/%s interval=10 %d:%d", series, 1800000000 + *read * 10,
                         value);
}

static void a_condition_warns_once_and_only_after_an_hour(void **state) {
    (void)state;
    const char *const conditions[][2] = {{"accel", "throttle_thermal"},
                                         {"accel", "pcie_narrow"},
                                         {"accel", "straggler"},
                                         {"accel", "idle"},
                                         {"accel_part", "idle"}};
    collectd_start("central", format("WriteThreads 1\nInclude \"%s\"\nLoadPlugin unixsock\n"
                                     "<Plugin unixsock>\nSocketFile \"%s\"\n</Plugin>\n",
                                     absolute("conf/accel-thresholds.conf"), scratch("socket")));
    run("ln -s central.log %s", scratch("log"));
    int socket = collectd_connect(scratch("socket"));
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        const char *plugin = conditions[i][0], *condition = conditions[i][1];
        const char *series = format("%s-nvidia0/bool-%s", plugin, condition);
        int read = 0;
        send_reads(socket, series, &read, 1, 0);
        send_reads(socket, series, &read, 355, 1);
        send_reads(socket, series, &read, 1, 0);
        send_reads(socket, series, &read, 800, 1);
        send_reads(socket, series, &read, 1, 0);
        wait_for(format("%s, plugin_instance = nvidia0", plugin), "bool", condition,
                 "OKAY WARNING OKAY ");
    }
    close(socket);
}

static void a_slow_read_or_a_pause_raises_nothing(void **state) {
    (void)state;
    struct daemon daemon = {0};
    start_with_thresholds(&daemon, 3);
    wait_for(NVIDIA1, "gauge", "state", "OKAY ");
    script("0.DeviceGetMemoryInfo_v2=slow:2500");
    daemon_wait_reads(6);
    write_file(scratch("pause"), "%s", "");
    WAIT_UNTIL(times_at("accel-nvidia1/gauge-state", 2) >= 4);
    assert_lacks(daemon_log(), "FAILURE");
    assert_lacks(daemon_log(), "WARNING");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_link_that_goes_down_and_a_thin_thermal_margin_warn),
        TEST(a_lost_device_raises_a_failure_that_clears_when_it_is_back),
        TEST(a_hung_device_raises_a_failure_that_clears_when_it_answers),
        TEST(a_driver_that_will_not_start_raises_a_failure),
        TEST(a_hot_device_warns_then_fails_and_does_not_flap),
        TEST(an_uncorrected_error_stays_raised_while_a_hotspot_clears),
        TEST(a_condition_warns_once_and_only_after_an_hour),
        TEST(a_slow_read_or_a_pause_raises_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
