/* accel-probe verify, beside stand-ins for the vendors' tools and beside the real rocm-smi. */
#include "tests/support/amd_tree.h"
#include "tests/support/fake_proc.h"
#include "tests/support/nvidia.h"

#include <sys/stat.h>

#define GPU "nvidia=1 watts=300 limit=700 temperature=50 total=8000 used=1000 reserved=400 "
#define NVIDIA_SMI "tests/sim/nvidia-smi"

static char *squeezed(const char *command) {
    stand_ins_attach();
    return try_run("%s >%s 2>&1; status=$?; tr -s ' ' <%s; exit $status", command, scratch("out"),
                   scratch("out"));
}

static char *verify(enum vendor_id vendor, const char *tool) {
    char *command = format("build/accel-probe verify %s --seconds 1 --sysroot %s --tool %s",
                           vendors[vendor].name, scratch("root"), tool);
    for (char *rest = stand_in_options(vendor); *rest;)
        command = format("%s --set %s", command, text_cut(&rest, ' '));
    return squeezed(command);
}

/* What nvidia-smi says of GPU, but for these lines. */
static void tool_says(const char *lines) {
    write_file(scratch("gpu0"),
               "pci.bus_id=00000000:3B:00.0\npower.draw=301.5 W\nenforced.power.limit=700.00 W\n"
               "temperature.gpu=51\nmemory.total=8000 MiB\nmemory.used=1001 MiB\n"
               "utilization.gpu=[N/A]\nutilization.memory=[N/A]\ntemperature.memory=N/A\n"
               "fan.speed=[N/A]\nclocks.current.sm=[N/A]\nclocks.max.sm=[N/A]\npstate=[N/A]\n"
               "clocks.current.memory=[N/A]\necc.errors.corrected.volatile.total=[N/A]\n"
               "ecc.errors.uncorrected.volatile.total=[N/A]\npcie.link.gen.current=[N/A]\n"
               "pcie.link.width.current=[N/A]\n%s",
               lines);
    setenv("SIM_READINGS", scratch("gpu*"), 1);
}

static char *make_tool(const char *name, const char *commands) {
    write_file(scratch("%s", name), "#!/bin/sh\n%s\n", commands);
    REQUIRE(chmod(scratch("%s", name), 0755) == 0);
    return scratch("%s", name);
}

static void assert_verdict(const char *out, const char *verdict) {
    assert_contains(out, format("\n%s. Devices", verdict));
    assert_int_equal(run_status, strcmp(verdict, "PASSED") == 0 ? 0 : 1);
}

static void agreement_passes_and_shows_both_figures_and_the_slowest_call(void **state) {
    (void)state;
    script(GPU "DeviceGetFanSpeed=slow:150");
    tool_says(""); /* an old one, which refuses memory.reserved */
    const char *out = verify(VENDOR_nvidia, NVIDIA_SMI);
    assert_verdict(out, "PASSED");
    assert_contains(out, " power-draw 300 W 301.5 W 30.15 W agrees\n");
    assert_contains(out, " memory-used 1000 MiB 1001 MiB 16 MiB agrees\n");
    assert_contains(out, "the samples 300.0 W");
    assert_contains(out, "the slowest calls and files\n nvmlDeviceGetFanSpeed longest ");
}

static void tool_is_found_in_the_path(void **state) {
    (void)state;
    script(GPU);
    tool_says("");
    assert_verdict(squeezed(format("PATH=%s:$PATH build/accel-probe verify nvidia --seconds 1 "
                                   "--sysroot %s --set Library=%s --set CudaLibrary=/none",
                                   absolute("tests/sim"), scratch("root"),
                                   absolute("build/sim/libnvidia-ml.so.1"))),
                   "PASSED");
}

static void library_that_lies_fails(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"temperature=60", " temperature-core 60 C 51 C 2 C DIFFERS\n"},
        {"temperature=51000", " temperature-core - 51 C - DIFFERS\n"},
        {"used=1400", " memory-used 1400 MiB 1001 MiB 16 MiB DIFFERS\n"},
        {"watts=600 sampled=300", "W: DIFFERS\n"},
        {"frozen=5000", "the counter gives 0.0 W, the samples 300.0 W"},
    };
    tool_says("");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        script(GPU "%s", cases[i][0]);
        const char *out = verify(VENDOR_nvidia, NVIDIA_SMI);
        assert_verdict(out, "FAILED");
        assert_contains(out, cases[i][1]);
        assert_int_equal(occurrences(out, "DIFFERS"), 1);
    }
}

