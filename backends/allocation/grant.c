#include "backends/allocation/grant.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define ANY_HEX_DIGITS HEX_DIGITS "ABCDEF"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LATEST_S UINT64_C(99999999999) /* a time in milliseconds is later */

static const struct {
    const char *key;
    size_t offset;
} name_keys[] = {{"user", offsetof(struct grant, allocation.user)},
                 {"account", offsetof(struct grant, allocation.account)},
                 {"cluster", offsetof(struct grant, allocation.cluster)},
                 {"partition", offsetof(struct grant, allocation.partition)},
                 {"name", offsetof(struct grant, allocation.name)}};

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

struct granted_device *grant_add_device(struct grant *grant, const char *name) {
    if (strlen(name) >= DEVICE_NAME_SIZE || grant->device_count == MAX_GRANTED_DEVICES)
        return NULL;
    struct granted_device *devices =
        array_grow(grant->devices, grant->device_count, sizeof *devices);
    if (!devices)
        return NULL;
    grant->devices = devices;
    struct granted_device *device = &devices[grant->device_count++];
    *device = (struct granted_device){.slice = NO_SLICE, .share = 1};
    text_copy(device->name, sizeof device->name, name);
    respell_address(device->name);
    return device;
}

bool grant_copy(struct grant *to, const struct grant *from) {
    size_t size = from->device_count * sizeof *from->devices;
    struct granted_device *devices = malloc(size);
    if (!devices)
        return false;
    grant_free(to);
    *to = *from;
    to->devices = memcpy(devices, from->devices, size);
    return true;
}

bool grant_is_same(const struct grant *a, const struct grant *b) {
    for (size_t i = 0; i < COUNT_OF(name_keys); i++)
        if (strcmp((const char *)a + name_keys[i].offset, (const char *)b + name_keys[i].offset) !=
            0)
            return false;
    if (strcmp(a->alias, b->alias) != 0 || a->device_count != b->device_count)
        return false;
    for (size_t i = 0; i < a->device_count; i++)
        if (strcasecmp(a->devices[i].name, b->devices[i].name) != 0 ||
            a->devices[i].share != b->devices[i].share)
            return false;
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

bool grant_parse_time(char *text, uint64_t *time_ms) {
    uint64_t seconds;
    if (!text_u64(text_cut(&text, '.'), LATEST_S, &seconds) || text[strspn(text, DIGITS)])
        return false;
    *time_ms = 1000 * seconds;
    for (uint64_t weight = 100; weight && *text; weight /= 10)
        *time_ms += weight * (uint64_t)(*text++ - '0');
    return true;
}

static const char *parse_pair(const char *key, char *value, struct grant *grant) {
    struct allocation *allocation = &grant->allocation;
    for (size_t i = 0; i < COUNT_OF(name_keys); i++)
        if (strcasecmp(key, name_keys[i].key) == 0)
            true_name_copy((char *)grant + name_keys[i].offset, value);
    if (strcasecmp(key, "alias") == 0)
        text_copy(grant->alias, sizeof grant->alias, value);
    if (strcasecmp(key, "uid") == 0 && *value) {
        uint64_t uid;
        if (!text_u64(value, UINT32_MAX, &uid))
            return "its uid is not a number";
        allocation->uid = (uint32_t)uid;
        allocation->has_uid = true;
    }
    if (strcasecmp(key, "since") == 0 && *value) {
        if (!grant_parse_time(value, &allocation->since_ms))
            return "its since= is not a Unix time in seconds, as `date +%s.%N` prints it";
        grant->gives_since = true;
    }
    return strcasecmp(key, "devices") == 0 ? parse_devices(value, grant) : NULL;
}

const char *grant_parse(const char *job, char *text, size_t length, struct timespec modified,
                        struct grant *grant) {
    if (!text_made_of(job, LETTERS DIGITS "_-") || *job == '_' ||
        !text_format(grant->allocation.job, sizeof grant->allocation.job, "%s", job))
        return "its name is not a job's, such as slurm_123";
    if (strlen(text) != length)
        return "it is not text in UTF-8";
    grant->allocation.since_ms = to_unix_ms(modified);
    if (text_starts(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    for (char *rest, *line = strtok_r(text, "\r\n", &rest); line;
         line = strtok_r(NULL, "\r\n", &rest)) {
        line = trim(line);
        if (!*line || *line == '#')
            continue;
        if (!strchr(line, '='))
            return "it has a line that is not key=value";
        const char *key = trim(text_cut(&line, '='));
        const char *problem = parse_pair(key, trim(line), grant);
        if (problem)
            return problem;
    }
    if (!grant->device_count || !*grant->allocation.user)
        return "it lacks devices= or user=";
    return NULL;
}
