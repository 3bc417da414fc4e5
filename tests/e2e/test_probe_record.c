/* accel-probe record: the tree reads the same, and names nobody. */
#include "tests/support/amd_tree.h"
#include "tests/support/fake_proc.h"
#include "tests/support/sysfs_trees.h"

#define WITHOUT_NAMES                                                                  \
    "del(.devices[][\"uuid\", \"serial\"], .devices[].processes[][\"uid\", \"user\", " \
    "\"command\", "                                                                    \
    "\"command_line\"]) | .devices[].processes |= sort_by(.pid)"

static char *record(const char *root, const char *arguments) {
    return try_run("build/accel-probe record %s --sysroot %s %s 2>&1", scratch("tree"), root,
                   arguments);
}

static char *shown(const char *root, const char *filter) {
    return run("build/accel-probe amd --json --sysroot %s | jq -c '%s'", root, filter);
}

static void assert_reads_the_same(const char *root) {
    run("rm -rf %s", scratch("tree"));
    record(root, "amd");
    assert_int_equal(run_status, 0);
    assert_string_equal(shown(scratch("tree"), WITHOUT_NAMES), shown(root, WITHOUT_NAMES));
}

static void make_busy_host(void) {
    static const char *const cgroups[] = {
        "/system.slice/bigiron_slurmstepd.scope/job_7/step_0",
        "/system.slice/bigiron_slurmstepd.scope/sEKNKTV3WPV500/step_0",
        "/pbspro/12.bigiron",
        "/lsf/bigiron/job.5.99",
        "/kubepods/burstable/pod0a1b2c3d-0000-4000-8000-00000000beef",
        "/docker/0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
        "/user.slice/alice"};
    stand_ins_attach();
    fake_user(51000, "alice");
    fake_user(51001, "bobby");
    for (uint32_t i = 0; i < COUNT_OF(cgroups); i++)
        fake_process(10 + i, 51000 + i % 2, i % 3 ? "secret) S" : "hush", cgroups[i]);
    write_file(scratch("root/proc/10/cmdline"), "secret --token");
    fake_drm_client(
        16, 3, (struct fake_client){"renderD128", "amdgpu", "0000:80:00.0", 1},
        "drm-client-name:\tsecret\ndrm-memory-vram:\t2048 KiB\ndrm-engine-gfx:\t5 ns\n");
    fake_descriptor(16, 4, "/home/alice/secret");
    fake_process(99, 51000, "bystander", NULL);
    REQUIRE(
        sim_card_write(scratch("root"),
                       &(struct sim_card){.load = 0.5, .watts = 400, .kfd = "10,11,12,13,14,15"}));
    write_file(scratch("root/sys/class/kfd/kfd/topology/nodes/1/properties"),
               "location_id 32768\ndomain 0\nhive_id 8877665544\nunique_id 9988776655\n");
}

static void busy_host_reads_the_same_and_names_nobody(void **state) {
    (void)state;
    make_busy_host();
    write_file(amd_file(1, "ras/gpu_vram_bad_pages"), "0x00000001 : 0x00001000 : R\n");
    write_file(amd_file(1, "hwmon/hwmon3/in1_input"), "900\n");
    assert_reads_the_same(scratch("root"));
    assert_string_equal(
        shown(scratch("tree"),
              ".devices[].processes | [length, (map(.user) | unique), (map(.command) | unique)]"),
        "[7,[\"user1\",\"user2\"],[\"command1\",\"command2\"]]\n");
    const char *all =
        run("cd %s && find . -printf '%%p %%l\\n' && find . -type f | xargs cat | tr -d '\\0'",
            scratch("tree"));
    const char *const names[] = {"alice",    "bobby",      "51001",      "secret",
                                 "hush",     "bystander",  "proc/99",    "bigiron",
                                 "a1b2c3d4", "8877665544", "9988776655", scratch("root")};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_lacks(all, names[i]);
}

static void dies_of_one_board_keep_one_serial_number(void **state) {
    (void)state;
    for (unsigned node = 0; node < 4; node++) {
        amd_bare_card(node, MI250_ID, format("0000:c%u:00.0", node));
        write_file(amd_file(node, "serial_number"), "PCB05%u-1234\n", node / 2);
        write_file(amd_file(node, "unique_id"), "feedfacecafe000%u\n", node);
        write_file(amd_file(node, "gpu_busy_percent"), "5\n");
        if (node % 2 == 0)
            write_file(amd_file(node, "hwmon/hwmon0/power1_average"), "90000000\n");
    }
    assert_reads_the_same(scratch("root"));
    assert_string_equal(run("cat %s/card?/device/serial_number", scratch("tree/sys/class/drm")),
                        "000000-0001\n000000-0001\n000000-0002\n000000-0002\n");
    assert_string_equal(shown(scratch("tree"), "[.devices[].uuid | values] | unique | length"),
                        "4\n");
}

