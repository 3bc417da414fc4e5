#include "tests/support/fake_proc.h"

#include "backends/process/proc.h"

#include <ftw.h>
#include <inttypes.h>
#include <sys/stat.h>

static void describe(uint32_t pid, uint32_t uid, const char *comm, const char *cgroup,
                     uint64_t start_ticks) {
    char escaped[128], *end = escaped;
    REQUIRE(strlen(comm) < sizeof escaped / 2);
    for (const char *at = comm; *at; at++) {
        if (*at == '\n' || *at == '\\')
            *end++ = '\\';
        *end++ = (char)(*at == '\n' ? 'n' : *at);
    }
    *end = '\0';
    write_file(scratch("root/proc/%u/comm", pid), "%s\n", comm);
    write_file(scratch("root/proc/%u/cgroup", pid), "0::%s\n", cgroup ? cgroup : "/");
    write_file(scratch("root/proc/%u/status", pid),
               "Name:\t%s\nState:\tS (sleeping)\nTgid:\t%u\nPid:\t%u\nPPid:\t1\n"
               "Uid:\t%u\t%u\t%u\t%u\nGid:\t100\t100\t100\t100\n",
               escaped, pid, pid, uid, uid, uid, uid);
    write_file(scratch("root/proc/%u/stat", pid),
               "%u (%s) S 1 %u %u 0 -1 4194304 90 0 0 0 7 3 0 0 20 0 1 0 %" PRIu64 " 5000 200\n",
               pid, comm, pid, pid, start_ticks);
}

void fake_process(uint32_t pid, uint32_t uid, const char *comm, const char *cgroup) {
    static uint64_t start_ticks = 1000;
    fake_exit(pid);
    describe(pid, uid, comm, cgroup, ++start_ticks);
    REQUIRE(mkdir(scratch("root/proc/%u/fd", pid), 0755) == 0);
}

void fake_process_change(uint32_t pid, uint32_t uid, const char *comm, const char *cgroup) {
    struct proc_stat stat;
    REQUIRE(proc_parse_stat(read_file(scratch("root/proc/%u/stat", pid)), &stat));
    describe(pid, uid, comm, cgroup, stat.start_ticks);
}

static int erase(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void fake_exit(uint32_t pid) {
    const char *ended = scratch("ended-process"); /* so that it goes in one step */
    if (rename(scratch("root/proc/%u", pid), ended) == 0)
        REQUIRE(nftw(ended, erase, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

void fake_user(uint32_t uid, const char *name) {
    const char *passwd = scratch("root/etc/passwd");
    write_file(passwd, "%s%s:x:%u:100::/:/bin/sh\n", read_file(passwd), name, uid);
}

void fake_descriptor(uint32_t pid, unsigned fd, const char *target) {
    const char *draft = scratch("new-descriptor");
    REQUIRE(symlink(target, draft) == 0);
    REQUIRE(rename(draft, scratch("root/proc/%u/fd/%u", pid, fd)) == 0);
}

void fake_close(uint32_t pid, unsigned fd) {
    REQUIRE(unlink(scratch("root/proc/%u/fd/%u", pid, fd)) == 0);
    unlink(scratch("root/proc/%u/fdinfo/%u", pid, fd));
}

void fake_drm_node(const char *node, const char *bus) {
    write_file(scratch("root/sys/class/drm/%s/device/uevent", node), "PCI_SLOT_NAME=%s\n", bus);
}

void fake_drm_client(uint32_t pid, unsigned fd, struct fake_client client, const char *lines, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, lines);
    vsnprintf(text, sizeof text, lines, arguments);
    va_end(arguments);
    write_file(scratch("root/proc/%u/fdinfo/%u", pid, fd),
               "pos:\t0\nflags:\t02100002\ndrm-driver:\t%s\ndrm-client-id:\t%u\ndrm-pdev:\t%s\n%s",
               client.driver, client.id, client.bus, text);
    fake_descriptor(pid, fd, format("/dev/dri/%s", client.node));
}
