/* conf/slurm-hook, in the environment that slurmd gives it. test_allocation_slurmd.c holds it
 * against a real slurmd. */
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
    return try_run("sed -n 's/^devices=//p' %s 2>/dev/null | tr -d '\\n'", scratch(JOB_FILE));
}

static void set_gres(const char *gres) {
    write_file(scratch("etc/slurm.conf"), "NodeName=gpu07 Gres=%s\n", gres);
}

static void describe_gpu(const char *bus, const char *model, int minor) {
    write_file(scratch("root/proc/driver/nvidia/gpus/0000:%s:00.0/information", bus),
               "Model: \t\t %s\nDevice Minor: \t %d\n", model, minor);
}

static double unix_s(void) {
    return to_seconds(clock_ns(CLOCK_REALTIME));
}

static void the_prologue_writes_what_the_epilogue_makes_a_record(void **state) {
    (void)state;
    double before_s = unix_s();
    call_hook("prolog",
              "SLURM_JOB_GPUS=2,3 CUDA_VISIBLE_DEVICES=GPU-aa,MIG-bb "
              "SLURM_JOB_ACCOUNT='生物 lab' SLURM_JOB_PARTITION=gpu SLURM_CLUSTER_NAME=lab "
              "SLURM_JOB_SLUID=sEKNKTV3WPV500");
    const char *text = read_file(scratch(JOB_FILE));
    assert_contains(text, "devices=GPU-aa,MIG-bb\nuser=carol\nuid=1003\naccount=生物 lab\n"
                          "cluster=lab\npartition=gpu\nalias=slurm_sEKNKTV3WPV500\nsince=");
    double since_s = strtod(strrchr(text, '=') + 1, NULL), between_s = unix_s();
    for (int i = 0; i < 2; i++)
        call_hook("epilog", "SLURM_JOB_GPUS=2,3");
    assert_string_equal(run("ls -A %s", scratch("jobs")), ".ended\n");
    char *job;
    double until_s = strtod(run("ls -A %s", scratch("jobs/.ended")), &job);
    assert_string_equal(job, "-slurm_3\n");
    assert_string_equal(run("cat %s/*", scratch("jobs/.ended")), text);
    assert_true(before_s < since_s && since_s < between_s);
    assert_true(between_s < until_s && until_s < unix_s());
}

static void the_last_thousand_records_are_kept(void **state) {
    (void)state;
    run("mkdir -p %s; cd $_; touch {1700000001..1700001100}.5-slurm_1 9999999999-slurm_2 notes",
        scratch("jobs/.ended"));
    call_hook("prolog", "SLURM_JOB_GPUS=0 CUDA_VISIBLE_DEVICES=GPU-aa");
    call_hook("epilog", "");
    const char *left = run("ls %s", scratch("jobs/.ended"));
    assert_int_equal(occurrences(left, "-slurm_"), 1000);
    assert_true(text_starts(left, "1700000102.5-slurm_1\n"));
    assert_contains(left, "-slurm_3\nnotes\n");
}

static void a_link_in_place_of_the_records_is_not_followed(void **state) {
    (void)state;
    write_file(scratch("other/9999999999-kept"), "x");
    call_hook("prolog", "SLURM_JOB_GPUS=0 CUDA_VISIBLE_DEVICES=GPU-aa");
    run("ln -s ../other %s", scratch("jobs/.ended"));
    call_hook("epilog", "");
    assert_string_equal(run("ls -A %s", scratch("other")), "9999999999-kept\n");
    assert_string_equal(run("ls %s", scratch("jobs")), "");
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
    assert_true(strlen(read_file(scratch(JOB_FILE))) < 1200);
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
                        "/dev/dri/card1,/dev/x5");
}

static void without_gres_only_places_that_cannot_differ_are_named(void **state) {
    (void)state;
    const char *two_types = "Name=gpu Type=a File=/dev/x[0-1]\nName=gpu Type=b File=/dev/x[2-3]";
    assert_string_equal(devices(two_types, "0,1"), "");
    describe_gpu("3b", "NVIDIA A100", 0);
    describe_gpu("5e", "NVIDIA A100", 2);
    assert_string_equal(devices("AutoDetect=nvml", "1"), "0000:5e:00.0");
    describe_gpu("af", "NVIDIA A100", 1);
    assert_string_equal(devices("AutoDetect=nvml", "1"), "");

    write_file(scratch("root/proc/70/comm"), "slurmd\n");
    run("printf '%%s\\0' slurmd -D -Z >%s", scratch("root/proc/70/cmdline"));
    assert_string_equal(devices("AutoDetect=nvml", "1"), "0000:5e:00.0");
}

static void a_gpu_that_is_excluded_or_outside_the_container_takes_no_place(void **state) {
    (void)state;
    set_gres("gpu:1");
    describe_gpu("3b", "NVIDIA A100\nGPU Excluded:\t Yes", 0);
    describe_gpu("5e", "NVIDIA A100\nGPU Excluded:\t No", 1);
    assert_string_equal(devices("AutoDetect=nvml", "0"), "0000:5e:00.0");
    describe_gpu("af", "NVIDIA A100", 2);
    run("mkdir %s; cd $_; touch nvidia2 nvidiactl", scratch("root/dev"));
    assert_string_equal(devices("AutoDetect=nvml", "0"), "0000:af:00.0");
}

