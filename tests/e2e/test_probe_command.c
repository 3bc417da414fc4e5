/* accel-probe as an operator runs it. */
#include "tests/support/amd_tree.h"
#include "tests/support/fake_proc.h"

#include <sys/stat.h>

static char *command(const char *arguments) {
    stand_ins_attach();
    return format("build/accel-probe --sysroot %s %s", scratch("root"), arguments);
}

/* Runs of spaces become one, so that no test depends on a column's width. */
static char *probe(const char *arguments) {
    return try_run("%s >%s 2>&1; status=$?; tr -s ' ' <%s; exit $status", command(arguments),
                   scratch("out"), scratch("out"));
}

static char *nvidia(const char *arguments) {
    return format("nvidia --set Library=%s --set CudaLibrary=%s %s",
                  absolute("build/sim/libnvidia-ml.so.1"), scratch("no-cuda.so"), arguments);
}

static void start_rocm(const char *pids) {
    REQUIRE(sim_card_write(scratch("root"), &(struct sim_card){.load = 0.5, .kfd = pids}));
}

static void device_shows_its_identity_and_readings(void **state) {
    (void)state;
    amd_sim_card(0);
    write_file(amd_file(1, "gpu_busy_percent"), "2619\n");
    write_file(amd_file(1, "mem_busy_percent"), "many\n");
    const char *out = probe("amd");
    assert_int_equal(run_status, 0);
    assert_contains(out, "amd0: ok\n model AMD Instinct MI300X\n bus 0000:80:00.0\n");
    assert_contains(out, " power-draw 400 W\n");
    assert_contains(out, " percent-utilization rejected: 2619 % is impossible\n");
    assert_contains(out, " percent-memory_bandwidth failed\n");
    assert_lacks(probe("amd --skip power"), "power-draw");
}

static void process_shows_its_user_job_memory_and_whole_command_line(void **state) {
    (void)state;
    char *arguments = format("python3|train.py|%09000d|", 7);
    size_t length = strlen(arguments);
    for (char *bar = arguments; (bar = strchr(bar, '|'));)
        *bar++ = '\0';
    fake_user(1000, "alice");
    fake_process(10, 1000, "python3", "/system.slice/slurmstepd.scope/job_7/step_0");
    write_bytes(scratch("root/proc/10/cmdline"), arguments, length);
    start_rocm("10,11");
    const char *out = probe("amd");
    assert_contains(out,
                    format(" amd0 10 alice slurm_7 40960 MiB - python3 train.py %09000d\n", 7));
    assert_contains(out, " amd0 11 ? ? 40960 MiB - (not identified)\n");
}

static void load_that_needs_two_reads_is_shown(void **state) {
    (void)state;
    amd_sim_card(0);
    fake_user(1000, "alice");
    fake_process(10, 1001, "vkcube", NULL);
    fake_drm_client(10, 3, (struct fake_client){"renderD128", "amdgpu", "0000:80:00.0", 1},
                    "drm-memory-vram:\t2048 KiB\ndrm-engine-gfx:\t5 ns\n");
    assert_contains(probe("amd"), " amd0 10 uid1001 - 2 MiB 0 % [vkcube]\n");
}

static void hostile_or_blocking_process_harms_neither_terminal_nor_list(void **state) {
    (void)state;
    fake_user(1000, "m\033[2J");
    fake_process(10, 1000, "a\n\033[H\xc3", NULL);
    fake_process(11, 1000, "b", NULL);
    REQUIRE(mkfifo(scratch("root/proc/10/cmdline"), 0644) == 0);
    write_file(scratch("root/proc/11/cmdline"), "b\r\033]0;x\a\x9b\nc");
    start_rocm("10,11");
    const char *out = probe("amd");
    assert_int_equal(run_status, 0);
    assert_contains(out, " amd0 10 m?[2J - 40960 MiB - [a??[H?]\n");
    assert_contains(out, " amd0 11 m?[2J - 40960 MiB - b??]0;x???c\n");
}

static void container_is_told_why_no_process_is_identified(void **state) {
    (void)state;
    fake_process(1, 0, "stranger", NULL);
    run("cd %s && mkdir ns && ln -s 'pid:[4026532999]' ns/pid", scratch("root/proc/1"));
    start_rocm("1");
    const char *out = probe("amd");
    assert_lacks(out, "stranger");
    assert_contains(out, "count-processes denied: needs root");
    assert_contains(out, "Share the host's PID namespace");
}

