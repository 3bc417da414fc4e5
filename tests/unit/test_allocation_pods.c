/* Pods, from the kubelet's files to the probe's answer. */
#include "tests/support/allocations.h"
#include "tests/support/fake_proc.h"

#define POD_A "0a0a0a0a-1111-4222-8333-444444444444"
#define POD_B "0b0b0b0b-1111-4222-8333-444444444444"
#define CHECKPOINT "root/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"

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
    make_cgroup("/kubepods.slice");
    open_gpus("");
    write_checkpoint(entry(POD_A, "{\"-1\":[\"" UUID_1 "\"]}"),
                     entry(POD_B, "{\"0\":[\"" UUID_0 "\"]}"));
    assert_string_equal(given(), "");
    make_cgroup(cgroup);
    run("mkdir -p %s", scratch("root/var/log/pods/vision_gone_" POD_B));
    assert_string_equal(given(), "");
    run("mkdir -p %s", scratch("root/var/log/pods/vision_train-0_" POD_A));
    assert_string_equal(given(), "1:pod_" POD_A " ");
    struct allocation first = *last_answer->samples[1].allocations;
    assert_string_equal(format("%s/%s/%s", first.user, first.account, first.name),
                        "/vision/train-0");

    run("touch -d '1 hour ago' %s", scratch("root/var/log/pods/vision_train-0_" POD_A));
    open_gpus("");
    assert_int_equal(probe_sample(1)->allocations->since_ms, first.since_ms);
    REQUIRE(rmdir(scratch("root/sys/fs/cgroup%s", cgroup)) == 0);
    assert_string_equal(given(), "");
    assert_string_equal(ended(), "1:pod_" POD_A " ");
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

static void write_entries(const char *pods_ids, const char *registered) {
    write_file(scratch(CHECKPOINT),
               "{\"Data\":{\"PodDeviceEntries\":[%s],\"RegisteredDevices\":{\"x/gpu\":[%s]}}}",
               pods_ids, registered);
}

/* `before` and each number, as items of a JSON array. */
static char *ids(const char *before, int first, int last) {
    char *list = format("\"%s%d\"", before, first);
    for (int i = first + 1; i <= last; i++)
        list = format("%s,\"%s%d\"", list, before, i);
    return list;
}

static char *shares(void) {
    char *list = format("%s", "");
    given();
    for (size_t i = 0; i < last_answer->count; i++)
        for (size_t at = 0; at < last_answer->samples[i].allocation_count; at++)
            list = format("%s%g ", list, last_answer->samples[i].allocations[at].share);
    return list;
}

static void a_pod_has_the_share_of_its_time_slices(void **state) {
    (void)state;
    static const char *const forms[] = {UUID_0 "::", "nvidia5/vgpu", "card2-",
                                        "MIG-0000003c-0004-0000::"};
    open_gpus("1.mig=4:3");
    describe_gpu(0, 5, UUID_0);
    fake_drm_node("card2", "0000:3b:00.0");
    make_cgroup("/kubepods/pod" POD_A);
    make_cgroup("/kubepods/pod" POD_B);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        /* An init container's ids are used again, and an id can be near two NUMA nodes. */
        const char *one = ids(forms[i], 0, 0), *three = ids(forms[i], 1, 3);
        const char *entries = format(
            "%s,%s,%s", entry(POD_A, format("{\"0\":[%s],\"1\":[%s]}", one, one)),
            entry(POD_B, format("[%s]", ids(forms[i], 1, 1))), entry(POD_B, format("[%s]", three)));
        write_entries(entries, format("%s,%s", ids(forms[i], 0, 7), ids("GPU-other::", 0, 1)));
        assert_string_equal(shares(), "0.125 0.375 ");
    }
    write_checkpoint(entry(POD_A, "[\"" UUID_0 "\"]"), entry(POD_B, "null"));
    assert_string_equal(shares(), "1 ");
}

