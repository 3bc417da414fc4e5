#include "tests/sim/script.h"

#include "plugin/schema/text.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char script[8192];
static struct {
    long device;
    const char *key, *value;
} words[512];
static size_t word_count;
static bool ones;

void script_load(void) {
    const char *path = getenv("SIM_SCRIPT");
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t length = fd < 0 ? 0 : read(fd, script, sizeof script - 1);
    if (fd >= 0)
        close(fd);
    script[length > 0 ? length : 0] = '\0';
    word_count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(script, " \n", &rest); word && word_count < COUNT_OF(words);
         word = strtok_r(NULL, " \n", &rest)) {
        char *key;
        long device = strtol(word, &key, 10);
        words[word_count].device = key == word ? NO_DEVICE : device;
        key += key != word;
        words[word_count].key = text_cut(&key, '=');
        words[word_count++].value = key;
    }
}

const char *script_text(int device, const char *key) {
    const char *own = NULL, *general = NULL;
    for (size_t i = 0; i < word_count; i++) {
        if (strcmp(words[i].key, key) != 0)
            continue;
        if (words[i].device == NO_DEVICE)
            general = words[i].value;
        else if (words[i].device == device)
            own = words[i].value;
    }
    return own ? own : general;
}

const char *script_numbered(int device, const char *kind, unsigned number) {
    char key[24];
    text_format(key, sizeof key, "%s%u", kind, number);
    return script_text(device, key);
}

double script_number(int device, const char *key, double fallback) {
    const char *text = script_text(device, key);
    return text ? strtod(text, NULL) : fallback;
}

static void log_call(int device, const char *function) {
    const char *path = getenv("SIM_CALLS");
    int fd = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (fd >= 0) {
        dprintf(fd, "%d %d %s\n", getpid(), device, function);
        close(fd);
    }
}

static void misbehave(const char *action) {
    sigset_t all;
    sigfillset(&all);
    if (strcmp(action, "hang") == 0)
        for (sigprocmask(SIG_BLOCK, &all, NULL);;)
            pause();
    if (strcmp(action, "abort") == 0)
        abort();
    if (strcmp(action, "segv") == 0)
        raise(SIGSEGV);
    if (text_starts(action, "slow:"))
        poll(NULL, 0, (int)strtol(action + 5, NULL, 10));
    if (strcmp(action, "leak-memory") == 0 &&
        mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
             0) == MAP_FAILED)
        abort();
    for (int i = 0; i < 64 && strcmp(action, "leak-fds") == 0; i++)
        open("/dev/null", O_RDONLY | O_CLOEXEC);
}

long script_enter(int device, const char *function) {
    log_call(device, function);
    const char *action = script_text(device, function);
    if (!action && device != NO_DEVICE)
        action = script_text(device, "*");
    ones = action && strcmp(action, "ones") == 0;
    if (!action)
        return 0;
    misbehave(action);
    return strtol(action, NULL, 0);
}

bool script_wants_ones(void) {
    return ones;
}

double script_time(void) {
    return to_seconds(now_ns());
}

/* Two sines, so that the energy is their integral. */
static double wave(int device, bool integral) {
    double t = script_time(), slow = 0.11 + 0.04 * device, fast = 0.9 + 0.13 * device;
    if (integral)
        return 0.55 * t - 0.36 / slow * cos(slow * t + device) - 0.08 / fast * cos(fast * t) + 10;
    return 0.55 + 0.36 * sin(slow * t + device) + 0.08 * sin(fast * t);
}

double script_load_level(int device) {
    return script_text(device, "lively") ? wave(device, false) : script_number(device, "load", 0.5);
}

double script_joules(int device, double idle_w, double full_w) {
    double busy_s = script_text(device, "lively") ? wave(device, true)
                                                  : script_load_level(device) * script_time();
    return idle_w * script_time() + (full_w - idle_w) * busy_s;
}
