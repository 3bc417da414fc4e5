/* The dashboard printed once: as text, JSON and CSV, and on bad input. */
#include "cli/model/snapshot/load.h"
#include "cli/views/dashboard/screen.h"
#include "tests/support/top_tree.h"

#include <sys/stat.h>

static void assert_printable(const char *text) {
    for (; *text; text++)
        assert_true(*text == '\n' || (*text >= ' ' && *text <= '~'));
}

static void card_shows_every_reading(void **state) {
    (void)state;
    tree_device("n1", "ascend4_0", 3, fresh_end());
    static const char *const loads[] = {"memory_bandwidth", "engine_ai_cpu", "engine_ctrl_cpu"};
    for (size_t i = 0; i < COUNT_OF(loads); i++)
        tree_series(format("n1/accel-ascend4_0/percent-%s", loads[i]),
                    (struct samples){.end = fresh_end(), .value = 11.0 + (double)i});
    tree_process("n1", "ascend4_0-jo-ann", "python3", 4242, 1, fresh_end());
    char *frame = top("--title 'SIMULATED devices'");
    static const char *const parts[] = {"[SIMULATED devices] n1",
                                        "ascend4_0 Model X1",
                                        "● warning",
                                        "1980 MHz",
                                        "56°C",
                                        "412/700 W",
                                        "util 87%",
                                        "mem 25%",
                                        "bw 11%",
                                        "AI CPU 12%",
                                        "ctrl CPU 13%",
                                        "■·",
                                        "20.0/80.0 GiB",
                                        "100┤",
                                        "ascend4_0  4242  jo-ann  python3  1.0 GiB   40%  200 W"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains(frame, parts[i]);
    assert_lacks(frame, "\033");
    assert_string_equal(top_errors(), "");
}

static void json_and_csv_hold_plain_numbers(void **state) {
    (void)state;
    tree_device("n1", "nvidia0", 0, fresh_end());
    tree_series("n1/accel-nvidia0/temperature-core",
                (struct samples){.end = fresh_end(), .value = UNKNOWN});
    tree_series("n1/accel_part-nvidia0_mig3/memory-used",
                (struct samples){.end = fresh_end(), .value = 5});
    tree_process("n1", "nvidia0-alice", "python3", 4242, 1, fresh_end());
    tree_process("n1", "nvidia0-bob", "vllm", 7, 1, fresh_end());
    assert_string_equal(top_query("",
                                  ".hosts[0].devices[] | [.name, .state, .stale, .info.model, "
                                  ".values[\"power-draw\", \"temperature-core\"], .parts[].name]"),
                        "[\"nvidia0\",\"ok\",false,\"Model_X1\",412.5,null,\"nvidia0_mig3\"]");
    assert_string_equal(
        top_query("--user alice", ".hosts[0].processes"),
        "[{\"device\":\"nvidia0\",\"pid\":4242,\"user\":\"alice\",\"command\":\"python3\","
        "\"count\":1,\"memory\":1073741824,\"utilization\":40,\"power\":200,\"job\":null}]");
    assert_contains(top("--csv"), "\nn1,nvidia0,ok,0,0,Model_X1,,,,,87,");
    assert_contains(top(""), "-°C");
}

static void old_data_is_marked_with_its_age(void **state) {
    (void)state;
    tree_device("n1", "nvidia0", 0, fresh_end() - 12 * 3600L);
    assert_contains(top(""), "ok 12h ago");
    assert_contains(top(""), "Data is 12h old: collectd has stopped, or a cache delays it");
    assert_string_equal(top_query("", ".hosts[0].devices[0] | .stale and .age >= 43200"), "true");
}

static void what_stopped_is_not_shown_as_current(void **state) {
    (void)state;
    tree_device("n1", "nvidia0", 0, fresh_end() - 10);
    tree_series("n1/accel-nvidia0/gauge-state", (struct samples){.end = fresh_end(), .value = 6});
    tree_device("n1", "nvidia1", 0, fresh_end());
    tree_series("n1/accel-nvidia1/gauge-info-model-Old",
                (struct samples){.end = LONG_AGO, .value = 1});
    tree_process("n1", "nvidia1-alice", "gone", 1, 1, fresh_end() - 100);
    assert_string_equal(top_query("", ".hosts[0] | [(.devices[] | .state, .info.model, "
                                      ".values[\"power-draw\"]), .processes]"),
                        "[\"lost\",\"Model_X1\",null,\"ok\",\"Model_X1\",412.5,[]]");
}

static double failed_lately(int back) {
    return back < 30 ? 4 : 0;
}

static void until_shows_the_past(void **state) {
    (void)state;
    tree_device("n1", "nvidia0", 0, LONG_AGO);
    tree_series("n1/accel-nvidia0/gauge-state",
                (struct samples){.end = LONG_AGO + 5, .at = failed_lately});
    const char *filter = ".hosts[0].devices[0] | [.state, .stale]";
    assert_string_equal(top_query("--until '2023-11-14 21:53'", filter), "[\"ok\",false]");
    assert_string_equal(top_query("--until '2023-11-14 21:58'", filter), "[\"critical\",false]");
    /* This row is the mean of 0 and 4, which would read as paused. */
    assert_string_equal(top_query("--until '2023-11-14 21:55:10'", filter), "[\"unknown\",false]");
    assert_contains(top("--until '2023-11-14 21:58'"), "HISTORY  2023-11-14 21:58:00");
    top("--until 2023-11-01");
    assert_int_equal(run_status, 1);
}

static void held_but_idle_device_stands_out(void **state) {
    (void)state;
    for (int i = 0; i < 3; i++) {
        tree_device("n1", format("amd%d", i), 0, fresh_end());
        tree_series(format("n1/accel-amd%d/percent-utilization", i),
                    (struct samples){.end = fresh_end()});
    }
    tree_process("n1", "amd1-alice", "jupyter", 7, 1, fresh_end());
    tree_process("n1", "amd2-bob", "ffmpeg", 8, 1, fresh_end());
    tree_series("n1/accel-amd1/bool-idle", (struct samples){.end = fresh_end(), .value = 1});
    assert_string_equal(top_query("", "[.hosts[0].devices[].held_idle]"), "[false,true,false]");
    assert_contains(top(""), "ok, held idle");
}

static void command_line_is_shown_only_for_the_same_process_here(void **state) {
    (void)state;
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    pid_t pid = start("exec sleep 987 654");
    WAIT_UNTIL(strcmp(read_file(format("/proc/%d/cmdline", pid)), "sleep") == 0);
    const char *hosts[] = {"0-elsewhere", host};
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        tree_device(hosts[i], "amd0", 0, fresh_end());
        tree_process(hosts[i], "amd0-alice", "sleep", pid, 1, fresh_end());
        tree_process(hosts[i], "amd0-bob", "python3", pid, 1, fresh_end());
    }
    WAIT_UNTIL(occurrences(top(""), "sleep 987 654") == 1);
    assert_lacks(top("--host '0-*'"), "987 654");
}

