/* accel-probe doctor against a real collectd, with each mistake made on purpose. */
#include "tests/support/doctor.h"
#include "tests/support/stand_in.h"

#include <signal.h>

static void a_sound_node_without_slurm_or_selinux_has_nothing_wrong(void **state) {
    (void)state;
    struct daemon daemon = {0};
    doctor_start_node(&daemon);
    char *version = run("build/accel-probe --version | cut -d ' ' -f 2");
    assert_string_equal(
        doctor_run(""),
        format("ok     settings    %s\n"
               "ok     plugin      collectd runs version %s"
               "ok     devices     2 of nvidia\n"
               "ok     privileges  collectd is denied no reading\n"
               "ok     kernel log  collectd reads it, or these devices do not need it\n"
               "ok     state file  accel.state is being written\n"
               "ok     journal     accel-journal is being written\n"
               "ok     data        accel-top check says: ACCEL OK: 2 devices on " TEST_HOST "\n"
               "ok     expect      not set. To be told of a card that was never seen, put "
               "\"--expect 2\" in /etc/accel-top.conf\n"
               "ok     Slurm       no slurmd runs here\n"
               "ok     SELinux     it is not enforced\n",
               scratch("collectd.conf"), version));
    assert_int_equal(run_status, 0);
    daemon_stop(&daemon);
}

static void it_tells_why_the_plugin_does_not_answer(void **state) {
    (void)state;
    struct daemon daemon = {.options = "Misspelt 1"};
    doctor_start_node(&daemon);
    assert_contains(doctor_run("--timeout 0.1"), "has loaded it, but it does not answer at");
    stop(daemon.pid, SIGTERM);
    assert_contains(doctor_says("plugin"), "WRONG collectd is not running. Run systemctl enable");

    run("sed -i '/LoadPlugin accel/,$d' %s", scratch("collectd.conf"));
    daemon.pid =
        start("exec /usr/sbin/collectd -f -C %s >/dev/null 2>&1", scratch("collectd.conf"));
    daemon_wait_reads(1);
    assert_contains(doctor_says("settings"),
                    format("WRONG nothing loads the plugin. Put \"LoadPlugin accel\" in %s",
                           scratch("collectd.conf")));
    daemon_configure(&daemon);
    assert_contains(doctor_run("--timeout 0.1"),
                    format("WRONG  plugin      collectd, process %d, has not loaded it. Run "
                           "systemctl restart collectd\n",
                           daemon.pid));
}

/* No collectd runs, so the line of the plugin shows whether the settings were read. */
static void assert_settings(const char *main_file, const char *said) {
    write_file(scratch("collectd.conf"), "%s\n", main_file);
    assert_contains(doctor_says("settings"), said);
}

static void write_settings(void) {
    doctor_configure_top("");
    write_file(scratch("collectd-accel.conf"),
               "%s<plugin \"accel\">\r\n pausefile \"%s\"\r\n</plugin>",
               read_file("conf/accel.conf"), scratch("pause"));
}

static void it_finds_the_settings_of_the_rpm_and_the_deb(void **state) {
    (void)state;
    const char *ours = format("ok %s", scratch("collectd-accel.conf"));
    const char *folder = scratch("collectd.d");
    write_settings();
    run("mkdir %s && ln -s ../collectd-accel.conf %s/accel.conf", folder, folder);
    assert_settings(format("Include \"%s\"", folder), ours);
    assert_settings(format("#Include \"%s\"", folder),
                    format("WRONG collectd does not read %s/accel.conf. Add this line to %s, and "
                           "run systemctl restart collectd: Include \"%s/*.conf\"",
                           folder, scratch("collectd.conf"), folder));
    assert_settings(format("Include \"%s/*.conf\"", folder), ours);

    run("mv %s %s", folder, scratch("collectd.conf.d"));
    folder = scratch("collectd.conf.d");
    assert_settings(format("<Include \"%s\">\n\tFilter \"*.conf\"\n</Include>", folder), ours);
    assert_settings(format("<Include \"%s\">\n\tFilter \"*.cfg\"\n</Include>", folder),
                    "WRONG collectd does not read");
    run("sed -i 's/^LoadPlugin/#&/' %s", scratch("collectd-accel.conf"));
    assert_settings(format("Include \"%s\"", folder),
                    format("Put \"LoadPlugin accel\" in %s,", scratch("collectd-accel.conf")));
    assert_settings(format("AutoLoadPlugin true\nInclude \"%s\"", folder), ours);
    assert_settings(format("Include \"%s\"", scratch("collectd.conf")), "WRONG");
    unlink(scratch("collectd.conf"));
    assert_contains(doctor_says("settings"),
                    "Install collectd, or name its main file with --config");
}

