#include "backends/process/cgroup.h"
#include "tests/support/test.h"

#define CID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define OTHER_CID "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
#define UID "3f2a1b4c-5d6e-4f70-8a9b-0c1d2e3f4a5b"
#define UID_ "3f2a1b4c_5d6e_4f70_8a9b_0c1d2e3f4a5b"
#define POD "pod_" UID
#define CONTAINER "container_0123456789ab"
#define DELEGATED "/user.slice/user-1000.slice/user@1000.service"

static const struct shape {
    const char *path, *job;
} shapes[] = {
    {"/slurm/uid_1000/job_123/step_0/task_0", "slurm_123"},
    {"/slurm_node7/uid_1000/job_123/step_batch", "slurm_123"},
    {"/system.slice/slurmstepd.scope/job_123/step_0/user/task_0", "slurm_123"},
    {"/system.slice/node7_slurmstepd.scope/job_123/step_0", "slurm_123"},
    {"/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0/user/task_0", "slurm_sEKNKTV3WPV500"},
    {"/pbs_jobs.service/jobid/12345.head", "pbs_12345"},
    {"/pbs_jobs.service/jobid/12345[1].head", "pbs_12345"},
    {"/pbs_jobs.service/jobs/12345", "pbs_12345"},
    {"/pbs_jobs.service/jobs/12345.2/1", "pbs_12345"},
    {"/pbspro/12345.head", "pbs_12345"},
    {"/pbspro.slice/pbspro-12345.head\\x2d1.slice", "pbs_12345"},
    {"/pbspro.slice/pbspro-12345\\x5b1\\x5d.head.slice", "pbs_12345"},
    {"/lsf/cluster1/job.77.3041.1700000000", "lsf_77"},
    {"/lsf/cluster1/job.77[4].3041.1700000000/child", "lsf_77"},
    {"/UGE/4100.17", "sge_4100"},
    {"/sge.slice/sge-shepherd.slice/sge-shepherd-41.slice/sge-shepherd-41-2.slice/"
     "sge-shepherd-41-2.scope",
     "sge_41"},
    {"/system.slice/sge-shepherd-41-0.scope", "sge_41"},
    {"/sge.slice/sge-shepherd.slice", ""},
    {"/system.slice/sgeexecd.service", ""},
    {"/kubepods/pod" UID "/" CID, POD},
    {"/kubepods/burstable/pod" UID "/" CID, POD},
    {"/kubepods/besteffort/pod0123456789abcdef0123456789abcdef/" CID,
     "pod_0123456789abcdef0123456789abcdef"},
    {"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" UID_ ".slice/crio-" CID
     ".scope",
     POD},
    {"/kubepods.slice/kubepods-pod" UID_ ".slice/cri-containerd-" CID ".scope", POD},
    {"/system.slice/containerd.service/kubepods-burstable-pod" UID ".slice:cri-containerd:" CID,
     POD},
    {"/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-besteffort.slice/"
     "kubelet-kubepods-besteffort-pod" UID_ ".slice/cri-containerd-" CID ".scope",
     POD},
    {"/docker/" CID, CONTAINER},
    {"/system.slice/docker-" CID ".scope", CONTAINER},
    {"/machine.slice/libpod-" CID ".scope/container", CONTAINER},
    {"/libpod_parent/libpod-" CID, CONTAINER},
    {DELEGATED "/user.slice/libpod-" CID ".scope/container", CONTAINER},
    {"/../../pod" UID "/" CID, POD},
    {"/../../../burstable/pod" UID "/" CID, POD},
    {"/../slurmstepd.scope/job_123/step_0", "slurm_123"},
    {"/../" CID, CONTAINER},
    {"/docker/" CID "/kubepods/pod" UID "/" OTHER_CID, POD},
    {"/kubepods/pod" UID "/" CID "/system.slice/slurmstepd.scope/job_123", "slurm_123"},
    {"/pbspro.service/jobid/170000001.server", "pbs_170000001"},
    {"/site.service/jobid/17[2].server", "pbs_17"},
    {"/pbs_jobs/17.server", "pbs_17"},
    {"/pbs_jobs.slice/pbs_jobs-17.server.slice", "pbs_17"},
    {"/torque/1100001.head.example.org", "pbs_1100001"},
    {"/torque/1100001[3].head", "pbs_1100001"},
    {"/system.slice/htcondor/condor_var_lib_condor_execute_slot1_23@n1.example.org",
     "condor_slot1_23"},
    {"/htcondor/condor_var_lib_condor_execute_slot1", "condor_slot1"},
    {"/site/condor_scratch_slot9_execute_slot2_1@n_slot3/child", "condor_slot2_1"},
    {"/system.slice/condor.service/htcondor/_execute_slot1_2@n1.slice/job.scope", "condor_slot1_2"},
    {DELEGATED "/app.slice/imp-shell-12-fAbC12dEfG.service", "flux_fAbC12dEfG"},
    {"/system.slice/vllm.service/libpod-payload-" CID, CONTAINER},
    {DELEGATED "/app.slice/vllm.service/libpod-payload-" CID, CONTAINER},
    {"/system.slice/nerdctl-" CID ".scope", CONTAINER},
    {"/ecs/cluster/0123456789abcdef0123456789abcdef/" CID, CONTAINER},
    {"/ecs/" UID "/" CID, CONTAINER},
    {"/system.slice/containerd.service/system.slice:docker:" CID, CONTAINER},
    {"/nomad.slice/share.slice/" UID ".train.scope", "nomad_" UID},
    {"/nomad.slice/" UID ".train.scope", "nomad_" UID},
    {"/nomad/" UID ".train", "nomad_" UID},
    {"/lxc.payload.106/init.scope", "lxc_106"},
    {"/lxc.payload/web.1/system.slice/a.service", "lxc_web_1"},
    {"/lxc/106/ns/init.scope", "lxc_106"},
    {"/lxc.payload.106/system.slice/docker-" CID ".scope", CONTAINER},
    {"/ecs/" UID "/" OTHER_CID "/docker/" CID, CONTAINER},
    {"/nomad.slice/docker-" CID ".scope", CONTAINER},
    {"/lxc.monitor.106", ""},
    {"/lxc.monitor/106", ""},
    {"/nomad.slice/share.slice", ""},
    {"/system.slice/condor.service", ""},
    {"/system.slice/pbs.service", ""},
    {"/system.slice/backup_slot1.service", ""},
    {DELEGATED "/app.slice/imp-kill-12-fAbC12dEfG.service", ""},
    {"/machine.slice/libpod-conmon-" CID ".scope", ""},
    {"/system.slice/crio-conmon-" CID ".scope", ""},
    {"/system.slice/slurmstepd.scope/system", ""},
    {"/system.slice/slurmstepd.scope/sEKNKTV3WPV50I", ""},
    {"/system.slice/slurmstepd.scope/job_12x", ""},
    {"/system.slice/slurmstepd.scope/job_123456789012345678901", ""},
    {"/system.slice/vllm.service/job_5", ""},
    {"/user.slice/user-1000.slice/session-3.scope", ""},
    {"/kubepods/burstable/pod123", ""},
    {"/docker/" CID "0", ""},
    {"/", ""},
    {"", ""},
};

