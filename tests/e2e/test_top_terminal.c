/* The live dashboard, in a tmux of the test's own. */
#include "tests/support/top_tree.h"

#include <signal.h>

static char *tmux(const char *command) {
    return try_run("LC_ALL=C.UTF-8 tmux -N -u -S %s %s 2>&1", scratch("tmux"), command);
}

static char *screen(void) {
    char *text = tmux("capture-pane -p");
    write_file(scratch("log"), "%s", text); /* shown if a wait fails */
    return text;
}

#define WAIT_FOR(text) WAIT_UNTIL(strstr(screen(), text))

static void press(const char *keys) {
    assert_string_equal(tmux(format("send-keys %s", keys)), "");
}

/* When accel-top ends, the pane says how, and whether the terminal's modes are as before. */
static void open_dashboard(int width, int height, const char *environment) {
    tree_write();
    write_file(scratch("pane"),
               "ulimit -c 0; before=$(stty -g); trap : INT\n"
               "%s sh -c 'echo $$ >%s; exec " TOP " --dir %s'\n"
               "status=$?; [ \"$before\" = \"$(stty -g)\" ] && echo \"restored after $status\"\n"
               "read -r line\n",
               environment, scratch("pid"), scratch("rrd"));
    write_file(scratch("tmux.conf"),
               "set -g status off\nset -g default-terminal screen-256color\n");
    start("exec env -u NO_COLOR LC_ALL=C.UTF-8 tmux -D -u -S %s -f %s </dev/null >/dev/null",
          scratch("tmux"), scratch("tmux.conf"));
    WAIT_UNTIL(!*tmux(format("new-session -d -x %d -y %d sh %s", width, height, scratch("pane"))));
    WAIT_FOR("accel-top");
}

static void quit(void) {
    press("q");
    WAIT_FOR("restored after 0");
}

static void make_devices(int count) {
    for (int i = 0; i < count; i++)
        tree_device("n1", format("amd%d", i), 0, fresh_end());
    tree_process("n1", "amd0-alice", "small", 11, 1, fresh_end());
    tree_process("n1", "amd1-bob", "big", 22, 9, fresh_end());
}

static bool comes_before(const char *first, const char *second) {
    const char *at = strstr(screen(), first);
    return at && strstr(at, second);
}

static void keys_work_at_80x24(void **state) {
    (void)state;
    make_devices(4);
    tree_device("n2", "intel0", 0, fresh_end());
    open_dashboard(80, 24, "");
    WAIT_UNTIL(occurrences(screen(), "╯") == 4 && comes_before("small", "big"));
    press("'?'");
    WAIT_FOR("pan through time");
    press("s");
    WAIT_UNTIL(comes_before("MEMORY▼", "big") && comes_before("big", "small"));
    assert_lacks(screen(), "pan through time");
    WAIT_FOR("over 5m20s");
    press("-");
    WAIT_FOR("over 10m");
    press("+ +");
    WAIT_FOR("over 2m40s");
    press("Down Down Enter c");
    WAIT_UNTIL(occurrences(screen(), "╭") == 1 && comes_before("╭ amd2", "800 W┤"));
    press("Enter");
    WAIT_FOR("▶amd2");
    press("Left");
    WAIT_FOR("HISTORY");
    press("Right Right");
    WAIT_UNTIL(!strstr(screen(), "HISTORY"));
    press("h");
    WAIT_FOR("intel0");
    quit();
}

static void pause_holds_what_would_be_refreshed(void **state) {
    (void)state;
    make_devices(2);
    open_dashboard(80, 24, "");
    press("Space");
    WAIT_FOR("PAUSED");
    tree_series("n1/accel-amd0/temperature-core",
                (struct samples){.end = fresh_end(), .value = 91});
    tree_write();
    top_set_clock(fresh_end() + 1);
    press("s");
    WAIT_FOR("MEMORY▼");
    assert_lacks(screen(), "91°C");
    press("Space");
    WAIT_FOR("91°C");
    assert_contains(tmux("capture-pane -pe"), "38;5;203m91°C");
    quit();
}

static void sixteen_cards_at_200x50_become_rows_on_resize(void **state) {
    (void)state;
    make_devices(16);
    open_dashboard(200, 50, "");
    WAIT_UNTIL(occurrences(screen(), "╯") == 16 && strstr(screen(), "? keys"));
    assert_int_equal(occurrences(screen(), "412/700 W"), 16);
    tmux("resize-window -x 80 -y 24");
    WAIT_UNTIL(comes_before("STATE", "amd15") && occurrences(screen(), "● ok") == 16 &&
               comes_before("big", "? keys"));
    tmux("resize-window -x 200 -y 50");
    WAIT_UNTIL(occurrences(screen(), "╯") == 16);
    quit();
}

