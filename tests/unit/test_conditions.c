/* Idleness, throttling, narrowed links and stragglers: their series, episodes and notifications. */
#include "tests/support/books.h"
#include "tests/support/rig.h"

#define SERIES(device, name) sent("accel-nvidia%d/bool-" name, device).last
#define PART_IDLE(part) sent("accel_part-nvidia0_" part "/bool-idle").last
#define TOLD(text) occurrences(fake_notifications(), text)
#define FOR_SECONDS(seconds) for (int left = seconds; left > 0; left -= RIG_INTERVAL_S, rig_read())

static struct sample *gpu(unsigned slot, double load) {
    struct sample *sample = rig_device(VENDOR_nvidia, slot);
    rig_meter(sample, 100);
    rig_value(sample, SERIES_UTILIZATION, load);
    text_copy(sample->info[INFO_MODEL], INFO_SIZE, "H100");
    text_format(sample->info[INFO_UUID], INFO_SIZE, "GPU-%u", slot);
    return sample;
}

static struct sample *held(struct sample *sample, const char *user) {
    struct process *process = rig_process(sample, *user, user, "python3", 1000, NAN);
    text_format(process->job, sizeof process->job, "slurm_%s", user);
    return sample;
}

static void a_held_device_is_idle_after_a_quiet_minute(void **state) {
    (void)state;
    FOR_SECONDS(100) held(gpu(0, 80), "ann");
    FOR_SECONDS(50) held(gpu(0, 4.9), "ann");
    FOR_SECONDS(10) held(gpu(0, 0.9), "ann");
    assert_near(SERIES(0, "idle"), 0, 0);
    assert_lacks(rig_journal(), "idle_since");
    FOR_SECONDS(10) held(gpu(0, 0.9), "ann");
    assert_near(SERIES(0, "idle"), 1, 0);
    assert_contains(rig_journal(), " idle_since=1800001100 ");
    assert_contains(rig_journal(), " flags=idle ");

    FOR_SECONDS(10) held(gpu(0, 1), "ann");
    assert_near(SERIES(0, "idle"), 0, 0);
    rig_restart(false);
    FOR_SECONDS(10) held(gpu(0, 0), "ann");
    assert_contains(rig_journal(), " idle_since=1800001100 ");

    FOR_SECONDS(10) held(gpu(0, 5), "ann");
    FOR_SECONDS(60) held(gpu(0, 0), "ann");
    assert_near(SERIES(0, "idle"), 0, 0);
    assert_string_equal(fake_notifications(), "");
    assert_lacks(rig_journal(), "kind=episode");
}

static void idle_needs_an_owner_and_proof_that_nothing_runs(void **state) {
    (void)state;
    FOR_SECONDS(90) {
        gpu(0, 0);
        rig_allocation(gpu(1, 0), "slurm_1", "ann");
        rig_value(held(gpu(2, 0), "bob"), SERIES_ENGINE_ENCODE, 5);
        rig_value(held(gpu(3, 0), "cy"), SERIES_ENGINE_CTRL_CPU, 50);
        held(gpu(4, 0), "di")->readings[SERIES_UTILIZATION].status = STATUS_UNSUPPORTED;
        struct sample *unmeasured = gpu(5, 0);
        unmeasured->readings[SERIES_UTILIZATION].status = STATUS_UNSUPPORTED;
        rig_allocation(unmeasured, "slurm_2", "ed");
        gpu(6, 0)->readings[SERIES_PROCESSES].status = STATUS_DENIED;
    }
    const double idle[] = {0, 1, 0, 1, NAN, 1, NAN};
    for (int i = 0; i < (int)COUNT_OF(idle); i++)
        assert_near(SERIES(i, "idle"), idle[i], 0);
    assert_int_equal(occurrences(rig_journal(), "idle_since"), 3);
}

static void idleness_starts_again_after_a_long_gap_and_for_a_newcomer(void **state) {
    (void)state;
    FOR_SECONDS(100) held(gpu(0, 0), "ann");
    FOR_SECONDS(10) held(held(gpu(0, 0), "ann"), "bob");
    assert_near(books_sum(rig_journal(), "* user=ann *", "idle_since"), 1800001000, 0);
    assert_near(books_sum(rig_journal(), "* user=bob *", "idle_since"), 1800001100, 0);
    rig_wait(60);
    FOR_SECONDS(10) held(gpu(0, 0), "ann");
    assert_near(SERIES(0, "idle"), 0, 0);
}