static void it_finds_the_settings_of_the_tarball(void **state) {
    (void)state;
    const char *include = format("Include \"%s\"", scratch("collectd.d"));
    write_settings();
    write_file(scratch("collectd.conf"), "%s\n", include);
    run("install -D conf/packaging/tarball/enable '%s'", scratch("any place/enable"));
    run("COLLECTD_CONF=%s CONFDIR=%s BINDIR=%s '%s'", scratch("collectd.conf"),
        scratch("collectd.d"), scratch("bin"), scratch("any place/enable"));
    assert_settings(include, format("ok %s", scratch("collectd-accel.conf")));
    run("rm -r '%s'", scratch("any place"));
    assert_settings(include, "accel.conf is a link that leads nowhere");
}

static void it_finds_a_pause_and_a_node_without_devices(void **state) {
    (void)state;
    struct daemon daemon = {.backends = "amd", .options = "PauseFile \"relative\""};
    doctor_start_node(&daemon);
    assert_contains(doctor_says("devices"), "WRONG the plugin finds none. Run accel-probe");
    write_file(scratch("relative"), "%s", "");
    assert_contains(doctor_says("plugin"), "relative exists. Run accel-probe resume");
    daemon_stop(&daemon);
}

static void it_finds_a_probe_that_may_not_start(void **state) {
    (void)state;
    struct daemon daemon = {.plugin_folder = scratch("lib")};
    run("install -D -m 644 -t %s build/accel.so build/accel-probe", scratch("lib"));
    doctor_start_node(&daemon);
    assert_contains(doctor_says("devices"),
                    format("WRONG nvidia: cannot run %s: Permission denied. Its mode or SELinux",
                           scratch("lib/accel-probe")));
    daemon_stop(&daemon);
}

static void it_finds_a_missing_kernel_log_and_a_journal_that_cannot_be_written(void **state) {
    (void)state;
    struct daemon daemon = {0};
    doctor_configure_top("");
    write_file(scratch("accel-journal"), "a file in its place");
    daemon_start(&daemon);
    assert_contains(doctor_says("journal"),
                    "WRONG cannot write accel-journal/" TEST_HOST ": Not a directory. Its records "
                    "wait until that is mended. Mend that folder, or set another JournalDir");
    assert_contains(doctor_says("kernel log"), "WRONG nvidia: cannot read dev/kmsg under SysRoot");
    assert_contains(doctor_says("data"), "WRONG accel-top has no fresh data of this node");

    unlink(scratch("accel-journal"));
    daemon_kernel_says("Linux version 6.12");
    WAIT_UNTIL(!strstr(doctor_run(""), "WRONG"));
    daemon_stop(&daemon);
}

static void it_finds_a_state_file_that_cannot_be_written(void **state) {
    (void)state;
    struct daemon daemon = {.options = "StateFile \"missing/accel.state\"\nJournalDir none"};
    doctor_start_node(&daemon);
    assert_contains(doctor_says("state file"), "WRONG cannot write missing/accel.state: No such");
    assert_string_equal(doctor_says("journal"), "ok JournalDir is none");
    run("mkdir %s", scratch("missing"));
    WAIT_UNTIL(text_starts(doctor_says("state file"), "ok "));
    daemon_stop(&daemon);
}

