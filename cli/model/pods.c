#include "cli/model/pods.h"

#include "cli/match.h"

#include <stdlib.h>
#include <string.h>

bool pod_title(char title[SHOWN_NAME_SIZE], const char *job, const char *account,
               const char *name) {
    if (!is_pod(job) || !*account || !*name)
        return false;
    text_join(title, SHOWN_NAME_SIZE, account, '/', name);
    return true;
}

void pods_note(struct pods *pods, const char *job, const char *account, const char *name) {
    char title[SHOWN_NAME_SIZE];
    size_t count = pods->jobs.count;
    if (pod_title(title, job, account, name) &&
        key_index_add(&pods->jobs, job, strlen(job) + 1) == count)
        *APPEND(pods->titles, count) = checked(strdup(title));
}

const char *pods_title(const struct pods *pods, const char *job) {
    size_t count = pods->jobs.count;
    size_t number = count ? key_index_find(&pods->jobs, job, strlen(job) + 1) : 0;
    return number < count ? pods->titles[number] : job;
}

bool pods_match(const struct pods *pods, const char *given, const char *job) {
    return job_matches(given, job) || strcmp(given, pods_title(pods, job)) == 0;
}

void pods_free(struct pods *pods) {
    for (size_t i = 0; i < pods->jobs.count; i++)
        free(pods->titles[i]);
    free(pods->titles);
    key_index_free(&pods->jobs);
}