static const char *job_of(char *text) {
    static struct cgroup cgroup;
    cgroup_parse(text, &cgroup);
    return cgroup.job;
}

static void every_shape_names_its_job(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        assert_string_equal(job_of(format("0::%s\n", shapes[i].path)), shapes[i].job);
}

static void hybrid_host_is_read_to_its_last_whole_line(void **state) {
    (void)state;
    assert_string_equal(job_of(format("0::/docker/" CID "\n4:cpu,cpuacct:/slurm/uid_1/job_12\n"
                                      "1:name=systemd:/system.slice/slurmd.service\n")),
                        "slurm_12");
    assert_string_equal(job_of(format("0::/\n4:cpu:/slurm/uid_1/job_1")), "");
}

static void a_batch_job_is_in_the_pod_that_any_controller_shows(void **state) {
    (void)state;
    struct cgroup cgroup;
    cgroup_parse(format("5:freezer:/slurm/uid_1/job_12\n4:memory:/kubepods/pod" UID "/" CID "\n"),
                 &cgroup);
    assert_string_equal(cgroup.job, "slurm_12");
    assert_string_equal(cgroup.pod, POD);
}

static void user_cannot_claim_a_job_or_a_pod_with_names_of_their_own(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct cgroup cgroup;
        cgroup_parse(format("0::" DELEGATED "%s\n", shapes[i].path), &cgroup);
        assert_true(cgroup.has_user && cgroup.user == 1000 && !*cgroup.pod);
        if (*cgroup.job && !cgroup.only_for_guests) {
            assert_true(text_starts(cgroup.job, "container_"));
            assert_string_equal(cgroup.claimant, "1000");
        }
        assert_string_equal(job_of(format("0::/lsf/c/job.9.1.1%s\n", shapes[i].path)), "lsf_9");
    }
    assert_string_equal(job_of(format("0::/docker/" CID "/docker/" OTHER_CID "\n")), CONTAINER);
}

static void damaged_paths_give_only_safe_names(void **state) {
    (void)state;
    uint64_t seed = 4;
    for (int round = 0; round < 20000; round++) {
        char *text = format("0::%s\n", shapes[random_below(&seed, COUNT_OF(shapes))].path);
        for (int i = 0; i < 2 && *text; i++)
            text[random_below(&seed, strlen(text))] = (char)random_below(&seed, 256);
        const char *job = job_of(text);
        assert_int_equal(strspn(job, LETTERS DIGITS "_-"), strlen(job));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_shape_names_its_job),
        TEST(hybrid_host_is_read_to_its_last_whole_line),
        TEST(a_batch_job_is_in_the_pod_that_any_controller_shows),
        TEST(user_cannot_claim_a_job_or_a_pod_with_names_of_their_own),
        TEST(damaged_paths_give_only_safe_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
