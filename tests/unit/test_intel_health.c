/* The intel backend's verdicts, its links, and what it asks for only once a minute. */
#include "tests/support/intel_tree.h"

#include <errno.h>
#include <sys/ioctl.h>

#define HWMON "device/hwmon/hwmon2"
#define DRM_IOCTL_VERSION 0xc0406400

/* Takes the C library's place. A node is a file that holds the errno of every request. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int ioctl(int node, unsigned long request, ...) {
    char text[16] = "";
    bool answers = request == DRM_IOCTL_VERSION && read(node, text, sizeof text - 1) > 0;
    errno = answers ? (int)strtol(text, NULL, 10) : ENOTTY;
    return errno ? -1 : 0;
}

static void xe_answers(int error) {
    intel_card(0, "xe", INTEL_BUS);
    intel_files(0, "device/drm", "card0/dev=226:0 renderD128/dev=226:128");
    write_file(scratch("root/dev/dri/renderD128"), "%d\n", error);
}

/* At a hundred reads a second, only the first read and a refresh are `slow_due`. */
static void open_with_rare_checkups(const char *options) {
    settings.interval_ns = 10 * MILLISECOND_NS;
    probe_open(VENDOR_intel, options);
    settings.interval_ns = 0;
}

static void a_wedged_xe_is_critical_with_or_without_level_zero(void **state) {
    (void)state;
    /* The library leaves out a GPU that is wedged, and an old one does not know the extension. */
    static const char *const cases[][2] = {{NO_LOADER, ""},
                                           {"", "intel=0"},
                                           {"", "flags=0"},
                                           {"", "flags=2"},
                                           {"", "zesDeviceGetState=0x7ffffffe"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        xe_answers(ECANCELED);
        probe_open(VENDOR_intel, cases[i][0]);
        const struct sample *gpu = intel_read_at(100, cases[i][1]);
        assert_int_equal(gpu->state, STATE_CRITICAL);
        assert_contains(gpu->reason, "wedged");
        xe_answers(EINTR);
        assert_int_equal(intel_read_at(110, cases[i][1])->state, STATE_CRITICAL);
        xe_answers(0);
        assert_int_equal(intel_read_at(120, cases[i][1])->state, STATE_OK);
    }
}

static void the_extended_state_tells_of_wedging_where_there_is_no_node_to_ask(void **state) {
    (void)state;
    intel_card(0, "xe", INTEL_BUS);
    assert_int_equal(intel_second_read("flags=1")->state, STATE_OK);
    const struct sample *gpu = intel_read_at(120, "flags=2");
    assert_int_equal(gpu->state, STATE_CRITICAL);
    assert_contains(gpu->reason, "wedged");
    assert_contains(intel_read_at(130, "flags=6")->reason, "Update its firmware");
    assert_int_equal(intel_read_at(140, "flags=-1")->state, STATE_OK);
    assert_int_equal(intel_read_at(150, "flags=-1 reset=1")->state, STATE_CRITICAL);
}

static void a_node_that_is_closed_to_us_is_not_a_wedged_gpu(void **state) {
    (void)state;
    xe_answers(EPERM);
    assert_int_equal(intel_second_read("flags=2")->state, STATE_OK);
}

static void healthy_captures_are_ok_and_have_no_event(void **state) {
    (void)state;
    static const char *const trees[][2] = {{"a380-i915", "bus=11"},
                                           {"a380-xe", "bus=8"},
                                           {"b580-6.16", "bus=11"},
                                           {"cometlake", "intel=0"}};
    for (size_t i = 0; i < 2 * COUNT_OF(trees); i++) {
        const char *const *tree = trees[i / 2];
        use_drm_capture(capture("intel/sysfs/%s", tree[0]));
        probe_open(VENDOR_intel, i % 2 ? NO_LOADER : "");
        for (int read = 0; read < 8; read++) {
            const struct sample *gpu = intel_read_at(100 + read, format("tiles=0 %s", tree[1]));
            assert_int_equal(gpu->state, STATE_OK);
            assert_int_equal(gpu->links.down, 0);
            assert_int_equal(probe_events()->count, 0);
            assert_int_equal(gpu->shares_memory, strcmp(tree[0], "cometlake") == 0);
        }
    }
}

static void each_xe_link_is_up_down_or_unknown(void **state) {
    (void)state;
    const struct sample *gpu = intel_second_read("port1=3 port2=4 port3=0");
    assert_int_equal(gpu->links.up, 0x31);
    assert_int_equal(gpu->links.down, 0x6);
    assert_int_equal(gpu->state, STATE_OK); /* the plugin knows which were ever up */

    gpu = intel_read_at(120, "port4=2");
    assert_int_equal(gpu->links.up, 0x3f);
    assert_int_equal(gpu->state, STATE_WARNING);
    assert_contains(gpu->reason, "Xe Link 4");

    gpu = intel_read_at(130, "zesFabricPortGetState=0x70010000");
    assert_int_equal(gpu->links.up | gpu->links.down, 0);
    assert_int_equal(gpu->state, STATE_OK);
}

/* Moves the card's device below these bridges, each "FOLDER VENDOR GT/s WIDTH". */
static void put_behind(const char *const bridges[], size_t count) {
    char *path = scratch("root/sys/devices/pci0000:00");
    for (size_t i = 0; i < count; i++) {
        char *rest = format("%s", bridges[i]);
        path = format("%s/%s", path, text_cut(&rest, ' '));
        write_file(format("%s/uevent", path), "PCI_ID=%s:0001\nPCI_SLOT_NAME=0000:00:01.0\n",
                   text_cut(&rest, ' '));
        write_file(format("%s/max_link_speed", path), "%s GT/s PCIe\n", text_cut(&rest, ' '));
        write_file(format("%s/max_link_width", path), "%s\n", rest);
    }
    intel_card(0, "xe", INTEL_BUS);
    intel_files(0, "device", "max_link_width=1");
    run("cd %s && mv device %s/gpu && ln -s %s/gpu device", scratch("root/sys/class/drm/card0"),
        path, path);
}

static void pcie_maxima_are_those_of_the_cards_own_switch_and_its_slot(void **state) {
    (void)state;
    static const char *const bridges[] = {"slot 1022 8.0 16", "up 8086 16.0 8", "down 8086 2.5 1"};
    put_behind(bridges, COUNT_OF(bridges));
    probe_open(VENDOR_intel, NO_LOADER);
    const struct sample *gpu = probe_sample(0);
    assert_reading(gpu, PCIE_GENERATION_MAX, 3);
    assert_reading(gpu, PCIE_WIDTH_MAX, 8);
}

static void without_a_switch_the_cards_maxima_come_from_level_zero(void **state) {
    (void)state;
    static const char *const bridges[] = {"slot 8086 64.0 4"};
    assert_status(intel_second_read(""), PCIE_WIDTH_MAX, UNSUPPORTED); /* the slot is unknown */
    put_behind(bridges, COUNT_OF(bridges));
    const struct sample *gpu = intel_second_read("");
    assert_reading(gpu, PCIE_GENERATION_MAX, 5);
    assert_reading(gpu, PCIE_WIDTH_MAX, 4);
    assert_status(intel_second_read("intel=0"), PCIE_WIDTH_MAX, UNSUPPORTED);
}

static void the_thermal_margin_is_that_of_the_sensor_nearest_its_limit(void **state) {
    (void)state;
    intel_card(0, "xe", INTEL_BUS);
    intel_files(0, HWMON, "name=xe temp2_input=70000 temp3_input=60000 temp2_emergency=125000");
    assert_status(intel_second_read(""), THERMAL_MARGIN, UNSUPPORTED);
    intel_files(0, HWMON, "temp2_crit=100000 temp3_crit=105000");
    assert_reading(intel_read_at(120, ""), THERMAL_MARGIN, 30);
    intel_files(0, HWMON, "temp3_input=107000");
    assert_reading(intel_read_at(130, ""), THERMAL_MARGIN, -2);
    intel_files(0, HWMON, "temp3_input=?");
    assert_status(intel_read_at(140, ""), THERMAL_MARGIN, FAILED);
}

static void what_seldom_changes_is_repeated_until_it_is_due(void **state) {
    (void)state;
    xe_answers(0);
    intel_files(0, HWMON, "name=xe temp2_input=70000 temp2_crit=100000 power1_crit=300000000");
    open_with_rare_checkups("");
    intel_read_at(100, "limit=0");
    write_file(scratch("calls"), "%s", "");
    xe_answers(ECANCELED);
    intel_files(0, HWMON, "temp2_input=75000 temp2_crit=90000 power1_crit=200000000");
    const struct sample *gpu = intel_read_at(110, "limit=0 port0=3");
    assert_lacks(calls(), "zesDeviceGetState");
    assert_lacks(calls(), "zesFabricPortGetState");
    assert_int_equal(gpu->state, STATE_OK);
    assert_int_equal(gpu->links.up, 0x3f);
    assert_reading(gpu, THERMAL_MARGIN, 25);
    assert_near(gpu->rated_w, 300, 0);

    gpu = probe_refresh()->samples;
    assert_int_equal(gpu->state, STATE_CRITICAL);
    assert_int_equal(gpu->links.down, 1);
    assert_reading(gpu, THERMAL_MARGIN, 15);
    assert_near(gpu->rated_w, 200, 0);
    xe_answers(0);
    assert_int_equal(probe_sample(0)->state, STATE_OK);
}

static void a_checkup_that_falls_due_in_sleep_is_made_on_waking(void **state) {
    (void)state;
    xe_answers(0);
    open_with_rare_checkups(NO_LOADER);
    probe_read();
    xe_answers(ECANCELED);
    intel_files(0, "device/power", "runtime_status=suspended");
    assert_int_equal(probe_refresh()->samples->state, STATE_ASLEEP);
    intel_files(0, "device/power", "runtime_status=active");
    assert_int_equal(probe_sample(0)->state, STATE_CRITICAL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_wedged_xe_is_critical_with_or_without_level_zero),
        TEST(the_extended_state_tells_of_wedging_where_there_is_no_node_to_ask),
        TEST(a_node_that_is_closed_to_us_is_not_a_wedged_gpu),
        TEST(healthy_captures_are_ok_and_have_no_event),
        TEST(each_xe_link_is_up_down_or_unknown),
        TEST(pcie_maxima_are_those_of_the_cards_own_switch_and_its_slot),
        TEST(without_a_switch_the_cards_maxima_come_from_level_zero),
        TEST(the_thermal_margin_is_that_of_the_sensor_nearest_its_limit),
        TEST(what_seldom_changes_is_repeated_until_it_is_due),
        TEST(a_checkup_that_falls_due_in_sleep_is_made_on_waking),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
