#include "backends/shared/command.h"

#include "backends/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef SYS_close_range /* the same number on x86-64 and AArch64 */
#define SYS_close_range 436
#endif

#define AT_ONCE 16
#define MAX_WORDS 12
#define CHUNK 16384
#define DYING_MS 500

/* Those that were killed and have not gone yet. One that is stuck in the kernel gets no successor,
 * or they would pile up. */
static struct {
    pid_t pid;
    char arguments[sizeof((struct command *)0)->arguments];
} killed[4 * AT_ONCE];

/* Gives the number that are left. */
static size_t reap_killed(void) {
    size_t left = 0;
    for (size_t i = 0; i < COUNT_OF(killed); i++) {
        if (killed[i].pid && waitpid(killed[i].pid, NULL, WNOHANG) != 0)
            killed[i].pid = 0;
        left += killed[i].pid != 0;
    }
    return left;
}

static bool is_stuck(const char *arguments) {
    bool stuck = reap_killed() + AT_ONCE > COUNT_OF(killed);
    for (size_t i = 0; i < COUNT_OF(killed); i++)
        stuck |= killed[i].pid && strcmp(killed[i].arguments, arguments) == 0;
    return stuck;
}

static void release(struct command *command) {
    if (command->pipe >= 0)
        close(command->pipe);
    command->pid = 0;
}

static void cut_short(struct command *command, const char *mishap) {
    text_copy(command->mishap, sizeof command->mishap, mishap);
    if (!command->pid)
        return;
    kill(-command->pid, SIGKILL);
    size_t at = 0;
    while (at + 1 < COUNT_OF(killed) && killed[at].pid)
        at++;
    killed[at].pid = command->pid;
    memcpy(killed[at].arguments, command->arguments, sizeof command->arguments);
    release(command);
}

static char **c_locale_environment(void) {
    static char setting[] = "LC_ALL=C";
    size_t count = 0, kept = 0;
    while (environ[count])
        count++;
    char **list = calloc(count + 2, sizeof *list);
    for (size_t i = 0; list && i < count; i++)
        if (!text_starts(environ[i], "LC_ALL="))
            list[kept++] = environ[i];
    if (list)
        list[kept] = setting;
    return list;
}

static _Noreturn void become(const char *path, char **argv, char **environment, int output,
                             pid_t parent) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent || setpgid(0, 0) != 0 ||
        dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0 ||
        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) < 0)
        _exit(126);
    if (syscall(SYS_close_range, 3, ~0U, 0) != 0)
        for (long fd = (long)min_u64((uint64_t)sysconf(_SC_OPEN_MAX), 65536); fd > 2; fd--)
            close((int)fd);
    execve(path, argv, environment);
    static const char complaint[] = "it cannot be executed\n";
    _exit(write(STDERR_FILENO, complaint, sizeof complaint - 1) < 0 ? 127 : 126);
}

static void launch(const char *path, struct command *command) {
    char name[PATH_MAX], words[sizeof command->arguments], *argv[MAX_WORDS + 2] = {name};
    text_copy(name, sizeof name, path);
    char *rest = memcpy(words, command->arguments, sizeof words);
    for (size_t i = 1; *rest && i <= MAX_WORDS; i++)
        argv[i] = text_cut(&rest, ' ');
    char **environment = c_locale_environment();
    int ends[2] = {-1, -1};
    pid_t parent = getpid(), pid = environment && pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0)
        become(path, argv, environment, ends[1], parent);
    command->pipe = ends[0];
    if (pid < 0) {
        text_format(command->mishap, sizeof command->mishap, "cannot be started: %s",
                    strerror(errno));
        release(command);
    } else {
        setpgid(pid, pid); /* whichever of us runs first */
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
        command->pid = pid;
    }
    if (ends[1] >= 0)
        close(ends[1]);
    free(environment);
}

/* False if there is too much. */
static bool drain(struct command *command) {
    struct buffer *output = &command->output;
    while (command->pipe >= 0) {
        if (output->length > COMMAND_MAX_OUTPUT || !buffer_reserve(output, CHUNK))
            return false;
        ssize_t length = read(command->pipe, output->bytes + output->length, CHUNK);
        if (length < 0)
            break;
        output->length += (size_t)length;
        if (length == 0) {
            close(command->pipe);
            command->pipe = -1;
        }
    }
    return true;
}

/* Its end counts, not the pipe's, which something that it started may keep open. */
static void tend(struct command *command) {
    int status = 0;
    siginfo_t end = {0};
    bool ended = waitid(P_PID, (id_t)command->pid, &end, WEXITED | WNOHANG | WNOWAIT) || end.si_pid;
    if (end.si_pid) { /* Until it is reaped, nobody else can get its group's number. */
        kill(-command->pid, SIGKILL);
        waitpid(command->pid, &status, 0);
    }
    bool fits = drain(command);
    if (ended)
        release(command);
    command->exit_status = WEXITSTATUS(status);
    if (!fits)
        cut_short(command, "prints without end");
    else if (WIFSIGNALED(status))
        text_format(command->mishap, sizeof command->mishap, "crashed (%s)",
                    strsignal(WTERMSIG(status)));
}

/* Gives the number that still run. */
static size_t tend_all(struct command *commands, size_t count) {
    struct pollfd pipes[AT_ONCE];
    size_t running = 0;
    int wait_ms = 100;
    for (size_t i = 0; i < count; i++)
        if (commands[i].pid) {
            pipes[running++] = (struct pollfd){.fd = commands[i].pipe, .events = POLLIN};
            wait_ms = commands[i].pipe < 0 ? 2 : wait_ms;
        }
    poll(pipes, running, running ? wait_ms : 0);
    for (size_t i = 0; i < count; i++)
        if (commands[i].pid) {
            tend(&commands[i]);
            running -= !commands[i].pid;
        }
    return running;
}

bool command_find(const char *folders, const char *name, char path[PATH_MAX]) {
    while (folders && *folders) {
        size_t length = strcspn(folders, ":");
        if (*folders == '/' && text_format(path, PATH_MAX, "%.*s/%s", (int)length, folders, name) &&
            access(path, X_OK) == 0)
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

void command_run_all(const char *path, struct command *commands, size_t count, uint64_t limit_ns) {
    uint64_t deadline_ns = now_ns() + limit_ns;
    size_t started = 0, running = 0, stuck = reap_killed();
    while ((started < count || running) && now_ns() < deadline_ns && !probe_stopping) {
        for (; started < count && running < AT_ONCE; started++, running++)
            if (is_stuck(commands[started].arguments))
                cut_short(&commands[started], "is still stuck from an earlier read");
            else
                launch(path, &commands[started]);
        running = tend_all(commands, started);
    }
    for (size_t i = 0; i < count; i++)
        if (commands[i].pid || i >= started)
            cut_short(&commands[i], "did not finish in time");
    for (int waited_ms = 0; reap_killed() > stuck && waited_ms < DYING_MS; waited_ms += 2)
        poll(NULL, 0, 2);
}
