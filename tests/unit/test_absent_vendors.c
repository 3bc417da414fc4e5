/* A backend that stays absent gets no more probes, until the host shows a device of its vendor. */
#include "plugin/probes/probe_set.h"
#include "plugin/probes/signs.h"
#include "tests/support/amd_tree.h"
#include "tests/support/rig.h"

static struct probe_set set;

static const char *root(void) {
    return scratch("odd [root]*");
}

/* With no back-off. Gives the number of probes that have been started. */
static size_t read_once(void) {
    set.backoff.backend = (struct delay){0};
    set.wanted = true;
    for (probe_set_step(&set); set.wanted; probe_set_step(&set)) {
        struct pollfd fds[PROBE_SET_DESCRIPTORS];
        poll(fds, probe_set_descriptors(&set, fds), 100);
    }
    return occurrences(read_file(scratch("starts")), "\n");
}

static void an_absent_backend_is_left_alone_until_its_card_comes(void **state) {
    (void)state;
    write_file(scratch("probe"), "#!/bin/sh\necho >>%s\nexec %s \"$@\"\n", scratch("starts"),
               absolute("build/accel-probe"));
    run("chmod +x %s", scratch("probe"));
    struct config config = rig.config;
    config.sysroot = scratch("root");
    REQUIRE(probe_set_init(&set, &config, VENDOR_amd, scratch("probe")));
    assert_int_equal(read_once(), 1);
    assert_int_equal(read_once(), 2);

    set.backoff.absent_since_ns -= 60 * SECOND_NS;
    assert_int_equal(read_once(), 2);
    assert_false(backoff_may_start(&set.backoff, now_ns()));
    assert_contains(set.backoff.status.why, "no amdgpu card");

    amd_sim_card(0);
    assert_int_equal(read_once(), 3);
    assert_int_equal(set.delivery.answer.count, 1);
    set.options.paused = true;
    WAIT_UNTIL(probe_set_step(&set) == UINT64_MAX);
    probe_set_free(&set);
}

static void only_absence_needs_a_sign_and_a_pause_ends_it(void **state) {
    (void)state;
    static struct backoff backoff = {.interval_ns = 10 * SECOND_NS};
    backoff_wait(&backoff, TROUBLE_BROKEN, "", 0);
    assert_false(backoff_needs_sign(&backoff, 100 * SECOND_NS));
    backoff_wait(&backoff, TROUBLE_ABSENT, "", 100 * SECOND_NS);
    backoff_wait(&backoff, TROUBLE_ABSENT, "", 120 * SECOND_NS);
    assert_false(backoff_needs_sign(&backoff, 120 * SECOND_NS));
    assert_true(backoff_needs_sign(&backoff, 150 * SECOND_NS));
    backoff_reset(&backoff, TROUBLE_NONE, "");
    assert_false(backoff_needs_sign(&backoff, 200 * SECOND_NS));
}

/* The backends that have signs of their own, and see one. */
static char *seen(void) {
    char *names = format("%s", "");
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        if (vendor_device_signs[id] && signs_of_device(id, root()))
            names = format("%s%s ", names, vendors[id].name);
    return names;
}

static void each_device_is_a_sign_for_its_own_vendor_alone(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"sys/bus/pci/drivers/nvidia/0000:3b:00.0/uevent", "", "nvidia "},
        {"dev/nvidiactl", "", "nvidia "},
        {"sys/class/drm/card1/device/uevent", "DRIVER=amdgpu", "amd amd_counters "},
        {"sys/class/drm/card0/device/uevent", "DRIVER=i915", "intel "},
        {"sys/class/drm/card0/device/uevent", "DRIVER=xe", "intel "},
        {"sys/bus/pci/drivers/xe/0000:03:00.0/uevent", "", "intel "},
        {"dev/davinci_manager", "", "ascend "},
        {"sys/bus/pci/drivers/devdrv_device_driver/0000:c1:00.0/uevent", "", "ascend "},
        {"sys/class/drm/card0/device/uevent", "DRIVER=xen", ""},
        {"sys/bus/pci/drivers/i915/bind", "", ""}, /* a driver without a card */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file(format("%s/%s", root(), cases[i][0]), "%s\n", cases[i][1]);
        assert_string_equal(seen(), cases[i][2]);
        run("rm -r '%s'", root());
    }
    assert_true(signs_of_device(VENDOR_gaudi, root()));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(an_absent_backend_is_left_alone_until_its_card_comes),
        TEST(only_absence_needs_a_sign_and_a_pause_ends_it),
        TEST(each_device_is_a_sign_for_its_own_vendor_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
