#include "backends/allocation/checkpoint.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEPTH 16
#define STRING_SIZE 128
#define MAX_SLICE 1000000

/* Where in the document a value is. */
enum json_place {
    IN_OTHER,
    IN_ROOT,
    IN_DATA,
    IN_ENTRIES,
    IN_ENTRY,
    IN_POD_UID,
    IN_DEVICE_IDS,
    IN_REGISTERED
};

struct checkpoint_reader {
    const char *at;
    struct pod_list *pods;
    bool has_data;
    struct grant entry; /* one resource of one container */
    struct slice_counts registered;
};

/* `key` is NULL for an item of an array. */
static enum json_place place_below(enum json_place place, const char *key) {
    static const struct {
        const char *key;
        enum json_place above, below;
    } steps[] = {{"Data", IN_ROOT, IN_DATA},
                 {"PodDeviceEntries", IN_DATA, IN_ENTRIES},
                 {"RegisteredDevices", IN_DATA, IN_REGISTERED},
                 {"PodUID", IN_ENTRY, IN_POD_UID},
                 {"DeviceIDs", IN_ENTRY, IN_DEVICE_IDS}};
    /* The ids are in a list for each NUMA node, or before Kubernetes 1.20 in one list. */
    if (place == IN_DEVICE_IDS || place == IN_REGISTERED)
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
static const struct id_form {
    const char *pattern;
    const char *dropped, *added; /* before the device's name */
    const char *before_slice;
} id_forms[] = {{"nvidia[0-9]*", "", "/dev/", "/vgpu"}, /* Google's */
                {"card[0-9]*", "", "/dev/dri/", "-"},   /* Intel's */
                {"Ascend910-*", "Ascend910-", "ascend-physical:", "-"},
                {"Ascend310-*", "Ascend310-", "ascend-physical:", "-"},
                {"Ascend310P-*", "Ascend310P-", "ascend-physical:", "-"},
                {"tegra*", "tegra", "jetson:0", "::"},
                {"*", "", "", "::"}};

/* Gives the id's device and its time-slice, and destroys it. False if it can be no device's. */
static bool parse_id(char *id, char device[DEVICE_NAME_SIZE], int32_t *slice) {
    const struct id_form *form = id_forms;
    while (form + 1 < id_forms + COUNT_OF(id_forms) && fnmatch(form->pattern, id, 0) != 0)
        form++;
    id += strlen(form->dropped);
    char *suffix = strstr(id, form->before_slice);
    *slice = NO_SLICE;
    if (suffix) {
        uint64_t number;
        if (!text_u64(suffix + strlen(form->before_slice), MAX_SLICE, &number))
            return false;
        *slice = (int32_t)number;
        *suffix = '\0';
    }
    return text_format(device, DEVICE_NAME_SIZE, "%s%s", form->added, id) && *device;
}

static void add_device(struct grant *grant, const char *name, int32_t slice) {
    struct granted_device *added = grant_add_device(grant, name);
    if (added)
        added->slice = slice;
}

static void add_id(struct grant *entry, char *id) {
    char device[DEVICE_NAME_SIZE];
    int32_t slice;
    if (parse_id(id, device, &slice))
        add_device(entry, device, slice);
}

static struct slice_count *find_count(struct slice_counts *counts, const char *device) {
    for (size_t i = 0; i < counts->count; i++)
        if (strcmp(counts->at[i].device, device) == 0)
            return &counts->at[i];
    return NULL;
}

/* Adds one if there is none. NULL without room. */
static struct slice_count *count_for(struct slice_counts *counts, const char *device) {
    struct slice_count *count = find_count(counts, device);
    if (count || counts->count == MAX_SLICED)
        return count;
    count = &counts->at[counts->count++];
    text_copy(count->device, sizeof count->device, device);
    return count;
}

static void register_id(struct slice_counts *registered, char *id) {
    char device[DEVICE_NAME_SIZE];
    int32_t slice;
    if (!parse_id(id, device, &slice) || slice == NO_SLICE)
        return;
    struct slice_count *count = count_for(registered, device);
    if (count)
        count->slices++;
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

/* An id is listed again for each NUMA node that it is near, and for an init container. */
static void give_once(struct grant *pod, const struct granted_device *device) {
    for (size_t i = 0; i < pod->device_count; i++)
        if (pod->devices[i].slice == device->slice &&
            strcmp(pod->devices[i].name, device->name) == 0)
            return;
    add_device(pod, device->name, device->slice);
}

static void finish_entry(struct checkpoint_reader *reader) {
    struct grant *entry = &reader->entry, *pod = NULL;
    if (*entry->allocation.job && entry->device_count)
        pod = find_pod(reader->pods, &entry->allocation);
    for (size_t i = 0; pod && i < entry->device_count; i++)
        give_once(pod, &entry->devices[i]);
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
    if (place == IN_REGISTERED)
        register_id(&reader->registered, text);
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

/* Where a device has never been registered, the slices' numbers are all there is to go by. */
static void update_count(struct slice_counts *known, struct slice_counts *registered,
                         const struct granted_device *device) {
    struct slice_count *count = count_for(known, device->name);
    if (count && !find_count(registered, device->name))
        count->slices = (uint32_t)max_u64(count->slices, (uint64_t)device->slice + 1);
}

static void set_shares(struct pod_list *pods, struct slice_counts *known,
                       struct slice_counts *registered) {
    for (size_t i = 0; i < registered->count; i++) {
        struct slice_count *count = count_for(known, registered->at[i].device);
        if (count)
            count->slices = registered->at[i].slices;
    }
    for (size_t i = 0; i < pods->count; i++)
        for (size_t at = 0; at < pods->at[i].device_count; at++)
            if (pods->at[i].devices[at].slice != NO_SLICE)
                update_count(known, registered, &pods->at[i].devices[at]);
    for (size_t i = 0; i < pods->count; i++)
        for (size_t at = 0; at < pods->at[i].device_count; at++) {
            struct granted_device *device = &pods->at[i].devices[at];
            const struct slice_count *count = find_count(known, device->name);
            if (count && device->slice != NO_SLICE)
                device->share = 1.0 / count->slices;
        }
}

bool checkpoint_parse(const char *text, size_t length, struct slice_counts *known,
                      struct pod_list *pods) {
    struct checkpoint_reader reader = {.at = text, .pods = pods};
    bool sound = strlen(text) == length && read_value(&reader, IN_ROOT, 0) && take(&reader, '\0') &&
                 reader.has_data;
    grant_free(&reader.entry);
    if (sound)
        set_shares(pods, known, &reader.registered);
    else
        pod_list_free(pods);
    return sound;
}

void pod_list_free(struct pod_list *pods) {
    for (size_t i = 0; i < pods->count; i++)
        grant_free(&pods->at[i]);
    free(pods->at);
    *pods = (struct pod_list){0};
}
