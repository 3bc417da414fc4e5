/* From a probe's answers to the bill that accel-top prints. Each device draws 100 W. */
#include "tests/support/rig.h"
#include "tests/support/top_tree.h"

#define POD "pod_0a1b2c3d-0000-4000-8000-00000000000"
#define SERIES(owner, which) sent("accel_" owner "/total_time_in_ms-" which).last
#define ENERGY(owner) sent("accel_%s/derive-energy_mj", owner).last

/* 2027-01-15 less two years, so that every window lies in the past. */
#define BEGINNING_S (1800000000 - 730 * DAY_S)

static int setup(void **state) {
    int error = rig_setup(state);
    rig.has_writer = true;
    rig.epoch_ns = BEGINNING_S * SECOND_NS;
    return error;
}

static struct sample *gpu(unsigned slot) {
    struct sample *sample = rig_device(VENDOR_nvidia, slot);
    rig_meter(sample, 100);
    return sample;
}

static void read_nobody(void) {
    gpu(0);
    rig_read();
}

static struct allocation *give(struct sample *sample, const char *job, const char *user) {
    struct allocation *allocation = rig_allocation(sample, job, user);
    allocation->since_ms = BEGINNING_S * 1000;
    return allocation;
}

static struct allocation *give_pod(struct sample *sample, int number, double share) {
    struct allocation *pod = give(sample, format(POD "%d", number), "");
    pod->has_uid = false;
    pod->share = share;
    text_copy(pod->account, sizeof pod->account, "ml");
    text_format(pod->name, sizeof pod->name, "train-%d", number);
    return pod;
}

static struct process *work(struct sample *sample, const char *job, const char *user) {
    struct process *process = rig_process(sample, 7 + text_hash(job) % 999, user, "a", 10, 50);
    text_copy(process->job, sizeof process->job, job);
    return process;
}

/* An empty `job` is the pod itself. */
static void work_in_pod(struct sample *sample, int number, const char *job) {
    struct process *process = work(sample, *job ? job : format(POD "%d", number), "ann");
    text_format(process->pod, sizeof process->pod, POD "%d", number);
    text_copy(process->pod_namespace, sizeof process->pod_namespace, "ml");
    text_format(process->pod_name, sizeof process->pod_name, "train-%d", number);
}

/* "NAME=AMOUNT ...", by name, in joules or seconds. It leaves out _idle. */
static char *bill_until(const char *by, const char *column, const char *until) {
    rig_write_journal();
    return top_query(
        format("usage --journal %s --by %s --since 2025-01-15 --until %s", scratch("accel-journal"),
               by, until),
        format("[.usage[] | select(.name != \"_idle\") | .name + \"=\" + (.%s | if . then "
               ". * %s | round / 1000 else . end | tostring)] | sort | join(\" \")",
               column, strcmp(column, "kwh") == 0 ? "3.6e9" : "3.6e6"));
}

#define assert_bill(by, column, expected) \
    assert_string_equal(bill_until(by, column, "2025-02-01"), format("\"%s\"", expected))

static void accounts_that_are_spelled_differently_are_billed_apart(void **state) {
    (void)state;
    static const char *const accounts[] = {"bio.lab", "bio_lab", "生物", "化学", ".idle", "_idle"};
    for (int reads = 0; reads < 3; reads++) {
        /* After the restart they come in the other order. */
        for (unsigned i = 0; i < COUNT_OF(accounts); i++)
            text_copy(give(gpu(i), format("slurm_%u", i), "ann")->account, TRUE_NAME_SIZE,
                      accounts[reads < 2 ? i : COUNT_OF(accounts) - 1 - i]);
        rig_read();
        if (reads == 1)
            rig_restart(true);
    }
    assert_bill("account", "kwh",
                ".idle=1000 bio.lab=1000 bio_lab=1000 x_idle=1000 化学=1000 生物=1000");
    assert_int_equal(sent_series("accel_account-*/derive-energy_mj"), COUNT_OF(accounts));
    const char *const series[] = {"bio_lab",
                                  format("bio_lab_%08x", text_hash("bio_lab")),
                                  "______",
                                  format("_______%08x", text_hash("化学")),
                                  format("_idle_%08x", text_hash(".idle")),
                                  "x_idle"};
    for (size_t i = 0; i < COUNT_OF(series); i++)
        assert_near(ENERGY(format("account-%s", series[i])), 1e6, 0);
}