static void a_share_outlasts_its_device_being_unregistered(void **state) {
    (void)state;
    const char *entries =
        format("%s,%s", entry(POD_A, "[\"" UUID_0 "::0\"]"), entry(POD_B, "[\"" UUID_0 "::3\"]"));
    open_gpus("");
    make_cgroup("/kubepods/pod" POD_A);
    write_entries(entries, "");
    assert_string_equal(shares(), "0.25 ");
    write_entries(entries, ids(UUID_0 "::", 0, 9));
    assert_string_equal(shares(), "0.1 ");
    write_entries(entries, "");
    assert_string_equal(shares(), "0.1 ");
    write_entries(entries, ids(UUID_0 "::", 0, 1));
    assert_string_equal(shares(), "0.5 ");
    assert_string_equal(ended(), "");
}

static char *place_of(size_t index) {
    const struct process *process = &last_answer->samples[0].processes[index];
    return format("%s in %s %s/%s", process->job, process->pod, process->pod_namespace,
                  process->pod_name);
}

static void a_process_knows_its_pod_without_the_checkpoint(void **state) {
    (void)state;
    const char *name = format("train.%0200d", 0);
    fake_process(10, 1003, "python3", "/kubepods/pod" POD_A "/a");
    fake_process(11, 1003, "python3", "/kubepods/pod" POD_A "/a" SCOPE "/job_7/step_0");
    fake_process(12, 1003, "python3", "/kubepods/pod" POD_B "/a");
    fake_process(13, 1003, "python3", SCOPE "/job_8/step_0/kubepods/pod" POD_A);
    fake_process(14, 1003, "python3", "/lxc.payload.a/kubepods/pod" POD_A);
    run("mkdir -p %s", scratch("root/var/log/pods/vision_%s_" POD_A, name));
    open_gpus("0.compute=10,11,12,13,14");
    assert_string_equal(given(), "");
    assert_string_equal(place_of(0), format("pod_" POD_A " in pod_" POD_A " vision/%s", name));
    assert_string_equal(place_of(1), format("slurm_7 in pod_" POD_A " vision/%s", name));
    assert_string_equal(place_of(2), "pod_" POD_B " in pod_" POD_B " /");
    assert_string_equal(place_of(3), "slurm_8 in  /");
    assert_string_equal(place_of(4), "lxc_a in  /");

    run("cd %s; rmdir *; mkdir web_late_" POD_B, scratch("root/var/log/pods"));
    given();
    assert_contains(place_of(0), " vision/train.");
    assert_contains(place_of(2), " web/late");
    assert_string_equal(notices, "");
}

static void a_notice_says_why_no_pod_is_allocated_without_the_cgroups(void **state) {
    (void)state;
    write_checkpoint(entry(POD_A, "[\"" UUID_0 "\"]"), entry(POD_B, "[\"" UUID_1 "\"]"));
    for (int containers_own = 0; containers_own < 2; containers_own++) {
        if (containers_own)
            make_cgroup("/init.scope");
        open_gpus("");
        for (int i = 0; i < 2; i++)
            assert_string_equal(given(), "");
        assert_int_equal(occurrences(notices, "\n"), 1);
        assert_contains(
            notices, format("no pod has allocated time, since %s", scratch("root/sys/fs/cgroup")));
    }
    run("touch -d @1000000000 %s", scratch(CHECKPOINT)); /* the kubelet is yet to start */
    open_gpus("");
    given();
    assert_string_equal(notices, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_pod_has_its_devices_while_its_cgroup_exists),
        TEST(each_device_plugins_ids_are_understood),
        TEST(a_damaged_checkpoint_costs_only_the_pods),
        TEST(a_pod_has_the_share_of_its_time_slices),
        TEST(a_share_outlasts_its_device_being_unregistered),
        TEST(a_process_knows_its_pod_without_the_checkpoint),
        TEST(a_notice_says_why_no_pod_is_allocated_without_the_cgroups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
