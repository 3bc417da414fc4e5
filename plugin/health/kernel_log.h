/* Follows the kernel log, so that a driver's messages arrive even while its library hangs. */
#pragma once

#include "plugin/health/kernel_text.h"

#include <limits.h>
#include <sys/types.h>

/* How far the log of this boot has been read. It is kept in the state file. */
struct kernel_cursor {
    bool started; /* the records from before the first look have all been read */
    uint64_t next_sequence;
};

struct kernel_log {
    char path[PATH_MAX];
    struct kernel_cursor cursor;
    int fd;    /* negative while it is not open */
    int error; /* the errno value that keeps it from being read */
    ino_t inode;
    uint64_t now_ns, read_ns; /* the time of this read, and of the last that reached the end */
    uint64_t skipped;         /* records that were overwritten before this read came to them */
    size_t length;
    char unfinished[16384]; /* more than the kernel's longest record */
};

void kernel_log_init(struct kernel_log *log, const char *sysroot, struct kernel_cursor cursor);
/* Adds the events that are new to their vendors' lists. It never waits. */
void kernel_log_read(struct kernel_log *log, struct events events[VENDOR_COUNT], uint64_t now);
void kernel_log_close(struct kernel_log *log);
