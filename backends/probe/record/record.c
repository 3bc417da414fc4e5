#include "backends/probe/record/record.h"

#include "backends/backend.h"
#include "backends/probe/inspect.h"
#include "backends/probe/record/copy.h"
#include "backends/probe/record/process.h"
#include "backends/probe/record/scrub.h"
#include "backends/probe/show.h"
#include "backends/shared/sysfs.h"
#include "backends/shared/timing.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_BYTES (1 << 20)

/* The rest of a host, such as its allocations and its other processes, is none of a report's
 * business. In these patterns a star also matches a slash. */
static const char *const recorded_paths[] = {
    "sys",           "sys/*",        "proc",         "proc/meminfo", "proc/sys/kernel/osrelease",
    "proc/driver/*", "proc/rknpu/*", "etc/*release",
};

static char source[PATH_MAX]; /* SysRoot, with its links resolved and no slash at its end */

static bool is_recorded(const char *path) {
    for (size_t i = 0; i < COUNT_OF(recorded_paths); i++)
        if (fnmatch(recorded_paths[i], path, 0) == 0)
            return true;
    return false;
}

/* The part of a real path that follows SysRoot, or NULL if it lies elsewhere. */
static const char *inside(const char *real) {
    const char *rest = text_starts(real, source) ? real + strlen(source) : "elsewhere";
    if (*rest == '/')
        return rest + 1;
    return *rest ? NULL : rest;
}

/* A file cannot fail as a driver's does. An empty one counts as unsupported, and one without a
 * newline as failed. */
static void record_content(const char *real, const char *path) {
    struct buffer content = {0};
    if (copy_has(path))
        return;
    int error = buffer_read_file(&content, real, MAX_FILE_BYTES);
    scrub_file(path, &content);
    if (sysfs_status(-error) == STATUS_DENIED || sysfs_status(-error) == STATUS_FAILED)
        copy_text(path, "%s", strerror(error));
    else
        copy_file(path, content.bytes, content.length);
    buffer_free(&content);
}

/* Only a process that uses a device has its status or an fdinfo opened. */
static void record_of_process(const char *real, const char *path) {
    bool is_fdinfo = fnmatch("proc/[0-9]*/fdinfo/[0-9]*", path, FNM_PATHNAME) == 0;
    if (is_fdinfo || fnmatch("proc/[0-9]*/status", path, FNM_PATHNAME) == 0)
        record_process((uint32_t)strtoul(path + strlen("proc/"), NULL, 10));
    if (is_fdinfo)
        record_content(real, path);
}

/* `real` leads through no link. A file that is not `read` only has to be there. */
static void record_node(const char *real, bool read) {
    const char *path = inside(real);
    struct stat node;
    if (!path || stat(real, &node) != 0)
        return;
    if (!is_recorded(path))
        record_of_process(real, path);
    else if (S_ISDIR(node.st_mode))
        copy_folder(path);
    else if (read && S_ISREG(node.st_mode))
        record_content(real, path);
    else
        copy_file(path, "", 0);
}

/* The copy of a link climbs to the root and down again, so that it stays within the tree. */
static void record_link(const char *link, const char *real) {
    const char *path = inside(link), *destination = inside(real);
    if (!path || !is_recorded(path))
        return;
    if (!destination) {
        copy_fail(path, "it leads out of --sysroot");
        return;
    }
    struct buffer target = {0};
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        buffer_add(&target, "../");
    buffer_add(&target, *destination ? destination : ".");
    if (!target.failed)
        copy_link(path, target.bytes);
    buffer_free(&target);
}

/* Follows `name` from the folder in `real`, recording each step. False if it leads nowhere. */
static bool follow(char real[PATH_MAX], const char *name) {
    char steps[PATH_MAX], next[PATH_MAX];
    text_copy(steps, sizeof steps, name);
    for (char *rest = steps; *rest;) {
        struct stat node;
        text_join(next, sizeof next, strcmp(real, "/") == 0 ? "" : real, '/', text_cut(&rest, '/'));
        if (lstat(next, &node) != 0 || !realpath(next, real))
            return false;
        if (S_ISLNK(node.st_mode))
            record_link(next, real);
        if (S_ISLNK(node.st_mode) || S_ISDIR(node.st_mode))
            record_node(real, false);
    }
    return true;
}

/* Backends learn a device's address and driver from these links, without opening them. */
static void record_telling_links(const char *folder) {
    static const char *const names[] = {"device", "driver"};
    char real[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        text_copy(real, sizeof real, folder);
        follow(real, names[i]);
    }
}

static void record_entry(int folder, const char *name, void *parent) {
    (void)folder;
    char real[PATH_MAX];
    text_copy(real, sizeof real, parent);
    if (!follow(real, name))
        return;
    record_node(real, false);
    record_telling_links(real);
}

static void record_opening(int folder, const char *name, int flags) {
    char real[PATH_MAX], link[32];
    if (folder == AT_FDCWD) {
        text_format(real, sizeof real, "%s/", source);
        name += strlen(settings.sysroot);
    } else if (!text_format(link, sizeof link, "/proc/self/fd/%d", folder) || !realpath(link, real))
        return;
    if (!follow(real, name))
        return;
    record_node(real, !(flags & O_PATH));
    const char *path = inside(real);
    if (!(flags & O_DIRECTORY) || !path || !is_recorded(path) || strcmp(path, "proc") == 0)
        return;
    record_telling_links(real);
    if (!(flags & O_PATH))
        sysfs_each(AT_FDCWD, real, record_entry, real);
}

/* What the recording itself opens is not recorded. */
static void observe(int folder, const char *name, int flags) {
    sysfs_observer = NULL;
    record_opening(folder, name, flags);
    sysfs_observer = observe;
}

static void print_device(FILE *out, const struct sample *sample, const struct sample *before) {
    (void)before;
    char name[NAME_BYTES];
    name_of(name, sample, NO_PART);
    fprintf(out, "%s: %s\n", name, state_names[sample->state]);
}

static void record_backend(struct inspection *shared, FILE *out) {
    sysfs_observer = observe;
    timing_enable();
    inspect(shared, out, print_device, show_fault);
    if (shared->answered && timing_saw_library())
        fprintf(out, "%s: the tree lacks what the vendor's library said, which is in no file\n",
                vendors[settings.vendor].name);
}

const struct task *record_begin(const char *folder) {
    static const struct task task = {record_backend, inspect_accident, copy_is_whole};
    if (!realpath(*settings.sysroot ? settings.sysroot : "/", source) || !copy_open(folder)) {
        fprintf(stderr, "accel-probe: cannot record into %s: %s\n", folder, strerror(errno));
        return NULL;
    }
    if (strcmp(source, "/") == 0)
        *source = '\0';
    scrub_begin();
    return &task;
}
