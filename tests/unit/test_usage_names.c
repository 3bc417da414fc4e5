/* The names of users, jobs and processes, and the cap on them. */
#include "tests/support/rig.h"

#define DAY 86400.0

static struct sample *device(void) {
    struct sample *sample = rig_device(VENDOR_nvidia, 0);
    rig_meter(sample, 100);
    return sample;
}

static void run_job(struct sample *sample, const char *user, unsigned number) {
    struct process *process = rig_process(sample, number, user, "", 1e6, 1);
    text_format(process->command, sizeof process->command, "c%u", number);
    text_format(process->job, sizeof process->job, "slurm_%u", number);
}

static void a_name_that_is_changed_gets_its_uid(void **state) {
    (void)state;
    const char *const names[][2] = {{"", "uid1000"},
                                    {"jo-ann", "jo-ann"},
                                    {"jo.ann", "jo_ann_1000"},
                                    {"_idle", "_idle_1000"},
                                    {"AD\\\xc3\xa9", "AD____1000"}};
    struct sample *sample = device();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        rig_process(sample, 1 + (uint32_t)i, names[i][0], "a;b\n\x1b\\\xc3", 1e6, 1);
    rig_process(sample, 9, format("%063d", 7), "", 1e6, 1);
    rig_read();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_near(sent("accel_user-%s/memory-used", names[i][1]).last, 1e6, 0);
        assert_near(sent("accel_proc-nvidia0-%s/count-a_b____", names[i][1]).last, 1, 0);
    }
    assert_int_equal(sent_series("accel_proc-nvidia0-0000*_*/count-_"), 1);
    rig_restart(false);
}

static void names_that_become_equal_are_summed(void **state) {
    (void)state;
    struct sample *sample = device();
    rig_process(sample, 1, "ann", "a.b", 1e6, 1);
    rig_process(sample, 2, "ann", "a b", 2e6, 1);
    rig_read();
    assert_near(sent("accel_proc-nvidia0-ann/memory-a_b").last, 3e6, 0);
}

static void ten_thousand_jobs_stay_within_the_cap_and_leave_others_a_name(void **state) {
    (void)state;
    size_t halfway = 0;
    rig.config.max_names = 200;
    for (unsigned number = 1; number <= 10000;) {
        struct sample *sample = device();
        for (int i = 0; i < 20; i++)
            run_job(sample, "churner", number++);
        rig_read();
        if (number == 5001)
            halfway = occurrences(rig_state(), "\n");
    }
    assert_int_equal(occurrences(rig_state(), "\n"), halfway);
    assert_int_equal(sent_series("accel-*"), 7); /* state, bus, processes, idle, three of power */
    assert_in_range(rig.saved.usage.backends[VENDOR_nvidia].at[0].processes.group_count, 1, 1);
    rig_restart(false);
    run_job(device(), "bob", 20000);
    rig_read();
    assert_int_equal(sent_series("accel_proc-*-churner/count-c*"), 50);
    assert_int_equal(sent_series("accel_job-slurm_*/derive-energy_mj"), 180 + 1);
    assert_near(sent("accel_proc-nvidia0-bob/count-c20000").last, 1, 0);
    assert_near(sent("accel_job-slurm_20000/derive-energy_mj").last, 1200e3, 0);
    assert_near(sent_sum("accel_job-*/derive-energy_mj"),
                sent("accel-nvidia0/derive-energy_mj").last, 0);
    assert_int_equal(occurrences(fake_log(), "jobs: MaxNames"), 1);
}

