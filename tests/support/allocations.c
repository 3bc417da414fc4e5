#include "tests/support/allocations.h"

const struct answer *last_answer;
char *notices; /* of all reads so far */

void open_gpus(const char *words) {
    script("nvidia=2 %s", words);
    notices = format("%s", "");
    probe_open(VENDOR_nvidia, "");
}

void give(const char *job, const char *devices) {
    write_file(scratch("jobs/%s", job), "devices=%s\nuser=carol\n", devices);
}

void make_cgroup(const char *path) {
    run("mkdir -p %s", scratch("root/sys/fs/cgroup%s", path));
}

void describe_gpu(int index, int minor, const char *uuid) {
    write_file(scratch("root/proc/driver/nvidia/gpus/0000:%02x:00.0/information", 0x3b + index),
               "Model: \t\t NVIDIA H100\nGPU UUID: \t %s\nDevice Minor: \t %d\n", uuid, minor);
}

static char *describe(size_t index, const struct allocation *all, size_t count) {
    const struct sample *device = &last_answer->samples[index];
    char *list = format("%s", "");
    for (size_t i = 0; i < count; i++) {
        const char *part =
            all[i].part == NO_PART ? "" : format("/%s", device->parts[all[i].part].part);
        list = format("%s%zu%s:%s ", list, index, part, all[i].job);
    }
    return list;
}

char *given(void) {
    char *list = format("%s", "");
    last_answer = probe_read();
    notices = format("%s%s", notices, last_answer->notices.bytes ? last_answer->notices.bytes : "");
    for (size_t i = 0; i < last_answer->count; i++) {
        const struct sample *device = &last_answer->samples[i];
        list = format("%s%s", list, describe(i, device->allocations, device->allocation_count));
    }
    return list;
}

char *ended(void) {
    char *list = format("%s", "");
    for (size_t i = 0; i < last_answer->count; i++) {
        const struct sample *device = &last_answer->samples[i];
        list = format("%s%s", list, describe(i, device->ended, device->ended_count));
    }
    return list;
}
