/* Processes in a made-up /proc, under scratch("root"), which is the tests' SysRoot. */
#pragma once

#include "tests/support/test.h"

/* A new process, with no descriptors. One that had this PID is gone, and the start time differs.
 * `cgroup` is a version 2 path such as "/system.slice/slurmstepd.scope/job_7/step_0"; NULL is "/".
 */
void fake_process(uint32_t pid, uint32_t uid, const char *comm, const char *cgroup);
/* The same process after an exec, a setuid or a move. */
void fake_process_change(uint32_t pid, uint32_t uid, const char *comm, const char *cgroup);
void fake_exit(uint32_t pid);

/* Adds a line to etc/passwd. Once that file is there, it alone names the users. */
void fake_user(uint32_t uid, const char *name);

/* Opens a descriptor on `target`, or replaces it. */
void fake_descriptor(uint32_t pid, unsigned fd, const char *target);
void fake_close(uint32_t pid, unsigned fd);

/* Says in sys/class/drm that `node` ("renderD128") is on `bus`. Without this, a client's fdinfo is
 * read to learn its device. */
void fake_drm_node(const char *node, const char *bus);

struct fake_client {
    const char *node, *driver, *bus; /* "renderD128", "amdgpu", "0000:03:00.0" */
    unsigned id;
};

/* Opens a DRM descriptor, or updates it. `lines` ends its fdinfo: "drm-memory-vram:\t4 KiB\n". */
void fake_drm_client(uint32_t pid, unsigned fd, struct fake_client client, const char *lines, ...)
    PRINTF_LIKE(4);
