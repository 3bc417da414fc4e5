/* How energy and time are divided among processes, users and jobs. */
#include "tests/support/rig.h"

#define GIB 1073741824.0

static struct sample *device(unsigned slot, double watts) {
    struct sample *sample = rig_device(VENDOR_nvidia, slot);
    rig_meter(sample, watts);
    rig_value(sample, SERIES_MEMORY_TOTAL, 80 * GIB);
    return sample;
}

static double joules(const char *user) {
    return sent("accel_user-%s/derive-energy_mj", user).last / 1000;
}

static double seconds(const char *user, const char *kind) {
    return sent("accel_user-%s/total_time_in_ms-%s", user, kind).last / 1000;
}

static void energy_goes_by_utilization_else_memory_else_equally(void **state) {
    (void)state;
    const struct {
        double memory[2], utilization[2], first_share;
    } cases[] = {
        {{GIB, 3 * GIB}, {60, 20}, 0.75}, {{GIB, 3 * GIB}, {60, NAN}, 0.25},
        {{GIB, 3 * GIB}, {0, 0}, 0.25},   {{GIB, 3 * GIB}, {60, 2619}, 0.25},
        {{GIB, NAN}, {0, 0}, 0.5},        {{0, 0}, {NAN, NAN}, 0.5},
        {{GIB, 81 * GIB}, {0, 0}, 0.5},   {{GIB, GIB}, {0, 7}, 0},
    };
    for (int reads = 0; reads < 2; reads++) {
        for (unsigned i = 0; i < COUNT_OF(cases); i++) {
            struct sample *sample = device(i, 400);
            for (unsigned who = 0; who < 2; who++)
                rig_process(sample, 10 + who, format("u%u_%u", i, who), "train",
                            cases[i].memory[who], cases[i].utilization[who]);
        }
        rig_read();
    }
    for (unsigned i = 0; i < COUNT_OF(cases); i++) {
        assert_near(joules(format("u%u_0", i)), 4000 * cases[i].first_share, 0);
        assert_near(joules(format("u%u_1", i)), 4000 * (1 - cases[i].first_share), 0);
        assert_near(sent("accel_proc-nvidia%u-u%u_0/power-train", i, i).last,
                    400 * cases[i].first_share, 1e-6);
    }
    assert_near(sent("accel_backend-nvidia/errors-rejected").last, 4, 0);
}

static void what_has_no_owner_goes_to_a_reserved_name(void **state) {
    (void)state;
    for (int reads = 0; reads < 2; reads++) {
        device(0, 1);
        rig_process(device(1, 10), 7, NULL, "", GIB, 50);
        struct sample *denied = device(2, 100);
        rig_process(denied, 8, "ann", "train", GIB, 50);
        denied->readings[SERIES_PROCESSES].status = STATUS_DENIED;
        device(3, 200)->readings[SERIES_PROCESSES].status = STATUS_UNSUPPORTED;
        rig_process(device(4, 500), 9, "bob", "train", GIB, 50);
        rig_read();
    }
    assert_near(joules("_idle"), 10, 0);
    assert_near(joules("_unknown"), 3100, 0);
    assert_near(sent("accel_job-_unknown/derive-energy_mj").last, 3100e3, 0);
    assert_near(sent("accel_job-_none/derive-energy_mj").last, 5000e3, 0);
    assert_int_equal(sent_series("*ann*"), 0);
    assert_near(sent("accel_proc-nvidia1-_unknown/memory-_unknown").last, GIB, 0);
    assert_int_equal(sent_series("*_unknown/gauge-*"), 0); /* that PID may be a stranger's here */
}

static void memory_behind_a_denied_list_is_unknown_and_not_zero(void **state) {
    (void)state;
    for (int reads = 0; reads < 4; reads++) {
        device(0, 100)->readings[SERIES_PROCESSES].status =
            reads < 3 ? STATUS_DENIED : STATUS_VALUE;
        rig_read();
        assert_near(sent("accel_user-_unknown/memory-used").last, reads < 3 ? (double)NAN : 0, 0);
        assert_near(sent("accel_job-_unknown/memory-used").last, reads < 3 ? (double)NAN : 0, 0);
    }
}