/* In a mount namespace, a FIFO that nobody writes to takes the place of cmdline. */
static void a_command_line_that_blocks_is_left_out(void **state) {
    (void)state;
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    pid_t pid = start("exec sleep 987");
    WAIT_UNTIL(strcmp(read_file(format("/proc/%d/cmdline", pid)), "sleep") == 0);
    tree_device(host, "amd0", 0, fresh_end());
    tree_process(host, "amd0-alice", "sleep", pid, 1, fresh_end());
    tree_write();
    const char *blocked = format("mkfifo %s && unshare -m sh -c 'mount --bind %s /proc/%d/cmdline",
                                 scratch("fifo"), scratch("fifo"), pid);
    try_run("%s'; mounted=$?; rm %s; exit $mounted", blocked, scratch("fifo"));
    if (run_status) {
        print_message("Skipped: this user may not mount.\n");
        skip();
    }
    const char *frame = run("%s && timeout 30 " TOP " --dir %s'", blocked, scratch("rrd"));
    assert_contains(frame, "sleep");
    assert_lacks(frame, "sleep 987");
}

static void bad_files_are_named_once_and_skipped(void **state) {
    (void)state;
    tree_device("n1", "nvidia0", 0, fresh_end());
    tree_write();
    char *folder = scratch("rrd/n1/accel-nvidia0");
    REQUIRE(truncate(format("%s/percent-utilization.rrd", folder), 100000) == 0);
    REQUIRE(mkfifo(format("%s/memory-free.rrd", folder), 0600) == 0);
    write_file(format("%s/power-limit.rrd", folder), "<html>");
    run("printf 12345678 | dd of=%s/frequency-core.rrd bs=1 seek=16 conv=notrunc status=none",
        folder);
    assert_contains(top(""), "- MHz     56°C  412 W      util -");
    assert_int_equal(run_status, 0);
    assert_contains(top_errors(), "percent-utilization.rrd: it is truncated");
    assert_contains(top_errors(), "memory-free.rrd: it is not a regular file");
    assert_contains(top_errors(), "power-limit.rrd: it is not an RRD file");
    assert_contains(top_errors(), "frequency-core.rrd: it was written on another architecture");
    assert_int_equal(occurrences(top_errors(), "\n"), 4);
}