static void it_finds_old_data(void **state) {
    (void)state;
    struct daemon daemon = {0};
    doctor_start_node(&daemon);
    assert_contains(doctor_says("data"), "ok ");
    daemon_stop(&daemon);
    run("sed -i 's/ time=[0-9]*/ time=%ld/' %s", time(NULL) - 600,
        scratch("accel-journal/" TEST_HOST "/now.log"));
    assert_contains(doctor_says("data"), "WRONG accel-top has no fresh data of this node (ACCEL "
                                         "UNKNOWN: the data of " TEST_HOST " is 10m old)");
}

static void it_finds_wrong_lines_in_accel_tops_file(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"--expect 2", "expect", "ok --expect 2 is this node's number"},
        {"--expect 8", "expect",
         "WRONG --expect is 8, but this node has 2, so it is critical. If all its cards are there, "
         "put \"--expect 2\" in /etc/accel-top.conf"},
        {"--expect 1", "expect", "WRONG --expect is 1, but this node has 2, so a card could be"},
        {"--expcet 2", "data", "--expcet: no such option"},
        {"--host " TEST_HOST ",n2", "data", "WRONG --host names several hosts"}};
    struct daemon daemon = {0};
    doctor_start_node(&daemon);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        doctor_configure_top(cases[i][0]);
        assert_contains(doctor_says(cases[i][1]), cases[i][2]);
    }
    daemon_stop(&daemon);
}

/* Root may read the file, but not without its capabilities. */
static void it_judges_the_privileges_of_collectd_and_not_its_own(void **state) {
    (void)state;
    struct daemon daemon = {0};
    try_run("setpriv --bounding-set=-all --reuid=nobody true 2>&1");
    if (run_status) {
        print_message("Skipped: it takes root's capabilities to give them up.\n");
        skip();
    }
    doctor_configure_top("");
    daemon_kernel_says("Linux version 6.12");
    run("chmod 0 %s", scratch("root/dev/kmsg"));
    script("DeviceGetPowerUsage=4 DeviceGetFanSpeed=4 DeviceGetFanSpeed_v2=4");
    daemon_configure(&daemon);
    daemon.pid = start("exec setpriv --inh-caps=-all --bounding-set=-all /usr/sbin/collectd -f -C "
                       "%s >/dev/null 2>&1",
                       scratch("collectd.conf"));
    daemon_wait_reads(1);
    assert_contains(doctor_says("kernel log"),
                    "reading it needs CAP_SYSLOG. The drop-in accel-systemd.conf");
    assert_contains(doctor_says("privileges"), "WRONG nvidia: permission denied for ");
    daemon_stop(&daemon);
}

static void wrong_usage_is_refused(void **state) {
    (void)state;
    doctor_configure_top("");
    assert_contains(doctor_run("nvidia"), "doctor takes only");
    assert_int_equal(run_status, 2);
    assert_contains(try_run("build/accel-probe --config none 2>&1"), "--config is for doctor");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_sound_node_without_slurm_or_selinux_has_nothing_wrong),
        TEST(it_tells_why_the_plugin_does_not_answer),
        TEST(it_finds_the_settings_of_the_rpm_and_the_deb),
        TEST(it_finds_the_settings_of_the_tarball),
        TEST(it_finds_a_pause_and_a_node_without_devices),
        TEST(it_finds_a_probe_that_may_not_start),
        TEST(it_finds_a_missing_kernel_log_and_a_journal_that_cannot_be_written),
        TEST(it_finds_a_state_file_that_cannot_be_written),
        TEST(it_finds_old_data),
        TEST(it_finds_wrong_lines_in_accel_tops_file),
        TEST(it_judges_the_privileges_of_collectd_and_not_its_own),
        TEST(wrong_usage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