static void a_gap_is_not_charged_to_whoever_is_there_after_it(void **state) {
    (void)state;
    const struct {
        double wait_s, ann_s, unknown_s;
    } steps[] = {{0, 0, NAN}, {0, 10, NAN}, {5, 27, NAN}, {3588, 37, 3590}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (steps[i].wait_s > 0)
            rig_restart(false);
        rig_wait(steps[i].wait_s);
        rig_process(device(0, 100), 7 + (uint32_t)i, "ann", "train", GIB, 50);
        rig_read();
        assert_near(joules("ann"), 100 * steps[i].ann_s, 0.002);
        assert_near(seconds("ann", "held"), steps[i].ann_s, 0);
        assert_near(joules("_unknown"), 100 * steps[i].unknown_s, 0.002);
    }
}

static void a_shared_meter_counts_once_and_pays_for_both_chips(void **state) {
    (void)state;
    for (int reads = 0; reads < 3; reads++) {
        device(0, 500);
        struct sample *second = device(1, 500);
        rig_value(second, SERIES_POWER, 0);
        text_copy(second->meter, KEY_SIZE, "0000:00:00.0");
        rig_process(second, 7, "ann", "train", GIB, NAN);
        if (reads == 2)
            second->readings[SERIES_PROCESSES].status = STATUS_FAILED;
        rig_read();
    }
    assert_int_equal(sent_series("accel-nvidia1/*energy*") + sent_series("accel-nvidia1/power-*"),
                     0);
    assert_near(joules("ann"), 5000, 0);
    assert_near(joules("_unknown"), 5000, 0);
    assert_int_equal(sent_series("*_idle*"), 0);
}

static void a_device_is_held_in_full_and_an_instance_by_its_share(void **state) {
    (void)state;
    for (int reads = 0; reads < 2; reads++) {
        struct sample *whole = device(0, 100);
        rig_process(whole, 1, "ann", "a", GIB, 70);
        rig_process(whole, 2, "ann", "b", GIB, 60);
        rig_process(whole, 3, "bob", "a", GIB, 10);
        rig_process(device(1, 100), 3, "bob", "a", GIB, 30);
        struct sample *split = device(2, 100);
        rig_value(rig_part(split, "mig1", 0.5), SERIES_UTILIZATION, 80);
        rig_part(split, "mig2", 0.25);
        rig_process(split, 4, "cy", "a", GIB, NAN)->part = 0;
        rig_process(split, 5, "cy", "a", GIB, NAN)->part = 0;
        rig_process(split, 6, "di", "a", GIB, NAN)->part = 1;
        rig_read();
    }
    const struct {
        const char *user;
        double held_s, busy_s;
    } expected[] = {{"ann", 10, 10}, {"bob", 20, 4}, {"cy", 5, 4}, {"di", 2.5, NAN}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_near(seconds(expected[i].user, "held"), expected[i].held_s, 0.001);
        assert_near(seconds(expected[i].user, "busy"), expected[i].busy_s, 0.001);
    }
}

static void processes_without_a_figure_share_the_load_that_is_left(void **state) {
    (void)state;
    for (int reads = 0; reads < 2; reads++) {
        struct sample *sample = device(0, 100);
        rig_value(sample, SERIES_UTILIZATION, 90);
        rig_process(sample, 1, "ann", "Xorg", GIB, 10);
        rig_process(sample, 2, "bob", "rocm", 3 * GIB, NAN);
        rig_process(sample, 3, "cy", "rocm", GIB, NAN);
        rig_read();
    }
    assert_near(seconds("bob", "busy"), 6, 0.001);
    assert_near(seconds("cy", "busy"), 2, 0.001);
    assert_int_equal(sent_series("accel_proc-*/percent-rocm"), 0);
}

static void backends_add_to_one_account(void **state) {
    (void)state;
    for (int reads = 0; reads < 2; reads++) {
        rig_process(device(0, 100), 1, "ann", "a", GIB, 50);
        struct sample *other = rig_device(VENDOR_amd, 1);
        rig_meter(other, 50);
        rig_process(other, 1, "ann", "a", 2 * GIB, NAN);
        struct sample *integrated =
            rig_device(VENDOR_intel, 2); /* no meter, no memory of its own */
        rig_process(integrated, 1, "ann", "a", NAN, 5);
        rig_process(integrated, 2, "bob", "a", NAN, 5);
        rig_read();
    }
    assert_near(joules("ann"), 1500, 0);
    assert_near(seconds("ann", "held"), 30, 0);
    assert_near(sent("accel_user-ann/memory-used").last, 3 * GIB, 0);
    assert_near(joules("bob"), NAN, 0);
}

