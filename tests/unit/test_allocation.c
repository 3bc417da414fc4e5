/* Allocations, from a prologue's files to the probe's answer. */
#include "tests/support/allocations.h"
#include "tests/support/amd_tree.h"
#include "tests/support/fake_proc.h"

#include <inttypes.h>
#include <sys/stat.h>

#define ROOTLESS                                                \
    "/user.slice/user-1003.slice/user@1003.service/user.slice/" \
    "libpod-0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef.scope"

static void a_host_without_allocations_is_asked_nothing_more(void **state) {
    (void)state;
    open_gpus("mig=1:3");
    describe_gpu(0, 0, UUID_0);
    make_cgroup(SCOPE);
    int watch = watch_files(scratch("root/proc/driver/nvidia/gpus/*"));
    assert_string_equal(given(), "");
    assert_string_equal(files_opened(watch), "");
    assert_int_equal(occurrences(calls(), "DeviceGetUUID"), 2);
    assert_string_equal(notices, "");
}

static void every_spelling_finds_its_device_and_no_other(void **state) {
    (void)state;
    static const char *const spellings[] = {
        UUID_1,
        "gpu-0000003C-1111-2222-3333-444444444444",
        "0000:3c:00.0",
        "00000000:3C:00.0",
        "3c:00.0",
        "nvidia:1",
        "/dev/nvidia0",
        "/dev/dri/renderD129",
        "amd:0,nvidia:7,0001:3b:00.0,/dev/null,GPU-,nvidia:1,3c:00.0"};
    open_gpus("");
    describe_gpu(0, 1, UUID_0);
    describe_gpu(1, 0, UUID_1);
    fake_drm_node("renderD129", "0000:3c:00.0");
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        give("slurm_1", spellings[i]);
        assert_string_equal(given(), "1:slurm_1 ");
    }
    REQUIRE(unlink(scratch("jobs/slurm_1")) == 0);
    assert_string_equal(given(), "");
    assert_string_equal(notices, "");
}

static void all_keys_reach_the_plugin_through_crlf_and_blanks(void **state) {
    (void)state;
    open_gpus("");
    write_file(scratch("jobs/slurm_1"),
               "\r\n# why\r\n devices = nvidia:0 , ,nvidia:1\r\nuser= carol \r\nuid=1003\r\n"
               "account=bio\r\ncluster=lab\r\npartition=gpu\r\nname=fold\r\nlater=1\r\n");
    run("touch -d @1700000000 %s", scratch("jobs/slurm_1"));
    assert_string_equal(given(), "0:slurm_1 1:slurm_1 ");
    const struct allocation *one = last_answer->samples[1].allocations;
    assert_string_equal(format("%s %d %u %s %s %s %s", one->user, one->has_uid, one->uid,
                               one->account, one->cluster, one->partition, one->name),
                        "carol 1 1003 bio lab gpu fold");
    assert_int_equal(one->since_ms / 1000, 1700000000);

    int watch = watch_files(scratch("jobs"));
    given();
    assert_string_equal(files_opened(watch), "");
    open_gpus("");
    assert_int_equal(probe_sample(0)->allocations->since_ms / 1000, 1700000000);
    give("slurm_1", "nvidia:0");
    assert_true(probe_sample(0)->allocations->since_ms / 1000 > 1700000000);
    assert_false(probe_sample(0)->allocations->has_uid);
}

static char *describe_first(void) {
    assert_string_equal(given(), "0:slurm_1 ");
    const struct allocation *one = last_answer->samples[0].allocations;
    return format("%s|%s|%s|%u|%" PRIu64, one->user, one->account, one->name, one->uid,
                  one->since_ms);
}

