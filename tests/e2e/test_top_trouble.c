/* What the dashboard and fleet show of trouble and of processes, and how options choose. */
#include "tests/support/top_tree.h"

static void set(const char *series, double value) {
    tree_series(series, (struct samples){.end = fresh_end(), .count = 240, .value = value});
}

static double an_xid_lately(int back) {
    return back == 150 ? 0.1 : 0;
}

static double narrowed_lately(int back) {
    return back < 150 ? 4 : 16;
}

static void give_xid(const char *device) {
    tree_series(format("%s/errors-xid", device),
                (struct samples){.end = fresh_end(), .count = 240, .at = an_xid_lately});
    set(format("%s/gauge-xid_last", device), 48);
}

static void narrow(const char *device) {
    tree_series(format("%s/gauge-pcie_width", device),
                (struct samples){.end = fresh_end(), .count = 240, .at = narrowed_lately});
    set(format("%s/bool-pcie_narrow", device), 1);
}

static void flags_show_at_every_size(void **state) {
    (void)state;
    for (int i = 0; i < 8; i++)
        tree_device("n1", format("nvidia%d", i), 0, fresh_end());
    set("n1/accel-nvidia0/count-ecc_uncorrected", 2);
    set("n1/accel-nvidia0/bool-throttle_thermal", 1);
    give_xid("n1/accel-nvidia1");
    set("n1/accel-nvidia2/count-links_down", 1);
    narrow("n1/accel-nvidia3");
    narrow("n1/accel-nvidia4");
    set("n1/accel-nvidia4/bool-pcie_narrow", 0);
    set("n1/accel-nvidia4/percent-utilization", 0);
    set("n1/accel-nvidia5/gauge-pcie_width", 8);
    static const int sizes[][2] = {{40, 12}, {60, 24}, {80, 24}, {80, 40}, {120, 20}, {200, 60}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char *frame = top(format("--width %d --height %d", sizes[i][0], sizes[i][1]));
        static const char *const flags[] = {"ECC errors", "Xid 48", "link down", "PCIe x4"};
        for (size_t j = 0; j < COUNT_OF(flags); j++)
            assert_contains(frame, flags[j]);
    }
    assert_contains(top("--width 120 --height 12"), "87%  ■■■■■■■■■·");
    assert_string_equal(
        top_query("", "[.hosts[0].devices[].flags]"),
        "[[\"ECC errors\",\"too hot\"],[\"Xid 48\"],[\"link down\"],[\"PCIe x4\"],[],[],[],[]]");
}

static void fleet_ranks_by_faults_and_counts_free_and_idle_devices(void **state) {
    (void)state;
    static const char *const hosts[] = {"a_fine", "b_narrow", "c_xid", "d_ecc"};
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        tree_device(hosts[i], "amd0", 0, fresh_end());
    tree_device("e_warned", "amd0", 3, fresh_end());
    set("a_fine/accel-amd0/bool-throttle_power", 1);
    set("a_fine/accel_backend-amd/gauge-state", NAN);
    narrow("b_narrow/accel-amd0");
    give_xid("c_xid/accel-amd0");
    set("d_ecc/accel-amd0/count-ecc_uncorrected", 1);
    for (int i = 1; i <= 3; i++) {
        tree_device("a_fine", format("amd%d", i), 0, fresh_end());
        set(format("a_fine/accel-amd%d/percent-utilization", i), 0);
        set(format("a_fine/accel-amd%d/count-processes", i), i == 2);
        set(format("a_fine/accel-amd%d/count-allocations", i), i == 3);
        set(format("a_fine/accel-amd%d/bool-idle", i), i > 1);
    }
    assert_string_equal(top_query("fleet", "[.hosts[].name]"),
                        "[\"e_warned\",\"d_ecc\",\"c_xid\",\"b_narrow\",\"a_fine\"]");
    assert_string_equal(
        top_query("fleet --host a_fine", "[.hosts[0].devices[] | [.free, .idle, .held_idle]]"),
        "[[false,false,false],[true,false,false],[false,true,true],[false,true,false]]");
    char *table = top("fleet --width 80");
    assert_contains(table, "amd0 PCIe x4\n");
    assert_contains(table, "amd0 Xid 48\n");
    assert_contains(table, "a_fine    ● ok       4/4     1     2   22%  56°C\n");
    assert_contains(table, "total                7/8     1     2   54%  56°C\n");
    assert_contains(top("fleet"), "160/640 GiB  3300 W");
    assert_contains(top("fleet --csv"), ",56,,0,0,1,amd0 ECC errors\n");
}

