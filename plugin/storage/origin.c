#include "plugin/storage/origin.h"

#include <limits.h>
#include <string.h>

/* Any one sign has an innocent cause: a new name, a new mainboard, or new cards. */
#define SIGNS_OF_ANOTHER_HOST 2

struct host_marks origin_marks(const char *host, const char *sysroot) {
    struct host_marks marks = {.name = text_hash(host) | 1};
    struct buffer uuid = {0};
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/sys/class/dmi/id/product_uuid", sysroot);
    if (!buffer_read_file(&uuid, path, NAME_SIZE) && uuid.length)
        marks.board = text_hash(uuid.bytes) | 1;
    buffer_free(&uuid);
    return marks;
}

static bool differ(uint32_t here, uint32_t written) {
    return here && written && here != written;
}

static int count_other_marks(const struct state_origin *origin) {
    return differ(origin->here.name, origin->written.name) +
           differ(origin->here.board, origin->written.board);
}

bool origin_is_in_question(const struct state_origin *origin) {
    return count_other_marks(origin) > 0;
}

/* For NULL, whether any UUID is remembered. */
static bool remembers(const struct registry registries[VENDOR_COUNT], const char *uuid) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        for (size_t i = 0; i < registries[id].count; i++) {
            const char *known = registries[id].devices[i]->id.uuid;
            if (*known && (!uuid || strcmp(known, uuid) == 0))
                return true;
        }
    return false;
}

enum origin_verdict origin_judge(struct state_origin *origin, const struct config *config,
                                 const struct registry registries[VENDOR_COUNT],
                                 const struct backend_read *backend) {
    for (size_t i = 0; backend->answer && i < backend->answer->count; i++) {
        char uuid[NAME_SIZE];
        name_dashless(uuid, "", backend->answer->samples[i].info[INFO_UUID]);
        if (remembers(registries, uuid))
            return ORIGIN_OWN;
        origin->has_new_card |= *uuid && remembers(registries, NULL);
    }
    enum trouble trouble = backend->status->trouble;
    origin->has_spoken[backend->registry->vendor] |=
        backend->answer || (trouble && trouble != TROUBLE_PAUSED);
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        if (config->backends[id].enabled && !origin->has_spoken[id])
            return ORIGIN_OPEN;
    int signs = count_other_marks(origin) + origin->has_new_card;
    return signs >= SIGNS_OF_ANOTHER_HOST ? ORIGIN_FOREIGN : ORIGIN_OWN;
}