static void energy_is_checked_without_a_tool_but_is_no_pass(void **state) {
    (void)state;
    script(GPU);
    const char *out = verify(VENDOR_nvidia, "none");
    assert_verdict(out, "NOT VERIFIED");
    assert_contains(out, "W: agrees\n");
    script(GPU "watts=100 sampled=300");
    assert_verdict(verify(VENDOR_nvidia, "none"), "FAILED");
}

static void tool_that_gives_nothing_is_no_pass(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"echo Failed to initialize NVML; exit 9", "(exit status 9)"},
        {"kill -SEGV $$", "nvidia-smi crashed"},
        {"printf 'pci.bus_id, power.draw [W]\\n00000000:3B:00.0, [N/A]\\n'", "to compare: 1\n"},
    };
    script(GPU);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *out = verify(VENDOR_nvidia, make_tool("nvidia-smi", cases[i][0]));
        assert_verdict(out, "NOT VERIFIED");
        assert_contains(out, cases[i][1]);
    }
    assert_verdict(verify(VENDOR_amd, "none"), "NOT VERIFIED");
}

static void device_that_one_side_lacks_is_no_pass(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"nvidia=1", "nvidia-smi lists devices that we do not see: 1\n"},
        {"nvidia=3", "nvidia-smi does not list it\n"},
        {"nvidia=2 1.*=segv", "crashed on device 1"},
        {"Init_v2=18", "we do not see: 2\n"},
    };
    tool_says("");
    write_file(scratch("gpu1"), "%spci.bus_id=00000000:3C:00.0\n", read_file(scratch("gpu0")));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        script(GPU "%s", cases[i][0]);
        const char *out = verify(VENDOR_nvidia, NVIDIA_SMI);
        assert_verdict(out, "NOT VERIFIED");
        assert_contains(out, cases[i][1]);
    }
}