static void a_card_with_few_series_has_no_blanks(void **state) {
    (void)state;
    set("n1/accel-v3d0/gauge-state", 0);
    set("n1/accel-v3d0/frequency-core", 5e8);
    char *frame = top("");
    assert_contains(frame, "500 MHz");
    assert_contains(frame, "MHz┤");
    static const char *const blanks[] = {"-°C", "- W", "util -", "mem -"};
    for (size_t i = 0; i < COUNT_OF(blanks); i++)
        assert_lacks(frame, blanks[i]);
    assert_contains(top("--height 6"), "DEVICE  STATE    CLOCK");
}

static void a_card_without_a_load_charts_power_or_else_temperature(void **state) {
    (void)state;
    set("n1/accel-npu0/gauge-state", 0);
    assert_contains(top(""), "no series for this chart");
    assert_lacks(top(""), "┤");
    set("n1/accel-npu0/percent-memory_used", 25);
    set("n1/accel-npu0/power-limit", 150);
    set("n1/accel-npu0/temperature-core", 60);
    assert_contains(top(""), "°C┤ ── core ");
    set("n1/accel-npu0/power-draw", 80);
    assert_contains(top(""), " W┤ ── power  ╌╌ limit ");
    set("n1/accel-npu0/percent-utilization", (double)NAN);
    assert_contains(top(""), "util -");
    assert_contains(top(""), "100┤");
}

#define PROCESSES "[.hosts[0].processes[] | [.command, .job, .utilization]]"

static void a_write_cache_hides_no_running_process(void **state) {
    (void)state;
    tree_device("n1", "amd0", 0, fresh_end());
    tree_process("n1", "amd0-alice", "fresh", 1, 2, fresh_end());
    tree_process("n1", "amd0-bob", "cached", 2, 1, fresh_end() - 120);
    set("n1/accel-amd0/count-processes", 2);
    assert_string_equal(top_query("", PROCESSES), "[[\"fresh\",null,40],[\"cached\",null,40]]");
    set("n1/accel-amd0/count-processes", 1);
    assert_string_equal(top_query("", PROCESSES), "[[\"fresh\",null,40]]");
}

static void processes_have_their_jobs_and_true_names(void **state) {
    (void)state;
    tree_device("n1", "amd0", 0, fresh_end());
    tree_process("n1", "amd0-jo_ann_2004", "python3_12", 1, 3, fresh_end());
    tree_process("n1", "amd0-jo_ann", "_other", 2, 2, fresh_end());
    set("n1/accel_job-slurm_7/gauge-info-device-amd0", 1);
    set("n1/accel_job-slurm_7/gauge-info-user-jo_ann_2004", 1);
    assert_string_equal(top_query("--user jo.ann", PROCESSES), "[[\"python3_12\",\"slurm_7\",40]]");
    assert_string_equal(top_query("--user jo_ann", PROCESSES), "[[\"_other\",null,40]]");
    const char *start = format("host=n1 time=%lld device=amd0", (long long)fresh_end());
    write_file(scratch("accel-journal/n1/now.log"),
               "kind=state %s interval=10 state=0 end=1\n"
               "kind=process %s pid=1 user=jo_ann_2004 job=slurm_7 command=\"python3.12\" count=1 "
               "memory=3 end=1\n"
               "kind=process %s pid=2 user=jo_ann job=slurm_8 command=vllm count=1 memory=2 end=1\n"
               "kind=process %s pid=3 user=jo_ann job=_none command=top count=1 memory=1 end=1\n",
               start, start, start, start);
    assert_string_equal(
        top_query("", PROCESSES),
        "[[\"python3.12\",\"slurm_7\",40],[\"vllm\",\"slurm_8\",40],[\"top\",null,null]]");
    assert_string_equal(top_query("--job 8", "[.hosts[0].processes[].pid]"), "[2]");
    assert_contains(top(""), "slurm_8  vllm");
}

