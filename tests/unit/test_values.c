/* The rules on values, parts and notifications. */
#include "tests/support/rig.h"

static struct sample *device(void) {
    return rig_device(VENDOR_nvidia, 0);
}

static struct sent series(enum series_id id) {
    return sent("accel-nvidia0/%s", device_series[id].name);
}

static double rejected(void) {
    return sent("accel_backend-nvidia/errors-rejected").last;
}

static void unsupported_and_denied_send_nothing_and_a_failure_nan(void **state) {
    (void)state;
    for (int reads = 0; reads < 4; reads++) {
        struct sample *sample = device();
        sample->readings[SERIES_FAN_RPM].status = reads < 3 ? STATUS_DENIED : STATUS_UNSUPPORTED;
        sample->readings[SERIES_TEMP_CORE].status = STATUS_FAILED;
        sample->readings[SERIES_PCIE_RX].status = STATUS_FAILED;
        rig_value(sample, SERIES_POWER_LIMIT, -reads);
        rig_read();
    }
    assert_int_equal(sent_series("accel-nvidia0/*"), 3); /* with the state and the bus */
    assert_int_equal(series(SERIES_TEMP_CORE).count, 4);
    assert_near(series(SERIES_TEMP_CORE).last, NAN, 0);
    assert_near(rejected(), 0, 0);
    assert_int_equal(
        occurrences(fake_log(), "permission denied for fanspeed-fan. This needs access"), 1);
    assert_int_equal(occurrences(fake_log(), "no reading is denied any more"), 1);
}

static void every_gauge_rejects_markers_and_what_is_out_of_range(void **state) {
    (void)state;
    double count = 0;
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        const struct series *row = &device_series[id];
        const double wrong[] = {row->max + 1, 0x1p64, INFINITY, NAN,
                                id == SERIES_POWER_LIMIT ? 1e9 : row->min - 1};
        for (size_t i = 0; row->kind == KIND_GAUGE && i < COUNT_OF(wrong); i++) {
            rig_value(device(), id, row->max);
            rig_read();
            assert_near(series(id).last, row->max, 0);
            rig_value(device(), id, wrong[i]);
            rig_read();
            assert_near(series(id).last, NAN, 0);
            assert_near(rejected(), ++count, 0);
        }
    }
}

static void memory_adds_up_or_is_rejected(void **state) {
    (void)state;
    const double cases[][3] = {{600, 300, 60}, {901, NAN, NAN}}; /* used; then free and percent */
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample *sample = device();
        rig_value(sample, SERIES_MEMORY_TOTAL, 1000);
        rig_value(sample, SERIES_MEMORY_RESERVED, 100);
        rig_value(sample, SERIES_MEMORY_USED, cases[i][0]);
        rig_read();
        assert_near(series(SERIES_MEMORY_FREE).last, cases[i][1], 0);
        assert_near(series(SERIES_MEMORY_PERCENT).last, cases[i][2], 0);
    }
    assert_near(rejected(), 1, 0);
}

static void sampled_power_is_integrated_unless_it_is_twice_the_limit(void **state) {
    (void)state;
    const double cases[][4] = {
        {100, 160, 100, 0}, {100, 160, 100, 1e6}, {593, 160, NAN, 1e6}, {650, 700, 650, 7.5e6}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample *sample = device();
        rig_value(sample, SERIES_POWER, cases[i][0]);
        rig_value(sample, SERIES_POWER_LIMIT, cases[i][1]);
        rig_read();
        assert_near(series(SERIES_POWER).last, cases[i][2], 0);
        assert_near(series(SERIES_ENERGY).last, cases[i][3], 0);
    }
    assert_near(series(SERIES_ENERGY_ESTIMATED).last, 1, 0);
}

static void twice_the_limit_is_the_exact_bound_of_a_sample_and_of_a_counter(void **state) {
    (void)state;
    const double watts[] = {300, 320, 320.5};
    uint64_t count_uj = 0;
    for (size_t i = 0; i < COUNT_OF(watts); i++) {
        rig_device(VENDOR_amd, 1);
        struct sample *counted = rig_device(VENDOR_amd, 2), *sampled = counted - 1;
        rig_value(sampled, SERIES_POWER_LIMIT, 160);
        rig_value(counted, SERIES_POWER_LIMIT, 160);
        rig_value(sampled, SERIES_POWER, watts[i]);
        rig_count(counted, SERIES_ENERGY, count_uj += (uint64_t)(watts[i] * RIG_INTERVAL_S * 1e6));
        rig_read();
        for (int index = 0; i && index < 2; index++)
            assert_near(sent("accel-amd%d/power-draw", index).last, i == 1 ? 320 : (double)NAN, 0);
    }
    assert_near(sent("accel_backend-amd/errors-rejected").last, 2, 0);
}

