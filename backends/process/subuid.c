#include "backends/process/subuid.h"

#include "backends/backend.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES (16U << 20)

static struct subuid_range *ranges;
static size_t range_count;

bool subuid_parse(char *line, struct subuid_range *range) {
    const char *owner = text_cut(&line, ':');
    uint64_t first, count;
    if (!*owner || *owner == '#' || !text_u64(text_cut(&line, ':'), UINT32_MAX, &first) ||
        !text_u64(text_cut(&line, '\r'), UINT32_MAX - first, &count))
        return false;
    range->first = (uint32_t)first;
    range->count = (uint32_t)count;
    return text_format(range->owner, sizeof range->owner, "%s", owner);
}

/* False if it should be tried again. */
static bool load(const char *path) {
    struct buffer file = {0};
    bool whole = buffer_read_file(&file, path, MAX_FILE_BYTES) == 0;
    free(ranges);
    ranges = NULL;
    range_count = 0;
    for (char *rest = file.bytes; whole && rest && *rest;) {
        struct subuid_range range;
        if (!subuid_parse(text_cut(&rest, '\n'), &range))
            continue;
        struct subuid_range *grown = array_grow(ranges, range_count, sizeof *grown);
        whole = grown;
        if (grown) {
            ranges = grown;
            ranges[range_count++] = range;
        }
    }
    buffer_free(&file);
    return whole;
}

static bool is_unchanged(const struct stat *now, const struct stat *before) {
    return now->st_ino == before->st_ino && now->st_size == before->st_size &&
           now->st_ctim.tv_sec == before->st_ctim.tv_sec &&
           now->st_ctim.tv_nsec == before->st_ctim.tv_nsec;
}

/* False if there is no file to go by. */
static bool refresh(void) {
    static struct stat loaded;
    struct stat now;
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/etc/subuid", settings.sysroot);
    if (stat(path, &now) != 0 || !S_ISREG(now.st_mode) || now.st_size > MAX_FILE_BYTES)
        return false;
    if (!is_unchanged(&now, &loaded))
        loaded = load(path) ? now : (struct stat){0};
    return true;
}

struct subuid_range subuid_find(uint32_t uid) {
    struct subuid_range found = {0};
    if (!refresh())
        return found;
    for (size_t i = 0; i < range_count; i++) {
        const struct subuid_range *range = &ranges[i];
        if (uid < range->first || uid - range->first >= range->count)
            continue;
        if (!found.count)
            found = *range;
        else if (strcmp(found.owner, range->owner) != 0)
            *found.owner = '\0';
    }
    return found;
}