static void backend_that_sees_nothing_says_why_and_what_to_do(void **state) {
    (void)state;
    write_file(scratch("root/sys/bus/pci/devices/0000:03:00.0/uevent"),
               "DRIVER=vfio-pci\nPCI_CLASS=30000\nPCI_ID=1002:73BF\nPCI_SLOT_NAME=0000:03:00.0\n");
    const char *out = probe("amd");
    assert_int_equal(run_status, 1);
    assert_contains(out, "modprobe amdgpu");
    assert_contains(out, "0000:03:00.0 is on the PCI bus (1002:73bf), held by vfio-pci");

    assert_contains(probe(nvidia("--set Library=libnone.so")), "library libnone.so not found");
    assert_int_equal(run_status, 1);
    script("Init_v2=18 InitWithFlags=18");
    assert_contains(probe(nvidia("")), "versions differ, as after an upgrade. Reboot");
    assert_int_equal(run_status, 1);
}

static void device_that_crashes_or_hangs_is_named_and_the_others_are_shown(void **state) {
    (void)state;
    script("nvidia=4 1.*=segv 2.*=hang");
    const char *out = probe(nvidia("--timeout 2"));
    assert_int_equal(run_status, 0);
    assert_contains(out, "crashed on device 1 (Segmentation fault)");
    assert_contains(out, "hung on device 2");
    assert_int_equal(occurrences(out, "nvidia0: ok"), 1);
    assert_int_equal(occurrences(out, "nvidia3: ok"), 1);
    script("*=15");
    assert_contains(probe(nvidia("")), "nvidia1: lost");
    assert_int_equal(run_status, 1);
}

static char *query(const char *arguments, const char *filter) {
    return run("%s --json | jq -c '%s'", command(arguments), filter);
}

static void json_has_plain_numbers_and_says_why_one_is_missing(void **state) {
    (void)state;
    fake_user(1000, "al\"ice\033");
    fake_process(10, 1000, "py\\thon", "/system.slice/slurmstepd.scope/job_7/step_0");
    write_file(scratch("root/proc/10/cmdline"), "run\n\xff");
    REQUIRE(
        sim_card_write(scratch("root"),
                       &(struct sim_card){.load = 0.5, .watts = 400, .joules = 2, .kfd = "10,11"}));
    write_file(amd_file(1, "gpu_busy_percent"), "2619\n");
    assert_string_equal(
        query("amd",
              ".faults, (.devices[] | [.name, .state, .bus, .problems[\"percent-utilization\"]])"),
        "[]\n[\"amd0\",\"ok\",\"0000:80:00.0\",\"rejected\"]\n");
    assert_string_equal(query("amd", "[.devices[].readings[\"power-draw\", \"derive-energy_mj\", "
                                     "\"frequency-memory\", \"percent-utilization\"]]"),
                        "[400,2000,1300000000,null]\n");
    assert_string_equal(
        query("amd", ".devices[].processes | sort_by(.pid)[] | [.pid, .memory, .utilization, "
                     ".user, .job, .command, .command_line]"),
        "[10,42949672960,null,\"al\\\"ice?\",\"slurm_7\",\"py\\\\thon\",\"run??\"]\n"
        "[11,42949672960,null,null,null,null,null]\n");
}

static void json_stays_whole_around_a_crash_and_without_devices(void **state) {
    (void)state;
    script("nvidia=3 1.*=segv 2.mig=1:3");
    assert_string_equal(
        query(nvidia(""), "[.devices[] | .name, .parts[].name], [.faults[] | .backend, .position]"),
        "[\"nvidia0\",\"nvidia2\",\"nvidia2_mig1\"]\n[\"nvidia\",1]\n");
    probe("amd --json");
    assert_int_equal(run_status, 1);
    assert_contains(run("jq -c '[.devices, .faults[].reason]' %s", scratch("out")),
                    "[[],\"no amdgpu card");
}