/* The slot's width is found through the links, in the folder above the card's. */
static void links_are_kept_and_stay_inside_the_tree(void **state) {
    (void)state;
    amd_sim_card(0);
    write_file(amd_file(1, "max_link_width"), "32\n");
    write_file(amd_file(1, "uevent"), "damaged");
    run("cd %s && port=devices/pci0000:00/0000:00:01.0 card=$port/0000:80:00.0 && mkdir -p $port "
        "bus/pci/drivers/amdgpu && "
        "mv class/drm/card1/device $card && rmdir class/drm/card1 && mkdir -p $card/drm/card1 && "
        "ln -s ../../../0000:80:00.0 $card/drm/card1/device && ln -s $PWD/$card/drm/card1 "
        "class/drm && "
        "ln -s ../../../../bus/pci/drivers/amdgpu $card/driver && echo 0x8086 >$port/vendor && "
        "echo 16 >$port/max_link_width",
        scratch("root/sys"));
    assert_reads_the_same(scratch("root"));
    run("rm -r %s && mv %s %s", scratch("root"), scratch("tree"), scratch("moved"));
    assert_string_equal(shown(scratch("moved"), ".devices[].readings[\"gauge-pcie_width_max\"]"),
                        "16\n");
}

static void real_cards_read_the_same(void **state) {
    (void)state;
    static const char *const cards[] = {"rx6900xt", "strixpoint", "vangogh", "rx9070", "vega56"};
    assert_reads_the_same(capture("amd/mi350x-vf"));
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        use_drm_capture(capture("amd/sysfs/%s", cards[i]));
        assert_reads_the_same(scratch("root"));
    }
}

static void what_a_library_said_is_called_missing(void **state) {
    (void)state;
    stand_ins_attach();
    const char *out =
        record(scratch("root"), format("nvidia --set CudaLibrary=/none --set Library=%s",
                                       absolute("build/sim/libnvidia-ml.so.1")));
    assert_contains(out, "the tree lacks what the vendor's library said");
}

static void failure_to_record_is_status_1(void **state) {
    (void)state;
    stand_ins_attach();
    assert_contains(record(scratch("root"), "amd"), "no amdgpu card");
    assert_int_equal(run_status, 1);

    amd_sim_card(0);
    write_file(scratch("tree/mine"), "x");
    assert_contains(record(scratch("root"), "amd"), "Directory not empty");
    assert_int_equal(run_status, 1);

    run("cd %s && rm -r tree && mv root/sys outside && ln -s ../outside root/sys", scratch("."));
    assert_contains(record(scratch("root"), "amd"), "leads out of --sysroot");
    assert_int_equal(run_status, 1);
}

static void serial_numbers_are_shown_but_not_recorded(void **state) {
    (void)state;
    static const char *const cards[][3] = {{"amd", "692411000000", "113-M3000100-102"},
                                           {"tenstorrent", "0000040331914000", "19.1.0.0"},
                                           {"neuron", "00000000c0ffee00", "null"}};
    amd_sim_card(0);
    tree_tenstorrent(0, "0000:01:00.0");
    tree_neuron(0, 31);
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        const char *backend = cards[i][0], *serial = cards[i][1], *firmware = cards[i][2];
        assert_contains(
            run("build/accel-probe %s --sysroot %s 2>&1 | tr -s ' '", backend, scratch("root")),
            format("\n serial %s\n", serial));
        run("rm -rf %s", scratch("tree"));
        assert_lacks(record(scratch("root"), backend), serial);
        assert_string_equal(try_run("grep -rl %s %s", serial, scratch("tree")), "");
        assert_string_equal(run("build/accel-probe %s --json --sysroot %s 2>/dev/null | "
                                "jq -r '.devices[] | (.serial | length), .firmware'",
                                backend, scratch("tree")),
                            format("%zu\n%s\n", strlen(serial), firmware));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(busy_host_reads_the_same_and_names_nobody),
        TEST(dies_of_one_board_keep_one_serial_number),
        TEST(links_are_kept_and_stay_inside_the_tree),
        TEST(real_cards_read_the_same),
        TEST(what_a_library_said_is_called_missing),
        TEST(failure_to_record_is_status_1),
        TEST(serial_numbers_are_shown_but_not_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
