/* Who is on an AMD card, by DRM fdinfo and KFD. */
#include "tests/support/amd_tree.h"
#include "tests/support/fake_proc.h"

#include <glob.h>

#define GIB 0x1p30

static char *kfd_file(const char *name) {
    return scratch("root/sys/class/kfd/kfd/%s", name);
}

static void set_vram(uint32_t pid, unsigned gpu_id, double bytes) {
    write_file(kfd_file(format("proc/%u/vram_%u", pid, gpu_id)), "%.0f\n", bytes);
}

static void open_card(uint32_t pid, unsigned index, const char *lines) {
    const char *node = format("renderD%u", 128 + index), *bus = format("0000:8%u:00.0", index);
    fake_drm_node(node, bus);
    fake_drm_client(pid, 3 + index, (struct fake_client){node, "amdgpu", bus, pid}, "%s", lines);
}

static const struct process *only_process(const struct sample *sample) {
    assert_reading(sample, PROCESSES, 1);
    REQUIRE(sample->process_count == 1);
    return sample->processes;
}

static void rocm_process_counts_once_with_its_owner_and_without_a_load(void **state) {
    (void)state;
    amd_sim_card(0);
    fake_user(1000, "alice");
    fake_process(10, 1000, "python3", "/system.slice/slurmstepd.scope/job_7");
    open_card(10, 0, "drm-memory-vram:\t1048576 KiB\ndrm-engine-dma:\t5 ns\n");
    set_vram(10, 1000, 2 * GIB);
    amd_first_read();
    const struct sample *sample = probe_sample(0);
    const struct process *process = only_process(sample);
    assert_near(process->memory, 2 * GIB, 0);
    assert_near(process->utilization, NAN, 0);
    assert_string_equal(process->user, "alice");
    assert_string_equal(process->job, "slurm_7");
    assert_status(sample, ENGINE_COPY, UNSUPPORTED);
}

static void rocm_process_is_only_on_the_cards_that_it_uses(void **state) {
    (void)state;
    fake_process(10, 1000, "python3", NULL);
    for (unsigned index = 0; index < 4; index++) {
        amd_sim_card(index);
        open_card(10, index, index == 2 ? "drm-engine-dec:\t5 ns\n" : "drm-memory-vram:\t76 KiB\n");
        set_vram(10, 1000 + index, index == 0 ? GIB : 0);
    }
    write_file(kfd_file("proc/10/queues/0/gpuid"), "1001");
    assert_near(only_process(amd_first_read())->memory, GIB, 0);
    assert_near(only_process(probe_sample(1))->memory, 76 << 10, 0);
    assert_near(only_process(probe_sample(2))->utilization, 0, 0);
    assert_reading(probe_sample(3), PROCESSES, 0);
}

static void client_that_never_worked_has_no_load_rather_than_no_figure(void **state) {
    (void)state;
    amd_sim_card(0);
    fake_process(10, 0, "logind", NULL);
    open_card(10, 0, "\n");
    amd_first_read();
    assert_near(only_process(probe_sample(0))->utilization, 0, 0);
}

static void processes_of_the_stand_in_come_and_go_also_on_a_sleeping_card(void **state) {
    (void)state;
    struct sim_card card = {.load = 0.5, .kfd = "10,11"};
    REQUIRE(sim_card_write(scratch("root"), &card));
    write_file(amd_file(1, "power/runtime_status"), "suspended\n");
    assert_reading(amd_first_read(), PROCESSES, 2);
    card.kfd = "11";
    REQUIRE(sim_card_write(scratch("root"), &card));
    const struct process *process = only_process(probe_sample(0));
    assert_true(process->pid == 11 && !process->identified);
    assert_near(process->memory, 80 * GIB, 0);
}

static void damaged_kfd_files_never_make_a_card_look_idle(void **state) {
    (void)state;
    static const char *const files[] = {"topology/nodes/1/gpu_id", "topology/nodes/1/properties",
                                        "proc/10/queues/0/gpuid"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        amd_sim_card(0);
        set_vram(10, 1000, GIB);
        write_file(kfd_file(files[i]), "location_id 3");
        assert_status(amd_first_read(), PROCESSES, FAILED);
        assert_reading(probe_sample(0), POWER, 400);
    }
    write_file(kfd_file("proc/10/queues/0/gpuid"), "1000");
    write_file(kfd_file("proc/10/vram_1000"), "18446744073709547520\n");
    assert_near(only_process(probe_sample(0))->memory, NAN, 0);
}