static void users_whose_series_would_have_one_name_are_billed_apart(void **state) {
    (void)state;
    const struct {
        const char *login;
        uint32_t uid;
        const char *series;
    } users[] = {{"jo.ann", 1042, "jo_ann_1042"},
                 {"jo_ann_1042", 7, format("jo_ann_1042_%08x", text_hash("jo_ann_1042"))},
                 {"_idle", 8, "_idle_8"},
                 {"", 9, "uid9"}};
    for (int reads = 0; reads < 2; reads++) {
        for (unsigned i = 0; i < COUNT_OF(users); i++)
            work(gpu(i), "", users[i].login)->uid = users[i].uid;
        rig_read();
    }
    assert_bill("user", "kwh", "_idle_8=1000 jo.ann=1000 jo_ann_1042=1000 uid9=1000");
    for (size_t i = 0; i < COUNT_OF(users); i++)
        assert_near(ENERGY(format("user-%s", users[i].series)), 1e6, 0);
}

static void a_name_is_written_as_utf_8_and_cannot_break_a_record(void **state) {
    (void)state;
    work(gpu(0), "", "é\xc2\x9b\x1b[2J\xff\xe2\x82 \"end=1\n");
    rig_event(VENDOR_nvidia, 0, EVENT_XID, 13);
    rig_read();
    rig_restart(false);
    work(gpu(0), "", "");
    rig_event(VENDOR_nvidia, 0, EVENT_XID, 31);
    rig_read();
    assert_int_equal(
        occurrences(rig_journal(), " user=\"é\\xc2\\x9b\\x1b[2J\\xff\\xe2\\x82 \\\"end=1\\x0a\" "),
        3);
    assert_bill("host", "kwh", "n1=1200");
}

static void an_allocation_without_a_uid_and_its_process_are_one_user_and_one_job(void **state) {
    (void)state;
    /* The directory answers late, or knows neither the name nor the uid. */
    for (int reads = 0; reads < 4; reads++) {
        struct sample *late = gpu(0);
        struct allocation *allocation = give(late, "pbs_1", "jo.ann");
        allocation->uid_pending = !reads;
        allocation->has_uid = reads;
        if (reads >= 2)
            work(late, "pbs_1", "jo.ann");
        struct sample *never = gpu(1);
        give(never, "pbs_2", "bo")->has_uid = false;
        if (reads >= 2)
            work(never, "pbs_2", "")->uid = 1001;
        rig_read();
    }
    assert_bill("user", "allocated_hours", "bo=30 jo.ann=30");
    assert_bill("job", "kwh", "pbs_1=3000 pbs_2=3000");
    assert_near(ENERGY("user-jo_ann_1000"), 3e6, 0);
    assert_int_equal(sent_series("accel_user-jo_ann/*") + sent_series("*uid1001*"), 0);
}

static void past_a_users_daily_allowance_each_account_still_pays(void **state) {
    (void)state;
    read_nobody();
    allowances_spend(&rig.saved.usage.ledger.records, "ann", RECORDS_A_DAY + 1, BEGINNING_S);
    for (int reads = 0; reads < 6; reads++) {
        struct sample *sample = gpu(0);
        const char *job = format("slurm_%d", reads);
        if (reads < 5) {
            text_copy(give(sample, job, "ann")->account, TRUE_NAME_SIZE, reads % 2 ? "a" : "b");
            work(sample, job, "ann");
        } else {
            work_in_pod(sample, 1, "");
        }
        if (!reads)
            work(sample, "container_1", "ann");
        rig_read();
    }
    assert_bill("account", "kwh", "_none=500 a=2000 b=2500 ml=1000");
    assert_bill("job", "kwh", "_other=6000");
    assert_near(ENERGY("account-a"), 2e6, 0);
}

static void short_jobs_are_billed_once_however_often_they_are_listed(void **state) {
    (void)state;
    uint64_t began_ms = rig_unix_ms();
    /* The second runs while collectd is down for an hour, and the third is its requeue. */
    static const struct {
        const char *job;
        uint64_t since_ms, until_ms;
    } jobs[] = {{"slurm_1", 2000, 5500}, {"slurm_2", 100000, 160000}, {"slurm_2", 900000, 907000}};
    for (int reads = 0; reads < 7; reads++) {
        struct sample *sample = gpu(0);
        rig_ended(sample, "slurm_0", "ann", began_ms - 9000, began_ms - 1000);
        for (size_t i = 0; i < COUNT_OF(jobs); i++)
            if (began_ms + jobs[i].until_ms <= rig_unix_ms())
                rig_ended(sample, jobs[i].job, "ann", began_ms + jobs[i].since_ms,
                          began_ms + jobs[i].until_ms);
        rig_read();
        if (reads % 2)
            rig_restart(false);
        rig_wait(reads == 1 ? 3600 : 0);
    }
    assert_bill("job", "allocated_hours", "_unknown=0 slurm_1=3.5 slurm_2=60 slurm_2=7");
    assert_bill("host", "allocated_hours", "n1=70.5");
    assert_near(SERIES("account-lab", "allocated"), 70500, 0);
    assert_near(ENERGY("job-slurm_1"), 350e3, 0);
}

