/* Allocations, from a prologue's or the kubelet's files to the probe's answer. */
#include "tests/support/amd_tree.h"
#include "tests/support/fake_proc.h"
#include "tests/support/nvidia.h"

#include <sys/stat.h>

#define SCOPE "/system.slice/slurmstepd.scope"
#define UUID_0 "GPU-0000003b-1111-2222-3333-444444444444"
#define UUID_1 "GPU-0000003c-1111-2222-3333-444444444444"
#define POD_A "0a0a0a0a-1111-4222-8333-444444444444"
#define POD_B "0b0b0b0b-1111-4222-8333-444444444444"
#define CHECKPOINT "root/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"
#define ROOTLESS                                                \
    "/user.slice/user-1003.slice/user@1003.service/user.slice/" \
    "libpod-0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef.scope"

static const struct answer *answer;
static char *notices; /* of all reads so far */

static void open_gpus(const char *words) {
    script("nvidia=2 %s", words);
    notices = format("%s", "");
    probe_open(VENDOR_nvidia, "");
}

static void give(const char *job, const char *devices) {
    write_file(scratch("jobs/%s", job), "devices=%s\nuser=carol\n", devices);
}

static void make_cgroup(const char *path) {
    run("mkdir -p %s", scratch("root/sys/fs/cgroup%s", path));
}

static void describe_gpu(int index, int minor, const char *uuid) {
    write_file(scratch("root/proc/driver/nvidia/gpus/0000:%02x:00.0/information", 0x3b + index),
               "Model: \t\t NVIDIA H100\nGPU UUID: \t %s\nDevice Minor: \t %d\n", uuid, minor);
}

/* Reads, and gives "0:slurm_1 1/mig2:slurm_2 ". */
static char *given(void) {
    char *list = format("%s", "");
    answer = probe_read();
    notices = format("%s%s", notices, answer->notices.bytes ? answer->notices.bytes : "");
    for (size_t i = 0; i < answer->count; i++)
        for (size_t at = 0; at < answer->samples[i].allocation_count; at++) {
            const struct allocation *one = &answer->samples[i].allocations[at];
            const char *part =
                one->part == NO_PART ? "" : format("/%s", answer->samples[i].parts[one->part].part);
            list = format("%s%zu%s:%s ", list, i, part, one->job);
        }
    return list;
}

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
    const struct allocation *one = answer->samples[1].allocations;
    assert_string_equal(format("%s %d %u %s %s %s %s", one->user, one->has_uid, one->uid,
                               one->account, one->cluster, one->partition, one->name),
                        "carol 1 1003 bio lab gpu fold");
    assert_int_equal(one->since_s, 1700000000);

    int watch = watch_files(scratch("jobs"));
    given();
    assert_string_equal(files_opened(watch), "");
    open_gpus("");
    assert_int_equal(probe_sample(0)->allocations->since_s, 1700000000);
    give("slurm_1", "nvidia:0");
    assert_true(probe_sample(0)->allocations->since_s > 1700000000);
    assert_false(probe_sample(0)->allocations->has_uid);
}

