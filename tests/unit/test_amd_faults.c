/* What a bad file costs. */
#include "backends/shared/sysfs.h"
#include "tests/support/amd_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

#define HWMON "hwmon/hwmon3/"

/* Takes libc's place, so that a link to "errno=16" fails as a driver's file would. */
int openat(int fd, const char *file, int oflag, ...) {
    char target[16] = "";
    if (readlinkat(fd, file, target, sizeof target - 1) < 0 || !text_starts(target, "errno="))
        return (int)syscall(SYS_openat, fd, file, oflag, 0600);
    errno = (int)strtol(target + 6, NULL, 10);
    return -1;
}

static void fail_with(const char *name, int error) {
    unlink(amd_file(1, name));
    REQUIRE(symlink(format("errno=%d", error), amd_file(1, name)) == 0);
}

static const struct file {
    const char *name, *text; /* without a text, it is the stand-in's */
    const char *series;      /* all that come from it */
} files[] = {
    {"gpu_busy_percent", NULL, "percent-utilization"},
    {"mem_busy_percent", NULL, "percent-memory_bandwidth"},
    {"mem_info_vram_used", NULL, "memory-used"},
    {"mem_info_vram_total", NULL, "bytes-memory_total"},
    {"mem_info_gtt_used", "4096\n", "bytes-gtt_used"},
    {"mem_info_gtt_total", "8192\n", "bytes-gtt_total"},
    {"pcie_replay_count", "31\n", "errors-pcie_replay"},
    {HWMON "temp1_input", "45000\n", "temperature-core"},
    {HWMON "temp2_input", NULL, "temperature-hotspot"},
    {HWMON "temp3_input", NULL, "temperature-memory"},
    {HWMON "power1_input", NULL, "power-draw"},
    {HWMON "power1_cap", NULL, "power-limit"},
    {HWMON "freq2_input", NULL, "frequency-memory"},
    {HWMON "in0_input", "850\n", "voltage-core"},
    {HWMON "fan1_input", "1200\n", "fanspeed-fan"},
    {HWMON "pwm1", "102\n", "gauge-fan_percent"},
    {"ras/xgmi_wafl_err_count", NULL, "errors-link"},
    {"ras/gpu_vram_bad_pages", "0x00000001 : 0x00001000 : R\n", "count-retired_pages"},
    {"gpu_metrics", NULL,
     "derive-energy_mj percent-engine_media gauge-pcie_generation gauge-pcie_width "
     "total_bytes-link_rx total_bytes-link_tx"},
};

static void write_full_card(void) {
    amd_sim_card(0);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i].text)
            write_file(amd_file(1, files[i].name), "%s", files[i].text);
}

enum damage { MISSING, EMPTY, CUT, NONSENSE, IN_RESET, BUSY, BROKEN, FORBIDDEN, DAMAGE_COUNT };

/* Gives the status that the file's series must then have. */
static enum status damage_file(const char *name, enum damage damage) {
    static const int errors[] = {
        [IN_RESET] = EPERM, [BUSY] = EBUSY, [BROKEN] = EIO, [FORBIDDEN] = EACCES};
    const char *path = amd_file(1, name);
    if (damage == MISSING)
        REQUIRE(unlink(path) == 0);
    else if (damage == EMPTY || damage == CUT)
        REQUIRE(truncate(path, damage == CUT ? 2 : 0) == 0);
    else if (damage == NONSENSE)
        write_file(path, "12 monkeys\n");
    else
        fail_with(name, errors[damage]);
    bool never_empty = text_starts(name, "ras/") || strcmp(name, "gpu_metrics") == 0;
    return damage == MISSING || (damage == EMPTY && !never_empty) ? STATUS_UNSUPPORTED
           : damage == FORBIDDEN                                  ? STATUS_DENIED
                                                                  : STATUS_FAILED;
}

static void assert_costs_only(const char *series, enum status status, const struct sample *good,
                              const char *cause) {
    const struct sample *sample = probe_sample(0);
    const char *list = format(" %s ", series);
    assert_int_equal(sample->state, STATE_OK);
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        char word[80];
        text_format(word, sizeof word, " %s ", device_series[id].name);
        const struct reading *now = &sample->readings[id], *before = &good->readings[id];
        if (strstr(list, word) ? before->status < STATUS_VALUE || now->status != status
            : before->status < STATUS_VALUE
                ? now->status >= STATUS_VALUE
                : now->status != before->status || now->count != before->count)
            fail_msg("%s has status %d after %s", word, now->status, cause);
    }
}

