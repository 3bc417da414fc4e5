#include "cli/rrd/selection.h"

#include "plugin/schema/name.h"
#include "plugin/schema/series.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* One option's patterns, and what they have met. */
struct name_filter {
    struct patterns patterns;
    bool used[MAX_PATTERNS];
    char seen[400];
};

struct file_search {
    const struct patterns *given_devices;
    int64_t from;
    struct name_filter devices, series;
    struct selection found;
};

/* Any of the three spellings may match; the first is the one to suggest. */
static bool passes(struct name_filter *filter, const char *const names[3]) {
    bool any = false;
    for (size_t i = 0; i < filter->patterns.count; i++)
        for (size_t n = 0; n < 3; n++)
            if (fnmatch(filter->patterns.items[i], names[n], FNM_CASEFOLD) == 0)
                any = filter->used[i] = true;
    if (!strstr(filter->seen, names[0]) &&
        strlen(filter->seen) + strlen(names[0]) + 8 < sizeof filter->seen)
        text_list_add(filter->seen, sizeof filter->seen, names[0]);
    return any;
}

static void warn_of_unused(const struct name_filter *filter, const char *what) {
    for (size_t i = 0; i < filter->patterns.count; i++)
        if (!filter->used[i] && *filter->seen)
            warn_once("no %s matches %s; among those here are %s", what, filter->patterns.items[i],
                      filter->seen);
}

static void search_folder(struct file_search *search, const struct folder *root,
                          struct chosen_file choice) {
    struct folder folder;
    if (!folder_open(&folder, root, "", choice.folder))
        return;
    struct names files = folder_list(&folder, "", ".rrd");
    for (size_t i = 0; i < files.count; i++) {
        char type[FILE_NAME_SIZE], *instance = type;
        struct rrd rrd;
        text_copy(type, sizeof type, files.items[i]);
        text_cut(&instance, '-');
        if (text_starts(instance, "info-") ||
            !passes(&search->series, (const char *const[]){files.items[i], type, instance}) ||
            !folder_rrd(&folder, "", files.items[i], &rrd))
            continue;
        rrd_release(&rrd);
        choice.step_s = rrd_step_at(&rrd, search->from);
        text_copy(choice.file, sizeof choice.file, files.items[i]);
        text_printable(choice.series, sizeof choice.series, files.items[i]);
        *APPEND(search->found.items, search->found.count) = choice;
    }
    free(files.items);
    folder_close(&folder);
}

/* A part counts only if --device is given, and a user, job or backend only by its folder's name. */
static bool is_chosen(struct file_search *search, const char *entry, char name[FILE_NAME_SIZE]) {
    const struct patterns *given = search->given_devices;
    if (is_of(entry, PLUGIN_DEVICE) || (given->count && is_of(entry, PLUGIN_PART))) {
        text_printable(name, FILE_NAME_SIZE, strchr(entry, '-') + 1);
        return passes(&search->devices, (const char *const[]){name, name, name});
    }
    bool any = false;
    text_format(name, FILE_NAME_SIZE, PLUGIN_DEVICE "%s", entry);
    text_printable(name, FILE_NAME_SIZE, name);
    for (size_t i = 0; i < given->count; i++)
        if (text_starts(given->items[i], PLUGIN_DEVICE) && fnmatch(given->items[i], name, 0) == 0)
            any = search->devices.used[i] = true;
    return any;
}

static struct name_filter filter_of(struct patterns given, const char *fallback) {
    return (struct name_filter){.patterns = given.count ? given : (struct patterns){{fallback}, 1}};
}

struct selection select_files(const struct folder *root, struct names hosts,
                              const struct patterns *devices, const struct patterns *series,
                              int64_t from) {
    struct file_search search = {devices,
                                 from,
                                 filter_of(*devices, "*"),
                                 filter_of(*series, device_series[SERIES_UTILIZATION].name),
                                 {0}};
    for (size_t i = 0; i < hosts.count; i++) {
        struct folder host;
        struct chosen_file choice = {0};
        if (!folder_open(&host, root, "", hosts.items[i]))
            continue;
        text_printable(choice.host, sizeof choice.host, hosts.items[i]);
        struct names entries = folder_list(&host, PLUGIN_DEVICE, "");
        for (size_t j = 0; j < entries.count; j++) {
            text_format(choice.folder, sizeof choice.folder, "%s/" PLUGIN_DEVICE "%s",
                        hosts.items[i], entries.items[j]);
            if (is_chosen(&search, entries.items[j], choice.device))
                search_folder(&search, root, choice);
        }
        free(entries.items);
        folder_close(&host);
    }
    warn_of_unused(&search.devices, "device");
    warn_of_unused(&search.series, "series");
    return search.found;
}

bool choice_open(const struct chosen_file *choice, const struct folder *root, struct rrd *rrd) {
    struct folder folder;
    if (!folder_open(&folder, root, "", choice->folder))
        return false;
    bool opened = folder_rrd(&folder, "", choice->file, rrd);
    folder_close(&folder);
    return opened;
}