/* The device draws a steady 300 W, whatever its counter does. */
static void energy_is_right_through_any_run_of_counter_faults(void **state) {
    (void)state;
    uint64_t seed = 1, offset_uj = 0, count_uj = 0;
    for (uint64_t reads = 0; reads < 3000; reads++) {
        uint64_t true_uj = (reads + 100) * 3000 * 1000000, fault = random_below(&seed, 16);
        struct sample *sample = device();
        if (fault == 0 && count_uj > 5) /* a reset or a wrap that can be seen */
            offset_uj = 5 - true_uj;
        else if (fault == 1)
            offset_uj += UINT64_C(1) << 50;
        if (fault < 2 || fault > 4) /* else frozen, missing or a marker */
            count_uj = true_uj + offset_uj;
        if (fault != 3)
            rig_count(sample, SERIES_ENERGY, fault == 4 ? UINT64_MAX : count_uj);
        rig_value(sample, SERIES_POWER, 300);
        rig_value(sample, SERIES_POWER_LIMIT, 400);
        rig_read();
        assert_near(series(SERIES_POWER).last, 300, 1e-6);
        assert_near(series(SERIES_ENERGY).last, (double)reads * 3e6, 0);
    }
}

static void a_counter_gains_nothing_by_a_reset_a_dip_or_another_basis(void **state) {
    (void)state;
    const uint64_t steps[][3] = {
        {500, 0, 0}, {510, 0, 10}, {0, 0, 10},   {520, 0, 20}, {UINT64_MAX, 0, 20},
        {3, 0, 20},  {4, 0, 21},   {900, 1, 21}, {905, 1, 26}, {UINT64_C(1) << 40, 1, 26}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        struct sample *sample = device();
        rig_count(sample, SERIES_LINK_ERRORS, steps[i][0]);
        sample->readings[SERIES_LINK_ERRORS].basis = (uint32_t)steps[i][1];
        rig_read();
        assert_near(series(SERIES_LINK_ERRORS).last, (double)steps[i][2], 0);
    }
}

static void a_part_has_its_own_series_and_totals_that_outlive_a_restart(void **state) {
    (void)state;
    for (int reads = 0; reads < 5; reads++) {
        if (reads == 2)
            rig_restart(false);
        struct sample *sample = device();
        rig_meter(rig_part(sample, "tile0", 0.5), 100);
        if (reads < 1)
            rig_value(rig_part(sample, "mig3", 0.5), SERIES_MEMORY_USED, 5);
        rig_read();
    }
    assert_near(sent("accel_part-nvidia0_tile0/derive-energy_mj").last, 4200e3, 0);
    assert_near(sent("accel_part-nvidia0_tile0/power-draw").last, 100, 1e-6);
    assert_int_equal(sent_series("accel-*energy*"), 0);
    struct sent gone = sent("accel_part-nvidia0_mig3/memory-used");
    assert_near(gone.first, 5, 0);
    assert_near(gone.last, NAN, 0);
    assert_int_equal(gone.count, 2);

    device()->state = STATE_LOST;
    rig_read();
    assert_near(sent("accel_part-nvidia0_tile0/gauge-state").last, STATE_LOST, 0);
    assert_near(sent("accel_part-nvidia0_tile0/power-draw").last, NAN, 0);
}

static void a_flapping_state_is_told_at_a_bounded_rate_and_ends_on_the_truth(void **state) {
    (void)state;
    for (int reads = 0; reads < 70; reads++) {
        device()->state = reads > 60 ? STATE_CRITICAL : reads % 2 ? STATE_WARNING : STATE_OK;
        rig_read();
    }
    assert_in_range(occurrences(fake_notifications(), "\n"), 5, 5 + 12);
    assert_string_equal(strrchr(fake_notifications(), ':') - 23,
                        "3 accel-nvidia0/state-4: nvidia0 is critical\n");
}

static void new_uncorrected_errors_are_told_and_old_ones_only_stand(void **state) {
    (void)state;
    const uint64_t counts[] = {4, 4, 6, 6};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        rig_count(device(), SERIES_ECC_UNCORRECTED, counts[i]);
        rig_read();
    }
    assert_near(series(SERIES_ECC_UNCORRECTED).last, 2, 0);
    assert_near(series(SERIES_ECC_SINCE_LOAD).last, 6, 0);
    assert_string_equal(fake_notifications(),
                        "3 accel-nvidia0/ecc-0: nvidia0 has 2 new uncorrected ECC errors. "
                        "Results computed on it may be wrong\n");
}