static void pause_is_refused_before_any_driver_is_opened(void **state) {
    (void)state;
    const char *const actions[] = {"", "--json", "verify --tool none",
                                   format("record %s", scratch("tree"))};
    write_file(scratch("pause"), "%s", "");
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        const char *out =
            probe(format("%s %s --pause-file %s", actions[i], nvidia(""), scratch("pause")));
        assert_int_equal(run_status, 3);
        assert_contains(out, format("paused, since %s exists", scratch("pause")));
        assert_int_equal(occurrences(out, "\n"), 1);
    }
    assert_string_equal(calls(), "");
    assert_int_not_equal(access(scratch("tree"), F_OK), 0);
}

static void pause_that_begins_meanwhile_lets_the_driver_go(void **state) {
    (void)state;
    script("1.*=hang");
    start("%s --timeout 600 --pause-file %s 2>/dev/null; echo $? >%s", command(nvidia("")),
          scratch("pause"), scratch("status"));
    WAIT_UNTIL(strstr(calls(), " 1 "));
    const char *child = format("/proc/%ld/fd/0", strtol(calls(), NULL, 10));
    write_file(scratch("pause"), "%s", "");
    WAIT_UNTIL(strcmp(read_file(scratch("status")), "3\n") == 0);
    WAIT_UNTIL(access(child, F_OK) != 0);
}

/* In a /run of its own, which no collectd sees. */
static void default_pause_file_is_the_plugins_and_spares_its_probes(void **state) {
    (void)state;
    need_private_mounts();
    const char *paused =
        format("unshare -rm sh -c 'mount -t tmpfs none /run && touch %s && exec \"$@\"' sh",
               run("sed -n 's/.*#PauseFile //p' conf/accel.conf | tr -d '\\n'"));
    try_run("%s %s 2>&1", paused, command("amd"));
    assert_int_equal(run_status, 3);
    assert_contains(try_run("%s %s 2>&1 3<&- 4<&-", paused, command("--serve amd")),
                    "--serve is for the collectd plugin");
}

static void output_that_cannot_be_written_is_a_failure(void **state) {
    (void)state;
    amd_sim_card(0);
    assert_contains(try_run("%s 2>&1 >/dev/full", command("amd")), "No space left");
    assert_int_equal(run_status, 1);
}

static void wrong_usage_names_what_is_allowed(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"tpu", "there are nvidia, amd"},
        {"amd nvidia", "name one backend"},
        {"--frob", "try --help"},
        {"--skip heat", "thermal"},
        {"--timeout 0", "seconds above 0"},
        {"--set Library=x", "needs a backend's name"},
        {"nvidia --set Lib=x", "it has Library"},
        {"nvidia --set Library=lib/x.so", "an absolute path"},
        {"--sysroot README.none", "is not a folder"},
        {"record", "needs a folder"},
        {"verify --json", "does not go with"},
        {"verify --seconds x", "seconds above 0"},
        {"amd --tool none", "are for verify"},
        {"verify --tool /none/amd-smi", "needs a backend's name"},
        {"verify amd --tool /none/nvidia-smi", "amd-smi or rocm-smi for amd"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(probe(cases[i][0]), cases[i][1]);
        assert_int_equal(run_status, 2);
    }
}

static void help_and_version_succeed(void **state) {
    (void)state;
    assert_contains(probe("--help"), " nvidia Library, CudaLibrary");
    assert_int_equal(run_status, 0);
    assert_string_equal(probe("--version"), format("accel-probe %s", read_file("build/VERSION")));
    assert_int_equal(run_status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(device_shows_its_identity_and_readings),
        TEST(process_shows_its_user_job_memory_and_whole_command_line),
        TEST(load_that_needs_two_reads_is_shown),
        TEST(hostile_or_blocking_process_harms_neither_terminal_nor_list),
        TEST(container_is_told_why_no_process_is_identified),
        TEST(backend_that_sees_nothing_says_why_and_what_to_do),
        TEST(device_that_crashes_or_hangs_is_named_and_the_others_are_shown),
        TEST(json_has_plain_numbers_and_says_why_one_is_missing),
        TEST(json_stays_whole_around_a_crash_and_without_devices),
        TEST(pause_is_refused_before_any_driver_is_opened),
        TEST(pause_that_begins_meanwhile_lets_the_driver_go),
        TEST(default_pause_file_is_the_plugins_and_spares_its_probes),
        TEST(output_that_cannot_be_written_is_a_failure),
        TEST(wrong_usage_names_what_is_allowed),
        TEST(help_and_version_succeed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
