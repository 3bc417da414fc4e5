/* How npu-smi is run. */
#include "backends/shared/command.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <sys/stat.h>

#define LONG_NS (60 * SECOND_NS)

static const char *program(const char *body) {
    write_file(scratch("program"), "#!/bin/sh\ncd %s\n%s\n", scratch("."), body);
    REQUIRE(chmod(scratch("program"), 0755) == 0);
    return scratch("program");
}

static char *output_of(struct command *command) {
    const struct buffer *output = &command->output;
    char *text = format("%.*s", (int)output->length, output->bytes ? output->bytes : "");
    buffer_free(&command->output);
    return text;
}

static bool is_over(long pid) {
    const char *stat = read_file(format("/proc/%ld/stat", pid));
    return !*stat || strstr(stat, ") Z ");
}

static void it_gets_plain_words_the_c_locale_and_no_descriptor_of_ours(void **state) {
    (void)state;
    setenv("LC_ALL", "zh_CN.UTF-8", 1);
    int ours = fcntl(STDERR_FILENO, F_DUPFD, 77);
    struct command command = {.arguments = "info $HOME;*"};
    command_run_all(
        program("echo \"$LC_ALL $# $2\"; cat; [ -e /proc/$$/fd/77 ] || echo closed >&2; "
                "exit 3"),
        &command, 1, LONG_NS);
    unsetenv("LC_ALL");
    assert_int_equal(close(ours), 0);
    assert_string_equal(output_of(&command), "C 2 $HOME;*\nclosed\n");
    assert_string_equal(command.mishap, "");
    assert_int_equal(command.exit_status, 3);
}

static void commands_run_side_by_side(void **state) {
    (void)state;
    struct command commands[40] = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        text_format(commands[i].arguments, sizeof commands->arguments, "%zu", i);
    REQUIRE(mkfifo(scratch("fifo"), 0600) == 0);
    command_run_all(
        program("case $1 in 0) cat fifo;; 39) echo 0 >fifo; echo 39;; *) echo $1;; esac"), commands,
        COUNT_OF(commands), LONG_NS);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_string_equal(output_of(&commands[i]), format("%zu\n", i));
}

static void output_is_bounded(void **state) {
    (void)state;
    struct command command = {.arguments = "info"};
    command_run_all(program("exec yes"), &command, 1, LONG_NS);
    assert_true(strlen(output_of(&command)) < (size_t)2 * COMMAND_MAX_OUTPUT);
    assert_string_equal(command.mishap, "prints without end");
}

static void what_it_starts_ends_with_it(void **state) {
    (void)state;
    static const char *const endings[][2] = {{"exit", ""}, {"yes", "prints without end"}};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct command command = {.arguments = "info"};
        command_run_all(program(format("sleep 100 & echo $!; %s", endings[i][0])), &command, 1,
                        LONG_NS);
        long pid = strtol(output_of(&command), NULL, 10);
        REQUIRE(pid > 0);
        assert_string_equal(command.mishap, endings[i][1]);
        WAIT_UNTIL(is_over(pid));
    }
}

static void a_file_that_cannot_be_executed_says_so(void **state) {
    (void)state;
    struct command command = {.arguments = "info"};
    write_file(scratch("plain"), "text\n");
    command_run_all(scratch("plain"), &command, 1, LONG_NS);
    assert_contains(output_of(&command), "cannot be executed");
    assert_int_equal(command.exit_status, 126);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(it_gets_plain_words_the_c_locale_and_no_descriptor_of_ours),
        TEST(commands_run_side_by_side),
        TEST(output_is_bounded),
        TEST(what_it_starts_ends_with_it),
        TEST(a_file_that_cannot_be_executed_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
