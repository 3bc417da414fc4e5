/* Preloaded into collectd: a disk on which no sync ever returns. */
#include <unistd.h>

__attribute__((visibility("default"))) int fsync(int fd) {
    (void)fd;
    for (;;)
        pause();
}