static void a_bad_file_costs_only_its_own_values_and_only_while_it_is_bad(void **state) {
    (void)state;
    write_full_card();
    const struct sample good = *amd_first_read();
    for (const struct file *file = files; file < files + COUNT_OF(files); file++)
        for (enum damage damage = 0; damage < DAMAGE_COUNT; damage++) {
            if (damage == EMPTY && strstr(file->name, "bad_pages"))
                continue; /* that is a card without any */
            const char *cause = format("damage %d to %s", damage, file->name);
            char sound[SYSFS_PAGE];
            ssize_t size = sysfs_bytes(AT_FDCWD, amd_file(1, file->name), sound, sizeof sound);
            REQUIRE(size > 0);
            assert_costs_only(file->series, damage_file(file->name, damage), &good, cause);
            write_bytes(amd_file(1, file->name), sound, (size_t)size);
            assert_costs_only("", STATUS_VALUE, &good, format("mending %s", cause));
        }
}

/* On an older card, each of these is the only source of its series. */
static const struct file sole_sources[] = {
    {HWMON "power1_average", "36000000\n", "power-draw"},
    {HWMON "freq1_input", "500000000\n", "frequency-core"},
    {"pp_dpm_sclk", "0: 500Mhz *\n1: 900Mhz\n", "frequency-core frequency-core_max"},
    {"pp_dpm_mclk", "0: 96Mhz *\n", "frequency-memory"},
    {"pp_dpm_pcie", "0: 8.0GT/s, x16 *\n", "gauge-pcie_generation gauge-pcie_width"},
    {"ras/umc_err_count", "ue: 1\nce: 2\n", "errors-ecc_corrected errors-ecc_uncorrected"},
    {"ras/aca_gfx", "ue: 1\nce: 2\n", "errors-ecc_corrected errors-ecc_uncorrected"},
};

static void a_bad_file_without_a_second_source_costs_only_its_own_values(void **state) {
    (void)state;
    amd_bare_card(1, NAVI21_ID, "0000:03:00.0");
    write_file(amd_file(1, "gpu_busy_percent"), "7\n");
    for (const struct file *file = sole_sources; file < sole_sources + COUNT_OF(sole_sources);
         file++) {
        write_file(amd_file(1, file->name), "%s", file->text);
        const struct sample good = *amd_first_read();
        for (enum damage damage = 0; damage < DAMAGE_COUNT; damage++) {
            write_file(amd_file(1, file->name), "%s", file->text);
            probe_open(VENDOR_amd, ""); /* the highest clock is read only once */
            assert_costs_only(file->series, damage_file(file->name, damage), &good,
                              format("damage %d to %s", damage, file->name));
        }
        unlink(amd_file(1, file->name));
    }
}

static void a_bad_file_of_static_facts_costs_no_reading(void **state) {
    (void)state;
    static const char *const names[] = {"product_name", "revision", "unique_id",
                                        "power/runtime_status"};
    amd_sim_card(0);
    const struct sample good = *amd_first_read();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (enum damage damage = 0; damage < DAMAGE_COUNT; damage++) {
            write_file(amd_file(1, names[i]), "active\n");
            damage_file(names[i], damage);
            probe_open(VENDOR_amd, "");
            assert_costs_only("", STATUS_VALUE, &good, format("damage %d to %s", damage, names[i]));
        }
}

static void a_kfd_that_is_closed_to_us_denies_only_the_processes(void **state) {
    (void)state;
    REQUIRE(sim_card_write(scratch("root"), &(struct sim_card){.load = 0.5, .kfd = "10"}));
    const struct sample good = *amd_first_read();
    const char *id = scratch("root/sys/class/kfd/kfd/topology/nodes/1/gpu_id");
    REQUIRE(unlink(id) == 0 && symlink(format("errno=%d", EPERM), id) == 0);
    probe_open(VENDOR_amd, "");
    assert_costs_only("count-processes", STATUS_DENIED, &good, "a device cgroup's refusal");
}

static void a_second_source_stands_in_for_a_failed_one(void **state) {
    (void)state;
    amd_sim_card(0);
    write_file(amd_file(1, HWMON "power1_average"), "390000000\n");
    assert_reading(amd_first_read(), POWER, 390);
    fail_with(HWMON "power1_average", EOPNOTSUPP);
    fail_with(HWMON "freq1_input", EIO);
    assert_reading(probe_sample(0), POWER, 400);
    assert_reading(probe_sample(0), CLOCK_CORE, 2100e6);
}

