/* conf/slurm-hook, in the environment that slurmd gives it. make test-guest has the real Slurm. */
#include "tests/support/test.h"

#define JOB_FILE "jobs/slurm_3"

static void call_hook(const char *context, const char *variables) {
    assert_string_equal(
        run("env -i SLURM_SCRIPT_CONTEXT=%s_slurmd SLURM_JOB_ID=3 SLURM_JOB_UID=1003 "
            "SLURM_JOB_USER=carol SLURMD_NODENAME=gpu07 SLURM_CONF=%s %s conf/slurm-hook %s %s "
            "2>&1",
            context, scratch("etc/slurm.conf"), variables, scratch("jobs"), scratch("root")),
        "");
}

static char *devices(const char *gres_conf, const char *places) {
    write_file(scratch("etc/gres.conf"), "%s\n", gres_conf);
    call_hook("prolog", format("SLURM_JOB_GPUS=%s", places));
    return run("sed -n 's/^devices=//p' %s | tr -d '\\n'", scratch(JOB_FILE));
}

static void describe_gpu(const char *bus, int minor) {
    write_file(scratch("root/proc/driver/nvidia/gpus/0000:%s:00.0/information", bus),
               "Model: \t\t NVIDIA A100\nDevice Minor: \t %d\n", minor);
}

static void the_prologue_writes_what_the_epilogue_removes(void **state) {
    (void)state;
    call_hook("prolog", "SLURM_JOB_GPUS=2,3 CUDA_VISIBLE_DEVICES=GPU-aa,MIG-bb "
                        "SLURM_JOB_ACCOUNT=bio SLURM_JOB_PARTITION=gpu SLURM_CLUSTER_NAME=lab "
                        "SLURM_JOB_SLUID=sEKNKTV3WPV500");
    assert_string_equal(read_file(scratch(JOB_FILE)),
                        "devices=GPU-aa,MIG-bb\nuser=carol\nuid=1003\naccount=bio\ncluster=lab\n"
                        "partition=gpu\nalias=slurm_sEKNKTV3WPV500\n");
    call_hook("epilog", "SLURM_JOB_GPUS=2,3");
    assert_string_equal(run("ls -A %s", scratch("jobs")), "");
}

static void a_job_without_gpus_clears_a_file_of_its_number(void **state) {
    (void)state;
    write_file(scratch(JOB_FILE), "devices=nvidia:0\nuser=dave\n");
    call_hook("prolog", "");
    assert_string_equal(run("ls -A %s", scratch("jobs")), "");
}

static void an_account_cannot_add_a_line(void **state) {
    (void)state;
    call_hook("prolog", "SLURM_JOB_GPUS=0 CUDA_VISIBLE_DEVICES=GPU-aa "
                        "SLURM_JOB_ACCOUNT=\"a\nuser=dave$(seq 20000)\"");
    assert_contains(read_file(scratch(JOB_FILE)), "\naccount=a_user=dave1_2_");
    assert_true(strlen(read_file(scratch(JOB_FILE))) < 200);
}

static void it_succeeds_though_it_cannot_write_or_a_file_blocks(void **state) {
    (void)state;
    write_file(scratch("jobs"), "not a folder");
    call_hook("prolog", "SLURM_JOB_GPUS=0 CUDA_VISIBLE_DEVICES=GPU-aa");
    run("mkdir %s; mkfifo %s", scratch("etc"), scratch("etc/gres.conf"));
    call_hook("prolog", "SLURM_JOB_GPUS=0 ACCEL_HOOK_SECONDS=1");
}

static void places_are_those_of_this_nodes_files(void **state) {
    (void)state;
    assert_string_equal(devices("Name=gpu File=/dev/nvidia[0-7]", "2,3"),
                        "/dev/nvidia2,/dev/nvidia3");
    assert_string_equal(devices("name=gpu file=/dev/nvidia[2-3,8-11] # not 0", "0,5"),
                        "/dev/nvidia2,/dev/nvidia11");
    write_file(scratch("etc/more.conf"), "NodeName=a,gpu[01-09,12] Name=gpu \\\n File=/dev/x5\r\n");
    assert_string_equal(devices("AutoDetect=nvml\nNodeName=gpu[1-9] Name=gpu File=/dev/x0\n"
                                "NodeName=gpu07 AutoDetect=off\nName=nic File=/dev/x1\n"
                                "Include more.conf\nInclude gres.conf\n"
                                "Name=gpu MultipleFiles=/dev/dri/card1,/dev/dri/renderD128",
                                "0,1"),
                        "/dev/x5,/dev/dri/card1");
}

