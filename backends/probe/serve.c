#include "backends/probe/serve.h"

#include "backends/probe/collect.h"
#include "backends/probe/guard.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static struct answer answer;
static struct buffer line, records;

/* Other plugins leave their sockets open across exec. */
static void close_inherited(void) {
    DIR *fds = opendir("/proc/self/fd");
    if (!fds)
        return;
    for (const struct dirent *entry; (entry = readdir(fds));) {
        uint64_t fd;
        if (text_u64(entry->d_name, INT32_MAX, &fd) && fd > RECORD_FD && (int)fd != dirfd(fds))
            close((int)fd);
    }
    closedir(fds);
}

static bool receive(struct request *request) {
    line.length = 0;
    while (!line.length || line.bytes[line.length - 1] != '\n') {
        if (probe_stopping || !buffer_reserve(&line, 1024))
            return false;
        ssize_t length = read(RECORD_FD, line.bytes + line.length, 1024);
        if (length > 0)
            line.length += (size_t)length;
        else if (length == 0 || errno != EINTR)
            return false;
    }
    line.bytes[line.length - 1] = '\0';
    return request_decode(line.bytes, request);
}

static bool respond(struct progress *progress, const struct request *request) {
    collect_list(progress, &answer);
    bool same_list = request->positions == answer.positions;
    for (uint32_t position = 0;
         position < answer.positions && !probe_stopping && !progress->cut_short; position++)
        if (!(same_list && request->skip[position]) &&
            !collect_device(progress, request, position, &answer))
            return false;
    answer.bloated = guard_bloated();
    collect_encode(&answer, &records);
    /* An interrupted read would show its remaining devices as lost. */
    return !probe_stopping && buffer_write(&records, RECORD_FD) && !answer.fault.kind;
}

int serve(void) {
    struct progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED, PROGRESS_FD, 0);
    if (progress == MAP_FAILED || fcntl(RECORD_FD, F_SETFD, FD_CLOEXEC) != 0) {
        fputs("accel-probe: --serve is for the collectd plugin only\n", stderr);
        return 2;
    }
    close_inherited();
    settings.event_fd = RECORD_FD;
    guard_crashes(progress);
    if (!guard_lifetime(RECORD_FD))
        return 1;
    struct request request;
    while (receive(&request) && respond(progress, &request))
        continue;
    collect_close();
    return 0;
}
