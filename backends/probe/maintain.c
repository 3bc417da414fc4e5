#include "backends/probe/maintain.h"

#include "backends/probe/ask.h"
#include "plugin/schema/name.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* A driver may take seconds to shut each GPU down. */
#define PAUSE_TIMEOUT_S 30
#define ASK_EVERY_MS 20

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE };

static PRINTF_LIKE(2) int fail(int status, const char *format, ...) {
    char text[8 * WHY_SIZE];
    FORMAT_ARGUMENTS(text, format);
    fprintf(stderr, "accel-probe: %s\n", text);
    return status;
}

static int fail_with(int error, const char *what, const char *path) {
    bool is_denied = error == EACCES || error == EPERM;
    return fail(EXIT_FAILED, "cannot %s %s: %s%s", what, path, strerror(error),
                is_denied ? ". Run this as root" : "");
}

static int pause_plugin(const char *pause_file, double timeout_s) {
    int fd = open(pause_file, O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0644);
    if (fd < 0)
        return fail_with(errno, "create", pause_file);
    close(fd);

    struct plugin_answer answer;
    uint64_t since_ns = now_ns();
    int error;
    while (!(error = ask_plugin(pause_file, REQUEST_PAUSE, "", &answer)) &&
           answer.result == CONTROL_NOT_YET && to_seconds(now_ns() - since_ns) < timeout_s)
        poll(NULL, 0, ASK_EVERY_MS);
    if (error == ENXIO) {
        printf("No collectd answered; one that starts now will be paused by %s.\nIf collectd is "
               "running, its probes may still hold a driver: check --pause-file, and its log.\n",
               pause_file);
        return EXIT_DONE;
    }
    if (error)
        return fail_with(error, "reach collectd beside", pause_file);
    if (answer.result != CONTROL_DONE)
        return fail(EXIT_FAILED,
                    "the plugin is paused, but after %g s %s. It is stuck in the driver, so a "
                    "reset may fail. Try again, or reboot",
                    timeout_s, answer.text);
    puts("Paused: no probe holds a driver. Run \"accel-probe resume\" when you are done.");
    return EXIT_DONE;
}

static int resume_plugin(const char *pause_file) {
    if (unlink(pause_file) == 0)
        puts("Resumed: the plugin opens the drivers again at its next read.");
    else if (errno == ENOENT)
        printf("Not paused: there is no %s.\n", pause_file);
    else
        return fail_with(errno, "remove", pause_file);
    return EXIT_DONE;
}

static int clear_device(const char *pause_file, const char *name) {
    struct plugin_answer answer;
    if (!text_made_of(name, LETTERS DIGITS "_-:.") || strlen(name) >= NAME_SIZE)
        return fail(EXIT_USAGE, "clear takes a name such as nvidia0, or a PCI address");
    int error = ask_plugin(pause_file, REQUEST_CLEAR, name, &answer);
    if (error == ENXIO || error == ETIMEDOUT)
        return fail(EXIT_FAILED,
                    "no collectd answered at %s" REQUESTS_SUFFIX ", so nothing was cleared. Check "
                    "that it runs, and that --pause-file is its PauseFile",
                    pause_file);
    if (error)
        return fail_with(error, "reach collectd beside", pause_file);
    if (answer.result != CONTROL_DONE)
        return fail(EXIT_FAILED, "%s", answer.text);
    fputs(answer.text, stdout);
    return EXIT_DONE;
}

bool maintain_is_command(const char *word) {
    return word && (strcmp(word, "pause") == 0 || strcmp(word, "resume") == 0 ||
                    strcmp(word, "clear") == 0);
}

int maintain(char **words, const char *pause_file, double timeout_s) {
    if (strcmp(*words, "clear") == 0) {
        if (!words[1] || words[2])
            return fail(EXIT_USAGE, "clear takes one device, such as nvidia0");
        return clear_device(pause_file, words[1]);
    }
    if (words[1])
        return fail(EXIT_USAGE, "%s is for all devices, and takes no name", *words);
    if (strcmp(*words, "resume") == 0)
        return resume_plugin(pause_file);
    return pause_plugin(pause_file, timeout_s > 0 ? timeout_s : PAUSE_TIMEOUT_S);
}
