/* What every test needs: cmocka, a scratch folder, files, commands and waiting. Tests run from the
 * repository's root. */
#pragma once

#include "plugin/schema/text.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

#include <cmocka.h>

/* A test with a scratch folder. Afterwards its processes are ended and its strings freed. */
#define TEST(function) cmocka_unit_test_setup_teardown(function, test_setup, test_teardown)
int test_setup(void **state);
int test_teardown(void **state);

/* Strings from these live until the test ends. */
char *format(const char *format, ...) PRINTF_LIKE(1);
char *scratch(const char *pattern, ...) PRINTF_LIKE(1); /* a path in the scratch folder */
char *absolute(const char *path);
char *read_file(const char *path); /* "" if it is missing */

/* Makes the folders above it, and replaces the file in one step. */
void write_file(const char *path, const char *format, ...) PRINTF_LIKE(2);
void write_bytes(const char *path, const void *bytes, size_t size);

/* A path under CAPTURES. Skips the test, saying so, if that is not set. */
char *capture(const char *pattern, ...) PRINTF_LIKE(1);
/* Skips the test, saying so, where `unshare -rm` is not allowed. */
void need_private_mounts(void);

/* Runs a shell command and gives its standard output. The test fails if the command does, or any
 * part of a pipeline. */
char *run(const char *format, ...) PRINTF_LIKE(1);
/* The same for a command that may fail; `run_status` is its exit status. */
char *try_run(const char *format, ...) PRINTF_LIKE(1);
extern int run_status;

/* Starts a shell command in the background; write "exec" before it. */
pid_t start(const char *format, ...) PRINTF_LIKE(1);
/* Sends the signal and waits for the end. Gives the status from waitpid. */
int stop(pid_t pid, int signal);
/* What a process has open, a line each. One that it closes meanwhile is left out. */
char *descriptors(pid_t pid);
/* A loopback port that was free, for TCP and UDP, a moment ago. */
int free_port(void);

size_t occurrences(const char *text, const char *part);
/* A seeded generator, so that a failure can be repeated. */
uint64_t random_below(uint64_t *seed, uint64_t limit);

/* For the static analyser's sake: cmocka does not declare that a failure never returns. */
_Noreturn void give_up(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, "%s", #condition))

void check_contains(const char *file, int line, const char *text, const char *part, bool wanted);
#define assert_contains(text, part) check_contains(__FILE__, __LINE__, text, part, true)
#define assert_lacks(text, part) check_contains(__FILE__, __LINE__, text, part, false)
void check_near(const char *file, int line, const char *what, double value, double expected,
                double tolerance);
/* NaN is near only to NaN. */
#define assert_near(value, expected, tolerance) \
    check_near(__FILE__, __LINE__, #value, (double)(value), expected, tolerance)

/* Polls until the condition holds; fails after a minute, far beyond any honest delay. */
#define WAIT_UNTIL(condition)                                 \
    for (uint64_t waiting_since_ns = now_ns(); !(condition);) \
    keep_waiting(__FILE__, __LINE__, #condition, waiting_since_ns)
void keep_waiting(const char *file, int line, const char *condition, uint64_t since_ns);