static void a_job_has_just_the_time_from_its_prologue_to_its_epilogue(void **state) {
    (void)state;
    uint64_t since_ms = rig_unix_ms() + 7000, until_ms = since_ms + 25000;
    for (int reads = 0; reads < 6; reads++) {
        struct sample *sample = gpu(0);
        if (rig_unix_ms() >= until_ms) {
            rig_ended(sample, "slurm_1", "ann", since_ms, until_ms);
            give(sample, "slurm_2", "bob")->since_ms = until_ms + 1000;
        } else if (rig_unix_ms() >= since_ms) {
            give(sample, "slurm_1", "ann")->since_ms = since_ms;
            work(sample, "slurm_1", "ann");
        }
        rig_read();
    }
    assert_bill("user", "allocated_hours", "ann=25 bob=17");
    assert_bill("user", "held_hours", "ann=23 bob=0");
}

static void a_step_of_the_clock_bills_neither_more_time_nor_a_job_again(void **state) {
    (void)state;
    static const int64_t steps_s[] = {0, 0, -15, 0, 0, 7200, 0, -7200, 0};
    uint64_t began_ms = rig_unix_ms();
    for (size_t i = 0; i < COUNT_OF(steps_s); i++) {
        rig_step_clock(steps_s[i]);
        give(gpu(0), "slurm_1", "ann");
        struct sample *other = gpu(1);
        if (rig_unix_ms() >= began_ms + 9000)
            rig_ended(other, "slurm_2", "bob", began_ms + 6000, began_ms + 9000);
        rig_read();
    }
    assert_bill("user", "allocated_hours", "ann=80 bob=3");
}

static void of_two_copies_from_while_the_clock_caught_up_the_later_counts(void **state) {
    (void)state;
    for (int reads = 0; reads < 6; reads++) {
        if (reads == 3) {
            rig_step_clock(-100);
            state_print_open(&rig.saved, false, &rig.days); /* as from a now.log that fell behind */
        }
        work(gpu(0), "", "ann");
        rig_read();
    }
    rig_restart(true);
    read_nobody();
    assert_bill("user", "kwh", "ann=5000");
}

static void after_a_run_with_the_clock_ahead_new_use_is_billed_in_the_present(void **state) {
    (void)state;
    rig_step_clock(2 * DAY_S);
    for (int reads = 0; reads < 3 * 400; reads++) {
        if (reads == 400)
            rig_restart(true);
        if (reads && reads % 400 == 0) /* at last it comes to the same hours again */
            rig_step_clock(reads == 400 ? -2 * DAY_S : 2 * DAY_S - 8000);
        work(gpu(0), "", "ann");
        rig_read();
        if (reads == 799)
            assert_string_equal(bill_until("user", "kwh", "2025-01-16"), "\"ann=399000\"");
    }
    assert_bill("user", "kwh", "ann=1198000");
    assert_int_equal(occurrences(fake_log(), "the clock has gone back by 172788 seconds"), 1);
}

static void a_job_on_an_instance_without_a_load_figure_is_not_called_idle(void **state) {
    (void)state;
    for (int reads = 0; reads < 5; reads++) {
        struct sample *sample = gpu(0);
        rig_part(sample, "mig1", 0.5);
        give(sample, "slurm_1", "ann")->part = 0;
        if (reads >= 3) {
            struct process *process = work(sample, "slurm_1", "ann");
            process->part = 0;
            process->utilization = NAN;
        }
        rig_read();
    }
    assert_bill("job", "held_hours", "slurm_1=10");
    assert_bill("job", "busy_hours", "slurm_1=null");
    assert_bill("host", "busy_hours", "n1=null");
    assert_int_equal(sent_series("*-busy"), 0);
}

