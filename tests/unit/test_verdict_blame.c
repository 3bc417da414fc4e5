/* Whose job an event names. */
#include "tests/support/node.h"

#include <ctype.h>

/* Of the first card: a letter for each allocation, which is a capital if it has just ended. */
static const char *jobs;
static bool has_processes;

static void occupy(size_t card, struct sample *sample) {
    for (const char *job = jobs; card == 0 && *job; job++) {
        int letter = tolower(*job);
        const char *user = format("user_%c", letter), *name = format("slurm_%d", letter - 'a' + 1);
        if (letter != *job) {
            uint64_t since_ms = rig_unix_ms() - 9000 + 2000 * (uint64_t)(job - jobs);
            rig_ended(sample, name, user, since_ms, since_ms + 1000)->uid = (uint32_t)letter;
            continue;
        }
        rig_allocation(sample, name, user)->uid = (uint32_t)letter;
        if (!has_processes)
            continue;
        struct process *process =
            rig_process(sample, 4000 + (uint32_t)(*job - 'a'), user, "a", 1, 1);
        process->uid = (uint32_t)*job;
        text_copy(process->job, sizeof process->job, name);
    }
}

static void start_with(enum vendor_id vendor, const char *allocations, bool processes) {
    node.vendor = vendor;
    node.complete = occupy;
    jobs = allocations;
    has_processes = processes;
    node_read(2);
}

static void a_burst_of_page_faults_is_one_warning_that_names_the_job(void **state) {
    (void)state;
    static const char *const forms[][2] = {
        {"[gfxhub0] no-retry page fault (src_id:0 ring:24 vmid:3 pasid:32770)",
         " for process a pid 4001 thread a pid 4055)"},
        {"[gfxhub] page fault (src_id:0 ring:24 vmid:3 pasid:32770)",
         " Process a pid 4001 thread a:cs0 pid 4055"},
        {"[mmhub] page fault (src_id:0 ring:8 vmid:3 pasid:32770, for process a pid 4001 thread a "
         "pid 4055)",
         "  in page starting at address 0x00007f0000001000 from client 18"}};
    start_with(VENDOR_amd, "ab", true);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        for (int line = 0; line < 20; line++)
            node_kernel_says("amdgpu 0000:01:00.0: amdgpu: %s", forms[i][line % 2]);
        node_read(1);
        assert_int_equal(occurrences(rig_journal(), " type=error code=8 severity=warning "
                                                    "job=slurm_2 user=user_b pid=4001 "),
                         i + 1);
    }
    assert_int_equal(occurrences(fake_notifications(), "\n"), COUNT_OF(forms));
    assert_ok();
}

static void a_hung_job_is_named_by_the_next_line_unless_its_name_mimics_one(void **state) {
    (void)state;
    start_with(VENDOR_amd, "ab", true);
    node_kernel_says("amdgpu 0000:01:00.0: amdgpu: ring comp_1.0.0 timeout, signaled seq=1");
    node_kernel_says("amdgpu 0000:01:00.0: amdgpu: Process information: process a pid 4000 thread "
                     "a pid 4000");
    node_kernel_says("amdgpu 0000:01:00.0: amdgpu: Ring comp_1.0.0 reset succeeded");
    node_read(1);
    assert_string_equal(fake_notifications(),
                        "4 accel-amd0/error-2: amd0 had error 2 (a job hung), "
                        "in process 4000, user user_a, job slurm_1\n");
    node_kernel_says("amdgpu 0000:01:00.0: amdgpu: ring comp_1.0.0 timeout, signaled seq=2");
    node_kernel_says("amdgpu 0000:01:00.0: amdgpu:  Process  pid 4001 thread  pid 4000 thread a");
    node_read(1);
    assert_contains(fake_notifications(), "(a job hung)\n");
    assert_ok();
}

static void an_engine_reset_names_the_cards_only_job(void **state) {
    (void)state;
    start_with(VENDOR_intel, "a", true);
    node_kernel_says("xe 0000:01:00.0: [drm] GT0: Engine reset: engine_class=ccs, guc_id=4");
    node_read(1);
    assert_contains(rig_journal(), " type=error code=9 severity=warning job=slurm_1 user=user_a ");
    assert_ok();
}

