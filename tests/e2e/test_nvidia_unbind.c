/* A GPU that is unbound from the kernel driver, which waits until the probe has let go. */
#include "tests/support/daemon.h"
#include "tests/support/nvidia.h"

#define STATE(index) "accel-nvidia" #index "/gauge-state"

/* GPU 0 goes, so that the others move up in NVML's list. */
static void check_unbind(const char *words, const char *command) {
    struct daemon daemon = {0};
    script("nvidia=3 %s", words);
    daemon_start(&daemon);
    wait_for_more(STATE(2), 2);
    const char *first = daemon_probes(&daemon, "nvidia");
    script("nvidia=3 0.unbound=1 %s", words);
    run("%s", command);
    WAIT_UNTIL(strstr(calls(), format("%ld -1 Shutdown\n", strtol(first, NULL, 10))));
    WAIT_UNTIL(last_of("accel_backend-nvidia/count-devices") == 2);
    wait_for_more(STATE(2), 2);
    daemon_stop(&daemon);

    assert_int_equal(times_at(STATE(1), STATE_OK), count_of(STATE(1)));
    assert_int_equal(times_at(STATE(2), STATE_OK), count_of(STATE(2)));
    assert_within("accel_backend-nvidia/gauge-state", STATE_OK, STATE_OK);
    assert_within("accel_backend-nvidia/errors-restarts", 0, 0);
    assert_lacks(daemon_log(), "crash");
}

static void the_probe_lets_go_at_the_drivers_event(void **state) {
    (void)state;
    check_unbind("", "true");
}

static void the_probe_lets_go_when_sysfs_shows_it_under_a_driver_without_the_event(void **state) {
    (void)state;
    for (int index = 0; index < 3; index++)
        nvidia_set_power(index, "active");
    check_unbind("SystemEventSetCreate=13",
                 format("rm -r %s", scratch("root/sys/bus/pci/drivers/nvidia/0000:3b:00.0")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_probe_lets_go_at_the_drivers_event),
        TEST(the_probe_lets_go_when_sysfs_shows_it_under_a_driver_without_the_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
