/* The ends of jobs, from the real hook or another scheduler's scripts to the probe's answer. */
#include "tests/support/allocations.h"

#include <inttypes.h>

static uint64_t unix_ms(void) {
    return clock_ns(CLOCK_REALTIME) / MILLISECOND_NS;
}

static void call_hook(const char *context, uint64_t job, const char *uuid) {
    run("env -i SLURM_SCRIPT_CONTEXT=%s_slurmd SLURM_JOB_ID=%" PRIu64 " SLURM_JOB_UID=1003 "
        "SLURM_JOB_USER=carol SLURM_JOB_ACCOUNT=bio.lab SLURM_JOB_GPUS=0 CUDA_VISIBLE_DEVICES=%s "
        "conf/slurm-hook %s",
        context, job, uuid, scratch("jobs"));
}

static const struct allocation *first_ended(void) {
    REQUIRE(last_answer->samples[0].ended_count);
    return last_answer->samples[0].ended;
}

static void a_job_between_two_reads_comes_with_both_its_times(void **state) {
    (void)state;
    open_gpus("");
    given();
    uint64_t before_ms = last_answer->samples[0].listed_ms;
    call_hook("prolog", 1, UUID_0);
    uint64_t between_ms = unix_ms();
    call_hook("epilog", 1, UUID_0);
    uint64_t after_ms = unix_ms();
    for (int read = 0; read < ENDED_READS; read++) {
        assert_string_equal(given(), "");
        assert_string_equal(ended(), "0:slurm_1 ");
        assert_in_range(first_ended()->since_ms, before_ms, between_ms);
        assert_in_range(first_ended()->until_ms, between_ms, after_ms);
        assert_string_equal(first_ended()->account, "bio.lab");
        assert_true(first_ended()->uid == 1003 && first_ended()->share == 1);
    }
    call_hook("prolog", 2, UUID_1);
    call_hook("epilog", 2, UUID_1);
    given();
    assert_string_equal(ended(), "1:slurm_2 ");
    open_gpus("");
    given();
    assert_string_equal(ended(), "0:slurm_1 1:slurm_2 ");
    assert_string_equal(notices, "");
}

static uint64_t time_within(const struct allocation *all, size_t count, uint64_t from_ms,
                            uint64_t to_ms) {
    uint64_t sum_ms = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t start_ms = max_u64(all[i].since_ms, from_ms);
        uint64_t end_ms = all[i].until_ms ? all[i].until_ms : to_ms;
        sum_ms += end_ms - min_u64(start_ms, end_ms);
    }
    return sum_ms;
}

/* As sample.h tells a plugin to. */
static uint64_t charge(uint64_t *charged_to_ms) {
    const struct sample *gpu = probe_sample(0);
    uint64_t from_ms = *charged_to_ms ? *charged_to_ms : gpu->listed_ms;
    *charged_to_ms = gpu->listed_ms;
    return time_within(gpu->allocations, gpu->allocation_count, from_ms, gpu->listed_ms) +
           time_within(gpu->ended, gpu->ended_count, from_ms, gpu->listed_ms);
}

static void each_moment_is_charged_once_through_requeues_restarts_and_lost_answers(void **state) {
    (void)state;
    uint64_t seed = 22, charged_to_ms = 0;
    bool running[3] = {false};
    open_gpus("");
    uint64_t charged_ms = charge(&charged_to_ms);
    for (int step = 0; step < 150; step++) {
        uint64_t choice = random_below(&seed, 16), job = random_below(&seed, COUNT_OF(running));
        if (choice < 8) {
            call_hook(running[job] ? "epilog" : "prolog", job, UUID_0);
            running[job] = !running[job];
            continue;
        }
        if (choice == 8)
            open_gpus("");
        if (choice == 9)
            probe_read();
        if (choice > 9)
            charged_ms += charge(&charged_to_ms);
    }
    for (uint64_t job = 0; job < COUNT_OF(running); job++)
        call_hook("epilog", job, UUID_0);
    charged_ms += charge(&charged_to_ms);
    const char *recorded =
        run("cd %s; grep since= * | awk -F '[-=]' 'function ms(time) { sub(/[.]/, "
            "\"\", time); return substr(time, 1, 13) } { sum += ms($1) - ms($3) } "
            "END { print sum }'",
            scratch("jobs/.ended"));
    assert_true(charged_ms > 0);
    assert_string_equal(format("%" PRIu64 "\n", charged_ms), recorded);
}

