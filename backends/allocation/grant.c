#include "backends/allocation/grant.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r"
#define ANY_HEX_DIGITS HEX_DIGITS "ABCDEF"

/* nvidia-smi writes 00000000:3B:00.0, and lspci 3b:00.0. */
static void respell_address(char name[DEVICE_NAME_SIZE]) {
    static const char shape[] = "3b:00.0";
    size_t length = strlen(name);
    if (length < strlen(shape) || !text_made_of(name, ANY_HEX_DIGITS ":."))
        return;
    char slot[sizeof shape];
    size_t start = length - strlen(shape);
    text_copy(slot, sizeof slot, name + start);
    bool has_domain = start > 1 && name[start - 1] == ':';
    if (slot[2] == ':' && slot[5] == '.' && (has_domain || !start))
        text_format(name, DEVICE_NAME_SIZE, "%04lx:%s", has_domain ? strtoul(name, NULL, 16) : 0,
                    slot);
}

bool grant_add_device(struct grant *grant, const char *name) {
    if (strlen(name) >= DEVICE_NAME_SIZE || grant->device_count == MAX_GRANTED_DEVICES)
        return false;
    struct granted_device *devices =
        array_grow(grant->devices, grant->device_count, sizeof *devices);
    if (!devices)
        return false;
    grant->devices = devices;
    struct granted_device *device = &devices[grant->device_count++];
    *device = (struct granted_device){0};
    text_copy(device->name, sizeof device->name, name);
    respell_address(device->name);
    return true;
}

void grant_free(struct grant *grant) {
    free(grant->devices);
    *grant = (struct grant){0};
}

static char *trim(char *text) {
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

static const char *parse_devices(char *list, struct grant *grant) {
    while (*list) {
        const char *name = trim(text_cut(&list, ','));
        if (!*name)
            continue;
        if (text_made_of(name, DIGITS))
            return "a device is a bare number; put its backend before it, as in nvidia:0";
        if (!text_made_of(name, LETTERS DIGITS "/:._-") || !grant_add_device(grant, name))
            return "its devices are not a list of at most 1024 UUIDs, PCI addresses, device nodes "
                   "or indices such as nvidia:0, with commas between";
    }
    return NULL;
}

static const char *parse_pair(const char *key, char *value, struct grant *grant) {
    struct allocation *allocation = &grant->allocation;
    const struct {
        const char *key;
        char *text;
    } texts[] = {{"user", allocation->user},           {"account", allocation->account},
                 {"cluster", allocation->cluster},     {"name", allocation->name},
                 {"partition", allocation->partition}, {"alias", grant->alias}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (strcmp(key, texts[i].key) == 0)
            text_copy(texts[i].text, sizeof allocation->user, value);
    if (strcmp(key, "uid") == 0 && *value) {
        uint64_t uid;
        if (!text_u64(value, UINT32_MAX, &uid))
            return "its uid is not a number";
        allocation->uid = (uint32_t)uid;
        allocation->has_uid = true;
    }
    return strcmp(key, "devices") == 0 ? parse_devices(value, grant) : NULL;
}

const char *grant_parse(const char *job, char *text, size_t length, struct grant *grant) {
    if (!text_made_of(job, LETTERS DIGITS "_-") || *job == '_' ||
        !text_format(grant->allocation.job, sizeof grant->allocation.job, "%s", job))
        return "its name is not a job's, such as slurm_123";
    if (strlen(text) != length)
        return "it is not text";
    while (strchr(text, '\n')) {
        char *line = trim(text_cut(&text, '\n'));
        if (!*line || *line == '#')
            continue;
        if (!strchr(line, '='))
            return "it has a line that is not key=value";
        const char *key = trim(text_cut(&line, '='));
        const char *problem = parse_pair(key, trim(line), grant);
        if (problem)
            return problem;
    }
    /* "user=car" may be the first half of another user. */
    if (*trim(text))
        return "its last line has no newline, so it may be half-written";
    if (!grant->device_count || !*grant->allocation.user)
        return "it lacks devices= or user=";
    return NULL;
}