static void static_facts_that_failed_are_asked_for_again(void **state) {
    (void)state;
    amd_sim_card(0);
    fail_with("unique_id", EPERM);
    fail_with("pp_dpm_sclk", EPERM);
    const struct sample *sample = amd_first_read();
    assert_string_equal(sample->info[INFO_UUID], "");
    assert_status(sample, CLOCK_CORE_MAX, FAILED);
    amd_sim_card(0);
    sample = probe_sample(0);
    assert_string_equal(sample->info[INFO_UUID], "a1b2c3d4e5f60000");
    assert_string_equal(sample->info[INFO_MODEL], "AMD Instinct MI300X");
    assert_string_equal(sample->info[INFO_DRIVER], "6.12.0");
    assert_reading(sample, CLOCK_CORE_MAX, 2100e6);
}

static void a_ras_block_that_stops_answering_is_not_left_out_of_the_sum(void **state) {
    (void)state;
    amd_sim_card(0);
    fail_with("ras/hdp_err_count", EINVAL);
    assert_reading(amd_first_read(), ECC_CORRECTED, 5);
    fail_with("ras/umc_err_count", EINVAL);
    assert_status(probe_sample(0), ECC_CORRECTED, FAILED);
    assert_status(probe_sample(0), ECC_UNCORRECTED, FAILED);
    amd_sim_card(0);
    assert_reading(probe_sample(0), ECC_CORRECTED, 5);
}

static void a_card_is_lost_when_its_firmware_is_silent_but_not_in_a_reset(void **state) {
    (void)state;
    amd_bare_card(1, MI300X_ID, "0000:03:00.0");
    fail_with("gpu_busy_percent", EPERM);
    fail_with("gpu_metrics", EPERM);
    assert_int_equal(amd_first_read()->state, STATE_OK);
    fail_with("gpu_busy_percent", ETIME);
    fail_with("gpu_metrics", ETIME);
    assert_int_equal(probe_sample(0)->state, STATE_LOST);
    write_file(amd_file(1, "gpu_busy_percent"), "0\n");
    assert_int_equal(probe_sample(0)->state, STATE_OK);
}

static void fail_sensors(int error) {
    static const char *const names[] = {
        "gpu_busy_percent",  "mem_busy_percent",   "gpu_metrics",       HWMON "temp2_input",
        HWMON "temp3_input", HWMON "power1_input", HWMON "freq1_input", HWMON "freq2_input"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        fail_with(names[i], error);
}

static void a_dead_card_is_lost_although_its_power_cap_still_answers(void **state) {
    (void)state;
    static const int errors[] = {EREMOTEIO, EHWPOISON};
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        amd_sim_card(0);
        assert_int_equal(amd_first_read()->state, STATE_OK);
        fail_sensors(errors[i]);
        assert_int_equal(probe_sample(0)->state, STATE_LOST);
    }
}

static void a_reset_that_does_not_end_makes_a_card_unresponsive(void **state) {
    (void)state;
    static const int errors[] = {EPERM, EBUSY};
    settings.interval_ns = 30 * SECOND_NS;
    amd_sim_card(0);
    amd_first_read();
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        fail_sensors(errors[i]);
        for (unsigned elapsed_s = 0; elapsed_s < 120; elapsed_s += 30)
            assert_int_equal(probe_sample(0)->state, STATE_OK);
        assert_int_equal(probe_sample(0)->state, STATE_UNRESPONSIVE);
        amd_sim_card(0);
        assert_int_equal(probe_sample(0)->state, STATE_OK);
    }
    settings.interval_ns = 0;
}

static void assert_one_fatal_event(const char *key) {
    REQUIRE(probe_events()->count == 1);
    const struct event *event = probe_events()->at;
    assert_string_equal(event->key, key);
    assert_true(event->type == EVENT_ERROR && event->code == 1);
    assert_int_equal(event->severity, SEVERITY_FAILURE);
}

static void a_fatal_error_is_one_event_and_stands_until_the_card_answers(void **state) {
    (void)state;
    amd_sim_card(0);
    amd_ras_events(1, 2, 0);
    assert_int_equal(amd_first_read()->state, STATE_OK);
    assert_int_equal(probe_events()->count, 0);
    amd_ras_events(1, 3, 0);
    fail_sensors(EBUSY);
    assert_int_equal(probe_sample(0)->state, STATE_CRITICAL);
    assert_one_fatal_event("0000:80:00.0");
    assert_int_equal(probe_sample(0)->state, STATE_CRITICAL);
    assert_int_equal(probe_events()->count, 0);
    amd_sim_card(0);
    amd_ras_events(1, 3, 0);
    assert_int_equal(probe_sample(0)->state, STATE_OK);
}