static void a_sleeping_gpu_is_found_by_its_uuid(void **state) {
    (void)state;
    nvidia_set_power(0, "suspended");
    nvidia_set_power(1, "suspended");
    describe_gpu(1, 1, UUID_1);
    open_gpus("");
    give("slurm_1", UUID_1);
    assert_string_equal(given(), "1:slurm_1 ");
    assert_int_equal(answer->samples[1].state, STATE_ASLEEP);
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
        {"half", "printf 'devices=nvidia:1\\nuser=car' >half"},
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

static char *jobs_of_processes(size_t device) {
    char *list = format("%s", "");
    given();
    for (size_t i = 0; i < answer->samples[device].process_count; i++)
        list = format("%s%s,", list, answer->samples[device].processes[i].job);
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

static char *entry(const char *pod, const char *ids) {
    return format("{\"PodUID\":\"%s\",\"ContainerName\":\"a\\\"b\",\"ResourceName\":\"x/gpu\","
                  "\"DeviceIDs\":%s,\"AllocResp\":\"Cg==\"}",
                  pod, ids);
}

static void write_checkpoint(const char *first, const char *second) {
    write_file(scratch(CHECKPOINT),
               "{\"Data\":{\"PodDeviceEntries\":[%s,%s],\"RegisteredDevices\":{\"x/gpu\":[\"" UUID_0
               "\",\"" UUID_1 "\"]}},\"Checksum\":12}",
               first, second);
}

static void a_pod_has_its_devices_while_its_cgroup_exists(void **state) {
    (void)state;
    const char *cgroup = "/kubepods.slice/kubepods-burstable.slice/"
                         "kubepods-burstable-pod0a0a0a0a_1111_4222_8333_444444444444.slice";
    open_gpus("");
    write_checkpoint(entry(POD_A, "{\"-1\":[\"" UUID_1 "\"]}"),
                     entry(POD_B, "{\"0\":[\"" UUID_0 "\"]}"));
    assert_string_equal(given(), "");
    make_cgroup(cgroup);
    run("mkdir -p %s", scratch("root/var/log/pods/vision_gone_" POD_B));
    assert_string_equal(given(), "");
    run("mkdir -p %s", scratch("root/var/log/pods/vision_train-0_" POD_A));
    assert_string_equal(given(), "1:pod_" POD_A " ");
    struct allocation first = *answer->samples[1].allocations;
    assert_string_equal(format("%s/%s/%s", first.user, first.account, first.name),
                        "/vision/train-0");

    run("touch -d '1 hour ago' %s", scratch("root/var/log/pods/vision_train-0_" POD_A));
    open_gpus("");
    assert_int_equal(probe_sample(1)->allocations->since_s, first.since_s);
    REQUIRE(rmdir(scratch("root/sys/fs/cgroup%s", cgroup)) == 0);
    assert_string_equal(given(), "");
    assert_string_equal(notices, "");
}

static void each_device_plugins_ids_are_understood(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{\"0\":[\"" UUID_0 "::3\"],\"1\":[\"" UUID_0 "::4\"]}", "0"},
        {"[\"" UUID_0 "\"]", "0"},
        {"{\"0\":[\"nvidia5\"]}", "0"},
        {"{\"0\":[\"nvidia5/vgpu2\"]}", "0"},
        {"{\"0\":[\"card2-7\"]}", "0"},
        {"{\"0\":[\"nvidia6/gi4\"]}", "1/mig4"},
        {"{\"0\":[\"MIG-0000003c-0004-0000::1\"]}", "1/mig4"}};
    open_gpus("1.mig=4:3");
    describe_gpu(0, 5, UUID_0);
    describe_gpu(1, 6, UUID_1);
    fake_drm_node("card2", "0000:3b:00.0");
    make_cgroup("/kubepods/pod" POD_A);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_checkpoint(entry(POD_A, "{\"0\":[\"0000:af:00.2\",\"0\"]}"),
                         entry(POD_A, cases[i][0]));
        assert_string_equal(given(), format("%s:pod_" POD_A " ", cases[i][1]));
    }
}

static void a_damaged_checkpoint_costs_only_the_pods(void **state) {
    (void)state;
    open_gpus("");
    give("slurm_1", "nvidia:1");
    make_cgroup("/kubepods/pod" POD_A);
    write_checkpoint(entry(POD_A, "[\"" UUID_0 "\"]"), entry(POD_B, "null"));
    assert_string_equal(given(), "0:pod_" POD_A " 1:slurm_1 ");
    run("truncate -s -1 %s", scratch(CHECKPOINT));
    for (int i = 0; i < 3; i++)
        assert_string_equal(given(), "1:slurm_1 ");
    assert_int_equal(occurrences(notices, "kubelet_internal_checkpoint is ignored"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_host_without_allocations_is_asked_nothing_more),
        TEST(every_spelling_finds_its_device_and_no_other),
        TEST(all_keys_reach_the_plugin_through_crlf_and_blanks),
        TEST(a_sleeping_gpu_is_found_by_its_uuid),
        TEST(a_mig_uuid_gives_its_instance),
        TEST(a_render_node_gives_its_amd_partition),
        TEST(a_bad_file_costs_only_itself_and_one_line),
        TEST(a_file_that_is_being_written_is_not_complained_of),
        TEST(a_job_ends_with_its_cgroup_if_the_epilogue_is_missed),
        TEST(an_old_file_stands_while_its_cgroup_does_or_none_is_to_be_expected),
        TEST(processes_go_by_the_number_of_their_job),
        TEST(a_stray_process_joins_the_only_job_of_its_user),
        TEST(a_job_on_another_device_is_told_once),
        TEST(a_pod_has_its_devices_while_its_cgroup_exists),
        TEST(each_device_plugins_ids_are_understood),
        TEST(a_damaged_checkpoint_costs_only_the_pods),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
