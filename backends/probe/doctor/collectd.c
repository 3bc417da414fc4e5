/* collectd's settings, and what the plugin in the running collectd says of itself. */
#include "backends/probe/ask.h"
#include "backends/probe/doctor/parts.h"
#include "backends/probe/isolate.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ASK_EVERY_MS 200
#define STARTS_WITHIN_S 10
#define MOST_MAPS_BYTES (16U << 20)
#define RESTART "systemctl restart collectd"
#define ITS_LOG "journalctl -u collectd"

/* The packages put accel.conf in collectd.d beside collectd.conf, or in collectd.conf.d. */
static bool find_our_folder(const char *config, char folder[PATH_MAX]) {
    const char *ends[] = {strrchr(config, '.'), strchr(config, '\0')};
    char path[PATH_MAX];
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (ends[i] && text_format(folder, PATH_MAX, "%.*s.d", (int)(ends[i] - config), config) &&
            text_format(path, sizeof path, "%s/accel.conf", folder) && lstat(path, &status) == 0)
            return true;
    return false;
}

enum part_result judge_settings(struct setup *setup, const char *key) {
    (void)key;
    const struct config_files *files = &setup->files;
    char folder[PATH_MAX], ours[PATH_MAX];
    int error = config_files_read(setup->config, &setup->files);
    if (error)
        return part_says(
            setup, PART_WRONG,
            "cannot read %s: %s. Install collectd, or name its main file with --config",
            setup->config, strerror(error));
    if (files->loads_plugin)
        return part_says(setup, PART_OK, "%s", files->settings);
    if (!*files->settings && find_our_folder(setup->config, folder)) {
        text_join(ours, sizeof ours, folder, '/', "accel.conf");
        if (access(ours, F_OK) != 0)
            return part_says(setup, PART_WRONG,
                             "%s is a link that leads nowhere. Install the package again, or run "
                             "the tarball's enable",
                             ours);
        return part_says(setup, PART_WRONG,
                         "collectd does not read %s. Add this line to %s, and run " RESTART
                         ": Include \"%s/*.conf\"",
                         ours, setup->config, folder);
    }
    return part_says(setup, PART_WRONG,
                     "nothing loads the plugin. Put \"LoadPlugin accel\" in %s, and run " RESTART,
                     *files->settings ? files->settings : setup->config);
}

/* It waits for a collectd that has only just started, and for its first reads. */
static int ask(const struct setup *setup, const char *key, struct plugin_answer *answer) {
    for (;; poll(NULL, 0, ASK_EVERY_MS)) {
        int error = ask_plugin(setup->files.pause_file, REQUEST_CHECK, key, answer);
        double age_s = to_seconds(clock_ns(CLOCK_REALTIME)) - setup->collectd.started_s;
        bool is_starting = error == ENXIO && age_s < STARTS_WITHIN_S;
        bool is_reading = !error && answer->result == CONTROL_NOT_YET;
        if (now_ns() > setup->deadline_ns || !(is_starting || is_reading))
            return error;
    }
}

static bool has_loaded_plugin(uint32_t pid) {
    char path[PATH_MAX];
    struct buffer maps = {0};
    text_format(path, sizeof path, "/proc/%u/maps", pid);
    buffer_read_file(&maps, path, MOST_MAPS_BYTES);
    bool has = strstr(buffer_text(&maps), "/accel.so");
    buffer_free(&maps);
    return has;
}

static enum part_result explain_silence(struct setup *setup, int error) {
    uint32_t pid = setup->collectd.pid;
    if (error == EACCES || error == EPERM)
        return part_says(setup, PART_WRONG, "cannot ask it: %s. Run this as root", strerror(error));
    if (!pid)
        return part_says(setup, PART_WRONG,
                         "collectd is not running. Run systemctl enable --now collectd; if it "
                         "stops again, " ITS_LOG " says why");
    if (!has_loaded_plugin(pid))
        return part_says(setup, PART_WRONG, "collectd, process %u, has not loaded it. Run " RESTART,
                         pid);
    return part_says(setup, PART_WRONG,
                     "collectd, process %u, has loaded it, but it does not answer at "
                     "%s" REQUESTS_SUFFIX
                     ", as after a wrong option or an SELinux denial. Mend what " ITS_LOG
                     " says of accel, and run " RESTART,
                     pid, setup->files.pause_file);
}

enum part_result judge_plugin(struct setup *setup, const char *key) {
    struct plugin_answer answer;
    if (!setup->files.loads_plugin)
        return PART_SKIPPED;
    int error = ask(setup, key, &answer);
    if (error)
        return explain_silence(setup, error);
    if (strcmp(answer.text, ACCEL_VERSION) != 0)
        return part_says(setup, PART_WRONG,
                         "collectd runs another version than " ACCEL_VERSION ". Run " RESTART);
    if (is_paused(setup->files.pause_file))
        return part_says(setup, PART_WRONG,
                         "it is paused, since %s exists. Run accel-probe resume when the work is "
                         "done",
                         setup->files.pause_file);
    setup->plugin_answers = true;
    return part_says(setup, PART_OK, "collectd runs version " ACCEL_VERSION);
}

enum part_result judge_by_plugin(struct setup *setup, const char *key) {
    struct plugin_answer answer;
    if (!setup->plugin_answers)
        return PART_SKIPPED;
    int error = ask(setup, key, &answer);
    setup->plugin_answers = !error && answer.result != CONTROL_NOT_YET;
    if (error)
        return explain_silence(setup, error);
    if (answer.result == CONTROL_NOT_YET)
        return part_says(setup, PART_WRONG,
                         "the plugin has not finished its first reads. Run this again after two "
                         "intervals");
    return part_says(setup, answer.result == CONTROL_DONE ? PART_OK : PART_WRONG, "%s",
                     answer.text);
}
