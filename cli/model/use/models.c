#include "cli/model/use/models.h"

#include "cli/rrd/series.h"

#include <stdlib.h>
#include <string.h>

size_t models_add(struct host_models *models, const char *device) {
    size_t count = models->names.count;
    size_t number = key_index_add(&models->names, device, strlen(device) + 1);
    if (number == count)
        APPEND(models->devices, count)->device = models->names.keys[number].bytes;
    return number;
}

void models_note(struct host_models *models, const struct journal_record *record) {
    size_t number = models_add(models, record->device);
    struct device_models *device = &models->devices[number];
    models->lacks_some |= !*record->model;
    *APPEND(device->items, device->count) = (struct model_sighting){
        record->from, key_index_keep(&models->texts, record->uuid),
        key_index_keep(&models->texts, record->model), .hour_price = UNKNOWN};
}

/* Whether `model` is still "" or the only one that the folder's files have had since that time. */
static bool read_sole_model(const struct folder *host, const char *device, int64_t since,
                            char model[FILE_NAME_SIZE]) {
    char prefix[NAME_SIZE];
    struct folder folder;
    bool is_sole = true;
    if (!folder_open(&folder, host, PLUGIN_DEVICE "-", device))
        return true;
    text_format(prefix, sizeof prefix, "gauge-%s", info_prefixes[INFO_MODEL]);
    struct names names = folder_list(&folder, prefix, ".rrd");
    for (size_t i = 0; i < names.count; i++)
        if (file_value(&folder, prefix, names.items[i], 0, false).time >= since) {
            is_sole &= !*model || strcmp(model, names.items[i]) == 0;
            text_printable(model, FILE_NAME_SIZE, names.items[i]);
        }
    free(names.items);
    folder_close(&folder);
    return is_sole;
}

/* As a card of this host spells it, or else with blanks for the underscores. */
static const char *true_model(struct host_models *models, char *safe) {
    for (size_t i = 0; i < models->texts.count; i++) {
        char spelled[NAME_SIZE];
        name_field(spelled, info_prefixes[INFO_MODEL], models->texts.keys[i].bytes);
        if (strcmp(spelled + strlen(info_prefixes[INFO_MODEL]), safe) == 0)
            return models->texts.keys[i].bytes;
    }
    for (char *at = safe; (at = strchr(at, '_'));)
        *at = ' ';
    return key_index_keep(&models->texts, safe);
}

static const char *model_by_rrd(struct host_models *models, const struct folder *host,
                                const char *device, int64_t since) {
    char model[FILE_NAME_SIZE] = "";
    bool is_sole = true;
    if (host->fd < 0)
        return NAME_UNKNOWN;
    struct names devices = folder_list(host, PLUGIN_DEVICE "-", "");
    for (size_t i = 0; i < devices.count; i++)
        if (!*device || strcmp(device, devices.items[i]) == 0)
            is_sole &= read_sole_model(host, devices.items[i], since, model);
    free(devices.items);
    return is_sole && *model ? true_model(models, model) : NAME_UNKNOWN;
}

/* Equal texts are one pointer. */
static const char *model_by_uuid(const struct host_models *models, const char *uuid) {
    for (size_t d = 0; *uuid && d < models->names.count; d++)
        for (size_t i = 0; i < models->devices[d].count; i++) {
            const struct model_sighting *it = &models->devices[d].items[i];
            if (it->uuid == uuid && *it->model)
                return it->model;
        }
    return "";
}

static int oldest_first(const void *left, const void *right) {
    const struct model_sighting *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

static void keep_changes(struct device_models *device) {
    struct model_sighting *items = device->items;
    size_t kept = 1;
    qsort(items, device->count, sizeof *items, oldest_first);
    for (size_t i = 1; i < device->count; i++)
        if (strcmp(items[i].uuid, items[kept - 1].uuid) != 0 ||
            strcmp(items[i].model, items[kept - 1].model) != 0)
            items[kept++] = items[i];
    device->count = kept;
}

void models_settle(struct host_models *models, const struct folder *rrd, int64_t since) {
    for (size_t d = 0; d < models->names.count; d++) {
        struct device_models *device = &models->devices[d];
        if (!device->count)
            *APPEND(device->items, device->count) =
                (struct model_sighting){.uuid = "", .model = ""};
        keep_changes(device);
    }
    for (size_t d = 0; d < models->names.count; d++)
        for (size_t i = 0; i < models->devices[d].count; i++) {
            struct model_sighting *it = &models->devices[d].items[i];
            if (!*it->model)
                it->model = model_by_uuid(models, it->uuid);
            if (!*it->model)
                it->model = model_by_rrd(models, rrd, models->devices[d].device, since);
        }
}

struct model_sighting *model_at(const struct device_models *device, int64_t time) {
    size_t i = device->count - 1;
    while (i && device->items[i].time >= time)
        i--;
    return &device->items[i];
}

void models_free(struct host_models *models) {
    for (size_t i = 0; i < models->names.count; i++)
        free(models->devices[i].items);
    free(models->devices);
    key_index_free(&models->names);
    key_index_free(&models->texts);
}