static void without_models_a_type_must_choose_nothing(void **state) {
    (void)state;
    describe_gpu("3b", "Unknown", 1);
    describe_gpu("5e", "Unknown", 0);
    set_gres("gpu:t4:1,gpu:b200:1");
    assert_string_equal(devices("AutoDetect=nvml", "0,1"), "0000:3b:00.0,0000:5e:00.0");
    set_gres("gpu:b200:1");
    assert_string_equal(devices("AutoDetect=nvml", "0"), "");
    set_gres("gpu:b200:2");
    assert_string_equal(devices("AutoDetect=nvml\nName=gpu Type=b200 File=/dev/nvidia[0-1]", "0"),
                        "");
}

static void a_whole_gpu_beside_mig_is_named_where_all_versions_agree(void **state) {
    (void)state;
    describe_gpu("3b", "NVIDIA A100", 2);
    describe_gpu("5e", "NVIDIA A100", 0);
    describe_gpu("af", "NVIDIA A100", 1);
    run("mkdir -p %s/{gi1,gi2}/ci0", scratch("root/proc/driver/nvidia/capabilities/gpu2/mig"));
    set_gres("gpu:a100:2,gpu:3g.20gb:2");
    assert_string_equal(devices("AutoDetect=nvml", "1,2 CUDA_VISIBLE_DEVICES=MIG-bb,2"),
                        "MIG-bb,0000:5e:00.0");
    assert_string_equal(devices("AutoDetect=nvml", "1,2 CUDA_VISIBLE_DEVICES=1,MIG-aa"),
                        "0000:af:00.0,MIG-aa");
    set_gres("gpu:a100:2,gpu:3g.20gb:1");
    assert_string_equal(devices("AutoDetect=nvml", "1,2 CUDA_VISIBLE_DEVICES=MIG-bb,2"), "MIG-bb");
    run("rm -r %s", scratch("root/proc/driver/nvidia/capabilities/gpu2/mig/gi2"));
    assert_string_equal(devices("AutoDetect=nvml", "1"), "");
}

static void add_render_node(int number, const char *bus, const char *vendor, const char *id) {
    const char *device = scratch("root/sys/devices/0000:%s:00.0", bus);
    write_file(format("%s/vendor", device), "%s\n", vendor);
    write_file(format("%s/device", device), "%s\n", id);
    run("mkdir -p %s; ln -s %s $_/device", scratch("root/sys/class/drm/renderD%d", number), device);
}

static void amd_and_intel_cards_are_in_the_order_of_the_bus(void **state) {
    (void)state;
    add_render_node(128, "c1", "0x1002", "0x74a1");
    add_render_node(129, "05", "0x1002", "0x74a1");
    add_render_node(130, "03", "0x8086", "0x0bd5");
    set_gres("gpu:mi300x:2");
    assert_string_equal(devices("AutoDetect=rsmi", "0,1"), "0000:05:00.0,0000:c1:00.0");
    set_gres("gpu:mi300x:1");
    assert_string_equal(devices("AutoDetect=rsmi", "0"), "0000:c1:00.0");
    assert_string_equal(devices("AutoDetect=oneapi", "0"), "0000:03:00.0");
    add_render_node(131, "02", "0x1002", "0x164e");
    assert_string_equal(devices("AutoDetect=rsmi", "0"), "");
    set_gres("gpu:3");
    assert_string_equal(devices("AutoDetect=rsmi", "0"), "0000:02:00.0");
    write_file(scratch("root/sys/class/drm/card1/device/current_compute_partition"), "DPX\n");
    assert_string_equal(devices("AutoDetect=rsmi", "0"), "");
}

static void gpus_that_are_detected_without_a_library_are_in_the_order_of_their_nodes(void **state) {
    (void)state;
    describe_gpu("3b", "NVIDIA A100", 10);
    describe_gpu("5e", "NVIDIA A100", 2);
    run("mkdir -p %s/neuron{2,10}", scratch("root/sys/devices/virtual/neuron_device"));
    set_gres("gpu:2");
    assert_string_equal(devices("AutoDetect=nvidia", "0,1"), "0000:5e:00.0,0000:3b:00.0");
    assert_string_equal(devices("AutoDetect=nrt", "0,1"), "neuron:2,neuron:10");
    assert_string_equal(devices("AutoDetect=full", "0,1"), "");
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
    assert_contains(read_file(scratch("logged")), "slurm_3: not all of its GPUs (0,1) are charged");
    assert_contains(read_file(scratch(JOB_FILE)), "devices=/dev/nvidia0\n");
    run("echo Include gone.conf >>%s", scratch("etc/gres.conf"));
    run("%s SLURM_JOB_GPUS=0 conf/slurm-hook %s", start, scratch("jobs"));
    assert_contains(read_file(scratch("logged")), "/etc/gone.conf cannot be read\n");
    assert_string_equal(read_file(scratch(JOB_FILE)), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_prologue_writes_what_the_epilogue_makes_a_record),
        TEST(the_last_thousand_records_are_kept),
        TEST(a_link_in_place_of_the_records_is_not_followed),
        TEST(a_job_without_gpus_clears_a_file_of_its_number),
        TEST(an_account_cannot_add_a_line),
        TEST(it_succeeds_though_it_cannot_write_or_a_file_blocks),
        TEST(places_are_those_of_this_nodes_files),
        TEST(without_gres_only_places_that_cannot_differ_are_named),
        TEST(a_gpu_that_is_excluded_or_outside_the_container_takes_no_place),
        TEST(without_models_a_type_must_choose_nothing),
        TEST(a_whole_gpu_beside_mig_is_named_where_all_versions_agree),
        TEST(amd_and_intel_cards_are_in_the_order_of_the_bus),
        TEST(gpus_that_are_detected_without_a_library_are_in_the_order_of_their_nodes),
        TEST(a_gpu_without_a_name_is_logged_and_the_others_are_charged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