static void host_takes_short_names_lists_and_ranges(void **state) {
    (void)state;
    static const char *const hosts[] = {
        "n01.example.org", "n02.example.org", "n04", "n10", "n1", "n2"};
    static const char *const cases[][2] = {{"n01", "n01.example.org"},
                                           {"n04.example.org", "n04"},
                                           {"n1,n10", "n1 n10"},
                                           {"n1 --host n2", "n1 n2"},
                                           {"'n[12]'", "n1 n2"},
                                           {"'n[1-2]'", "n1 n2"},
                                           {"'n[0-0][1-2]'", "n01.example.org n02.example.org"},
                                           {"N10", "n10"},
                                           {"'n[01-02]'", "n01.example.org n02.example.org"},
                                           {"'n[01-02,04]'", "n01.example.org n02.example.org n04"},
                                           {"'n[04,10],n2'", "n04 n2 n10"},
                                           {"'n[2,10-10]'", "n2 n10"},
                                           {"'*.org'", "n01.example.org n02.example.org"}};
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        set(format("%s/accel-amd0/gauge-state", hosts[i]), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(
            top_query(format("fleet --host %s", cases[i][0]), "[.hosts[].name] | join(\" \")"),
            format("\"%s\"", cases[i][1]));
        assert_string_equal(top_errors(), "");
    }
    top("--host gpu7");
    assert_int_equal(run_status, 1);
    assert_contains(top_errors(), "no host matches gpu7; the hosts here are n01.example.org, n02");
}

static void no_option_is_silently_ignored(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"fleet --since 2h", "--since has no effect on fleet"},
        {"fleet --user bob", "--user has no effect on fleet"},
        {"chart --user bob", "--user has no effect on chart"},
        {"chart --job 1", "--job has no effect on chart"},
        {"chart --by user", "--by has no effect on chart"},
        {"events --height 9", "--height has no effect on events"},
        {"check --json", "--json has no effect on check"},
        {"--json --since 2h", "--since has no effect with --json"},
        {"fleet --csv --title x", "--title has no effect with"},
        {"--user a --user b", "only the last --user counts"}};
    tree_device("n1", "amd0", 0, fresh_end());
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        top(cases[i][0]);
        assert_int_equal(run_status, 0);
        assert_contains(top_errors(), cases[i][1]);
    }
}

static void a_hundred_bad_files_are_one_message(void **state) {
    (void)state;
    set("n1/accel_backend-nvidia/gauge-state", NAN);
    for (int i = 0; i < 100; i++)
        write_file(scratch("rrd/n1/accel-nvidia%d/gauge-state.rrd", i), "<html>");
    top("");
    assert_contains(top_errors(), "gauge-state.rrd and 99 more like it: it is not an RRD file\n");
    assert_int_equal(occurrences(top_errors(), "skipped"), 1);
    assert_lacks(top_errors(), "unknown");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(flags_show_at_every_size),
                                       TEST(fleet_ranks_by_faults_and_counts_free_and_idle_devices),
                                       TEST(a_card_with_few_series_has_no_blanks),
                                       TEST(a_card_without_a_load_charts_power_or_else_temperature),
                                       TEST(a_write_cache_hides_no_running_process),
                                       TEST(processes_have_their_jobs_and_true_names),
                                       TEST(host_takes_short_names_lists_and_ranges),
                                       TEST(no_option_is_silently_ignored),
                                       TEST(a_hundred_bad_files_are_one_message)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
