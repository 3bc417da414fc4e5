/* What one job was given, as its scheduler spells it. Nothing here reads a file. */
#pragma once

#include "plugin/schema/sample.h"

#define DEVICE_NAME_SIZE 80
#define MAX_GRANTS 4096
#define MAX_GRANTED_DEVICES 1024    /* to one job */
#define MAX_GRANT_BYTES (64U << 10) /* of its file */
#define NO_SLICE (-1)

struct granted_device {
    char name[DEVICE_NAME_SIZE];
    char bus[KEY_SIZE]; /* of a device node, once sysfs has told it */
    int32_t slice;      /* which time-slice of the device it is, or NO_SLICE */
    double share;       /* of the device */
};

struct grant {
    struct allocation allocation;
    char alias[64]; /* the job's name in its cgroup, if that differs */
    size_t device_count;
    struct granted_device *devices;
    bool gives_since;    /* its file has that key */
    bool prepared;       /* its device nodes have been looked up */
    uint64_t strayed_at; /* the last read that found its job on another device */
};

/* Adds the whole of a device, and gives a PCI address the spelling of sysfs. NULL if the name is
 * too long or there is no room. */
struct granted_device *grant_add_device(struct grant *grant, const char *name);
/* Replaces `to`. False, with `to` as it was, without memory. */
bool grant_copy(struct grant *to, const struct grant *from);
/* Whether both give the same devices to the same owners, whenever that was. */
bool grant_is_same(const struct grant *a, const struct grant *b);
void grant_free(struct grant *grant);

/* Reads a file of AllocationDir into a zeroed grant, destroying the text. Gives NULL, or what is
 * wrong with the file. Free the grant either way. `modified` is its start, unless it gives one. */
const char *grant_parse(const char *job, char *text, size_t length, struct timespec modified,
                        struct grant *grant);
/* Unix seconds, perhaps with a fraction, as `date +%s.%N` prints them. It destroys the text. */
bool grant_parse_time(char *text, uint64_t *time_ms);

static inline uint64_t to_unix_ms(struct timespec time) {
    return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * 1000 + time.tv_nsec / MILLISECOND_NS;
}
