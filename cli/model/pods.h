/* The job pod_UID is shown, and can be asked for, as NAMESPACE/NAME. Only `use` records have those
 * two, and not all of a pod's. */
#pragma once

#include "cli/key_index.h"

#define POD_PREFIX "pod_"

/* Those of one host. Zeroed, it is empty. */
struct pods {
    struct key_index jobs;
    char **titles; /* one for each of the jobs */
};

static inline bool is_pod(const char *job) {
    return *job == 'p' && text_starts(job, POD_PREFIX);
}

/* Both take the `job`, `account` and `name` of any record. False unless they are a pod's. */
bool pod_title(char title[SHOWN_NAME_SIZE], const char *job, const char *account, const char *name);
void pods_note(struct pods *pods, const char *job, const char *account, const char *name);
/* The job itself, unless it is a pod whose name is known. */
const char *pods_title(const struct pods *pods, const char *job);
/* As job_matches. */
bool pods_match(const struct pods *pods, const char *given, const char *job);
void pods_free(struct pods *pods);