static void a_file_that_an_editor_saves_again_gives_the_same_run(void **state) {
    (void)state;
    static const char *const edits[] = {"sed 's/$/\\r/'",
                                        "tr '\\n' '\\r'",
                                        "sed '1s/^/\\xef\\xbb\\xbf/'",
                                        "sed 's/^[a-z]*/\\U&/'",
                                        "sed 's/^\\([a-z]*\\)=\\(.*\\)/\\t\\u\\1 = \\2  \\n/'",
                                        "head -c -1",
                                        "tac"};
    const char *expected = "jo.ann|生物 lab|a=b #1|1042|1700000000250";
    fake_user(1042, "jo.ann");
    for (int gives_since = 0; gives_since < 2; gives_since++) {
        write_file(scratch("clean"),
                   "devices=nvidia:0\n%sname=a=b #1\naccount=生物 lab\nuser=jo.ann\n",
                   gives_since ? "since=1700000000.250999\n" : "");
        run("cd %s; mkdir -p jobs; touch -d @1700000000.25 clean; cp -p clean jobs/slurm_1",
            scratch("."));
        open_gpus("");
        assert_string_equal(describe_first(), expected);
        for (size_t i = 0; i < COUNT_OF(edits); i++) {
            run("cd %s; : >jobs/slurm_1", scratch("."));
            assert_string_equal(describe_first(), expected);
            run("cd %s; %s <clean >jobs/slurm_1", scratch("."), edits[i]);
            if (gives_since) {
                open_gpus("");
                given();
            }
            for (int read = 0; read < 3; read++)
                assert_string_equal(describe_first(), expected);
            assert_string_equal(ended(), "");
            assert_string_equal(notices, "");
        }
    }
}

static void names_arrive_as_they_are_spelled_and_are_cut_between_characters(void **state) {
    (void)state;
    const char *user = format("%0200d@Lab.example 50%%41\t", 0), *long_name = "";
    for (int i = 0; i < 100; i++)
        long_name = format("%s𝄞", long_name);
    fake_user(1042, user);
    fake_process(10, 1042, "python3", NULL);
    open_gpus("0.compute=10");
    write_file(scratch("jobs/slurm_1"),
               "devices=nvidia:0\nuser=a\naccount=bio.lab\ncluster=%%00 "
               "\033[2J\npartition=caf\xe9\nname=%s\n",
               long_name);
    const struct sample *gpu = probe_sample(0);
    assert_string_equal(gpu->processes->user, user);
    assert_string_equal(gpu->allocations->account, "bio.lab");
    assert_string_equal(gpu->allocations->cluster, "%00 \033[2J");
    assert_string_equal(gpu->allocations->partition, "caf\xe9");
    assert_string_equal(gpu->allocations->name, format("%.252s", long_name));
}

static void a_sleeping_gpu_is_found_by_its_uuid(void **state) {
    (void)state;
    nvidia_set_power(0, "suspended");
    nvidia_set_power(1, "suspended");
    describe_gpu(1, 1, UUID_1);
    open_gpus("");
    give("slurm_1", UUID_1);
    assert_string_equal(given(), "1:slurm_1 ");
    assert_int_equal(last_answer->samples[1].state, STATE_ASLEEP);
    int watch = watch_files(scratch("root/proc/driver/nvidia/gpus/*"));
    assert_string_equal(given(), "1:slurm_1 ");
    assert_string_equal(files_opened(watch), "");
}

static void a_mig_uuid_gives_its_instance(void **state) {
    (void)state;
    open_gpus("0.mig=1:3:1,2:2:1,2:2:2");
    give("slurm_1", "MIG-0000003B-0002-0002,MIG-0000003b-0002-0001");
    assert_string_equal(given(), "0/mig2:slurm_1 ");
    give("slurm_1", "MIG-0000003b-0001-0001,nvidia:0");
    assert_string_equal(given(), "0:slurm_1 ");
}

static void a_render_node_gives_its_amd_partition(void **state) {
    (void)state;
    amd_bare_card(1, MI300X_ID, "0000:05:00.0");
    write_file(amd_file(1, "current_compute_partition"), "DPX\n");
    fake_drm_node("renderD128", "0000:05:00.0");
    for (int i = 0; i < 2; i++) {
        char *node = scratch("root/sys/class/kfd/kfd/topology/nodes/%d", i + 1);
        write_file(format("%s/gpu_id", node), "%d\n", 1000 + i);
        write_file(format("%s/properties", node), "location_id %d\ndrm_render_minor %d\n",
                   0x500 + i, 128 + i);
    }
    notices = format("%s", "");
    probe_open(VENDOR_amd, "");
    give("slurm_1", "/dev/dri/renderD128");
    assert_string_equal(given(), "0/xcp0:slurm_1 ");
    give("slurm_1", "/dev/dri/renderD129");
    assert_string_equal(given(), "0/xcp1:slurm_1 ");
}