static void types_come_in_the_order_of_slurm_conf(void **state) {
    (void)state;
    write_file(scratch("etc/slurm.conf"),
               "NodeName=DEFAULT Gres=gpu:b:1,gpu:a:2\nNodeName=gpu07\n");
    assert_string_equal(
        devices("Name=gpu Type=a File=/dev/x[0-1]\nName=gpu Type=b File=/dev/x[2-3]", "0,1"),
        "/dev/x2,/dev/x0");
}

static void detected_gpus_are_in_the_order_of_the_bus(void **state) {
    (void)state;
    describe_gpu("3b", 2);
    describe_gpu("5e", 0);
    describe_gpu("af", 1);
    assert_string_equal(devices("AutoDetect=nvml", "0,2"), "nvidia:0,nvidia:2");
    assert_string_equal(devices("AutoDetect=rsmi", "1"), "amd:1");
    assert_string_equal(devices("AutoDetect=nvml\nName=gpu File=/dev/nvidia[1-2]", "0,1"),
                        "0000:3b:00.0,0000:af:00.0");
    run("mkdir -p %s/{gi1,gi2}/ci0", scratch("root/proc/driver/nvidia/capabilities/gpu2/mig"));
    assert_string_equal(devices("AutoDetect=nvml", "1,2 CUDA_VISIBLE_DEVICES=MIG-bb,2"),
                        "MIG-bb,0000:5e:00.0");
}

static void gpus_that_are_detected_without_nvml_are_in_the_order_of_their_nodes(void **state) {
    (void)state;
    run("mkdir -p %s; cd $_; touch nvidia{1,2,10} nvidiactl", scratch("root/dev"));
    assert_string_equal(devices("AutoDetect=nvidia", "0,2"), "/dev/nvidia1,/dev/nvidia10");
}

/* A logger on the script's own path takes the place of the system's. */
static void a_gpu_without_a_name_is_logged_and_the_others_are_charged(void **state) {
    (void)state;
    need_private_mounts();
    write_file(scratch("etc/gres.conf"), "Name=gpu File=/dev/nvidia0\n");
    write_file(scratch("sbin/logger"), "#!/bin/sh\necho \"$*\" >>%s\n", scratch("logged"));
    const char *start = format("chmod +x %s && unshare -rm sh -c 'mount --bind %s /usr/sbin && "
                               "exec \"$@\"' sh env SLURM_SCRIPT_CONTEXT=prolog_slurmd "
                               "SLURM_JOB_ID=3 SLURM_CONF=%s CUDA_VISIBLE_DEVICES=",
                               scratch("sbin/logger"), scratch("sbin"), scratch("etc/slurm.conf"));
    run("%s SLURM_JOB_GPUS=0 conf/slurm-hook %s", start, scratch("jobs"));
    assert_string_equal(read_file(scratch("logged")), "");
    run("%s SLURM_JOB_GPUS=0,1 conf/slurm-hook %s", start, scratch("jobs"));
    assert_contains(read_file(scratch("logged")), "slurm_3: not all of its GPUs are charged");
    assert_contains(read_file(scratch(JOB_FILE)), "devices=/dev/nvidia0\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_prologue_writes_what_the_epilogue_removes),
        TEST(a_job_without_gpus_clears_a_file_of_its_number),
        TEST(an_account_cannot_add_a_line),
        TEST(it_succeeds_though_it_cannot_write_or_a_file_blocks),
        TEST(places_are_those_of_this_nodes_files),
        TEST(a_gpu_without_a_name_is_logged_and_the_others_are_charged),
        TEST(types_come_in_the_order_of_slurm_conf),
        TEST(detected_gpus_are_in_the_order_of_the_bus),
        TEST(gpus_that_are_detected_without_nvml_are_in_the_order_of_their_nodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