static void a_fatal_error_from_before_the_probe_is_no_event_but_may_still_stand(void **state) {
    (void)state;
    amd_sim_card(0);
    amd_ras_events(1, 1, 0);
    fail_with("gpu_metrics", EACCES);
    write_file(amd_file(1, "gpu_busy_percent"), "0\n"); /* the driver leaves it unset */
    assert_int_equal(amd_first_read()->state, STATE_CRITICAL);
    assert_int_equal(probe_events()->count, 0);
    assert_reading(probe_sample(0), UTILIZATION, NAN);
    amd_ras_events(1, 0, 0);
    assert_int_equal(amd_first_read()->state, STATE_OK);
}

static void in_a_hive_a_fatal_error_belongs_to_the_card_whose_counts_rose(void **state) {
    (void)state;
    static const unsigned nodes[] = {1, 9};
    for (unsigned i = 0; i < COUNT_OF(nodes); i++) {
        amd_sim_card(i);
        amd_ras_events(nodes[i], 0, 0);
        write_file(amd_file(nodes[i], "xgmi_hive_info/xgmi_hive_id"), "77\n");
    }
    assert_true(amd_first_read()->in_hive);
    for (unsigned i = 0; i < COUNT_OF(nodes); i++) {
        amd_ras_events(nodes[i], 1, 0);
        write_file(amd_file(nodes[i], "ras/umc_err_count"), "Query currently inaccessible\n");
    }
    fail_sensors(EPERM);
    assert_int_equal(probe_sample(0)->state, STATE_OK);
    assert_int_equal(probe_events()->count, 0);
    amd_sim_card(0);
    REQUIRE(sim_card_write(scratch("root"), &(struct sim_card){.index = 1, .uncorrected = 1}));
    for (unsigned i = 0; i < COUNT_OF(nodes); i++)
        amd_ras_events(nodes[i], 1, 0);
    probe_read();
    assert_one_fatal_event("0000:81:00.0");
    probe_read();
    assert_int_equal(probe_events()->count, 0);
}

static void a_card_is_said_to_be_in_a_hive_only_if_the_failed_one_can_be_told(void **state) {
    (void)state;
    amd_sim_card(0);
    assert_false(amd_first_read()->in_hive);
    write_file(amd_file(1, "xgmi_hive_info/xgmi_hive_id"), "77\n");
    assert_true(amd_first_read()->in_hive);
    settings.groups &= ~GROUP_BIT(GROUP_ERRORS);
    assert_false(amd_first_read()->in_hive);
    unlink(amd_file(1, "ras/event_state"));
    assert_false(amd_first_read()->in_hive);
}

static void a_card_that_waits_for_its_hives_reset_is_critical_only_if_that_lasts(void **state) {
    (void)state;
    amd_sim_card(0);
    write_file(amd_file(1, "xgmi_hive_info/xgmi_hive_id"), "77\n");
    amd_first_read();
    amd_ras_events(1, 1, 0);
    fail_with("gpu_metrics", EACCES);
    const struct sample *card = probe_sample(0);
    assert_int_equal(card->state, STATE_OK);
    assert_int_equal(probe_events()->count, 0);
    assert_int_equal(card->findings[FINDING_SENSORS].presence, PRESENCE_PRESENT);
    assert_int_equal(card->findings[FINDING_SENSORS].after_s, 120);
    amd_sim_card(0);
    assert_int_equal(probe_sample(0)->findings[FINDING_SENSORS].presence, PRESENCE_ABSENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_bad_file_costs_only_its_own_values_and_only_while_it_is_bad),
        TEST(a_bad_file_without_a_second_source_costs_only_its_own_values),
        TEST(a_bad_file_of_static_facts_costs_no_reading),
        TEST(a_kfd_that_is_closed_to_us_denies_only_the_processes),
        TEST(a_second_source_stands_in_for_a_failed_one),
        TEST(static_facts_that_failed_are_asked_for_again),
        TEST(a_ras_block_that_stops_answering_is_not_left_out_of_the_sum),
        TEST(a_card_is_lost_when_its_firmware_is_silent_but_not_in_a_reset),
        TEST(a_dead_card_is_lost_although_its_power_cap_still_answers),
        TEST(a_reset_that_does_not_end_makes_a_card_unresponsive),
        TEST(a_fatal_error_is_one_event_and_stands_until_the_card_answers),
        TEST(a_fatal_error_from_before_the_probe_is_no_event_but_may_still_stand),
        TEST(in_a_hive_a_fatal_error_belongs_to_the_card_whose_counts_rose),
        TEST(a_card_is_said_to_be_in_a_hive_only_if_the_failed_one_can_be_told),
        TEST(a_card_that_waits_for_its_hives_reset_is_critical_only_if_that_lasts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
