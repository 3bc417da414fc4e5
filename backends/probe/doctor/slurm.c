/* Whether the running Slurm calls our two scripts. */
#include "backends/probe/doctor/parts.h"
#include "backends/probe/doctor/programs.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_SCRIPT_BYTES (1U << 20)
#define MOST_DEPTH 3
#define NHC_CONFIG "/etc/nhc/nhc.conf"
#define IN_SLURM_CONF "in slurm.conf, and restart slurmctld and slurmd"

struct slurm_script {
    const char *name;
    const char *mark; /* in its own text, and in that of whatever does its work */
    const char *harm; /* if it is not called */
};

static const struct slurm_script hook = {"slurm-hook", "ACCEL_HOOK_WORKER",
                                         "jobs are not billed for all their allocated time"};
static const struct slurm_script health = {"slurm-health-check", "accel-top check",
                                           "a sick node is not drained"};

enum part_result judge_slurm(struct setup *setup, const char *key) {
    (void)key;
    struct running_daemon slurmd = {0};
    char folder[PATH_MAX] = "";
    daemon_find_slurmd(&slurmd);
    if (!slurmd.pid)
        return part_says(setup, PART_OK, "no slurmd runs here");
    const char *end = strstr(slurmd.path, "/sbin/slurmd");
    if (end)
        text_format(folder, sizeof folder, "%.*s/bin", (int)(end - slurmd.path), slurmd.path);
    if (programs_run(folder, "scontrol", "show config", &setup->slurm_config) == 0)
        return part_says(setup, PART_OK, "slurmd runs, and its controller answers");
    const char *said = buffer_text(&setup->slurm_config);
    part_says(setup, PART_WRONG,
              "cannot ask for its settings: %.*s. Make scontrol show config work",
              (int)strcspn(said, "\n"), said);
    buffer_free(&setup->slurm_config);
    return PART_WRONG;
}

/* Takes the next value of `key` from lines such as "Prolog = PATH", or from Slurm 24.05 on
 * "Prolog[0] = PATH". False after the last. */
static bool next_value(const char **rest, const char *key, char value[PATH_MAX]) {
    while ((*rest = strstr(*rest, key))) {
        const char *start = *rest;
        *rest += strlen(key);
        if (start[-1] != '\n' || !strchr(" [", **rest))
            continue;
        *rest += strcspn(*rest, "=");
        *rest += strspn(*rest, "= ");
        text_format(value, PATH_MAX, "%.*s", (int)strcspn(*rest, "\n"), *rest);
        return true;
    }
    return false;
}

static bool value_has(const struct setup *setup, const char *key, const char *part) {
    const char *rest = setup->slurm_config.bytes + 1;
    char value[PATH_MAX];
    return next_value(&rest, key, value) && strstr(value, part);
}

// NOLINTBEGIN(misc-no-recursion): scripts call scripts, to MOST_DEPTH
static bool any_calls(const char *pattern, const struct slurm_script *script, int depth);

/* A site's own script may name ours, or run each script of a folder such as prolog.d. */
static bool line_calls(char *line, const struct slurm_script *script, int depth) {
    if (strstr(line, script->name) || strstr(line, script->mark))
        return true;
    for (char *word, *rest = line; (word = strsep(&rest, " \t\"'=;"));) {
        char *end = strstr(word, ".d"), pattern[PATH_MAX];
        if (*word == '/' && end &&
            text_format(pattern, sizeof pattern, "%.*s.d/*", (int)(end - word), word) &&
            any_calls(pattern, script, depth + 1))
            return true;
    }
    return false;
}

static bool file_calls(const char *path, const struct slurm_script *script, int depth) {
    struct buffer text = {0};
    bool calls = false;
    buffer_read_file(&text, path, MOST_SCRIPT_BYTES);
    for (char *rest = text.bytes; text.length && *rest && !calls;) {
        char *line = text_cut(&rest, '\n');
        calls = line[strspn(line, " \t")] != '#' && line_calls(line, script, depth);
    }
    buffer_free(&text);
    return calls;
}

static bool any_calls(const char *pattern, const struct slurm_script *script, int depth) {
    glob_t paths;
    bool calls = false;
    if (depth == MOST_DEPTH || glob(pattern, 0, NULL, &paths) != 0)
        return false;
    for (size_t i = 0; i < paths.gl_pathc && !calls; i++) {
        const char *path = paths.gl_pathv[i];
        bool is_nhc = text_starts(basename(path), "nhc");
        calls = access(path, X_OK) == 0 && file_calls(is_nhc ? NHC_CONFIG : path, script, depth);
    }
    globfree(&paths);
    return calls;
}
// NOLINTEND(misc-no-recursion)

static enum part_result judge_call(struct setup *setup, const char *key,
                                   const struct slurm_script *script) {
    const char *rest = setup->slurm_config.bytes + 1, *own = programs_own_folder();
    char value[PATH_MAX] = "(null)";
    while (next_value(&rest, key, value))
        if (any_calls(value, script, 0))
            return part_says(setup, PART_OK, "%s is %s", key, value);
    if (strcmp(value, "(null)") == 0)
        return part_says(setup, PART_WRONG, "%s is not set, so %s. Put %s=%s/%s " IN_SLURM_CONF,
                         key, script->harm, key, own, script->name);
    if (access(value, X_OK) != 0 && !strchr(value, '*'))
        return part_says(setup, PART_WRONG,
                         "%s is %s, which is no program on this node. Put %s=%s/%s " IN_SLURM_CONF,
                         key, value, key, own, script->name);
    return part_says(setup, PART_WRONG,
                     "%s is %s, which does not call %s, so %s. Have it run %s/%s", key, value,
                     script->name, script->harm, own, script->name);
}

enum part_result judge_slurm_hook(struct setup *setup, const char *key) {
    if (!setup->slurm_config.length)
        return PART_SKIPPED;
    enum part_result result = judge_call(setup, key, &hook);
    if (result == PART_OK && strcmp(key, "Prolog") == 0 &&
        !value_has(setup, "PrologFlags", "Contain"))
        return part_says(
            setup, PART_WRONG,
            "PrologFlags lacks Contain, so an idle salloc is not seen. Add it " IN_SLURM_CONF);
    return result;
}

enum part_result judge_slurm_health(struct setup *setup, const char *key) {
    if (!setup->slurm_config.length)
        return PART_SKIPPED;
    const char *rest = setup->slurm_config.bytes + 1;
    char interval[PATH_MAX];
    enum part_result result = judge_call(setup, key, &health);
    if (result == PART_OK && next_value(&rest, "HealthCheckInterval", interval) && *interval == '0')
        return part_says(
            setup, PART_WRONG,
            "HealthCheckInterval is 0, so %s. Put HealthCheckInterval=60 " IN_SLURM_CONF,
            health.harm);
    return result;
}
