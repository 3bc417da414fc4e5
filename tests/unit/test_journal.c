/* What the journal says of use, events and the present. */
#include "tests/support/books.h"
#include "tests/support/rig.h"

#define USE(user, figure) books_sum(rig_journal(), "kind=use * user=" user " *", figure)

static struct sample *gpu(void) {
    struct sample *sample = rig_device(VENDOR_nvidia, 0);
    rig_meter(sample, 100);
    return sample;
}

static struct sample *add_job(struct sample *sample, uint32_t pid, const char *user, unsigned job) {
    struct process *process = rig_process(sample, pid, user, "a \"b\"\n", 1000, 50);
    text_format(process->job, sizeof process->job, "slurm_%u", job);
    return sample;
}

static void read_job(uint32_t pid, const char *user, unsigned job, int reads) {
    while (reads--) {
        add_job(gpu(), pid, user, job);
        rig_read();
    }
}

static void a_record_is_cut_at_the_hour_and_when_its_job_leaves(void **state) {
    (void)state;
    rig_wait(2575);
    gpu();
    rig_read();
    read_job(7, "ann", 1, 4);
    assert_contains(rig_journal(), "kind=state host=n1 time=1800003615 interval=10 device=nvidia0 "
                                   "state=0 power=100 processes=1 end=1\n");
    assert_contains(
        rig_journal(),
        "kind=process host=n1 time=1800003615 device=nvidia0 pid=7 user=ann job=slurm_1 "
        "command=\"a \\\"b\\\"\\x0a\" count=1 memory=1000 end=1\n");
    gpu();
    rig_read();
    assert_contains(rig.days.bytes,
                    "kind=use host=n1 from=1800003575 to=1800003600 device=nvidia0 user=ann "
                    "job=slurm_1 run=1800003575 uid=1000 energy_mj=2500000 "
                    "allocated_ms=0 held_ms=25000 "
                    "busy_ms=12500 peak_memory=1000 end=1\n");
    assert_contains(rig.days.bytes, "from=1800003600 to=1800003615 device=nvidia0 user=ann");
    assert_contains(rig.days.bytes, "kind=device host=n1 from=1800003575 to=1800003600 "
                                    "device=nvidia0 seen_ms=25000 allocated_ms=0 held_ms=25000 ");
    assert_near(USE("_idle", "energy_mj"), 1e6, 0);
}

static void a_gap_is_charged_to_those_who_were_there_before_and_after(void **state) {
    (void)state;
    read_job(7, "ann", 1, 2);
    rig_restart(false);
    rig_wait(118);
    read_job(7, "ann", 1, 1);
    assert_near(USE("ann", "energy_mj"), 14e6, 0);
    assert_near(sent("accel_user-ann/total_time_in_ms-held").last, 140e3, 0);
    assert_int_equal(occurrences(rig_journal(), "run=1800001000 "), 2);

    rig_wait(25);
    read_job(8, "bob", 2, 1);
    assert_near(USE("bob", "energy_mj"), 1e6, 1);
    assert_near(USE("bob", "held_ms"), 10e3, 0);
    assert_near(sent("accel_user-_unknown/derive-energy_mj").last, 2.5e6, 1);
}

static void a_backend_whose_first_answer_is_late_has_records_from_its_own_time(void **state) {
    (void)state;
    read_job(7, "ann", 1, 2);
    rig_device(VENDOR_intel, 3)->time_ns -= 15 * SECOND_NS;
    rig_read();
    assert_contains(rig_journal(), "from=1800001005 to=1800001006 device=intel0");
}

static void every_job_is_named_whatever_the_series_say(void **state) {
    (void)state;
    rig.config.max_names = 2;
    rig.config.report_users = false;
    rig.config.processes = PROCESSES_OFF;
    for (unsigned job = 1; job <= 5; job++)
        read_job(job, "ann", job, 2);
    assert_near(books_sum(rig_journal(), "* job=slurm_5 *", "energy_mj"), 2e6, 0);
    assert_lacks(rig_journal(), "ann");
    assert_lacks(rig_journal(), "kind=process");
}

static void a_job_that_began_as_other_stays_there(void **state) {
    (void)state;
    rig.config.max_names = 1;
    rig.config.name_days = 1;
    read_job(1, "ann", 1, 2);
    rig_wait(86400 - 100);
    read_job(2, "ann", 2, 20);
    rig_restart(false);
    read_job(2, "ann", 2, 2);
    assert_int_equal(sent_series("accel_job-slurm_2/*"), 0);
    read_job(3, "ann", 3, 2);
    assert_near(sent("accel_job-slurm_3/derive-energy_mj").last, 2e6, 0);
}

static void a_reused_id_is_another_run(void **state) {
    (void)state;
    read_job(1, "ann", 1, 2);
    read_job(2, "bob", 2, 50);
    read_job(1, "ann", 1, 1);
    assert_int_equal(occurrences(rig_journal(), "job=slurm_1 run=1800001000 "), 2);
    read_job(2, "bob", 2, 62);
    read_job(1, "ann", 1, 1);
    assert_contains(rig_journal(), "job=slurm_1 run=1800002140 ");
}

static void a_user_keeps_the_name_while_the_directory_is_down(void **state) {
    (void)state;
    read_job(1, "ann", 1, 2);
    rig_restart(false);
    read_job(1, "", 1, 2);
    assert_int_equal(sent_series("*uid1000*"), 0);
    assert_near(USE("ann", "energy_mj"), 3.2e6, 0);
}

