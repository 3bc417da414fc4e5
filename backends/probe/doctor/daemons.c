#include "backends/probe/doctor/daemons.h"

#include "backends/process/proc.h"
#include "plugin/schema/cmdline.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct daemon_search {
    const char *config;
    struct running_daemon *found;
};

static const char *usual_config(void) {
    static const char *const paths[] = {"/etc/collectd/collectd.conf", "/etc/collectd.conf",
                                        "/usr/local/etc/collectd.conf",
                                        "/opt/collectd/etc/collectd.conf"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (access(paths[i], F_OK) == 0)
            return paths[i];
    return paths[0];
}

/* False unless this entry of /proc is a process of that name. */
static bool identify(int proc, const char *entry, const char *name, struct running_daemon *daemon) {
    uint64_t pid;
    struct proc_stat stat;
    if (!text_u64(entry, UINT32_MAX, &pid) || !proc_stat(proc, (uint32_t)pid, &stat) ||
        strcmp(stat.command, name) != 0)
        return false;
    double booted_s = to_seconds(clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME));
    *daemon = (struct running_daemon){
        (uint32_t)pid, booted_s + (double)stat.start_ticks / (double)sysconf(_SC_CLK_TCK), ""};
    return true;
}

/* Any user can give a process any name, and must not choose what root reads or runs. */
static bool is_trusted(int proc, uint32_t pid) {
    char status[SYSFS_PAGE];
    uint32_t uid;
    return proc_text(proc, pid, "status", status, sizeof status) > 0 &&
           proc_parse_uid(status, &uid) && (uid == 0 || uid == geteuid());
}

static void read_config_path(struct running_daemon *collectd) {
    char *line = cmdline_read("", collectd->pid);
    char *rest = line ? strstr(line, " -C") : NULL;
    const char *path = usual_config();
    if (rest) {
        rest += strlen(" -C");
        rest += strspn(rest, " ");
        path = text_cut(&rest, ' ');
    }
    text_copy(collectd->path, sizeof collectd->path, path);
    free(line);
}

static bool is_same_file(const char *a, const char *b) {
    char real_a[PATH_MAX], real_b[PATH_MAX];
    return realpath(a, real_a) && realpath(b, real_b) && strcmp(real_a, real_b) == 0;
}

/* A pod sees its node's processes, and a node those of its pods. */
static bool has_another_root(int proc, const char *entry) {
    char link[NAME_MAX + sizeof "/root"];
    struct stat ours, theirs;
    text_join(link, sizeof link, entry, '/', "root");
    return stat("/", &ours) == 0 && fstatat(proc, link, &theirs, 0) == 0 &&
           (ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino);
}

static void visit_collectd(int proc, const char *entry, void *context) {
    const struct daemon_search *search = context;
    struct running_daemon daemon;
    if (search->found->pid || !identify(proc, entry, "collectd", &daemon) ||
        has_another_root(proc, entry))
        return;
    read_config_path(&daemon);
    if (search->config ? is_same_file(search->config, daemon.path) : is_trusted(proc, daemon.pid))
        *search->found = daemon;
}

const char *daemon_find_collectd(const char *config, struct running_daemon *collectd) {
    int root = open("/", O_PATH | O_CLOEXEC);
    if (!config) {
        sysfs_each(root, "proc", visit_collectd, &(struct daemon_search){NULL, collectd});
        config = collectd->pid ? collectd->path : usual_config();
    }
    sysfs_each(root, "proc", visit_collectd, &(struct daemon_search){config, collectd});
    sysfs_close(root);
    return config;
}

static void visit_slurmd(int proc, const char *entry, void *found) {
    struct running_daemon daemon;
    char link[NAME_MAX + sizeof "/exe"];
    if (!identify(proc, entry, "slurmd", &daemon) || !is_trusted(proc, daemon.pid))
        return;
    text_join(link, sizeof link, entry, '/', "exe");
    if (readlinkat(proc, link, daemon.path, sizeof daemon.path - 1) < 0)
        *daemon.path = '\0';
    *(struct running_daemon *)found = daemon;
}

void daemon_find_slurmd(struct running_daemon *slurmd) {
    int proc = sysfs_folder("proc");
    sysfs_each(proc, ".", visit_slurmd, slurmd);
    sysfs_close(proc);
}