static void a_bad_file_costs_only_itself_and_one_line(void **state) {
    (void)state;
    static const char *const bad[][2] = {
        {"empty", ": >empty"},
        {"utf16", "iconv -t UTF-16 slurm_1 >utf16"},
        {"late", "{ cat slurm_1; echo since=1700000000123; } >late"},
        {"userless", "echo devices=nvidia:1 >userless"},
        {"bare", "printf 'devices=1\\nuser=a\\n' >bare"},
        {"spaced", "printf 'devices=nvidia:0 nvidia:1\\nuser=a\\n' >spaced"},
        {"binary", "printf 'devices=nvidia:1\\nuser=a\\n\\0\\n' >binary"},
        {"huge", "cp slurm_1 huge; truncate -s 1T huge"},
        {"fifo", "mkfifo fifo"},
        {"link", "ln -s slurm_1 link"},
        {"folder", "mkdir folder"},
        {"open", "cp slurm_1 open; chmod 666 open"},
        {"slurm_1~", "cp slurm_1 slurm_1~"},
        {"_idle", "cp slurm_1 _idle"},
        {"foreign", "cp slurm_1 foreign; chown 4321 foreign || : >foreign"}};
    open_gpus("");
    give("slurm_1", "nvidia:0");
    give(".slurm_2", "nvidia:1");
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        run("cd %s; %s", scratch("jobs"), bad[i][1]);
    for (int i = 0; i < 4; i++)
        assert_string_equal(given(), "0:slurm_1 ");
    assert_int_equal(occurrences(notices, "\n"), COUNT_OF(bad));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_contains(notices, format("/jobs/%s is ignored: ", bad[i][0]));
}

static void a_file_that_is_being_written_is_not_complained_of(void **state) {
    (void)state;
    open_gpus("");
    write_file(scratch("jobs/slurm_1"), "devices=nvidia:1\nuser=car");
    assert_string_equal(given(), "");
    run("echo ol >>%s", scratch("jobs/slurm_1"));
    assert_string_equal(given(), "1:slurm_1 ");
    assert_string_equal(notices, "");
}

static void a_job_ends_with_its_cgroup_if_the_epilogue_is_missed(void **state) {
    (void)state;
    open_gpus("");
    make_cgroup(SCOPE);
    give("slurm_1", "nvidia:0");
    assert_string_equal(given(), "0:slurm_1 "); /* the prologue comes before the cgroup */
    make_cgroup(SCOPE "/job_1");
    assert_string_equal(given(), "0:slurm_1 ");
    REQUIRE(rmdir(scratch("root/sys/fs/cgroup" SCOPE "/job_1")) == 0);
    assert_string_equal(given(), "");
    assert_string_equal(notices, "");

    run("touch -d '1 hour ago' %s", scratch("jobs/slurm_1"));
    open_gpus("");
    for (int i = 0; i < 3; i++)
        assert_string_equal(given(), "");
    assert_int_equal(occurrences(notices, "slurm_1 is ignored: the job has no cgroup"), 1);
}

static void an_old_file_stands_while_its_cgroup_does_or_none_is_to_be_expected(void **state) {
    (void)state;
    static const char *const cases[][2] = {{SCOPE "/job_1", "0:slurm_1 "},
                                           {SCOPE "/sEKNKTV3WPV500", "0:slurm_1 "},
                                           {"/freezer/slurm/uid_7/job_1", "0:slurm_1 "},
                                           {"/system.slice/slurmd.service", "0:slurm_1 "},
                                           {"/freezer/slurm/uid_7/job_11", ""},
                                           {SCOPE "/job_2/step_0/slurmstepd.scope/job_1", ""}};
    write_file(scratch("jobs/slurm_1"), "devices=nvidia:0\nuser=a\nalias=slurm_sEKNKTV3WPV500\n");
    run("touch -d '1 hour ago' %s", scratch("jobs/slurm_1"));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        run("rm -rf %s", scratch("root/sys/fs"));
        make_cgroup(cases[i][0]);
        open_gpus("");
        assert_string_equal(given(), cases[i][1]);
    }
}