static void a_pod_is_one_job_from_before_its_first_process_until_after_its_last(void **state) {
    (void)state;
    for (int reads = 0; reads < 7; reads++) {
        struct sample *sample = gpu(0);
        give_pod(sample, 1, 1)->since_ms += (uint64_t)reads * 1000;
        if (reads == 3)
            work_in_pod(sample, 1, "");
        rig_read();
        if (reads == 4)
            rig_restart(false);
    }
    assert_bill("job", "allocated_hours", "ml/train-1=62");
    assert_bill("user", "allocated_hours", "_unknown=20 ann=42");
    assert_int_equal(sent_series("accel_job-pod_*/gauge-info-user-*"), 1);
}

static void a_pod_without_an_allocation_is_billed_to_its_namespace(void **state) {
    (void)state;
    for (int reads = 0; reads < 3; reads++) {
        work_in_pod(gpu(0), 1, "");
        rig_read();
    }
    assert_bill("account", "kwh", "ml=2000");
    assert_bill("job", "held_hours", "ml/train-1=20");
    assert_near(ENERGY("account-ml"), 2e6, 0);
    assert_int_equal(sent_series("*alloc*"), 0);
}

static void a_time_slice_counts_as_its_share(void **state) {
    (void)state;
    for (int reads = 0; reads < 3; reads++) {
        struct sample *sample = gpu(0);
        for (int pod = 1; pod <= 3; pod++)
            give_pod(sample, pod, pod == 1 ? 0.5 : 0.25);
        rig_read();
    }
    assert_bill("job", "allocated_hours", "ml/train-1=10 ml/train-2=5 ml/train-3=5");
    assert_bill("job", "kwh", "ml/train-1=1000 ml/train-2=500 ml/train-3=500");
    assert_bill("host", "allocated_hours", "n1=20");
    assert_near(SERIES("account-ml", "allocated"), 20e3, 0);
}

static void a_batch_job_inside_a_pod_takes_the_device_from_it(void **state) {
    (void)state;
    uint64_t since_ms = rig_unix_ms() + 5000;
    for (int reads = 0; reads < 2; reads++) {
        struct sample *sample = gpu(0);
        give_pod(sample, 0, 1);
        if (reads)
            give(sample, "slurm_1", "bob")->since_ms = since_ms;
        rig_read();
    }
    assert_bill("job", "allocated_hours", "ml/train-0=5 slurm_1=5");
    assert_bill("account", "kwh", "lab=500 ml=500");
    assert_near(sent_sum("accel_account-*/total_time_in_ms-allocated"), 10e3, 0);
}

static void a_batch_job_takes_only_its_own_pods_slice_even_without_a_prologue(void **state) {
    (void)state;
    for (int reads = 0; reads < 4; reads++) {
        struct sample *sample = gpu(0);
        give_pod(sample, 1, 0.5);
        give_pod(sample, 2, 0.5);
        if (reads == 2)
            work_in_pod(sample, 1, "slurm_1");
        rig_read();
    }
    assert_bill("job", "allocated_hours", "ml/train-1=10 ml/train-2=15 slurm_1=5");
    assert_bill("account", "allocated_hours", "ml=30");
}

#define BILL_TEST(function) cmocka_unit_test_setup_teardown(function, setup, rig_teardown)

int main(void) {
    setenv("TZ", "UTC", 1);
    const struct CMUnitTest tests[] = {
        BILL_TEST(accounts_that_are_spelled_differently_are_billed_apart),
        BILL_TEST(users_whose_series_would_have_one_name_are_billed_apart),
        BILL_TEST(a_name_is_written_as_utf_8_and_cannot_break_a_record),
        BILL_TEST(an_allocation_without_a_uid_and_its_process_are_one_user_and_one_job),
        BILL_TEST(past_a_users_daily_allowance_each_account_still_pays),
        BILL_TEST(short_jobs_are_billed_once_however_often_they_are_listed),
        BILL_TEST(a_job_has_just_the_time_from_its_prologue_to_its_epilogue),
        BILL_TEST(a_step_of_the_clock_bills_neither_more_time_nor_a_job_again),
        BILL_TEST(of_two_copies_from_while_the_clock_caught_up_the_later_counts),
        BILL_TEST(after_a_run_with_the_clock_ahead_new_use_is_billed_in_the_present),
        BILL_TEST(a_job_on_an_instance_without_a_load_figure_is_not_called_idle),
        BILL_TEST(a_pod_is_one_job_from_before_its_first_process_until_after_its_last),
        BILL_TEST(a_pod_without_an_allocation_is_billed_to_its_namespace),
        BILL_TEST(a_time_slice_counts_as_its_share),
        BILL_TEST(a_batch_job_inside_a_pod_takes_the_device_from_it),
        BILL_TEST(a_batch_job_takes_only_its_own_pods_slice_even_without_a_prologue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