static void totals_start_at_zero_and_jobs_linger_ten_minutes(void **state) {
    (void)state;
    for (int reads = 0; reads < 100; reads++) {
        struct sample *sample = device(0, 360);
        if (reads == 5 || reads == 6)
            strcpy(rig_process(sample, 1, "ann", "a", GIB, 50)->job, "slurm_12");
        rig_read();
    }
    struct sent energy = sent("accel_job-slurm_12/derive-energy_mj");
    assert_near(energy.first, 0, 0);
    assert_near(energy.last, 7200e3, 0);
    assert_int_equal(energy.count, 1 + 2 + 60);
    assert_near(sent("accel_job-slurm_12/energy_wh-total").last, 2, 0);
    assert_near(sent("accel_job-slurm_12/memory-used").last, 0, 0);
    assert_int_equal(sent("accel_job-slurm_12/gauge-info-user-ann").count, 62);
    assert_near(sent("accel_job-slurm_12/gauge-info-device-nvidia0").last, 1, 0);
    assert_int_equal(sent("accel_user-ann/derive-energy_mj").count, 1 + 95);

    /* Back after a silence, it first repeats where it stood, so that a rate can be taken. */
    strcpy(rig_process(device(0, 360), 1, "ann", "a", GIB, 50)->job, "slurm_12");
    rig_read();
    assert_int_equal(sent("accel_job-slurm_12/derive-energy_mj").count, energy.count + 2);
    assert_near(sent("accel_job-slurm_12/energy_wh-total").last, 3, 0);
}

static void like_processes_are_summed_and_end_in_a_minute_of_zeros(void **state) {
    (void)state;
    for (int reads = 0; reads < 20; reads++) {
        struct sample *sample = device(0, 300);
        for (uint32_t i = 0; reads < 2 && i < 3; i++)
            rig_process(sample, 30 - i, "ann", "python3", GIB * (1 + i), 40);
        rig_read();
        if (reads != 1)
            continue;
        assert_near(sent("accel_proc-nvidia0-ann/memory-python3").last, 6 * GIB, 0);
        assert_near(sent("accel_proc-nvidia0-ann/percent-python3").last, 100, 0);
        assert_near(sent("accel_proc-nvidia0-ann/power-python3").last, 300, 1e-6);
        assert_near(sent("accel_proc-nvidia0-ann/count-python3").last, 3, 0);
        assert_near(sent("accel_proc-nvidia0-ann/gauge-pid-python3").last, 28, 0);
    }
    assert_near(sent_sum("accel_proc-*/[mc]*") + sent_sum("accel_proc-*/power-*"), 0, 0);
    assert_in_range(sent("accel_proc-nvidia0-ann/count-python3").count, 2 + 6, 2 + 7);
    assert_near(sent("accel_proc-nvidia0-ann/percent-python3").last, NAN, 0);
    assert_int_equal(sent("accel_proc-nvidia0-ann/gauge-pid-python3").count, 3);
}

static void a_silent_device_leaves_its_users_memory_unknown(void **state) {
    (void)state;
    for (int reads = 0; reads < 4; reads++) {
        rig_process(device(0, 100), 1, "ann", "a", GIB, 50);
        if (reads < 1)
            rig_process(device(1, 100), 2, "bob", "a", GIB, 50);
        else if (reads < 3) {
            rig.outcomes[VENDOR_nvidia].status.positions =
                ++rig.outcomes[VENDOR_nvidia].delivery.answer.positions;
            rig.outcomes[VENDOR_nvidia].status.excluded[1] = EXCLUDED_HUNG;
        }
        rig_read();
        assert_near(sent("accel_user-ann/memory-used").last, GIB, 0);
        assert_near(sent("accel_user-bob/memory-used").last,
                    reads < 1   ? GIB
                    : reads < 3 ? (double)NAN
                                : 0,
                    0);
    }
    assert_near(sent("accel_proc-nvidia1-bob/count-a").last, NAN, 0);
    assert_int_equal(sent("accel_proc-nvidia1-bob/count-a").count, 2);
}

static void a_late_answer_leaves_the_last_list_standing_for_three_intervals(void **state) {
    (void)state;
    rig_process(device(0, 100), 1, "ann", "a", GIB, 50);
    device(1, 100)->readings[SERIES_PROCESSES].status = STATUS_DENIED;
    for (int reads = 0; reads < 4; reads++) {
        rig_read();
        assert_near(sent("accel_user-ann/memory-used").last, reads < 3 ? GIB : (double)NAN, 0);
        assert_near(sent("accel_user-_unknown/memory-used").last, NAN, 0);
    }
}