static void output_names_no_user_command_job_path_or_card(void **state) {
    (void)state;
    fake_user(1000, "alice");
    fake_process(4242, 1000, "secret-model", "/system.slice/slurmstepd.scope/job_7/step_0");
    script(GPU "compute=4242:100 xids=13");
    tool_says("");
    char *out = verify(VENDOR_nvidia, NVIDIA_SMI);
    assert_verdict(out, "PASSED");
    out = format("%s%s", out, verify(VENDOR_nvidia, make_tool("nvidia-smi", "echo alice")));
    out = format("%s%s", out, verify(VENDOR_amd, "none"));
    amd_sim_card(0);
    out = format("%s%s", out, verify(VENDOR_amd, "none"));
    const char *const names[] = {"alice", "secret", "slurm_7", "GPU-", "a1b2c3d4", "/", "Xid"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_lacks(out, names[i]);
}

static void real_gpus_agree_with_what_nvidia_smi_said_of_them(void **state) {
    (void)state;
    for (char *files = run("ls %s/*.idle.txt %s/*.load.txt", capture("nvidia"), capture("nvidia"));
         *files;) {
        const char *captured = read_file(text_cut(&files, '\n'));
        script("nvidia=1 %s", nvidia_replay(captured));
        tool_says(format("%spci.bus_id=00000000:3B:00.0\n", captured));
        const char *out = verify(VENDOR_nvidia, NVIDIA_SMI);
        assert_verdict(out, "PASSED");
        assert_true(occurrences(out, " agrees\n") >= 15);
        assert_lacks(out, "only the tool");
    }
}

/* As amdsmi_logger.py flattens its output. The second GPU is a partition of the first. */
static void amd_smi_is_read_by_its_header(void **state) {
    (void)state;
    const char *tool = make_tool(
        "amd-smi",
        "echo 'WARNING: User is missing the following required groups: render, video' >&2\n"
        "[ $1 = list ] && exec printf "
        "'gpu,gpu_bdf,gpu_uuid\\r\\n0,0000:80:00.0,a\\r\\n1,0000:80:00.1,b\\r\\n'\n"
        "printf 'gpu,gfx_activity,vcn_activity,socket_power,edge,hotspot,total_vram\\r\\n"
        "0,52,\"[0, 0, 0]\",398,N/A,62,196608\\r\\n1,N/A,N/A,N/A,N/A,N/A,N/A\\r\\n\\n'");
    amd_sim_card(0);
    REQUIRE(unlink(amd_file(1, "gpu_metrics")) == 0); /* whose energy stands still */
    const char *out = verify(VENDOR_amd, tool);
    assert_verdict(out, "PASSED");
    assert_contains(out, " power-draw 400 W 398 W 39.8 W agrees\n");
    assert_int_equal(occurrences(out, " agrees\n"), 4);
}

static void npu_smi_is_compared_with_the_library_but_not_with_itself(void **state) {
    (void)state;
    script("ascend=2");
    const char *out = verify(VENDOR_ascend, "build/sim/npu-smi");
    assert_verdict(out, "PASSED");
    assert_int_equal(occurrences(out, " agrees\n"), 10);
    out = squeezed(format("build/accel-probe verify ascend --sysroot %s --tool build/sim/npu-smi "
                          "--set Library=/none --set Command=%s",
                          scratch("root"), absolute("build/sim/npu-smi")));
    assert_verdict(out, "NOT VERIFIED");
    assert_contains(out, "our readings come from npu-smi itself");
}

/* rocm-smi reads only /sys, and wants the links and the KFD node that the captures lack. */
static char *verify_beside_rocm_smi(const char *card) {
    run("rm -rf %s", scratch("sys"));
    write_file(scratch("sys/module/amdgpu/initstate"), "live\n");
    const char *captured = run("printf %%s %s/card?/device", capture("amd/sysfs/%s", card));
    const char *bus = run("sed -n 's/^PCI_SLOT_NAME=//p' %s/uevent | tr -d '\\n'", captured);
    const char *device = format("devices/pci0000:00/%s", bus);
    const char *node = scratch("sys/class/kfd/kfd/topology/nodes/0");
    run("cd %s && device=%s && mkdir -p $device/drm/card0 $device/drm/renderD128 class/drm "
        "class/hwmon %s/io_links && "
        "cp -r --no-preserve=mode %s/. $device && ln -s ../../../%s $device/drm/card0/device && "
        "ln -s ../../$device/drm/card0 class/drm",
        scratch("sys"), device, node, captured, bus);
    write_file(scratch("sys/%s/vendor", device), "0x1002\n");
    write_file(scratch("sys/%s/vbios_version", device), "1\n");
    write_file(format("%s/gpu_id", node), "7\n");
    write_file(format("%s/name", node), "gpu\n");
    write_file(format("%s/properties", node),
               "location_id %lu\ndomain 0\nhive_id 0\nsimd_count 320\nsimd_per_cu 2\n"
               "cu_per_simd_array 10\narray_count 8\nsimd_arrays_per_engine 2\n",
               strtoul(bus + strlen("0000:"), NULL, 16) << 8);
    return squeezed(
        format("unshare -rm sh -c 'mount --bind %s /sys && mount -t tmpfs none /dev/shm && "
               "build/accel-probe verify amd --skip processes --tool /usr/bin/rocm-smi'",
               scratch("sys")));
}

static void real_cards_agree_with_the_real_rocm_smi(void **state) {
    (void)state;
    static const char *const cards[] = {"rx6900xt", "vega56", "rx580", "phoenix", "strixpoint"};
    need_private_mounts();
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        const char *out = verify_beside_rocm_smi(cards[i]);
        assert_verdict(out, "PASSED");
        assert_true(occurrences(out, " agrees\n") >= 5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(agreement_passes_and_shows_both_figures_and_the_slowest_call),
        TEST(tool_is_found_in_the_path),
        TEST(library_that_lies_fails),
        TEST(energy_is_checked_without_a_tool_but_is_no_pass),
        TEST(tool_that_gives_nothing_is_no_pass),
        TEST(device_that_one_side_lacks_is_no_pass),
        TEST(output_names_no_user_command_job_path_or_card),
        TEST(real_gpus_agree_with_what_nvidia_smi_said_of_them),
        TEST(amd_smi_is_read_by_its_header),
        TEST(npu_smi_is_compared_with_the_library_but_not_with_itself),
        TEST(real_cards_agree_with_the_real_rocm_smi),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