static void topology_is_read_only_for_a_new_gpu_id_and_sdma_never(void **state) {
    (void)state;
    amd_sim_card(0);
    set_vram(10, 1000, GIB);
    write_file(kfd_file("proc/10/sdma_1000"), "0\n");
    amd_first_read();
    int watch = watch_files(kfd_file("{proc/10,topology/nodes/1}"));
    probe_read();
    assert_string_equal(files_opened(watch), "vram_1000\n");

    write_file(kfd_file("topology/nodes/1/gpu_id"), "77\n");
    REQUIRE(rename(kfd_file("proc/10/vram_1000"), kfd_file("proc/10/vram_77")) == 0);
    assert_near(only_process(probe_sample(0))->memory, GIB, 0);

    settings.groups &= ~GROUP_BIT(GROUP_PROCESSES);
    watch = watch_files(kfd_file("{proc/10,topology/nodes/1}"));
    assert_int_equal(amd_first_read()->process_count, 0);
    assert_string_equal(files_opened(watch), "");
}

static void virtual_function_is_not_taken_for_a_partition(void **state) {
    (void)state;
    amd_bare_card(0, MI300X_ID, "0002:05:02.0");
    amd_bare_card(1, MI300X_ID, "0002:05:02.1");
    write_file(kfd_file("topology/nodes/1/gpu_id"), "9\n");
    write_file(kfd_file("topology/nodes/1/properties"), "location_id %d\ndomain 2\n", 0x511);
    set_vram(10, 9, GIB);
    assert_reading(amd_first_read(), PROCESSES, 0);
    assert_reading(probe_sample(1), PROCESSES, 1);
}

/* Starts one process with a GiB on each GPU node. Two of the captures lack their gpu_id files. */
static void fill_real_topology(const char *name) {
    glob_t nodes;
    run("rm -rf %s; mkdir -p %s && cp -r --no-preserve=mode %s %s", kfd_file(""), kfd_file(""),
        capture("amd/kfd/%s/topology", name), kfd_file(""));
    REQUIRE(glob(kfd_file("topology/nodes/*"), 0, NULL, &nodes) == 0);
    for (size_t i = 0; i < nodes.gl_pathc; i++) {
        const char *id = format("%s/gpu_id", nodes.gl_pathv[i]);
        if (strstr(read_file(format("%s/properties", nodes.gl_pathv[i])), "\nsimd_count 0\n"))
            continue;
        if (!*read_file(id))
            write_file(id, "%zu\n", 100 + i);
        set_vram(10, (unsigned)strtoul(read_file(id), NULL, 10), GIB);
    }
    globfree(&nodes);
}

static void real_topologies_put_each_partition_on_its_card(void **state) {
    (void)state;
    static const struct {
        const char *name;
        unsigned buses[8];            /* with the domain above them */
        unsigned partitions, missing; /* the last card lacks that many */
    } hosts[] = {
        {"phoenix", {0x64}, 1, 0},
        {"strixpoint", {0xc1}, 1, 0},
        {"mi210", {0x03, 0x26, 0x43, 0x63, 0x83, 0xa3, 0xc3, 0xe3}, 1, 0},
        {"mi300x-cpx", {0x05, 0x27, 0x47, 0x65, 0x85, 0xa7, 0xc7, 0xe5}, 8, 1},
        {"mi308-cpx", {0x0a, 0x80, 0xa4, 0xc8, 0x10b, 0x181, 0x1a5, 0x1c9}, 4, 0},
    };
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        unsigned count = 0;
        for (; count < 8 && hosts[i].buses[count]; count++)
            amd_bare_card(
                count, MI300X_ID,
                format("%04x:%02x:00.0", hosts[i].buses[count] >> 8, hosts[i].buses[count] & 0xff));
        fill_real_topology(hosts[i].name);
        probe_open(VENDOR_amd, "");
        const struct answer *answer = probe_read();
        REQUIRE(answer->count == count);
        for (unsigned card = 0; card < count; card++)
            assert_near(only_process(&answer->samples[card])->memory / GIB,
                        hosts[i].partitions - (card == count - 1 ? hosts[i].missing : 0), 0);
    }
}

static void real_fdinfo_gives_a_process_on_its_own_card(void **state) {
    (void)state;
    static const char *const names[] = {"amdgpu-gfx", "amdgpu-compute"};
    amd_bare_card(0, NAVI21_ID, "0000:08:00.0");
    amd_bare_card(1, MI250_ID, "0000:83:00.0");
    for (unsigned i = 0; i < COUNT_OF(names); i++) {
        fake_process(10 + i, 1000, "job", NULL);
        fake_descriptor(10 + i, 3, format("/dev/dri/renderD%u", 128 + i));
        write_file(scratch("root/proc/%u/fdinfo/3", 10 + i), "%s",
                   read_file(capture("amd/fdinfo/%s.txt", names[i])));
    }
    assert_near(only_process(amd_first_read())->memory, 2068 << 10, 0);
    assert_near(only_process(probe_sample(1))->memory, 76 << 10, 0);
    set_vram(11, 1000, 0); /* so ROCm has merely opened that card */
    assert_reading(probe_sample(1), PROCESSES, 0);
}

