/* What jobs are charged for the devices that they were given. Each device draws 100 W. */
#include "tests/support/books.h"
#include "tests/support/rig.h"

#define ENERGY(owner) sent("accel_" owner "/derive-energy_mj").last
#define TIME(owner, which) sent("accel_" owner "/total_time_in_ms-" which).last

static struct sample *gpu(unsigned slot) {
    struct sample *sample = rig_device(VENDOR_nvidia, slot);
    rig_meter(sample, 100);
    return sample;
}

static void a_job_that_uses_one_of_two_devices_pays_for_both(void **state) {
    (void)state;
    for (int reads = 0; reads < 3; reads++) {
        gpu(0);
        gpu(1);
        rig_read();
    }
    assert_int_equal(sent_series("*alloc*") + sent_series("accel_account*"), 0);
    for (int reads = 0; reads < 4; reads++) {
        struct sample *used = gpu(0);
        text_copy(rig_process(used, 7, "ann", "a", 10, 50)->job, NAME_SIZE, "slurm_1");
        rig_allocation(used, "slurm_1", "ann");
        struct sample *unused = gpu(1);
        rig_value(unused, SERIES_UTILIZATION, 0);
        rig_allocation(unused, "slurm_1", "ann");
        rig_read();
    }
    assert_near(TIME("job-slurm_1", "allocated"), 80e3, 0);
    assert_near(TIME("user-ann", "held"), 40e3, 0);
    assert_near(TIME("account-lab", "busy"), 20e3, 0);
    assert_near(ENERGY("account-lab"), 8e6, 0);
    assert_near(sent("accel-nvidia1/count-allocations").last, 1, 0);
    assert_contains(rig_journal(),
                    "device=nvidia1 user=ann job=slurm_1 run=1800001020 uid=1000 account=lab "
                    "energy_mj=4000000 allocated_ms=40000 held_ms=0 busy_ms=0 end=1");
    rig_restart(true);
    gpu(0);
    gpu(1);
    rig_read();
    assert_near(sent("accel-nvidia1/count-allocations").last, 0, 0);
    assert_near(TIME("account-lab", "allocated"), 80e3, 0);
}

static void idle_energy_goes_by_shares_and_a_device_counts_each_moment_once(void **state) {
    (void)state;
    for (int reads = 0; reads < 2; reads++) {
        struct sample *shared = gpu(0);
        rig_allocation(shared, "a", "ann");
        rig_allocation(shared, "b", "ann");
        struct sample *split = gpu(1);
        rig_part(split, "mig1", 0.25);
        rig_allocation(split, "c", "cy")->part = 0;
        rig_read();
    }
    assert_near(ENERGY("job-a"), 5e5, 0);
    assert_near(TIME("job-b", "allocated"), 5e3, 0);
    assert_near(TIME("user-ann", "allocated"), 10e3, 0);
    assert_near(books_sum(rig_journal(), "kind=device *nvidia0*", "allocated_ms"), 10e3, 0);
    assert_near(ENERGY("job-c"), 2.5e5, 0);
    assert_near(books_sum(rig_journal(), "* part=mig1 user=cy *", "allocated_ms"), 2500, 0);
    assert_near(ENERGY("account-_idle"), 7.5e5, 0);
}

static void the_next_job_does_not_pay_for_the_end_of_the_one_before(void **state) {
    (void)state;
    gpu(0);
    rig_read();
    uint64_t start_ms = rig_unix_ms() - 10000;
    struct sample *device = gpu(0);
    rig_ended(device, "slurm_1", "ann", start_ms, start_ms + 4000);
    rig_allocation(device, "slurm_2", "bob")->since_ms = start_ms + 4000;
    text_copy(rig_process(device, 7, "bob", "a", 10, 0)->job, NAME_SIZE, "slurm_2");
    rig_read();
    assert_near(ENERGY("job-slurm_1"), 4e5, 0);
    assert_near(ENERGY("job-slurm_2"), 6e5, 0);
    assert_near(sent("accel_proc-nvidia0-bob/power-a").last, 60, 1e-9);
}