static void a_name_keeps_its_place_for_thirty_days(void **state) {
    (void)state;
    const struct {
        double wait_days;
        const char *user;
        bool named;
    } steps[] = {{0, "ann", true}, {0, "bob", true}, {29, "cy", false},
                 {0, "bob", true}, {2, "di", true},  {0, "ed", false}};
    rig.config.max_names = 2;
    for (unsigned i = 0; i < COUNT_OF(steps); i++) {
        rig_restart(false);
        rig_wait(steps[i].wait_days * DAY);
        run_job(device(), steps[i].user, (unsigned char)*steps[i].user);
        rig_read();
        assert_int_equal(sent_series(format("accel_user-%s/*", steps[i].user)) > 0, steps[i].named);
        assert_int_equal(sent_series(format("accel_job-slurm_%d/*", *steps[i].user)) > 0,
                         steps[i].named);
        assert_int_equal(sent_series(format("accel_proc-*/count-c%d", *steps[i].user)),
                         steps[i].named);
    }
    assert_near(sent("accel_proc-nvidia0-_other/count-_other").last, 1, 0);
}

static void without_a_cap_every_name_is_kept_and_old_ones_are_forgotten(void **state) {
    (void)state;
    rig.config.max_names = 0;
    struct sample *sample = device();
    for (unsigned number = 1; number <= 400; number++)
        run_job(sample, "ann", number);
    rig_read();
    assert_int_equal(sent_series("accel_proc-*/count-c*"), 400);
    device();
    rig_read();
    rig_wait(31 * DAY);
    rig_read();
    assert_lacks(rig_state(), "slurm");
    assert_lacks(rig_state(), "\nprocess ");
    assert_contains(rig_state(), "\nuser ann ");
}

static void read_for(int reads, const char *user) {
    while (reads--) {
        struct sample *sample = device();
        if (user) {
            run_job(sample, user, 1);
            rig_allocation(sample, "slurm_1", user);
        }
        rig_read();
    }
}

static char *partial_state(void) {
    struct buffer text = {0};
    state_encode_partial(&rig.saved, &text);
    char *copy = format("%s", text.bytes);
    buffer_free(&text);
    return copy;
}

static void those_who_have_gone_are_kept_but_neither_sent_nor_written_at_each_read(void **state) {
    (void)state;
    read_for(2, "bob");
    read_for(1, "ann");
    read_for(720, NULL);
    size_t count = sent("accel_user-ann/derive-energy_mj").count;
    assert_int_equal(count, 1 + 1 + 115 * 6);
    read_for(60, NULL);
    assert_int_equal(sent("accel_user-ann/memory-used").count, count - 1);
    assert_int_equal(sent("accel_account-lab/memory-used").count, count + 1);
    struct buffer whole = {0};
    buffer_add(&whole, rig_state());
    for (const char *const *it = (const char *const[]){"ann", "bob", "lab", "slurm", NULL}; *it;
         it++)
        assert_lacks(partial_state(), *it);

    read_for(1, "ann");
    assert_int_equal(sent("accel_user-ann/derive-energy_mj").count, count + 45 + 1 + 1);
    char *partial = partial_state(), *expected = rig_state();
    state_free(&rig.saved);
    state_init(&rig.saved, &rig.config, RIG_INTERVAL_S * SECOND_NS);
    assert_int_equal(state_decode(partial, strlen(partial), &rig.saved), 0);
    assert_true(rig.saved.partial);
    state_complete(&whole, &rig.saved);
    write_file(scratch("expected"), "%s", expected);
    write_file(scratch("completed"), "%s", rig_state());
    assert_string_equal(run("grep -E '^(user|account|process) ' %s | sort", scratch("completed")),
                        run("grep -E '^(user|account|process) ' %s | sort", scratch("expected")));
    buffer_free(&whole);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_name_that_is_changed_gets_its_uid),
        RIG_TEST(those_who_have_gone_are_kept_but_neither_sent_nor_written_at_each_read),
        RIG_TEST(names_that_become_equal_are_summed),
        RIG_TEST(ten_thousand_jobs_stay_within_the_cap_and_leave_others_a_name),
        RIG_TEST(a_name_keeps_its_place_for_thirty_days),
        RIG_TEST(without_a_cap_every_name_is_kept_and_old_ones_are_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