static void the_counters_probe_is_no_process_but_a_users_namesake_is(void **state) {
    (void)state;
    amd_sim_card(0);
    fake_process(10, 0, "accel-probe", NULL);
    fake_process(11, getuid(), "accel-probe", NULL);
    open_card(10, 0, "drm-memory-vram:\t76 KiB\n");
    set_vram(10, 1000, GIB);
    write_file(kfd_file("proc/11/queues/0/gpuid"), "1000");
    assert_reading(amd_first_read(), PROCESSES, 0);
    fake_process(12, getuid() + 1, "accel-probe", NULL);
    set_vram(12, 1000, GIB);
    assert_int_equal(only_process(probe_sample(0))->pid, 12);
}

static void processes_go_by_address_whatever_the_nodes_are_numbered(void **state) {
    (void)state;
    for (unsigned i = 0; i < 3; i++) {
        const char *bus = format("0000:0%u:00.0", 1 + i);
        const char *render = format("renderD%u", 128 + (i + 2) % 3);
        amd_bare_card((i + 1) % 3, MI300X_ID, bus);
        fake_drm_node(render, bus);
        fake_process(10 + i, 1000, "job", NULL);
        fake_drm_client(10 + i, 3, (struct fake_client){render, "amdgpu", bus, i}, "%s", "");
        write_file(kfd_file(format("topology/nodes/%u/gpu_id", 2 - i)), "%u\n", 9 - i);
        write_file(kfd_file(format("topology/nodes/%u/properties", 2 - i)), "location_id %u\n",
                   (1 + i) << 8);
        set_vram(20 + i, 9 - i, GIB);
    }
    const struct sample *cards = amd_first_read();
    for (unsigned i = 0; i < 3; i++) {
        REQUIRE(cards[i].process_count == 2);
        assert_int_equal(cards[i].processes[0].pid, 10 + i);
        assert_int_equal(cards[i].processes[1].pid, 20 + i);
    }
}

static void the_further_contexts_of_a_process_count_with_it(void **state) {
    (void)state;
    amd_sim_card(0);
    amd_sim_card(1);
    set_vram(10, 1000, 0);
    write_file(kfd_file("proc/10/context_0/vram_1000"), "%.0f\n", 64 * GIB);
    write_file(kfd_file("proc/10/context_1/vram_1000"), "%.0f\n", GIB);
    write_file(kfd_file("proc/10/context_1/queues/0/gpuid"), "1001");
    assert_near(only_process(amd_first_read())->memory, 65 * GIB, 0);
    assert_near(only_process(probe_sample(1))->memory, 0, 0);
}

/* The KFD nodes of a card at 0000:80:00.0, with 32 GiB each. */
static void write_partitions(unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        const char *node = kfd_file(format("topology/nodes/%u", i + 1));
        write_file(format("%s/gpu_id", node), "%u\n", 1000 + i);
        write_file(format("%s/properties", node), "location_id %u\n", 0x8000 + i);
        write_file(format("%s/mem_banks/0/properties", node), "heap_type 1\nsize_in_bytes %.0f\n",
                   32 * GIB);
    }
}

static void an_mi300a_has_the_memory_that_kfd_accounts_for(void **state) {
    (void)state;
    amd_bare_card(1, MI300A_ID, "0000:80:00.0");
    write_file(amd_file(1, "mem_info_vram_used"), "0\n");
    write_file(amd_file(1, "mem_info_vram_total"), "0\n");
    write_partitions(3);
    set_vram(10, 1000, 30 * GIB);
    set_vram(11, 1002, 4 * GIB);
    const struct sample *sample = amd_first_read();
    assert_true(sample->shares_memory);
    assert_reading(sample, MEMORY_USED, 34 * GIB);
    assert_reading(sample, MEMORY_TOTAL, 96 * GIB);
    settings.groups &= ~GROUP_BIT(GROUP_PROCESSES);
    assert_reading(amd_first_read(), MEMORY_USED, 34 * GIB);
    assert_int_equal(probe_sample(0)->process_count, 0);
    set_vram(12, 77, GIB);
    assert_status(probe_sample(0), MEMORY_USED, FAILED);
}