static void a_job_is_not_idle_since_before_it_was_given_the_device(void **state) {
    (void)state;
    FOR_SECONDS(100) rig_allocation(gpu(0, 0), "slurm_1", "ann");
    rig_restart(false);
    struct allocation *next = rig_allocation(gpu(0, 0), "slurm_2", "bob");
    next->since_ms = 1800001095000;
    rig_read();
    assert_near(books_sum(rig_journal(), "* user=bob *", "idle_since"), 1800001095, 0);
}

/* 20 % of a seventh of the device is under 5 % of the whole, and yet it is work. */
static void each_part_is_judged_by_its_own_load(void **state) {
    (void)state;
    FOR_SECONDS(80) {
        struct sample *sample = gpu(0, 3);
        rig_value(rig_part(sample, "mig1", 1.0 / 7), SERIES_UTILIZATION, 20);
        rig_value(rig_part(sample, "mig2", 1.0 / 7), SERIES_UTILIZATION, 0);
        rig_part(sample, "mig3", 2.0 / 7);
        rig_part(sample, "mig4", 2.0 / 7);
        held(sample, "ann")->processes[0].part = 0;
        held(sample, "bob")->processes[1].part = 1;
        rig_allocation(sample, "slurm_1", "cy")->part = 2;
    }
    assert_near(PART_IDLE("mig1"), 0, 0);
    assert_near(PART_IDLE("mig2"), 1, 0);
    assert_near(PART_IDLE("mig3"), 1, 0);
    assert_near(PART_IDLE("mig4"), 0, 0);
    assert_near(books_sum(rig_journal(), "* user=ann *", "idle_since"), 0, 0);
    assert_near(books_sum(rig_journal(), "* user=bob *", "idle_since"), 1800001000, 0);
    rig_restart(false);
    FOR_SECONDS(10) {
        struct sample *sample = gpu(0, 3);
        rig_part(sample, "mig3", 2.0 / 7);
        rig_allocation(sample, "slurm_1", "cy")->part = 0;
    }
    assert_near(PART_IDLE("mig3"), 1, 0);
}

static struct sample *hot(bool throttled, double celsius) {
    struct sample *sample = gpu(0, 90);
    rig_value(sample, SERIES_THROTTLE_THERMAL, throttled);
    rig_value(sample, SERIES_THROTTLE_POWER, 1);
    rig_value(sample, SERIES_TEMP_CORE, celsius);
    return sample;
}

static void throttling_that_returns_within_five_minutes_is_one_episode(void **state) {
    (void)state;
    FOR_SECONDS(30) held(hot(false, 60), "ann");
    assert_string_equal(fake_notifications(), "");
    FOR_SECONDS(30) held(hot(true, 91), "ann");
    assert_contains(fake_log(), "nvidia0 is throttled: too hot, up to 91 C");
    assert_contains(rig_journal(), " flags=\"hot,power_cap\" ");
    FOR_SECONDS(280) held(hot(false, 60), "ann");
    FOR_SECONDS(10) rig_value(held(hot(true, 99), "ann"), SERIES_THROTTLE_HARDWARE, 1);
    FOR_SECONDS(10) held(hot(true, 95), "ann");
    assert_lacks(rig.days.bytes, "kind=episode");
    FOR_SECONDS(320) held(hot(false, 60), "ann");
    assert_contains(
        rig.days.bytes,
        "kind=episode host=n1 from=1800001030 to=1800001350 device=nvidia0 uuid=GPU-0 "
        "type=throttle job=slurm_ann user=ann text=\"too hot, braked, up to 99 C\" end=1");
    assert_int_equal(occurrences(rig_journal(), "kind=episode"), 1);
    assert_int_equal(TOLD("nvidia0 is throttled"), 2);
    assert_int_equal(TOLD("nvidia0 is no longer throttled"), 2);
    assert_contains(rig_journal(), " throttled_ms=50000 peak_temperature=99 ");
}

static void a_tenth_of_an_interval_between_two_samples_is_throttling(void **state) {
    (void)state;
    const uint64_t totals_ms[] = {5000, 5990, 6990};
    for (size_t i = 0; i < COUNT_OF(totals_ms); i++) {
        rig_count(hot(false, 60), SERIES_TIME_THERMAL, totals_ms[i]);
        rig_read();
        assert_near(SERIES(0, "throttle_thermal"), i == 2, 0);
    }
    assert_contains(rig_journal(), "type=throttle");
}

