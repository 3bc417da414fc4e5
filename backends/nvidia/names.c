#include "backends/nvidia/names.h"

#include "backends/shared/sysfs.h"

#include <string.h>

static struct proc_names {
    char key[KEY_SIZE];
    char node[32], uuid[INFO_SIZE];
} known[MAX_DEVICES];

static const char *value_of(const char *text, const char *key, char value[INFO_SIZE]) {
    return sysfs_line(text, key, value, INFO_SIZE) ? value + strspn(value, " \t") : "";
}

/* Reading the file can wake the GPU, so it is read until it has told the minor, and no more. */
static void read_information(const struct sample *sample, struct proc_names *names) {
    char text[SYSFS_PAGE], value[INFO_SIZE];
    int folder = sysfs_folder("proc/driver/nvidia/gpus/%s", sample->key);
    sysfs_text(folder, "information", text, sizeof text);
    sysfs_close(folder);
    const char *minor = value_of(text, "Device Minor:", value);
    if (!text_made_of(minor, DIGITS))
        return;
    text_format(names->node, sizeof names->node, "/dev/nvidia%s", minor);
    text_copy(names->uuid, sizeof names->uuid, value_of(text, "GPU UUID:", value));
    text_copy(names->key, sizeof names->key, sample->key);
}

void names_from_proc(const struct sample *sample, name_visit *visit) {
    struct proc_names *names = &known[sample->position];
    if (strcmp(names->key, sample->key) != 0) {
        *names = (struct proc_names){0};
        if (sample->state != STATE_LOST)
            read_information(sample, names);
    }
    visit(NULL, names->node);
    visit(NULL, names->uuid);
}

void names_of_instances(const struct nvidia_gpu *gpu, const struct sample *sample,
                        name_visit *visit) {
    for (size_t i = 0; i < gpu->mig.count && sample->state != STATE_LOST; i++) {
        const struct mig_device *device = &gpu->mig.devices[i];
        char name[INFO_SIZE] = "";
        if (NVML(DeviceGetUUID, device->handle, name, NV_UUID_SIZE) == NV_SUCCESS)
            visit(device->part, name);
        /* As Google's device plugin has it. */
        text_format(name, sizeof name, "%s/gi%u", known[sample->position].node, device->id);
        visit(device->part, name);
    }
}