/* A table of four dies, of which die N has been busy for 10 N percent of the ticks. */
static void write_die_loads(unsigned content, size_t partitions, size_t ticks) {
    struct amd_table table = amd_table(1, content, content == 9 ? 8 : 3872);
    if (content == 9) {
        amd_table_add(&table, 9, 4, 1, ticks);
        amd_table_add(&table, 33, 2, 4, 2000);
        amd_table_add(&table, 43, 6, 4, 0);
    } else
        amd_table_put(&table, 40, 4, ticks);
    for (size_t die = 0, each = 4 / partitions; die < 4; die++)
        if (content == 9)
            amd_table_put(&table, table.size - 32 + 8 * die, 8, 10 * die * ticks);
        else {
            amd_table_put(&table, 296 + 2 * die, 2, 2000);
            amd_table_put(&table, 464 + 440 * (die / each) + 8 * (die % each), 8, 10 * die * ticks);
        }
    amd_table_write(1, &table);
}

static void each_partition_is_a_part_with_its_own_load(void **state) {
    (void)state;
    amd_bare_card(1, MI300X_ID, "0000:80:00.0");
    write_file(amd_file(1, "current_memory_partition"), "NPS1\n");
    for (unsigned content = 8; content <= 9; content++)
        for (size_t count = 2; count <= 4; count += 2) {
            write_file(amd_file(1, "current_compute_partition"), count == 2 ? "DPX\n" : "CPX\n");
            write_die_loads(content, count, 1000);
            amd_first_read();
            write_die_loads(content, count, 3000);
            const struct sample *card = probe_sample(0);
            REQUIRE(card->part_count == count);
            const struct sample *part = &card->parts[1];
            assert_string_equal(part->part, "xcp1");
            assert_string_equal(part->info[INFO_PROFILE], count == 2 ? "dpx_nps1" : "cpx_nps1");
            assert_near(part->share, 1.0 / (double)count, 1e-6);
            assert_reading(part, UTILIZATION, count == 2 ? 25 : 10);
        }
    write_file(amd_file(1, "current_compute_partition"), "SPX\n");
    assert_int_equal(probe_sample(0)->part_count, 0);
}

static void a_job_on_a_partition_holds_only_that(void **state) {
    (void)state;
    amd_bare_card(1, MI300X_ID, "0000:80:00.0");
    write_file(amd_file(1, "current_compute_partition"), "QPX\n");
    write_partitions(4);
    fake_process(10, 1000, "python3", NULL);
    open_card(10, 0, "drm-memory-vram:\t76 KiB\n");
    set_vram(10, 1000, 0);
    set_vram(10, 1002, GIB);
    const struct sample *card = amd_first_read();
    assert_int_equal(only_process(card)->part, 2);
    assert_near(only_process(card)->memory, GIB, 0);
    assert_reading(&card->parts[0], PROCESSES, 0);
    assert_reading(&card->parts[2], PROCESSES, 1);
    set_vram(10, 1003, GIB);
    card = probe_sample(0);
    assert_reading(card, PROCESSES, 1);
    assert_reading(&card->parts[3], PROCESSES, 1);
}

static void too_many_rocm_processes_are_refused_before_any_is_read(void **state) {
    (void)state;
    amd_sim_card(0);
    set_vram(1, 1000, GIB);
    run("cd %s && seq 2 8193 | xargs mkdir", kfd_file("proc"));
    int watch = watch_files(kfd_file("proc/1"));
    probe_open(VENDOR_amd, "");
    const struct answer *answer = probe_read();
    assert_string_equal(files_opened(watch), "");
    assert_status(answer->samples, PROCESSES, FAILED);
    assert_reading(answer->samples, POWER, 400);
    assert_contains(answer->notices.bytes, "more than 8192 ROCm processes");
    REQUIRE(rmdir(kfd_file("proc/8193")) == 0);
    assert_near(only_process(probe_sample(0))->memory, GIB, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(rocm_process_counts_once_with_its_owner_and_without_a_load),
        TEST(rocm_process_is_only_on_the_cards_that_it_uses),
        TEST(client_that_never_worked_has_no_load_rather_than_no_figure),
        TEST(processes_of_the_stand_in_come_and_go_also_on_a_sleeping_card),
        TEST(damaged_kfd_files_never_make_a_card_look_idle),
        TEST(topology_is_read_only_for_a_new_gpu_id_and_sdma_never),
        TEST(virtual_function_is_not_taken_for_a_partition),
        TEST(real_topologies_put_each_partition_on_its_card),
        TEST(real_fdinfo_gives_a_process_on_its_own_card),
        TEST(the_counters_probe_is_no_process_but_a_users_namesake_is),
        TEST(processes_go_by_address_whatever_the_nodes_are_numbered),
        TEST(the_further_contexts_of_a_process_count_with_it),
        TEST(an_mi300a_has_the_memory_that_kfd_accounts_for),
        TEST(each_partition_is_a_part_with_its_own_load),
        TEST(a_job_on_a_partition_holds_only_that),
        TEST(too_many_rocm_processes_are_refused_before_any_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