static void a_flapping_condition_cannot_flood_and_its_end_is_told(void **state) {
    (void)state;
    FOR_SECONDS(600) hot(left % 20, 90);
    assert_in_range(TOLD("throttled"), 5, 15);
    FOR_SECONDS(70) hot(false, 60);
    assert_int_equal(TOLD("is throttled"), TOLD("is no longer throttled"));
    assert_int_equal(occurrences(rig_journal(), "kind=episode"), 1);
}

static void a_device_that_stops_answering_has_not_recovered(void **state) {
    (void)state;
    FOR_SECONDS(20) hot(true, 99);
    FOR_SECONDS(400) rig.outcomes[VENDOR_nvidia].status.trouble = TROUBLE_HUNG;
    assert_int_equal(TOLD("no longer"), 0);
    assert_contains(rig.days.bytes, "kind=episode host=n1 from=1800001000 to=1800001010 ");
}

static void an_episode_is_cut_at_midnight_and_names_only_a_sole_owner(void **state) {
    (void)state;
    rig_wait(56540);
    FOR_SECONDS(120) held(hot(true, 99), "ann");
    assert_contains(rig.days.bytes, "kind=episode host=n1 from=1800057540 to=1800057600 "
                                    "device=nvidia0 uuid=GPU-0 type=throttle job=slurm_ann ");
    FOR_SECONDS(10) held(hot(true, 99), "bob");
    const char *open = "kind=episode host=n1 from=1800057600 to=1800057660 device=nvidia0 "
                       "uuid=GPU-0 type=throttle text=";
    assert_contains(rig_journal(), open);
    rig_restart(false);
    FOR_SECONDS(10) hot(false, 60);
    assert_contains(rig.days.bytes, open);
}

static void an_episode_does_not_span_a_step_of_the_clock(void **state) {
    (void)state;
    FOR_SECONDS(20) hot(true, 99);
    rig_step_clock(-HOUR_S);
    FOR_SECONDS(20) hot(true, 99);
    rig_step_clock(8 * DAY_S);
    FOR_SECONDS(20) hot(true, 99);
    assert_contains(rig_journal(), "kind=episode host=n1 from=1800001000 to=1800001010 ");
    assert_contains(rig_journal(), "kind=episode host=n1 from=1799997420 to=1799997430 ");
    assert_int_equal(occurrences(rig_journal(), "kind=episode"), 3);
}

static void link_of(unsigned slot, double lanes, double load) {
    struct sample *sample = gpu(slot, load);
    rig_value(sample, SERIES_PCIE_WIDTH, lanes);
    rig_value(sample, SERIES_PCIE_WIDTH_MAX, 16);
}

static void a_link_is_narrow_after_a_busy_minute_below_its_own_best(void **state) {
    (void)state;
    FOR_SECONDS(20) link_of(0, 16, 0);
    rig_restart(true);
    FOR_SECONDS(600) link_of(0, 4, 9.9);
    FOR_SECONDS(30) link_of(0, 4, 10);
    FOR_SECONDS(30) link_of(0, 4, 0);
    FOR_SECONDS(20) link_of(0, 4, 90);
    assert_near(SERIES(0, "pcie_narrow"), 0, 0);
    FOR_SECONDS(10) link_of(0, 4, 90);
    assert_near(SERIES(0, "pcie_narrow"), 1, 0);
    assert_contains(fake_notifications(), "nvidia0 is busy on a narrowed PCIe link: x16 to x4");
    assert_contains(rig_journal(), " type=pcie_width code=4 text=\"x16 to x4\" ");
    assert_contains(rig_journal(), " pcie_width=4 processes=0 flags=pcie_narrow ");
    FOR_SECONDS(10) link_of(0, 16, 90);
    assert_near(SERIES(0, "pcie_narrow"), 0, 0);
    assert_int_equal(TOLD("no longer busy on a narrowed"), 1);
}

static void the_next_job_on_a_narrow_link_starts_an_episode_of_its_own(void **state) {
    (void)state;
    FOR_SECONDS(10) link_of(0, 16, 90);
    FOR_SECONDS(100) link_of(0, 4, 90);
    FOR_SECONDS(600) link_of(0, 4, 0);
    FOR_SECONDS(20) link_of(0, 4, 90);
    assert_contains(rig_journal(), "kind=episode host=n1 from=1800001010 to=1800001100 ");
    assert_contains(rig_journal(), "kind=episode host=n1 from=1800001710 to=1800001720 ");
}

