/* What SELinux has denied to collectd and its probes. */
#include "backends/probe/doctor/parts.h"
#include "backends/shared/sysfs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RECENT_S 600 /* for a collectd that is not running */
#define LONGEST_RECORD 8192
#define OUR_MODULE "/usr/share/selinux/packages/collectd-accel.cil"

/* Without auditd, they are in the kernel log. */
static const char *const logs[] = {"dev/kmsg", "var/log/audit/audit.log"};

/* The text from "denied" on, or NULL for another record. */
static const char *denial_in(const char *line, double since_s) {
    const char *time = strstr(line, "audit("), *denial = strstr(line, "avc:  denied ");
    const char *source = denial ? strstr(denial, " scontext=") : NULL;
    if (!time || !source || !strstr(source, " permissive=0"))
        return NULL;
    bool is_collectds = memmem(source, strcspn(source + 1, " ") + 1, ":collectd_t", 11);
    if (!is_collectds || strtod(time + strlen("audit("), NULL) < since_s)
        return NULL;
    return denial + strlen("avc:  ");
}

static void find_last_denial(int root, const char *log, double since_s, char last[WHY_SIZE]) {
    static char records[LONGEST_RECORD];
    char line[LONGEST_RECORD];
    FILE *file = fdopen(openat(root, log, O_RDONLY | O_NONBLOCK | O_CLOEXEC), "r");
    if (!file)
        return;
    setvbuf(file, records, _IOFBF, sizeof records);
    while (fgets(line, sizeof line, file)) {
        const char *denial = denial_in(line, since_s);
        if (denial)
            text_format(last, WHY_SIZE, "%.*s", (int)(strstr(denial, " permissive=") - denial),
                        denial);
    }
    fclose(file);
}

static enum part_result judge_denials(struct setup *setup, int root) {
    char last[WHY_SIZE] = "";
    double since_s = setup->collectd.started_s;
    if (!setup->collectd.pid)
        since_s = to_seconds(clock_ns(CLOCK_REALTIME)) - RECENT_S;
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        find_last_denial(root, logs[i], since_s, last);
    if (!*last)
        return part_says(setup, PART_OK, "it has logged no denial to this collectd");
    if (!sysfs_exists(root, "sys/fs/selinux/booleans/collectd_accel_privileged"))
        return part_says(setup, PART_WRONG,
                         "our module is not loaded. Run semodule -X 200 -i %s, and restart "
                         "collectd. It was last %s",
                         access(OUR_MODULE, F_OK) == 0 ? OUR_MODULE : "collectd-accel.cil", last);
    return part_says(setup, PART_WRONG,
                     "collectd was %s. If it should be allowed, run ausearch -m avc -ts today | "
                     "grep collectd_t | audit2allow -M collectd-local, then semodule -i "
                     "collectd-local.pp, and restart collectd",
                     last);
}

enum part_result judge_selinux(struct setup *setup, const char *key) {
    (void)key;
    char enforces = '0';
    int root = sysfs_folder(".");
    sysfs_bytes(root, "sys/fs/selinux/enforce", &enforces, 1);
    enum part_result result = part_says(setup, PART_OK, "it is not enforced");
    if (enforces == '1')
        result = judge_denials(setup, root);
    sysfs_close(root);
    return result;
}