static void events_and_changes_of_state_are_entered_once_with_their_owner(void **state) {
    (void)state;
    read_job(7, "ann", 1, 1);
    rig_event(VENDOR_nvidia, 0, EVENT_XID, 79);
    read_job(7, "ann", 1, 1);
    rig_restart(false);
    read_job(7, "ann", 1, 1);
    rig_restart(true);
    read_job(7, "ann", 1, 1);
    assert_contains(rig_journal(), "kind=event host=n1 time=1800001010 device=nvidia0 type=xid "
                                   "code=79 severity=failure job=slurm_1 user=ann "
                                   "text=\"fallen off the bus; the hardware's fault\" end=1\n");
    assert_int_equal(occurrences(rig_journal(), "type=state code=4 severity=failure"), 1);
    assert_int_equal(occurrences(rig_journal(), "type=state code=0 severity=okay"), 1);
}

static void one_users_flood_is_summed_and_costs_nobody_else(void **state) {
    (void)state;
    for (unsigned reads = 0; reads < 1100; reads++) {
        struct sample *sample = add_job(gpu(), 1, "bob", reads / 1050);
        for (unsigned pid = 2; pid < 32; pid++)
            add_job(sample, pid, "eve", 32 * reads + pid);
        rig_event(VENDOR_nvidia, 0, EVENT_XID, 13)->pid = 2;
        rig_wait(6);
        rig.config.report_jobs = false;
        rig_read();
    }
    usage_close_records(&rig.saved.usage);
    health_close_records(&rig.saved.health);
    rig_read();
    const char *text = rig_journal();
    assert_in_range(occurrences(text, "user=eve job=slurm"), 20000, RECORDS_A_DAY);
    assert_contains(text, "user=eve job=_other");
    assert_contains(text, "user=bob job=slurm_1 ");
    assert_near(USE("eve", "energy_mj"), sent("accel_user-eve/derive-energy_mj").last, 0);
    assert_in_range(occurrences(text, "kind=event"), 1001, 1004);
    assert_near(books_sum(text, "kind=event *", "count"), 100, 0);
}

static void what_cannot_wait_for_the_disk_is_dropped_and_told(void **state) {
    (void)state;
    rig.disk_full = true;
    rig.config.report_jobs = false;
    for (unsigned reads = 0; reads < 600; reads++) {
        struct sample *sample = gpu();
        for (unsigned pid = 1; pid <= 50; pid++)
            add_job(sample, pid, "ann", 2 * pid + reads % 2);
        rig_read();
    }
    assert_in_range(rig.saved.journal.closed.length, 4U << 20, (4U << 20) + 1000);
    assert_int_equal(occurrences(fake_log(), "Further records are dropped"), 1);
    rig.disk_full = false;
    rig_read();
    double lost_kwh =
        (sent("accel_user-ann/derive-energy_mj").last - USE("ann", "energy_mj")) / 3.6e9;
    assert_contains(fake_log(), format("records with %.3f kWh, between", lost_kwh));
    assert_contains(fake_log(), ", were dropped");
}

static void a_month_of_two_thousand_jobs_a_day_names_each_in_under_100_mb(void **state) {
    (void)state;
    rig.config.backends[VENDOR_nvidia].interval_ns = 173 * SECOND_NS;
    rig.config.report_jobs = false;
    rig.config.processes = PROCESSES_OFF;
    for (unsigned job = 0; job < 60000; rig_wait(163)) {
        for (unsigned slot = 0; slot < 4; slot++) {
            struct sample *sample = rig_device(VENDOR_nvidia, slot);
            rig_meter(sample, 400);
            add_job(sample, 1 + slot, "ann", job++);
        }
        rig_read();
    }
    const char *text = rig_journal();
    print_message("%.1f MB\n", (double)strlen(text) / 1e6);
    assert_in_range(strlen(text), 1, 100000000);
    assert_lacks(text, NAME_OTHER);
    assert_contains(text, "job=slurm_59999 ");
}

static void a_small_step_back_of_the_clock_is_waited_out(void **state) {
    (void)state;
    read_job(7, "ann", 1, 30);
    rig_step_clock(-200);
    read_job(8, "bob", 2, 30);
    assert_lacks(rig_journal(), "writer=");
    assert_contains(rig_journal(), "from=1800001290 to=1800001390 device=nvidia0 user=bob");
    assert_near(USE("bob", "energy_mj"), 30e6, 0);
}

int main(void) {
    setenv("TZ", "UTC", 1);
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_backend_whose_first_answer_is_late_has_records_from_its_own_time),
        RIG_TEST(a_record_is_cut_at_the_hour_and_when_its_job_leaves),
        RIG_TEST(a_gap_is_charged_to_those_who_were_there_before_and_after),
        RIG_TEST(every_job_is_named_whatever_the_series_say),
        RIG_TEST(a_job_that_began_as_other_stays_there),
        RIG_TEST(a_reused_id_is_another_run),
        RIG_TEST(a_user_keeps_the_name_while_the_directory_is_down),
        RIG_TEST(events_and_changes_of_state_are_entered_once_with_their_owner),
        RIG_TEST(one_users_flood_is_summed_and_costs_nobody_else),
        RIG_TEST(what_cannot_wait_for_the_disk_is_dropped_and_told),
        RIG_TEST(a_month_of_two_thousand_jobs_a_day_names_each_in_under_100_mb),
        RIG_TEST(a_small_step_back_of_the_clock_is_waited_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
