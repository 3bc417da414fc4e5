/* The steady CPU cost of finding DRM clients, against a scan of every descriptor, on this host's
 * own /proc with real processes. Only the GPU is played: /dev/full passes for its render node. */
#include "backends/process/drm.h"
#include "backends/process/proc.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROCESSES 5000
#define DESCRIPTORS 20 /* in each */
#define CLIENTS 16
#define ROUNDS 8
#define READS_PER_ROUND 8 /* so that all rounds make one whole sweep */
#define TARGET 0.1

#define BUS "0000:03:00.0"
#define NODE "/dev/dri/renderD128"

static bool before_6_2;
static char root[] = "/tmp/accel-bench-XXXXXX";

/* These three take the C library's place. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
ssize_t readlinkat(int folder, const char *link, char *target, size_t size) {
    ssize_t length = syscall(SYS_readlinkat, folder, link, target, size);
    if (length != 9 || memcmp(target, "/dev/full", 9) != 0)
        return length;
    text_copy(target, size, NODE);
    return (ssize_t)strlen(target);
}

int statx(int folder, const char *path, int flags, unsigned mask, struct statx *node) {
    int result = (int)syscall(SYS_statx, folder, path, flags, mask, node);
    node->stx_rdev_major = 226;
    node->stx_rdev_minor = 128;
    return result;
}

int fstatat(int folder, const char *path, struct stat *status, int flags) {
    int result = (int)syscall(SYS_newfstatat, folder, path, status, flags);
    if (before_6_2) /* since then, the size of /proc/PID/fd is the number of descriptors */
        status->st_size = 0;
    return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void require(bool done, const char *what) {
    if (!done) {
        perror(what);
        exit(2);
    }
}

static int erase(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_root(void) {
    nftw(root, erase, 8, FTW_DEPTH | FTW_PHYS);
}

static void make_root(void) {
    static const char *const folders[] = {"sys", "class", "drm", "renderD128", "device"};
    require(mkdtemp(root) && atexit(remove_root) == 0, root);
    require(chdir(root) == 0 && symlink("/proc", "proc") == 0, root);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        require(mkdir(folders[i], 0700) == 0 && chdir(folders[i]) == 0, folders[i]);
    FILE *uevent = fopen("uevent", "we");
    require(uevent && fputs("PCI_SLOT_NAME=" BUS "\n", uevent) >= 0 && !fclose(uevent), "uevent");
    settings.sysroot = root;
}

/* Holds sockets, pipes and files until the benchmark's end of `lifeline` closes. */
static _Noreturn void idle(bool client, int lifeline, int ready) {
    int fd = open(client ? "/dev/full" : "/dev/null", O_RDONLY);
    while (fd >= 0 && fd < DESCRIPTORS - 1)
        fd = fd % 3 == 0   ? socket(AF_UNIX, SOCK_STREAM, 0)
             : fd % 3 == 1 ? dup(lifeline)
                           : open("uevent", O_RDONLY);
    char byte = (char)(fd >= 0);
    _exit(write(ready, &byte, 1) != 1 || read(lifeline, &byte, 1) < 0);
}

static int start_crowd(void) {
    int lifeline[2], ready[2];
    char byte;
    require(pipe(lifeline) == 0 && pipe(ready) == 0, "pipe");
    for (unsigned i = 0; i < PROCESSES; i++) {
        pid_t child = fork();
        require(child >= 0, "cannot start 5,000 processes");
        if (child == 0) {
            close(lifeline[1]);
            idle(i < CLIENTS, lifeline[0], ready[1]);
        }
        require(read(ready[0], &byte, 1) == 1 && byte, "a process cannot open its descriptors");
    }
    return lifeline[1];
}

static void scan_descriptor(int folder, const char *name, void *found) {
    char target[64] = "";
    if (readlinkat(folder, name, target, sizeof target - 1) > 0 && text_starts(target, "/dev/dri/"))
        ++*(size_t *)found;
}

static void scan_process(int proc, const char *name, void *found) {
    char path[32];
    if (*name >= '0' && *name <= '9' && text_format(path, sizeof path, "%s/fd", name))
        sysfs_each(proc, path, scan_descriptor, found);
}

/* The least that a full scan can do: it does not even read the clients' fdinfo. */
static size_t full_scan(void) {
    size_t found = 0;
    sysfs_each(AT_FDCWD, "/proc", scan_process, &found);
    return found;
}

static size_t our_read(void) {
    struct sample sample = {0};
    drm_refresh();
    drm_report(&sample, BUS, false);
    size_t found = sample.process_count;
    sample_free(&sample);
    return found;
}

static double cpu_ms(size_t (*find)(void), unsigned times) {
    uint64_t start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (unsigned i = 0; i < times; i++)
        if (find() < CLIENTS) {
            fputs("a client was missed\n", stderr);
            exit(2);
        }
    return to_seconds(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns) * 1e3 / times;
}

static bool measure(const char *kernel) {
    double ours_ms = 0, full_ms = 0;
    cpu_ms(our_read, ROUNDS * READS_PER_ROUND / 2);
    for (unsigned round = 0; round < ROUNDS; round++) {
        full_ms += cpu_ms(full_scan, 1) / ROUNDS;
        ours_ms += cpu_ms(our_read, READS_PER_ROUND) / ROUNDS;
    }
    bool met = ours_ms <= TARGET * full_ms;
    printf(
        "Finding DRM clients, %-16s %5.1f ms / %5.1f ms of a full scan = %.3f (at most %g): %s\n",
        kernel, ours_ms, full_ms, ours_ms / full_ms, TARGET, met ? "met" : "MISSED");
    return met;
}

int main(void) {
    make_root();
    int lifeline = start_crowd();
    before_6_2 = true; /* first, since the search never forgets that the kernel can count */
    bool met = measure("as before 6.2:");
    before_6_2 = false;
    met &= measure("this kernel:");
    close(lifeline);
    while (wait(NULL) > 0)
        continue;
    return !met;
}