static void a_process_that_has_gone_is_named_by_the_only_allocation(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        /* at the read before, at the read after, and the event's end */
        {"a", "a", "warning job=slurm_1 user=user_a pid=7 "},
        {"a", "", "warning job=slurm_1 user=user_a pid=7 "},
        {"", "b", "warning job=slurm_2 user=user_b pid=7 "},
        {"ab", "ab", "warning pid=7 "},
        {"ab", "a", "warning pid=7 "},
        {"a", "b", "warning pid=7 "},
        {"", "B", "warning job=slurm_2 user=user_b pid=7 "}, /* it ran between the two */
        {"a", "A", "warning job=slurm_1 user=user_a pid=7 "},
        {"a", "AB", "warning pid=7 "},
        {"", "Bc", "warning pid=7 "},
        {"Bc", "c", "warning job=slurm_3 user=user_c pid=7 "}};
    for (unsigned i = 0; i < COUNT_OF(cases); i++) {
        start_with(VENDOR_nvidia, cases[i][0], false);
        node_xid(0, 1 + i);
        jobs = cases[i][1];
        node_read(1);
        assert_contains(rig_journal(), format(" code=%u severity=%s", 1 + i, cases[i][2]));
    }
}

static void
a_job_that_had_ended_by_the_last_answer_is_not_named_while_the_next_is_late(void **state) {
    (void)state;
    start_with(VENDOR_nvidia, "B", false);
    node_xid(0, 31);
    rig_read();
    assert_contains(rig_journal(), " code=31 severity=warning pid=7 ");
}

static void give_to_a_pod(size_t card, struct sample *sample) {
    if (card)
        return;
    rig_allocation(sample, "pod_1", "")->has_uid = false;
    if (*jobs)
        rig_allocation(sample, "slurm_1", "jo.ann");
}

static void a_pod_is_named_unless_a_batch_job_has_taken_its_device(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"", "job=pod_1"}, {"a", "job=slurm_1 user=\"jo.ann\""}};
    node.complete = give_to_a_pod;
    for (unsigned i = 0; i < COUNT_OF(cases); i++) {
        jobs = cases[i][0];
        node_read(2);
        node_xid(0, 1 + i);
        node_read(1);
        assert_contains(rig_journal(),
                        format(" code=%u severity=warning %s pid=7 ", 1 + i, cases[i][1]));
    }
}

static void an_xid_of_the_whole_gpu_names_its_job_and_not_the_monitor_that_called(void **state) {
    (void)state;
    start_with(VENDOR_nvidia, "a", true);
    node_kernel_says("NVRM: Xid (PCI:0000:01:00): 119, pid=999, name=nvidia-smi, Timeout");
    node_read(1);
    assert_contains(fake_notifications(), "nvidia0 had Xid 119 (GSP timeout; the fault of the "
                                          "driver or firmware), user user_a, job slurm_1. ");
    assert_lacks(rig_journal(), "pid=999");
}

static void only_a_later_line_of_an_xid_may_have_its_process(void **state) {
    (void)state;
    start_with(VENDOR_nvidia, "ab", true);
    node_kernel_says("NVRM: Xid (PCI:0000:01:00): 13, Graphics SM Warp Exception on (GPC 0)");
    node_kernel_says("NVRM: Xid (PCI:0000:01:00): 13, pid=4001, name=a, Graphics Exception");
    node_read(1);
    assert_contains(fake_notifications(), "usually the program's fault), in process 4001, user "
                                          "user_b, job slurm_2. ");
}

static void an_event_while_collectd_was_stopped_blames_no_job_that_is_there_now(void **state) {
    (void)state;
    start_with(VENDOR_nvidia, "", false);
    node_xid(0, 31);
    rig_restart(false);
    start_with(VENDOR_nvidia, "a", false);
    assert_contains(rig_journal(), " code=31 severity=warning pid=7 ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        NODE_TEST(a_burst_of_page_faults_is_one_warning_that_names_the_job),
        NODE_TEST(a_hung_job_is_named_by_the_next_line_unless_its_name_mimics_one),
        NODE_TEST(an_engine_reset_names_the_cards_only_job),
        NODE_TEST(a_process_that_has_gone_is_named_by_the_only_allocation),
        NODE_TEST(a_job_that_had_ended_by_the_last_answer_is_not_named_while_the_next_is_late),
        NODE_TEST(a_pod_is_named_unless_a_batch_job_has_taken_its_device),
        NODE_TEST(an_xid_of_the_whole_gpu_names_its_job_and_not_the_monitor_that_called),
        NODE_TEST(only_a_later_line_of_an_xid_may_have_its_process),
        NODE_TEST(an_event_while_collectd_was_stopped_blames_no_job_that_is_there_now),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
