#include "tests/support/test.h"

#include <errno.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define PATIENCE_NS (60 * SECOND_NS)

int run_status;

static char folder[256];
static pid_t processes[256];
static struct kept {
    struct kept *next;
    char *text;
} * strings;

static char *keep(char *text) {
    struct kept *kept = malloc(sizeof *kept);
    if (!kept || !text)
        abort();
    *kept = (struct kept){strings, text};
    strings = kept;
    return text;
}

__attribute__((format(printf, 1, 0))) static char *format_list(const char *pattern,
                                                               va_list arguments) {
    char *text;
    if (vasprintf(&text, pattern, arguments) < 0)
        abort();
    return keep(text);
}

#define FORMATTED(text, pattern)                                                           \
    va_list arguments;                                                                     \
    va_start(arguments, pattern);                                                          \
    char *text = format_list(pattern, arguments); /* NOLINT(bugprone-macro-parentheses) */ \
    va_end(arguments)

char *format(const char *format, ...) {
    FORMATTED(text, format);
    return text;
}

char *scratch(const char *pattern, ...) {
    FORMATTED(name, pattern);
    return format("%s/%s", folder, name);
}

char *absolute(const char *path) {
    char *resolved = realpath(path, NULL);
    if (!resolved)
        give_up(__FILE__, __LINE__, "%s: %s", path, strerror(errno));
    return keep(resolved);
}

char *capture(const char *pattern, ...) {
    const char *captures = getenv("CAPTURES");
    if (!captures || !*captures) {
        print_message("Skipped: this needs real hardware output, and CAPTURES is not set.\n");
        skip();
    }
    FORMATTED(name, pattern);
    return absolute(format("%s/%s", captures, name));
}

void need_private_mounts(void) {
    try_run("unshare -rm true 2>&1");
    if (run_status) {
        print_message("Skipped: this needs a mount namespace of its own.\n");
        skip();
    }
}

static char *read_all(FILE *stream) {
    struct buffer text = {0};
    size_t length;
    do {
        REQUIRE(buffer_reserve(&text, 4096));
        length = stream ? fread(text.bytes + text.length, 1, 4096, stream) : 0;
        text.length += length;
    } while (length);
    text.bytes[text.length] = '\0';
    return keep(text.bytes);
}

char *read_file(const char *path) {
    FILE *file = fopen(path, "re");
    char *text = read_all(file);
    if (file)
        fclose(file);
    return text;
}

void write_bytes(const char *path, const void *bytes, size_t size) {
    char *draft = format("%s.draft", path);
    for (char *slash = draft; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(draft, 0755);
        *slash = '/';
    }
    FILE *file = fopen(draft, "we");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    REQUIRE(rename(draft, path) == 0);
}

void write_file(const char *path, const char *format, ...) {
    FORMATTED(text, format);
    write_bytes(path, text, strlen(text));
}

char *try_run(const char *format, ...) {
    FORMATTED(command, format);
    REQUIRE(setenv("TEST_COMMAND", command, 1) == 0);
    // NOLINTNEXTLINE(cert-env33-c): tests are meant to use the shell
    FILE *output = popen("exec bash -o pipefail -c \"$TEST_COMMAND\"", "re");
    REQUIRE(output);
    char *text = read_all(output);
    int status = pclose(output);
    run_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return text;
}

char *run(const char *format, ...) {
    FORMATTED(command, format);
    char *text = try_run("%s", command);
    if (run_status)
        give_up(__FILE__, __LINE__, "exit status %d from: %s\n%s", run_status, command, text);
    return text;
}

pid_t start(const char *format, ...) {
    FORMATTED(command, format);
    size_t slot = 0;
    while (slot < COUNT_OF(processes) && processes[slot])
        slot++;
    REQUIRE(slot < COUNT_OF(processes));
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(127);
    }
    REQUIRE(pid > 0);
    return processes[slot] = pid;
}

int stop(pid_t pid, int signal) {
    int status = 0;
    REQUIRE(pid > 0 && kill(pid, signal) == 0);
    WAIT_UNTIL(waitpid(pid, &status, WNOHANG) == pid);
    for (size_t i = 0; i < COUNT_OF(processes); i++)
        if (processes[i] == pid)
            processes[i] = 0;
    return status;
}

char *descriptors(pid_t pid) {
    glob_t links;
    REQUIRE(glob(format("/proc/%d/fd/*", pid), 0, NULL, &links) == 0);
    char *list = format("%s", "");
    for (size_t i = 0; i < links.gl_pathc; i++) {
        char target[PATH_MAX];
        ssize_t length = readlink(links.gl_pathv[i], target, sizeof target);
        REQUIRE(length >= 0 || errno == ENOENT);
        if (length >= 0)
            list = format("%s%.*s\n", list, (int)length, target);
    }
    globfree(&links);
    return list;
}

int free_port(void) {
    for (;;) {
        struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        int tcp = socket(AF_INET, SOCK_STREAM, 0), udp = socket(AF_INET, SOCK_DGRAM, 0);
        REQUIRE(bind(tcp, (struct sockaddr *)&address, size) == 0 &&
                getsockname(tcp, (struct sockaddr *)&address, &size) == 0);
        bool both = bind(udp, (struct sockaddr *)&address, size) == 0;
        close(tcp);
        close(udp);
        if (both)
            return ntohs(address.sin_port);
    }
}

int test_setup(void **state) {
    const char *base = getenv("TMPDIR");
    (void)state;
    setenv("ACCEL_TOP_CONFIG", "/dev/null", 1); /* and not this machine's */
    text_format(folder, sizeof folder, "%s/accel-test-XXXXXX", base ? base : "/tmp");
    return mkdtemp(folder) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

int test_teardown(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(processes); i++)
        if (processes[i])
            stop(processes[i], SIGKILL);
    if (getenv("KEEP_SCRATCH"))
        print_message("Kept %s\n", folder);
    else /* a probe that is just ending may still write there */
        WAIT_UNTIL(nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0);
    for (struct kept *next; strings; strings = next) {
        next = strings->next;
        free(strings->text);
        free(strings);
    }
    return 0;
}

size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; *text; text++) /* under ASan each strstr would measure the whole text */
        count += *text == *part && text_starts(text, part);
    return count;
}

uint64_t random_below(uint64_t *seed, uint64_t limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 16) % limit;
}

void give_up(const char *file, int line, const char *format, ...) {
    FORMATTED(message, format);
    fprintf(stderr, "%s\n", message);
    _fail(file, line);
    abort();
}

void check_contains(const char *file, int line, const char *text, const char *part, bool wanted) {
    if ((strstr(text, part) != NULL) != wanted)
        give_up(file, line, "\"%s\" is %s:\n%s", part, wanted ? "not in" : "in", text);
}

void check_near(const char *file, int line, const char *what, double value, double expected,
                double tolerance) {
    if (isnan(expected) ? !isnan(value) : !(fabs(value - expected) <= tolerance))
        give_up(file, line, "%s is %.15g, not %.15g within %g", what, value, expected, tolerance);
}

void keep_waiting(const char *file, int line, const char *condition, uint64_t since_ns) {
    if (now_ns() - since_ns > PATIENCE_NS)
        give_up(file, line, "gave up waiting until %s\n%s", condition, read_file(scratch("log")));
    poll(NULL, 0, 50);
}