static void a_link_that_is_narrow_by_design_or_at_rest_is_healthy(void **state) {
    (void)state;
    FOR_SECONDS(3000) {
        bool works = left % 470 < 150;
        link_of(0, 8, 90);
        link_of(1, works ? 16 : 1, works || left % 470 == 460 ? 95 : 0);
        struct sample *moved = gpu(2, 90);
        rig_value(moved, SERIES_PCIE_WIDTH, left > 2000 ? 16 : 8);
        rig_value(moved, SERIES_PCIE_WIDTH_MAX, left > 2000 ? 16 : 8);
    }
    assert_lacks(rig_journal(), "kind=episode");
}

static void a_width_counts_for_thirty_days(void **state) {
    (void)state;
    FOR_SECONDS(10) link_of(0, 16, 90);
    rig_wait(29.9 * DAY_S);
    FOR_SECONDS(80) link_of(0, 8, 90);
    assert_near(SERIES(0, "pcie_narrow"), 1, 0);
    rig_wait(0.1 * DAY_S);
    FOR_SECONDS(80) link_of(0, 8, 90);
    assert_near(SERIES(0, "pcie_narrow"), 0, 0);
}

static struct sample *clocked(unsigned slot, double mhz, double load) {
    struct sample *sample = gpu(slot, load);
    rig_value(sample, SERIES_CLOCK_CORE, mhz * 1e6);
    return sample;
}

static void node_with(double mhz) {
    clocked(0, mhz, 90);
    clocked(1, 2000, 90);
    clocked(2, 2000, 90);
    clocked(3, 2600, 90);
    for (unsigned resting = 4; resting < 8; resting++)
        clocked(resting, 345, 9);
    text_copy(clocked(8, 1200, 90)->info[INFO_MODEL], INFO_SIZE, "T4");
}

static void a_straggler_lags_its_busy_siblings_for_five_minutes(void **state) {
    (void)state;
    FOR_SECONDS(400) node_with(1600);
    FOR_SECONDS(290) node_with(300);
    FOR_SECONDS(10) node_with(2000);
    FOR_SECONDS(300) node_with(1590);
    assert_lacks(rig_journal(), "kind=episode");
    FOR_SECONDS(10) node_with(1200);
    FOR_SECONDS(10) node_with(1590);
    const double straggles[] = {1, 0, 0, 0, 0, 0, 0, 0, NAN};
    for (int i = 0; i < (int)COUNT_OF(straggles); i++)
        assert_near(SERIES(i, "straggler"), straggles[i], 0);
    assert_contains(rig_journal(),
                    "kind=episode host=n1 from=1800001700 to=1800002010 device=nvidia0 uuid=GPU-0 "
                    "type=straggler text=\"1200 MHz, its siblings 2000\" end=1");
    assert_int_equal(TOLD("is a straggler"), 1);
}

static void a_skipped_group_has_no_condition(void **state) {
    (void)state;
    rig.config.skipped = GROUP_BIT(GROUP_PROCESSES);
    FOR_SECONDS(80) rig_allocation(gpu(0, 0), "slurm_1", "ann");
    assert_int_equal(sent_series("*/bool-idle"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_held_device_is_idle_after_a_quiet_minute),
        RIG_TEST(idle_needs_an_owner_and_proof_that_nothing_runs),
        RIG_TEST(idleness_starts_again_after_a_long_gap_and_for_a_newcomer),
        RIG_TEST(each_part_is_judged_by_its_own_load),
        RIG_TEST(throttling_that_returns_within_five_minutes_is_one_episode),
        RIG_TEST(a_tenth_of_an_interval_between_two_samples_is_throttling),
        RIG_TEST(a_flapping_condition_cannot_flood_and_its_end_is_told),
        RIG_TEST(a_device_that_stops_answering_has_not_recovered),
        RIG_TEST(an_episode_is_cut_at_midnight_and_names_only_a_sole_owner),
        RIG_TEST(a_link_is_narrow_after_a_busy_minute_below_its_own_best),
        RIG_TEST(a_link_that_is_narrow_by_design_or_at_rest_is_healthy),
        RIG_TEST(a_width_counts_for_thirty_days),
        RIG_TEST(a_straggler_lags_its_busy_siblings_for_five_minutes),
        RIG_TEST(an_episode_does_not_span_a_step_of_the_clock),
        RIG_TEST(the_next_job_on_a_narrow_link_starts_an_episode_of_its_own),
        RIG_TEST(a_job_is_not_idle_since_before_it_was_given_the_device),
        RIG_TEST(a_skipped_group_has_no_condition)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