static void a_job_stops_being_sent_while_its_device_gives_no_list(void **state) {
    (void)state;
    text_copy(rig_process(device(0, 100), 1, "ann", "a", GIB, 50)->job, NAME_SIZE, "slurm_1");
    rig_read();
    for (int reads = 0; reads < 100; reads++) {
        device(0, 100)->readings[SERIES_PROCESSES].status = STATUS_FAILED;
        rig_read();
    }
    assert_in_range(sent("accel_job-slurm_1/memory-used").count, 61, 63); /* ten minutes */
    assert_near(sent("accel_job-slurm_1/memory-used").last, NAN, 0);
}

static void options_choose_what_is_sent(void **state) {
    (void)state;
    const struct {
        enum process_naming processes;
        bool users, jobs;
        const char *sent, *unsent;
    } cases[] = {{PROCESSES_BY_PID, false, false, "accel_proc-nvidia0-ann/memory-python3-4242",
                  "accel_[uj]*"},
                 {PROCESSES_OFF, true, false, "accel_user-ann/memory-used", "accel_[pj]*"},
                 {PROCESSES_OFF, false, true, "accel_job-_none/memory-used", "accel_[pu]*"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig.config.processes = cases[i].processes;
        rig.config.report_users = cases[i].users;
        rig.config.report_jobs = cases[i].jobs;
        rig_restart(false);
        fake_output_reset();
        rig_process(device(0, 100), 4242, "ann", "python3", GIB, 50);
        rig_read();
        assert_near(sent("%s", cases[i].sent).last, GIB, 0);
        assert_int_equal(sent_series(cases[i].unsent), 0);
    }
}

static void a_backend_that_overtakes_the_ledger_leaves_the_rate_even(void **state) {
    (void)state;
    for (int reads = 0; reads < 6; reads++) {
        rig.ledger_lags = reads % 3;
        rig_process(device(0, 100), 1, "ann", "a", GIB, 50);
        rig_read();
        assert_near(joules("ann"), 1000 * (reads - rig.ledger_lags), 0);
    }
}

static void after_a_restart_memory_is_unknown_until_the_devices_answer(void **state) {
    (void)state;
    rig_process(device(0, 100), 1, "ann", "a", GIB, 50);
    rig_read();
    rig_restart(false);
    for (int reads = 0; reads < 2; reads++) {
        rig.outcomes[VENDOR_nvidia].status.trouble = reads ? TROUBLE_PAUSED : TROUBLE_NONE;
        rig_read();
        assert_near(sent("accel_user-ann/memory-used").last, NAN, 0);
    }
    device(0, 100);
    rig_read();
    assert_near(sent("accel_user-ann/memory-used").last, 0, 0);
}

static void a_backend_that_keeps_crashing_hides_nobodys_memory_on_another(void **state) {
    (void)state;
    rig_device(VENDOR_intel, 1);
    rig_read();
    rig_restart(false);
    rig.outcomes[VENDOR_intel].status.trouble = TROUBLE_CRASHED;
    rig_process(device(0, 100), 1, "ann", "a", GIB, 50);
    rig_read();
    assert_near(sent("accel_user-ann/memory-used").last, GIB, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(energy_goes_by_utilization_else_memory_else_equally),
        RIG_TEST(what_has_no_owner_goes_to_a_reserved_name),
        RIG_TEST(memory_behind_a_denied_list_is_unknown_and_not_zero),
        RIG_TEST(a_gap_is_not_charged_to_whoever_is_there_after_it),
        RIG_TEST(a_shared_meter_counts_once_and_pays_for_both_chips),
        RIG_TEST(a_device_is_held_in_full_and_an_instance_by_its_share),
        RIG_TEST(processes_without_a_figure_share_the_load_that_is_left),
        RIG_TEST(backends_add_to_one_account),
        RIG_TEST(totals_start_at_zero_and_jobs_linger_ten_minutes),
        RIG_TEST(like_processes_are_summed_and_end_in_a_minute_of_zeros),
        RIG_TEST(a_silent_device_leaves_its_users_memory_unknown),
        RIG_TEST(a_late_answer_leaves_the_last_list_standing_for_three_intervals),
        RIG_TEST(a_job_stops_being_sent_while_its_device_gives_no_list),
        RIG_TEST(options_choose_what_is_sent),
        RIG_TEST(a_backend_that_overtakes_the_ledger_leaves_the_rate_even),
        RIG_TEST(after_a_restart_memory_is_unknown_until_the_devices_answer),
        RIG_TEST(a_backend_that_keeps_crashing_hides_nobodys_memory_on_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
