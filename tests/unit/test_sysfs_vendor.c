/* The shared layer for sysfs devices, through a whole vendor that is built on it. */
#include "backends/shared/cards.h"
#include "backends/shared/hwmon.h"
#include "tests/support/probe.h"

#include <errno.h>

static struct card_list cards = {"sys/class/accel", "accel", .drivers = {"trial"}};

static const struct sensor_file sensors[] = {
    {"temp1_input", 1e-3, SERIES_TEMP_CORE, ZERO_IS_ABSENT},
    {"power1_input", 1e-6, SERIES_POWER, 0},
    {"power2_input", 1e-6, SERIES_POWER, OTHER_QUANTITY},
    {"energy1_input", 1, SERIES_ENERGY, 0},
    {0},
};

static uint32_t list_cards(struct fault *fault) {
    return cards_list(&cards, fault);
}

static void identify_card(struct sample *sample) {
    cards_identify(&cards, sample);
}

static void read_card(struct sample *sample) {
    struct liveness liveness = {0};
    int device = cards_open(&cards, sample->position);
    hwmon_read(device, sensors, sample, &liveness);
    liveness_judge(&liveness, "trial", sample);
    sysfs_close(device);
}

static const struct backend trial = {
    .list = list_cards, .identify = identify_card, .read = read_card};

static void write_card(const char *node, const char *driver, const char *bus) {
    settings.sysroot = scratch("root");
    write_file(scratch("root/sys/class/accel/%s/device/uevent", node),
               "DRIVER=%s\nPCI_SLOT_NAME=%s\n", driver, bus);
}

static void write_sensor(const char *name, const char *text) {
    write_file(scratch("root/sys/class/accel/accel1/device/hwmon/hwmon7/%s", name), "%s\n", text);
}

static struct sample first_card(void) {
    struct sample sample = {0};
    assert_int_equal(trial.list(&(struct fault){0}), 2);
    trial.identify(&sample);
    trial.read(&sample);
    return sample;
}

static void a_vendor_is_a_table_and_three_short_functions(void **state) {
    (void)state;
    struct fault fault = {0};
    write_card("accel2", "other", "0000:01:00.0");
    assert_int_equal(trial.list(&fault), 0);
    assert_contains(fault.why, "no trial card under");
    write_card("accel0", "trial", "10000:01:00.0");
    write_card("accel1", "trial", "0000:3b:00.0");
    write_sensor("temp1_input", "0");
    write_sensor("power2_input", "75000000");
    write_sensor("energy1_input", "123");
    struct sample sample = first_card();
    assert_string_equal(sample.key, "0000:3b:00.0");
    assert_status(&sample, TEMP_CORE, UNSUPPORTED);
    assert_reading(&sample, POWER, 75);
    assert_reading(&sample, ENERGY, 123);

    write_sensor("power1_input", "damaged");
    sample = first_card();
    assert_status(&sample, POWER, FAILED);
}

static void a_device_is_lost_only_if_no_file_answers_and_one_says_so(void **state) {
    (void)state;
    const int cases[][3] = {{ENODEV, ENOENT, STATE_LOST},
                            {ETIME, EINVAL, STATE_LOST},
                            {EIO, 0, STATE_OK},
                            {EACCES, ENOENT, STATE_OK}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample sample = {0};
        struct liveness liveness = {0};
        liveness_note(&liveness, -cases[i][0]);
        liveness_note(&liveness, -cases[i][1]);
        liveness_judge(&liveness, "trial", &sample);
        assert_int_equal(sample.state, cases[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_vendor_is_a_table_and_three_short_functions),
        TEST(a_device_is_lost_only_if_no_file_answers_and_one_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