static void odd_file_names_reach_no_output_raw(void **state) {
    (void)state;
    static const char *const odd = "=1+1,\"\\\033[2J\n\xff\xc2\x9b";
    tree_device("h", "d", 0, fresh_end());
    tree_process("h", "d-u", "c", 1, 1, fresh_end());
    tree_series("h/accel_user-u/derive-energy_mj",
                (struct samples){.end = fresh_end(), .value = 1});
    tree_write();
    write_file(scratch("rrd/h/accel-d/gauge-counter-%s.rrd", odd), "junk");
    const char *moves[][2] = {{"h/accel-d", format("h/accel-%s", odd)},
                              {"h/accel_proc-d-u", format("h/accel_proc-%s-%s", odd, odd)},
                              {"h/accel_user-u", format("h/accel_user-%s", odd)},
                              {"h", odd}};
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        REQUIRE(rename(scratch("rrd/%s", moves[i][0]), scratch("rrd/%s", moves[i][1])) == 0);
    static const char *const views[] = {"", "chart", "usage", "fleet"};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        char *text = top(format("%s --ascii", views[i]));
        bool is_owner = strcmp(views[i], "usage") == 0;
        assert_contains(text,
                        is_owner ? "=1+1,\"\\\\x1b[2J\\x0a\\xff\\u009b" : "=1+1,\"\\?[2J????");
        assert_printable(text);
        assert_printable(top_errors());
        assert_string_equal(top_query(views[i], "[.. | strings | startswith(\"=1+1\")] | any"),
                            "true");
        char *csv = top(format("%s --csv", views[i]));
        assert_printable(csv);
        assert_int_equal(occurrences(csv, "\"'=1+1,\"\""), occurrences(csv, "=1+1"));
    }
}

static void other_locales_get_ascii(void **state) {
    (void)state;
    tree_device("n1", "nvidia0", 0, fresh_end());
    tree_write();
    char *frame = run("LC_ALL=C " TOP " --dir %s", scratch("rrd/n1"));
    assert_printable(frame);
    assert_contains(frame, "56C");
}

static void no_data_and_wrong_usage_say_why(void **state) {
    (void)state;
    assert_string_equal(top("--json"), "");
    assert_int_equal(run_status, 1);
    assert_contains(top_errors(), "run accel-probe doctor as root. Elsewhere, give --journal");
    run("mkdir %s", scratch("gathered"));
    top(format("usage --journal %s", scratch("gathered")));
    assert_int_equal(run_status, 1);
    assert_contains(top_errors(), format("or HOST/now.log in %s\n", scratch("gathered")));
    tree_series("n1/accel_backend-nvidia/gauge-state",
                (struct samples){.end = fresh_end(), .value = 4});
    top("");
    assert_int_equal(run_status, 1);
    assert_contains(top_errors(), "backend nvidia is critical");
    static const char *const mistakes[][2] = {{"--since 5", "5: not a time"},
                                              {"--since 1h --until 2h", "earlier than --until"},
                                              {"usage --by week", "model or day"},
                                              {"--json --csv", "exclude each other"},
                                              {"--width 3", "from 20"},
                                              {"charts", "the views are"},
                                              {"--colour", "--colour: no such option"},
                                              {"--host", "needs a value"}};
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        top(mistakes[i][0]);
        assert_int_equal(run_status, 2);
        assert_contains(top_errors(), mistakes[i][1]);
    }
}

static void every_device_is_on_screen_from_80x24_up(void **state) {
    (void)state;
    for (int i = 0; i < 16; i++)
        tree_device("n1", format("amd%d", i), 0, LONG_AGO);
    tree_process("n1", "amd0-alice", "python3", 1, 1, LONG_AGO);
    tree_write();
    struct tree tree;
    struct snapshot host;
    REQUIRE(tree_open(&tree, (struct tree_request){.dir = scratch("rrd")}));
    snapshot_load(&host, &tree, tree.hosts.items, (struct snapshot_scope){0});
    for (uint64_t seed = 1, trial = 0; trial < 300; trial++) {
        bool tiny = trial % 3 == 0;
        int width = (tiny ? 1 : 80) + (int)random_below(&seed, tiny ? 80 : 200);
        int height = (tiny ? 1 : 24) + (int)random_below(&seed, tiny ? 24 : 50);
        host.device_count = 1 + random_below(&seed, 16);
        struct frame frame = frame_new(&tree, &(struct arguments){.live = true}, &host);
        frame.enlarged = tiny && trial % 2;
        struct grid grid = screen_draw(&frame, width, height);
        size_t dots = 0, cards = 0;
        for (int i = 0; i < width * height; i++) {
            dots += grid.cells[i].glyph == u'●';
            cards += grid.cells[i].glyph == u'╯';
        }
        dots -= cards == 1 && host.device_count > 1; /* the picked one's card, under the rows */
        if (!tiny && dots != host.device_count)
            fail_msg("%dx%d shows %zu of %zu devices", width, height, dots, host.device_count);
        grid_free(&grid);
    }
    host.device_count = 16;
    snapshot_free(&host);
    tree_close(&tree);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(card_shows_every_reading),
                                       TEST(json_and_csv_hold_plain_numbers),
                                       TEST(old_data_is_marked_with_its_age),
                                       TEST(what_stopped_is_not_shown_as_current),
                                       TEST(until_shows_the_past),
                                       TEST(held_but_idle_device_stands_out),
                                       TEST(command_line_is_shown_only_for_the_same_process_here),
                                       TEST(a_command_line_that_blocks_is_left_out),
                                       TEST(bad_files_are_named_once_and_skipped),
                                       TEST(odd_file_names_reach_no_output_raw),
                                       TEST(other_locales_get_ascii),
                                       TEST(no_data_and_wrong_usage_say_why),
                                       TEST(every_device_is_on_screen_from_80x24_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
