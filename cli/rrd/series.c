#include "cli/rrd/series.h"

#include <stdlib.h>
#include <string.h>

bool folder_rrd(const struct folder *folder, const char *prefix, const char *series,
                struct rrd *rrd) {
    char name[2 * FILE_NAME_SIZE];
    text_format(name, sizeof name, "%s%s.rrd", prefix, series);
    const char *problem = rrd_open_at(rrd, folder->fd, name);
    if (problem && *problem) {
        char path[sizeof folder->path + sizeof name];
        text_join(path, sizeof path, folder->path, '/', name);
        warn_of_skipped(path, problem);
    }
    return !problem;
}

bool is_of(const char *entry, const char *plugin) {
    const char *rest = plugin + strlen(PLUGIN_DEVICE);
    return text_starts(entry, rest) && entry[strlen(rest)] == '-' && entry[strlen(rest) + 1];
}

static struct period state_life(const struct folder *host, const char *entry) {
    struct period life = {FAR_FUTURE, 0};
    struct folder folder;
    struct rrd rrd;
    if (folder_open(&folder, host, PLUGIN_DEVICE, entry) &&
        folder_rrd(&folder, "", device_series[SERIES_STATE].name, &rrd)) {
        struct stretches rows = rrd_stretches(&rrd, RRD_AVERAGE, 0, FAR_FUTURE);
        life = (struct period){rows.count ? rows.items->from : rrd.updated, rrd.updated};
        free(rows.items);
        rrd_release(&rrd);
    }
    folder_close(&folder);
    return life;
}

struct period host_folder_life(const struct folder *root, const char *name) {
    struct period life = {FAR_FUTURE, 0};
    struct folder host;
    if (!folder_open(&host, root, "", name))
        return life;
    struct names entries = folder_list(&host, PLUGIN_DEVICE, "");
    for (size_t i = 0; i < entries.count; i++)
        if (is_of(entries.items[i], PLUGIN_DEVICE) || is_of(entries.items[i], PLUGIN_BACKEND))
            life = period_around(life, state_life(&host, entries.items[i]));
    free(entries.items);
    folder_close(&host);
    return life;
}

/* Rows blend neighbouring samples, which turns states and PIDs into other states and PIDs. Only a
 * value that two rows agree on was really there. */
static double steady_value(struct rrd *rrd, int64_t time) {
    int64_t step_s = rrd_step_at(rrd, time - 1);
    struct bucket rows[3];
    rrd_read(rrd, RRD_MAX,
             (struct window){(time + step_s - 1) / step_s * step_s + step_s, step_s, 3}, rows);
    double value = round(rows[1].value);
    bool steady = fabs(rows[0].value - value) < 1e-6 || fabs(rows[2].value - value) < 1e-6;
    return steady && fabs(rows[1].value - value) < 1e-6 ? value : UNKNOWN;
}

struct file_value file_value(const struct folder *folder, const char *prefix, const char *series,
                             int64_t until, bool discrete) {
    struct rrd rrd;
    if (!folder_rrd(folder, prefix, series, &rrd))
        return (struct file_value){.value = UNKNOWN};
    struct file_value seen = {true, rrd.last, rrd.updated, rrd.step_s, rrd_patience_s(&rrd)};
    int64_t newest_row = rrd.updated - rrd.updated % rrd.step_s, age_s = time(NULL) - rrd.updated;
    if (age_s >= 0 && age_s <= seen.patience_s + USUAL_CACHE_S)
        seen.patience_s += USUAL_CACHE_S;
    if (until && until < rrd.updated) {
        int64_t row = until < newest_row ? until : newest_row;
        seen.time = until;
        seen.value =
            discrete ? steady_value(&rrd, row) : rrd_span(&rrd, RRD_AVERAGE, row - 1, row).value;
    } else if (rrd.is_rate) {
        seen.value = rrd_span(&rrd, RRD_AVERAGE, newest_row - 1, newest_row).value;
    }
    rrd_release(&rrd);
    return seen;
}

void info_text(const struct folder *folder, const struct names *files, const char *prefix,
               int64_t until, char text[NAME_SIZE]) {
    int64_t best = -1;
    for (size_t i = 0; i < files->count; i++) {
        if (!text_starts(files->items[i], prefix))
            continue;
        struct file_value seen = file_value(folder, "", files->items[i], until, false);
        int64_t rank = isnan(seen.value) ? 0 : seen.time;
        if (seen.found && rank > best) {
            best = rank;
            text_printable(text, NAME_SIZE, files->items[i] + strlen(prefix));
        }
    }
}

struct bucket series_span(const struct folder *device, enum series_id id,
                          enum rrd_function function, struct period time) {
    struct rrd rrd;
    if (!folder_rrd(device, "", device_series[id].name, &rrd))
        return (struct bucket){UNKNOWN, 0};
    struct bucket bucket = rrd_span(&rrd, function, time.from, time.to);
    rrd_release(&rrd);
    return bucket;
}