static void an_array_stands_while_any_of_its_tasks_has_a_cgroup(void **state) {
    (void)state;
    give("sge_7", "nvidia:0");
    make_cgroup("/cpuset/UGE/7.1");
    open_gpus("");
    assert_string_equal(given(), "0:sge_7 ");
    run("cd %s; mv 7.1 7.2", scratch("root/sys/fs/cgroup/cpuset/UGE"));
    assert_string_equal(given(), "0:sge_7 ");
    REQUIRE(rmdir(scratch("root/sys/fs/cgroup/cpuset/UGE/7.2")) == 0);
    assert_string_equal(given(), "");
}

static char *jobs_of_processes(size_t device) {
    char *list = format("%s", "");
    given();
    for (size_t i = 0; i < last_answer->samples[device].process_count; i++)
        list = format("%s%s,", list, last_answer->samples[device].processes[i].job);
    return list;
}

static void processes_go_by_the_number_of_their_job(void **state) {
    (void)state;
    fake_user(1003, "carol");
    fake_process(10, 1003, "python3", SCOPE "/sEKNKTV3WPV500/step_0");
    open_gpus("0.compute=10");
    write_file(scratch("jobs/slurm_1"), "devices=nvidia:0\nuser=a\nalias=slurm_sEKNKTV3WPV500\n");
    assert_string_equal(jobs_of_processes(0), "slurm_1,");
}

static void a_stray_process_joins_the_only_job_of_its_user(void **state) {
    (void)state;
    fake_user(1003, "carol");
    fake_user(1004, "dave");
    fake_process(10, 1003, "python3", ROOTLESS);
    fake_process(11, 1003, "python3", "/user.slice/user-1003.slice/session-4.scope");
    fake_process(12, 1004, "python3", NULL);
    fake_process(13, 1003, "python3", SCOPE "/job_9/step_0");
    open_gpus("0.compute=10,11,12,13 1.compute=11");
    give("slurm_1", "nvidia:0");
    write_file(scratch("jobs/slurm_3"), "devices=nvidia:0\nuser=erin\n");
    assert_string_equal(jobs_of_processes(0), "slurm_1,slurm_1,,slurm_9,");
    assert_string_equal(jobs_of_processes(1), ",");
    give("slurm_2", "nvidia:0");
    assert_string_equal(jobs_of_processes(0), "container_0123456789ab,,,slurm_9,");
    assert_string_equal(notices, "");
}

static void a_job_on_another_device_is_told_once(void **state) {
    (void)state;
    fake_user(1003, "carol");
    fake_process(10, 1003, "python3", SCOPE "/job_1/step_0");
    open_gpus("1.compute=10");
    give("slurm_1", "nvidia:0");
    for (int i = 0; i < 4; i++)
        assert_string_equal(jobs_of_processes(1), "slurm_1,");
    assert_int_equal(occurrences(notices, "slurm_1 has a process on 0000:3c:00.0"), 1);
    assert_contains(notices, "ConstrainDevices=yes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_host_without_allocations_is_asked_nothing_more),
        TEST(every_spelling_finds_its_device_and_no_other),
        TEST(all_keys_reach_the_plugin_through_crlf_and_blanks),
        TEST(a_file_that_an_editor_saves_again_gives_the_same_run),
        TEST(names_arrive_as_they_are_spelled_and_are_cut_between_characters),
        TEST(a_sleeping_gpu_is_found_by_its_uuid),
        TEST(a_mig_uuid_gives_its_instance),
        TEST(a_render_node_gives_its_amd_partition),
        TEST(a_bad_file_costs_only_itself_and_one_line),
        TEST(a_file_that_is_being_written_is_not_complained_of),
        TEST(a_job_ends_with_its_cgroup_if_the_epilogue_is_missed),
        TEST(an_old_file_stands_while_its_cgroup_does_or_none_is_to_be_expected),
        TEST(an_array_stands_while_any_of_its_tasks_has_a_cgroup),
        TEST(processes_go_by_the_number_of_their_job),
        TEST(a_stray_process_joins_the_only_job_of_its_user),
        TEST(a_job_on_another_device_is_told_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