static void long_process_table_scrolls(void **state) {
    (void)state;
    make_devices(2);
    for (int i = 0; i < 10; i++)
        tree_process("n1", "amd0-carol", format("job%d", i), 100 + i, 2, fresh_end());
    open_dashboard(80, 24, "");
    WAIT_FOR("more");
    assert_lacks(screen(), "big");
    press("NPage NPage NPage");
    WAIT_FOR("big");
    quit();
}

static void no_color_and_a_plain_locale_are_honoured(void **state) {
    (void)state;
    make_devices(2);
    open_dashboard(80, 24, "NO_COLOR=1 LC_ALL=C");
    WAIT_FOR("? keys");
    char *text = tmux("capture-pane -pe");
    assert_lacks(text, "38;5;");
    assert_contains(text, "56C");
    for (; *text; text++)
        assert_in_range(*text, 1, '~');
    quit();
}

static void an_enlarged_card_has_its_faults_parts_and_processes(void **state) {
    (void)state;
    static const char *const series[] = {
        "accel-amd0/gauge-info-uuid-5fd4d3a1", "accel-amd0/gauge-xid_last",
        "accel_part-amd0_mig3/gauge-info-profile-1g_10gb", "accel_part-amd0_mig3/memory-used"};
    make_devices(2);
    for (size_t i = 0; i < COUNT_OF(series); i++)
        tree_series(format("n1/%s", series[i]), (struct samples){.end = fresh_end(), .value = 79});
    open_dashboard(80, 24, "");
    press("Enter");
    WAIT_UNTIL(comes_before("xid_last 79", "1g.10gb") && comes_before("1g.10gb", "uuid") &&
               comes_before("uuid", "small"));
    assert_lacks(screen(), "big");
    quit();
}

static void wide_names_line_up_and_the_keys_cover_them(void **state) {
    (void)state;
    make_devices(2);
    const char *start = format("host=n1 time=%lld device=amd0", (long long)fresh_end());
    write_file(scratch("accel-journal/n1/now.log"),
               "kind=state %s state=0 end=1\n"
               "kind=process %s pid=1 user=\"a李明李明李明e\xcc\x81\" command=one end=1\n"
               "kind=process %s pid=2 user=\"a\\x1b\" command=two end=1\n",
               start, start, start);
    open_dashboard(80, 12, "");
    WAIT_FOR("1  a李明李明李明e\xcc\x81  one");
    WAIT_FOR("2  a\\x1b           two");
    press("'?'");
    WAIT_FOR("1  a李明 │");
    press("'?'");
    WAIT_FOR("1  a李明李明李明e\xcc\x81  one");
    quit();
}

static void an_unknown_terminal_is_taken_for_an_xterm(void **state) {
    (void)state;
    make_devices(2);
    open_dashboard(80, 24, "TERM=not-invented-yet");
    WAIT_FOR("? keys");
    quit();
}

static char *printed_on(const char *terminal) {
    return run("env -u NO_COLOR TERM=%s script -qec '" TOP " fleet --dir %s' /dev/null </dev/null",
               terminal, scratch("rrd"));
}

static void a_terminal_gets_only_the_colours_that_it_has(void **state) {
    (void)state;
    make_devices(2);
    tree_write();
    assert_contains(printed_on("xterm-256color"), ";38;5;");
    assert_contains(printed_on("xterm"), ";32m");
    assert_lacks(printed_on("xterm"), ";38;5;");
    assert_lacks(printed_on("vt100"), "\033");
}

static void check_restored_after(int signal, int status) {
    make_devices(2);
    open_dashboard(80, 24, "");
    assert_string_equal(tmux("display -p '#{alternate_on} #{cursor_flag}'"), "1 0\n");
    REQUIRE(kill((pid_t)strtol(read_file(scratch("pid")), NULL, 10), signal) == 0);
    WAIT_FOR(format("restored after %d", status));
    assert_string_equal(tmux("display -p '#{alternate_on} #{cursor_flag}'"), "0 1\n");
}

static void terminal_is_restored_after_sigterm(void **state) {
    (void)state;
    check_restored_after(SIGTERM, 0);
}

static void terminal_is_restored_after_a_crash(void **state) {
    (void)state;
    check_restored_after(SIGABRT, 128 + SIGABRT);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(keys_work_at_80x24),
                                       TEST(pause_holds_what_would_be_refreshed),
                                       TEST(sixteen_cards_at_200x50_become_rows_on_resize),
                                       TEST(long_process_table_scrolls),
                                       TEST(no_color_and_a_plain_locale_are_honoured),
                                       TEST(an_enlarged_card_has_its_faults_parts_and_processes),
                                       TEST(wide_names_line_up_and_the_keys_cover_them),
                                       TEST(an_unknown_terminal_is_taken_for_an_xterm),
                                       TEST(a_terminal_gets_only_the_colours_that_it_has),
                                       TEST(terminal_is_restored_after_sigterm),
                                       TEST(terminal_is_restored_after_a_crash)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
