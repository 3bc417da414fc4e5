#include "cli/model/incidents/of_job.h"

#include <stdlib.h>
#include <string.h>

/* From RRD files, a piece has a list of devices. */
static bool has_device(const struct job_piece *piece, const char *device) {
    size_t length = strlen(device);
    for (const char *it = piece->device; *it; it += strspn(it, ", ")) {
        if (text_starts(it, device) && strchr(",", it[length]))
            return true;
        it += strcspn(it, ",");
    }
    return false;
}

/* A fatal error of an NVSwitch befalls all of its backend's devices. */
static bool befalls(const struct job_piece *piece, const struct incident *incident) {
    if (incident_is(incident, EVENT_SXID) && text_starts(incident->device, BACKEND_PREFIX))
        return incident->severity == SEVERITY_FAILURE &&
               text_starts(piece->device, incident->device + strlen(BACKEND_PREFIX));
    return has_device(piece, incident->device);
}

static bool concerns(const struct job_piece *piece, const struct incident *incident) {
    struct period time = piece->figures.time;
    bool names_it = strcmp(incident->job, piece->job) == 0;
    bool names_another = !names_it && *incident->job;
    if (incident->from > time.to + (names_another ? -1 : AFTERMATH_S))
        return false;
    if (names_it)
        return incident->to >= time.from;
    return incident->to > piece->arrived && befalls(piece, incident);
}

static void add_host(struct incidents *all, const struct tree *tree, const struct host *of,
                     const struct whole_job *job, size_t host) {
    struct period time = job->figures.time;
    struct incidents found = {0};
    incidents_find(&found, tree, of,
                   (struct incident_scope){.from = time.from, .to = time.to + AFTERMATH_S});
    for (size_t i = 0; i < found.count; i++) {
        bool wanted = false;
        for (const struct job_piece *it = job->pieces; it < job->pieces + job->piece_count; it++)
            wanted |= it->host == host && concerns(it, &found.items[i]);
        if (wanted)
            *APPEND(all->items, all->count) = found.items[i];
    }
    free(found.items);
}

struct incidents job_incidents(const struct tree *tree, struct hosts hosts,
                               const struct whole_job *job) {
    struct incidents all = {0};
    for (size_t i = 0; i < job->piece_count; i++) {
        size_t host = job->pieces[i].host;
        if (!i || host != job->pieces[i - 1].host)
            add_host(&all, tree, &hosts.items[host], job, host);
    }
    incidents_sort_by_time(&all);
    return all;
}