static void a_requeue_is_a_new_run_and_an_allocation_counts_through_a_gap(void **state) {
    (void)state;
    for (uint64_t run = 0; run < 2; run++)
        for (int reads = 0; reads < 2; reads++) {
            rig_allocation(gpu(0), "slurm_1", "ann")->since_ms += run * 1070000;
            rig_read();
            rig_wait(!run && reads ? 100 : 0);
        }
    assert_near(books_sum(rig_journal(), "* run=1800001000 *", "allocated_ms"), 10e3, 0);
    assert_near(books_sum(rig_journal(), "* run=1800001070 *", "allocated_ms"), 60e3, 0);
}

static void a_pod_is_charged_to_the_user_of_its_processes(void **state) {
    (void)state;
    for (int reads = 0; reads < 3; reads++) {
        struct sample *sample = gpu(0);
        rig_allocation(sample, "pod_1", "")->has_uid = false;
        if (reads < 2)
            text_copy(rig_process(sample, 7, "ann", "a", 10, 50)->job, NAME_SIZE, "pod_1");
        rig_read();
    }
    assert_near(TIME("user-ann", "allocated"), 20e3, 0);
    assert_near(ENERGY("account-lab"), 2e6, 0);
}

static void jobs_that_share_an_idle_part_divide_its_share(void **state) {
    (void)state;
    for (int reads = 0; reads < 3; reads++) {
        struct sample *sample = gpu(0);
        rig_part(sample, "mig1", 0.5);
        rig_part(sample, "mig2", 0.25);
        rig_allocation(sample, "slurm_1", "ann")->part = 0;
        rig_allocation(sample, "slurm_2", "bob")->part = 0;
        rig_allocation(sample, "slurm_3", "cy")->part = 1;
        rig_read();
    }
    static const char *const quarters[] = {"ann", "bob", "cy", "_idle"};
    for (size_t i = 0; i < COUNT_OF(quarters); i++)
        assert_near(sent("accel_user-%s/derive-energy_mj", quarters[i]).last, 5e5, 0);
}

static void an_idle_part_has_its_share_of_the_allocated_time(void **state) {
    (void)state;
    for (int reads = 0; reads < 5; reads++) {
        struct sample *sample = gpu(0);
        rig_part(sample, "mig1", 0.25);
        rig_allocation(sample, "slurm_1", "ann")->part = 0;
        rig_read();
    }
    assert_near(TIME("job-slurm_1", "allocated"), 10e3, 0);
    assert_contains(rig_journal(), " energy_mj=1000000 allocated_ms=10000 held_ms=0 ");
}

/* Nobody before and nobody after does not show that nobody came between. */
static void the_energy_of_a_gap_on_an_empty_device_is_unknown_and_not_idle(void **state) {
    (void)state;
    for (int reads = 0; reads < 3; reads++) {
        rig_wait(reads == 2 ? 990 : 0);
        gpu(0);
        rig_read();
    }
    assert_near(ENERGY("user-_unknown"), 99e6, 1);
    assert_near(ENERGY("user-_idle"), 2e6, 1);
}

static void a_clock_that_is_set_during_a_read_leaves_the_records_in_the_present(void **state) {
    (void)state;
    for (int reads = 0; reads < 3; reads++) {
        struct sample *sample = gpu(0);
        rig_allocation(sample, "slurm_1", "ann")->since_ms = 1000;
        if (reads < 2)
            sample->listed_ms -= 365 * DAY_S * 1000;
        rig_read();
    }
    assert_int_equal(occurrences(rig_journal(), "kind=use"), 1);
    assert_near(books_sum(rig_journal(), "kind=use * from=1800001000 *", "allocated_ms"), 20e3, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_clock_that_is_set_during_a_read_leaves_the_records_in_the_present),
        RIG_TEST(jobs_that_share_an_idle_part_divide_its_share),
        RIG_TEST(an_idle_part_has_its_share_of_the_allocated_time),
        RIG_TEST(the_energy_of_a_gap_on_an_empty_device_is_unknown_and_not_idle),
        RIG_TEST(a_job_that_uses_one_of_two_devices_pays_for_both),
        RIG_TEST(idle_energy_goes_by_shares_and_a_device_counts_each_moment_once),
        RIG_TEST(the_next_job_does_not_pay_for_the_end_of_the_one_before),
        RIG_TEST(a_requeue_is_a_new_run_and_an_allocation_counts_through_a_gap),
        RIG_TEST(a_pod_is_charged_to_the_user_of_its_processes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