static void a_file_that_is_only_removed_ends_when_its_folder_changed(void **state) {
    (void)state;
    open_gpus("");
    give("pbs_1", "nvidia:0");
    assert_string_equal(given(), "0:pbs_1 ");
    uint64_t seen_ms = last_answer->samples[0].listed_ms;
    REQUIRE(unlink(scratch("jobs/pbs_1")) == 0);
    uint64_t removed_ms = unix_ms();
    WAIT_UNTIL(unix_ms() > removed_ms + 20);
    assert_string_equal(given(), "");
    assert_string_equal(ended(), "0:pbs_1 ");
    assert_in_range(first_ended()->until_ms, seen_ms, removed_ms);
}

static void the_epilogue_corrects_an_end_that_the_cgroup_gave(void **state) {
    (void)state;
    make_cgroup(SCOPE "/job_1");
    open_gpus("");
    call_hook("prolog", 1, UUID_0);
    assert_string_equal(given(), "0:slurm_1 ");
    REQUIRE(rmdir(scratch("root/sys/fs/cgroup" SCOPE "/job_1")) == 0);
    assert_string_equal(given(), "");
    uint64_t gone_ms = last_answer->samples[0].listed_ms;
    assert_int_equal(first_ended()->until_ms, gone_ms);
    call_hook("epilog", 1, UUID_0);
    given();
    assert_string_equal(ended(), "0:slurm_1 ");
    assert_true(first_ended()->until_ms > gone_ms);
}

static void a_requeue_without_an_epilogue_ends_the_run_before(void **state) {
    (void)state;
    open_gpus("");
    call_hook("prolog", 1, UUID_0);
    given();
    call_hook("prolog", 1, UUID_1);
    assert_string_equal(given(), "1:slurm_1 ");
    assert_string_equal(ended(), "0:slurm_1 ");
    assert_int_equal(first_ended()->until_ms, last_answer->samples[1].allocations->since_ms);
}

static void another_schedulers_record_needs_no_since(void **state) {
    (void)state;
    give("pbs_1", "nvidia:0");
    run("cd %s; mkdir .ended; touch -d @1700000000 pbs_1", scratch("jobs"));
    open_gpus("");
    given();
    run("cd %s; touch pbs_1; mv pbs_1 .ended/$(date +%%s.%%N)-pbs_1", scratch("jobs"));
    give("pbs_1", "nvidia:0");
    assert_string_equal(given(), "0:pbs_1 ");
    assert_string_equal(ended(), "0:pbs_1 ");
    assert_int_equal(first_ended()->since_ms / 1000, 1700000000);
    assert_true(last_answer->samples[0].allocations->since_ms / 1000 > 1700000000);
}

static void write_record(const char *name) {
    write_file(scratch("jobs/.ended/%s", name), "devices=nvidia:0\nuser=carol\nsince=1700000000\n");
}

static void a_record_that_cannot_be_trusted_costs_only_itself(void **state) {
    (void)state;
    static const char *const bad[] = {"pbs_2", "1700000003-pbs_3", "1700000004-pbs_4",
                                      "1700000005-_idle"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        write_record(bad[i]);
    write_record("1700000001-pbs_1");
    write_record("1600000000-pbs_6");
    write_record("9999999999-pbs_7");
    run("cd %s; chmod 666 *pbs_3; ln -sf 1700000001-pbs_1 *pbs_4", scratch("jobs/.ended"));
    open_gpus("");
    given();
    assert_string_equal(ended(), "0:pbs_1 ");
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_contains(notices, format("/.ended/%s is ignored: ", bad[i]));

    run("chmod 1777 %s", scratch("jobs/.ended"));
    open_gpus("");
    given();
    assert_string_equal(ended(), "");
    assert_contains(
        notices,
        "/.ended is ignored, so jobs that end between two reads are not charged: every user");
}

static void only_the_last_thousand_records_are_read_and_only_once(void **state) {
    (void)state;
    for (int i = 1; i <= 1005; i++)
        write_record(format("%d-pbs_%d", 1700000000 + i, i));
    open_gpus("");
    assert_int_equal(probe_sample(0)->ended_count, 1000);
    assert_string_equal(probe_sample(0)->ended->job, "pbs_6");
    int watch = watch_files(scratch("jobs/.ended"));
    for (int read = 0; read < ENDED_READS; read++)
        probe_read();
    assert_int_equal(probe_sample(0)->ended_count, 0);
    assert_string_equal(files_opened(watch), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_job_between_two_reads_comes_with_both_its_times),
        TEST(each_moment_is_charged_once_through_requeues_restarts_and_lost_answers),
        TEST(a_file_that_is_only_removed_ends_when_its_folder_changed),
        TEST(the_epilogue_corrects_an_end_that_the_cgroup_gave),
        TEST(a_requeue_without_an_epilogue_ends_the_run_before),
        TEST(another_schedulers_record_needs_no_since),
        TEST(a_record_that_cannot_be_trusted_costs_only_itself),
        TEST(only_the_last_thousand_records_are_read_and_only_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
