/* What the parts of the cost benchmark count, in the file that BENCH_TALLY names. */
#pragma once

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct tally {
    _Alignas(64) _Atomic uint64_t values; /* that reached collectd's writer */
    _Alignas(64) uint64_t calls;          /* into the driver */
};

static inline struct tally *tally_map(void) {
    const char *path = getenv("BENCH_TALLY");
    int fd = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    void *page = fd < 0 || ftruncate(fd, sizeof(struct tally)) != 0
                     ? MAP_FAILED
                     : mmap(NULL, sizeof(struct tally), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED)
        abort();
    close(fd);
    return page;
}