static void counters_go_under_their_devices_name_and_a_notice_is_logged_once(void **state) {
    (void)state;
    for (int reads = 0; reads < 2; reads++) {
        rig_device(VENDOR_amd, 3);
        rig_device(VENDOR_amd, 4);
        struct sample *sample = rig_device(VENDOR_amd_counters, 4);
        struct counter *counter = sample_add_counter(sample);
        REQUIRE(counter);
        *counter = (struct counter){"TCC_HIT[0]", 3, 1.5e-7};
        buffer_add(&rig.outcomes[VENDOR_amd_counters].delivery.answer.notices, "no such counter\n");
        rig_read();
    }
    assert_near(sent("accel-amd1/gauge-counter-TCC_HIT_0_").last, 1.5e-7, 0);
    assert_int_equal(sent("accel-amd1/gauge-counter-TCC_HIT_0_").interval_ns, 30 * SECOND_NS);
    assert_int_equal(sent_series("accel-*/gauge-state"), 2);
    assert_string_equal(fake_log(), "amd_counters: no such counter\n");
}

static void at_one_read_a_second_no_two_values_round_to_one_second(void **state) {
    (void)state;
    const char *const names[] = {"accel-nvidia0/gauge-state", "accel_backend-nvidia/gauge-state"};
    const uint64_t times_ms[] = {600, 1400, 2400, 3600, 4490, 5510, 6490, 7200};
    uint64_t start_ns = rig.now_ns, seconds[COUNT_OF(names)] = {0};
    rig.config.backends[VENDOR_nvidia].interval_ns = SECOND_NS;
    rig.config.skipped = GROUP_BIT(GROUP_PROCESSES);
    for (size_t reads = 0; reads < COUNT_OF(times_ms); reads++) {
        rig.now_ns = start_ns + times_ms[reads] * MILLISECOND_NS;
        device();
        rig_read();
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            uint64_t second = (sent("%s", names[i]).time_ns + SECOND_NS / 2) / SECOND_NS;
            assert_true(!reads || second == seconds[i] + 1);
            seconds[i] = second;
        }
    }
}

static void a_denial_does_not_clear_while_its_device_sleeps(void **state) {
    (void)state;
    for (int reads = 0; reads < 6; reads++) {
        struct sample *sample = device();
        if (reads % 2)
            sample->state = STATE_ASLEEP;
        else
            sample->readings[SERIES_ENERGY].status = STATUS_DENIED;
        rig_read();
    }
    assert_int_equal(occurrences(fake_log(), "denied"), 1);
}

static void reads_that_outlast_their_interval_are_logged_once(void **state) {
    (void)state;
    for (int reads = 0; reads < 80; reads++) {
        device();
        bool slow = reads == 0 || (reads > 2 && reads < 20 && reads % 5);
        rig.outcomes[VENDOR_nvidia].delivery.took_ns = slow ? 25 * SECOND_NS : 0;
        rig_read();
        assert_int_equal(occurrences(fake_log(), "Raise its Interval"), reads >= 4);
    }
    assert_int_equal(occurrences(fake_log(), "fit its Interval again"), 1);
}

static void a_pause_is_no_news_for_a_vendor_that_is_not_there(void **state) {
    (void)state;
    for (int reads = 0; reads < 3; reads++) {
        struct backend_status *status = &rig.outcomes[VENDOR_ascend].status;
        status->trouble = reads == 1 ? TROUBLE_PAUSED : TROUBLE_ABSENT;
        text_copy(status->why, WHY_SIZE, reads == 1 ? "paused" : "no library");
        rig_read();
    }
    assert_string_equal(fake_log(), "ascend: no library\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(unsupported_and_denied_send_nothing_and_a_failure_nan),
        RIG_TEST(every_gauge_rejects_markers_and_what_is_out_of_range),
        RIG_TEST(memory_adds_up_or_is_rejected),
        RIG_TEST(sampled_power_is_integrated_unless_it_is_twice_the_limit),
        RIG_TEST(twice_the_limit_is_the_exact_bound_of_a_sample_and_of_a_counter),
        RIG_TEST(energy_is_right_through_any_run_of_counter_faults),
        RIG_TEST(a_counter_gains_nothing_by_a_reset_a_dip_or_another_basis),
        RIG_TEST(a_part_has_its_own_series_and_totals_that_outlive_a_restart),
        RIG_TEST(a_flapping_state_is_told_at_a_bounded_rate_and_ends_on_the_truth),
        RIG_TEST(new_uncorrected_errors_are_told_and_old_ones_only_stand),
        RIG_TEST(counters_go_under_their_devices_name_and_a_notice_is_logged_once),
        RIG_TEST(at_one_read_a_second_no_two_values_round_to_one_second),
        RIG_TEST(a_denial_does_not_clear_while_its_device_sleeps),
        RIG_TEST(reads_that_outlast_their_interval_are_logged_once),
        RIG_TEST(a_pause_is_no_news_for_a_vendor_that_is_not_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
