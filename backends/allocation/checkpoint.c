#include "backends/allocation/checkpoint.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEPTH 16
#define STRING_SIZE 128

/* Where in the document a value is. */
enum json_place { IN_OTHER, IN_ROOT, IN_DATA, IN_ENTRIES, IN_ENTRY, IN_POD_UID, IN_DEVICE_IDS };

struct checkpoint_reader {
    const char *at;
    struct pod_list *pods;
    bool has_data;
    struct grant entry; /* one resource of one container */
};

/* `key` is NULL for an item of an array. */
static enum json_place place_below(enum json_place place, const char *key) {
    static const struct {
        const char *key;
        enum json_place above, below;
    } steps[] = {{"Data", IN_ROOT, IN_DATA},
                 {"PodDeviceEntries", IN_DATA, IN_ENTRIES},
                 {"PodUID", IN_ENTRY, IN_POD_UID},
                 {"DeviceIDs", IN_ENTRY, IN_DEVICE_IDS}};
    /* The ids are in a list for each NUMA node, or before Kubernetes 1.20 in one list. */
    if (place == IN_DEVICE_IDS)
        return place;
    if (!key)
        return place == IN_ENTRIES ? IN_ENTRY : IN_OTHER;
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (steps[i].above == place && strcmp(steps[i].key, key) == 0)
            return steps[i].below;
    return IN_OTHER;
}

static bool take(struct checkpoint_reader *reader, char byte) {
    reader->at += strspn(reader->at, " \t\r\n");
    if (*reader->at != byte)
        return false;
    reader->at++;
    return true;
}

/* After its opening quote. Escapes stay as they are, since no id that we know has one. */
static bool read_string(struct checkpoint_reader *reader, char text[STRING_SIZE]) {
    const char *start = reader->at, *end = start;
    for (; *end != '"'; end++) {
        end += *end == '\\';
        if (!*end)
            return false;
    }
    text_copy(text, min_u64(STRING_SIZE, (size_t)(end - start) + 1), start);
    reader->at = end + 1;
    return true;
}

/* Each device plugin has ids of its own. Those of other resources match no device of ours. */
static void add_id(struct grant *entry, char *id) {
    static const struct {
        const char *pattern;
        const char *replica; /* what numbers the shares of a time-sliced device */
        const char *prefix;
    } forms[] = {{"nvidia[0-9]*", "/vgpu", "/dev/"}, /* Google's */
                 {"card[0-9]*", "-", "/dev/dri/"},   /* Intel's */
                 {"*", "::", ""}};
    size_t form = 0;
    while (form + 1 < COUNT_OF(forms) && fnmatch(forms[form].pattern, id, 0) != 0)
        form++;
    char *replica = strstr(id, forms[form].replica), name[2 * STRING_SIZE];
    if (replica)
        *replica = '\0';
    text_format(name, sizeof name, "%s%s", forms[form].prefix, id);
    if (*id)
        grant_add_device(entry, strcmp(name, "tegra") == 0 ? "jetson:0" : name);
}

static struct grant *find_pod(struct pod_list *pods, const struct allocation *pod) {
    for (size_t i = 0; i < pods->count; i++)
        if (strcmp(pods->at[i].allocation.job, pod->job) == 0)
            return &pods->at[i];
    struct grant *grown =
        pods->count < MAX_GRANTS ? array_grow(pods->at, pods->count, sizeof *grown) : NULL;
    if (!grown)
        return NULL;
    pods->at = grown;
    grown[pods->count] = (struct grant){.allocation = *pod};
    return &grown[pods->count++];
}

static void finish_entry(struct checkpoint_reader *reader) {
    struct grant *entry = &reader->entry, *pod = NULL;
    if (*entry->allocation.job && entry->device_count)
        pod = find_pod(reader->pods, &entry->allocation);
    for (size_t i = 0; pod && i < entry->device_count; i++)
        grant_add_device(pod, entry->devices[i].name);
    grant_free(entry);
}

static bool read_scalar(struct checkpoint_reader *reader, enum json_place place) {
    if (!take(reader, '"')) {
        size_t length = strspn(reader->at, LETTERS DIGITS "+-.");
        reader->at += length;
        return length;
    }
    char text[STRING_SIZE];
    struct allocation *pod = &reader->entry.allocation;
    if (!read_string(reader, text))
        return false;
    if (place == IN_DEVICE_IDS)
        add_id(&reader->entry, text);
    if (place == IN_POD_UID && text_made_of(text, HEX_DIGITS "-") && strlen(text) <= 36)
        text_format(pod->job, sizeof pod->job, "pod_%s", text);
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it
static bool read_value(struct checkpoint_reader *reader, enum json_place place, unsigned depth) {
    bool object = take(reader, '{');
    if (!object && !take(reader, '['))
        return read_scalar(reader, place);
    char closer = object ? '}' : ']';
    reader->has_data |= place == IN_DATA;
    if (take(reader, closer))
        return true;
    do {
        char key[STRING_SIZE];
        if (object && !(take(reader, '"') && read_string(reader, key) && take(reader, ':')))
            return false;
        if (depth == MAX_DEPTH ||
            !read_value(reader, place_below(place, object ? key : NULL), depth + 1))
            return false;
    } while (take(reader, ','));
    if (place == IN_ENTRY)
        finish_entry(reader);
    return take(reader, closer);
}

bool checkpoint_parse(const char *text, size_t length, struct pod_list *pods) {
    struct checkpoint_reader reader = {.at = text, .pods = pods};
    bool sound = strlen(text) == length && read_value(&reader, IN_ROOT, 0) && take(&reader, '\0') &&
                 reader.has_data;
    grant_free(&reader.entry);
    if (!sound)
        pod_list_free(pods);
    return sound;
}

void pod_list_free(struct pod_list *pods) {
    for (size_t i = 0; i < pods->count; i++)
        grant_free(&pods->at[i]);
    free(pods->at);
    *pods = (struct pod_list){0};
}
